"""The commands that pip installs. A wheel can hold no links, so they all start here."""
import os
import sys

from ._program import PATH


def main() -> None:
    """Becomes the program, which chooses a command by the name that it is called by."""
    name = "profkit" if __name__ == "__main__" else os.path.basename(sys.argv[0])
    os.execv(PATH, [name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
