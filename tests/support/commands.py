"""What tests of the commands share. The Makefile sets the PK_ variables."""
import os
import resource
import shlex
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["PK_BUILD_DIR"])
SOURCE = Path(os.environ["PK_SOURCE_DIR"])
REFERENCE = Path(os.environ.get("PK_REFERENCE", "/nonexistent")).resolve()
EMULATOR = shlex.split(os.environ.get("PK_EMULATOR", ""))


def command_line(program, *args):
    """The argument list that runs a program of the build tree."""
    return [*EMULATOR, str(BUILD / program), *(a if isinstance(a, bytes) else str(a) for a in args)]


def limit(kind, value):
    """A preexec_fn that sets one resource limit. RLIMIT_FSIZE stands in for a full disk."""
    return lambda: resource.setrlimit(kind, (value, value))


def heed_signals():
    """A preexec_fn. Tests started in the background would pass on an ignored SIGINT."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_DFL)


class CommandTest(unittest.TestCase):
    """Each test runs in an empty folder of its own, with another as TMPDIR."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="profkit-test.")
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        self.tmpdir = Path(scratch.name, "tmp")
        self.tmpdir.mkdir()
        self.env = {**os.environ, "TMPDIR": str(self.tmpdir)}
        Path(scratch.name, "work").mkdir()
        os.chdir(Path(scratch.name, "work"))

    def write(self, path, content):
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def copy_tree(self, source, path):
        # Not copytree(): under "make distcheck" the samples are read-only.
        for file in source.rglob("*"):
            if file.is_file():
                self.write(Path(path, file.relative_to(source)), file.read_bytes())

    def open_terminal(self):
        if not os.path.exists("/dev/pts/ptmx"):
            self.skipTest("/dev/pts is not mounted, as in a bare chroot")
        return os.openpty()

    def run_command(self, program, *args, status=0, stdin=b"", **options):
        """Runs a program and checks its status. The result has its text in .out and .err."""
        options = {"stdout": subprocess.PIPE, "env": self.env, "timeout": 120, **options}
        result = subprocess.run(command_line(program, *args), stderr=subprocess.PIPE,
                                input=stdin.encode() if isinstance(stdin, str) else stdin,
                                **options)
        result.out = (result.stdout or b"").decode(errors="replace")
        result.err = result.stderr.decode()
        # A sanitizer exits with 1 too.
        self.assertNotRegex(result.err, "Sanitizer|runtime error")
        if status is not None:
            self.assertEqual(result.returncode, status, result.err)
        return result

    def files(self):
        """Every file beneath the working folder and TMPDIR, hidden ones too."""
        return sorted(str(path) for top in (Path(), self.tmpdir)
                      for path in top.rglob("*") if not path.is_dir())
