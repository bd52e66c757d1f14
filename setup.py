"""Puts the program into the wheel. pyproject.toml has the rest.

"make wheel" names a static program in PROFKIT_STATIC_PROGRAM. Otherwise, as when pip installs from
git, the program is built here against this machine's shared libraries.
"""
from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # before setuptools 70.1
    from wheel.bdist_wheel import bdist_wheel

SOURCE = Path(__file__).resolve().parent
STATIC_PROGRAM = os.environ.get("PROFKIT_STATIC_PROGRAM")
# A wheel's names for the processors, by e_machine of a 64-bit little-endian ELF file.
PROCESSORS = {21: "ppc64le", 62: "x86_64", 183: "aarch64"}


def version() -> str:
    found = re.findall(r"AC_INIT\(\[profkit\], \[(.*?)\]", (SOURCE / "configure.ac").read_text())
    return str(found[0])


def compile_program(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    # A release tarball comes with configure.
    if not (SOURCE / "configure").exists():
        subprocess.run(["autoreconf", "--install"], cwd=SOURCE, check=True)
    subprocess.run([SOURCE / "configure", "--quiet"], cwd=folder, check=True,
                   env={"CFLAGS": "-O2", **os.environ})
    subprocess.run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}", "profkit"], cwd=folder,
                   check=True)
    return folder / "profkit"


def static_platforms(program: Path) -> str:
    """A static program needs no C library, so it suits every Linux on its processor."""
    header = program.read_bytes()[:20]
    processor = PROCESSORS.get(int.from_bytes(header[18:], "little"))
    if not header.startswith(b"\x7fELF\x02\x01") or not processor:
        raise SystemExit(f"{program}: wheels are made for {', '.join(PROCESSORS.values())} only")
    return ".".join(f"{system}_{processor}"
                    for system in ("manylinux2014", "manylinux_2_17", "musllinux_1_1"))


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True

    def run_commands(self) -> None:
        # The default of setuptools 66 misses NOTICE, and replaces any list given to setup().
        self.metadata.license_files = ["LICENSE", "NOTICE"]
        super().run_commands()


class BuildWithProgram(build_py):
    def run(self) -> None:
        super().run()
        folder = Path(self.get_finalized_command("build").build_temp).resolve()
        target = Path(self.build_lib, "profkit", "profkit")
        shutil.copyfile(STATIC_PROGRAM or compile_program(folder), target)
        target.chmod(0o755)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        this_machine: str = super().get_tag()[2]
        return ("py3", "none",
                static_platforms(Path(STATIC_PROGRAM)) if STATIC_PROGRAM else this_machine)


setup(version=version(), distclass=NativeDistribution,
      package_dir={"": "python"}, packages=["profkit"], package_data={"profkit": ["py.typed"]},
      cmdclass={"build_py": BuildWithProgram, "bdist_wheel": WheelForAnyPython},
      # build/ is bootstrap's.
      options={"build": {"build_base": "build-python"}})
