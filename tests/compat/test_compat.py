"""A program or script that follows the last release's manual keeps working.

manual/ holds what that manual shows: its example programs, the names of the C interface that its
pages mention, its command lines on the samples, and the options in its man pages. Only a release
changes that folder. Stored merges have tests of their own, with the files in tests/trace/stored.
"""
import os
import shlex
import subprocess
from pathlib import Path

from commands import BUILD, SOURCE, CommandTest

MANUAL = SOURCE / "tests/compat/manual"
SAMPLES = SOURCE / "docs/samples"
COMPILER = shlex.split(os.environ["PK_COMPILER"])
LIBRARIES = shlex.split(os.environ["PK_LIBRARIES"])
# Each example's input, and a part of what it prints.
EXAMPLES = {"trace": ("ranks", "rank 1: 674 events"),
            "dispatch_logs": ("info/results.csv", "3 events"),
            "info": ("info/PROF_demo", "250000000000 is Unix time 1767225600001000000"),
            "slices": ("slices", "data/aging.events: 4 lines"),
            "perfevents": ("perfevents/DEMO/events/demo_core.json", "STALL_CYCLES 0x180010e")}


def lines_of(name):
    return [shlex.split(line) for line in (MANUAL / name).read_text().splitlines()]


class LastManual(CommandTest):
    def build(self, source):
        program = Path("program").resolve()
        done = subprocess.run([*COMPILER, "-std=c11", f"-I{SOURCE}/include", Path(source).resolve(),
                               "-Werror=implicit-function-declaration",
                               "-Werror=incompatible-pointer-types", "-o", program, *LIBRARIES],
                              cwd=BUILD, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return program

    def test_its_example_programs_build_and_run(self):
        self.assertEqual({path.stem for path in MANUAL.glob("*.c")}, set(EXAMPLES))
        for name, (sample, expected) in EXAMPLES.items():
            with self.subTest(name):
                program = self.build(MANUAL / f"{name}.c")
                self.assertIn(expected, self.run_command(program, SAMPLES / sample).out)

    def test_its_functions_and_constants_are_declared_and_link(self):
        names = (MANUAL / "names.txt").read_text().split()
        self.assertIn("pk_merge_run", names)
        self.write("names.c", "\n".join([
            *(f"#include <profkit/{path.name}>" for path in SOURCE.glob("include/profkit/*.h")),
            "volatile uintptr_t used;", "int main(void) {",
            *(f"used = (uintptr_t){name};" for name in names), "}\n"]))
        self.run_command(self.build("names.c"))

    def test_its_command_lines_succeed(self):
        self.copy_tree(SAMPLES, "docs/samples")
        for line in lines_of("commands.txt"):
            with self.subTest(shlex.join(line)):
                self.run_command(*line)

    def test_its_options_are_known(self):
        for command, *options in lines_of("options.txt"):
            self.assertIn("unknown option", self.run_command(command, "--zzz", status=2).err)
            for option in options:
                self.assertNotIn("unknown option",
                                 self.run_command(command, option, status=None).err)
