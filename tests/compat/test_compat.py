"""Programs written against a release keep working.

Each folder here is what one release promised, and is never edited: its public headers, its example
programs with what they printed, and its commands' options. Only a corrected wrong result may
change what an example prints. A new release adds a folder.
"""
import os
import re
import shlex
import subprocess
from pathlib import Path

from commands import BUILD, SOURCE, CommandTest

RELEASES = sorted(path.parent for path in SOURCE.glob("tests/compat/*/profkit"))
COMPILER = shlex.split(os.environ["PK_COMPILER"])
LIBRARIES = shlex.split(os.environ["PK_LIBRARIES"])
SAMPLES = {"trace": "ranks", "info": "info/PROF_demo", "slices": "slices",
           "perfevents": "perfevents/DEMO/events/demo_core.json"}
# Callers allocate these, and they have no size field. Any other struct may grow at its end.
FIXED_STRUCTS = {"pk_error", "pk_merge_offset"}
SYNONYMS = {"--out", "--output"}
GROWING_CONSTANTS = {"PK_MERGE_FORMAT_VERSION"}


def includes(release):
    return [f"#include <profkit/{path.name}>" for path in sorted(release.glob("profkit/*.h"))]


def declarations(release):
    text = "".join(path.read_text() for path in sorted(release.glob("profkit/*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def demand(condition, complaint):
    return f'_Static_assert({condition}, "{complaint}");'


def struct_demands(text):
    for name, body in re.findall(r"^struct (\w+) \{(.*?)\};", text, re.M | re.S):
        now, then = f"struct {name}", f"struct released_{name}"
        yield f"{then} {{{body}}};"
        if name in FIXED_STRUCTS:
            yield demand(f"sizeof({now}) == sizeof({then})", f"{name} changed its size")
        for field in re.findall(r"(\w+)(?:\[\w+\])?;", body):
            types = ", ".join(f"__typeof__(&(({side} *)0)->{field})" for side in (now, then))
            yield demand(f"offsetof({now}, {field}) == offsetof({then}, {field})",
                         f"{name}.{field} moved")
            yield demand(f"__builtin_types_compatible_p({types})", f"{name}.{field} changed type")


def constant_demands(text):
    for name, body in re.findall(r"^enum (\w+) \{(.*?)\};", text, re.M | re.S):
        yield f"enum released_{name} {{{body.replace('PK_', 'RELEASED_PK_')}}};"
        yield demand(f"sizeof(enum {name}) == sizeof(enum released_{name})", f"{name} grew wider")
        for value in re.findall(r"PK_\w+", body):
            yield demand(f"(long){value} == (long)RELEASED_{value}", f"{value} changed")
    for name, value in re.findall(r"^#define (PK_(?!VERSION_)\w+) (\d+)$", text, re.M):
        yield demand(f"{name} {'>=' if name in GROWING_CONSTANTS else '=='} {value}",
                     f"{name} changed")


def function_demands(text):
    """C lets a function or typedef be declared again only with the same type."""
    return re.findall(r"^(?:PK_API|typedef) [^;]*;", text, re.M)


def shortest_abbreviations(options):
    """Maps each long option to its shortest prefix that fitted no option of another meaning."""
    names = [option for option in options if option.startswith("--")]
    for name in names:
        others = [other for other in names if other != name and {name, other} != SYNONYMS]
        for length in range(3, len(name)):
            if not any(other.startswith(name[:length]) for other in others):
                yield name, name[:length]
                break


class Releases(CommandTest):
    def setUp(self):
        super().setUp()
        self.assertTrue(RELEASES)

    def compile(self, headers, source, *options):
        done = subprocess.run([*COMPILER, "-std=c11", f"-I{headers}", Path(source).resolve(),
                               *options], cwd=BUILD, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def build(self, headers, source):
        program = Path("program").resolve()
        self.compile(headers, source, "-o", program, *LIBRARIES)
        return program

    def assert_today_s_headers_meet(self, demands):
        for release in RELEASES:
            lines = list(demands(declarations(release)))
            self.assertTrue(lines)
            self.write("demands.c", "\n".join(includes(release) + lines) + "\n")
            self.compile(SOURCE / "include", "demands.c", "-fsyntax-only")

    def test_released_fields_keep_their_places_and_types(self):
        self.assert_today_s_headers_meet(struct_demands)

    def test_released_enums_and_constants_keep_their_values(self):
        self.assert_today_s_headers_meet(constant_demands)

    def test_released_functions_and_callbacks_keep_their_types(self):
        self.assert_today_s_headers_meet(function_demands)

    def test_released_functions_are_still_declared_and_link(self):
        for release in RELEASES:
            names = re.findall(r"^PK_API [^(]*?(\w+)\(", declarations(release), re.M)
            self.assertIn("pk_merge_run", names)
            self.write("calls.c", "\n".join([
                *includes(release), "void (*volatile call)(void);", "int main(void) {",
                *(f"call = (void (*)(void)){name};" for name in names), "}\n"]))
            self.run_command(self.build(SOURCE / "include", "calls.c"))

    def test_released_examples_print_the_same_with_their_own_headers(self):
        for release in RELEASES:
            for name, sample in SAMPLES.items():
                with self.subTest(release=release.name, example=name):
                    program = self.build(release, release / f"examples/{name}.c")
                    printed = self.run_command(program, SOURCE / "docs/samples" / sample).out
                    self.assertEqual(printed, (release / f"examples/{name}.out").read_text())

    def test_released_examples_compile_with_today_s_headers(self):
        for release in RELEASES:
            for name in SAMPLES:
                self.compile(SOURCE / "include", release / f"examples/{name}.c", "-fsyntax-only",
                             "-Werror=implicit-function-declaration",
                             "-Werror=incompatible-pointer-types")

    def test_released_options_are_still_known(self):
        for release in RELEASES:
            for line in (release / "options.txt").read_text().splitlines():
                command, *options = line.split()
                self.assertIn("unknown option", self.run_command(command, "--zzz", status=2).err)
                for option in options:
                    self.assertNotIn("unknown option",
                                     self.run_command(command, option, status=None).err)

    def test_released_abbreviations_keep_their_meaning(self):
        for release in RELEASES:
            for line in (release / "options.txt").read_text().splitlines():
                command, *options = line.split()
                today = set(re.findall(r"--[a-z-]+", self.run_command(command, "--help").out))
                for name, prefix in shortest_abbreviations(options):
                    with self.subTest(command=command, prefix=prefix):
                        # A second value makes the command name the option that took both.
                        short, whole = (self.run_command(command, first, "1", name, "2",
                                                         status=None) for first in (prefix, name))
                        self.assertEqual((short.out, short.err), (whole.out, whole.err))
                        self.assertEqual({new for new in today - set(options)
                                          if name.startswith(new) and new.startswith(prefix)},
                                         set())
