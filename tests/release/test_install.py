"""The installed tree, after it was moved, as a vendor's customers and programs meet it."""
import atexit
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import BUILD, SOURCE, CommandTest
from samples import CC, IS_STATIC, JOBS, SAMPLES, output_of

EXAMPLES = {"trace": SAMPLES / "ranks", "info": SAMPLES / "info/PROF_demo",
            "perfevents": SAMPLES / "perfevents/DEMO/events/demo_core.json",
            "slices": SAMPLES / "slices"}
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def installed_name(name):
    return os.environ["PK_PROGRAM"].replace("profkit", name)


def make(target, stage):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    output_of("make", "-C", BUILD, target, f"DESTDIR={stage}", env=environment)


@functools.cache
def moved_tree():
    top = Path(tempfile.mkdtemp(prefix="profkit-test."))
    atexit.register(shutil.rmtree, top)
    make("install", top / "stage")
    return next((top / "stage").rglob("bin")).parent.rename(top / "moved")


def finding_the_tree():
    return {**os.environ, "PKG_CONFIG_PATH": str(next(moved_tree().rglob("pkgconfig")))}


def flags(*libraries):
    return shlex.split(output_of("pkg-config", "--cflags", "--libs",
                                 *(f"profkit-{name}" for name in libraries),
                                 env=finding_the_tree()))


def example(name):
    return next(moved_tree().rglob(f"examples/{name}.c"))


def manual():
    return next(moved_tree().rglob("embedding.md")).parent


def symbols(*options):
    """The name, class and section of the archives' symbols."""
    archives = [path for path in moved_tree().rglob("*.a") if not path.is_symlink()]
    assert len(archives) == 4
    rows = (line.split("|") for line in output_of("nm", "-fsysv", *options, *archives).splitlines())
    return {(row[0].strip(), row[2].strip(), row[6].strip()) for row in rows if len(row) == 7}


class Commands(CommandTest):
    def test_each_command_runs_by_its_link_and_through_profkit(self):
        Path("out").mkdir()
        folder = moved_tree() / "bin"
        for name, job in JOBS.items():
            self.assertEqual(output_of(folder / installed_name(name), *job),
                             output_of(folder / installed_name("profkit"), name[5:], *job))
        self.assertEqual(sorted(os.listdir("out")), ["all.json.gz", "joined", "x86"])

    def test_each_command_has_a_man_page(self):
        for name in JOBS:
            self.assertTrue((moved_tree() / f"share/man/man1/{installed_name(name)}.1").is_file())

    def completions(self, name, *words):
        script = moved_tree() / "share/bash-completion/completions" / installed_name(name)
        return output_of("bash", "-ec", """
            . "$0"; complete -p "${1##*/}" >/dev/null
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _profkit "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
            """, script, moved_tree() / "bin" / installed_name(name), *words).split()

    def test_bash_completes_subcommands_options_and_values(self):
        for words, expected in ((["profkit", "m"], ["merge"]),
                                (["profkit", "info", "c"], ["check", "convert"]),
                                (["prof-events", "c"], ["check", "convert"]),
                                (["prof-merge", "--stri"], ["--strip-args", "--strip-metadata"]),
                                (["profkit", "merge", "--align", "co"], ["collectives"]),
                                (["prof-info", "convert", "--to", "u"], ["unix"]),
                                (["prof-merge", "--only", ""], ["device", "host"]),
                                (["prof-merge", "--step", "s"], ["slowest"]),
                                (["prof-info", "kernels", "--by", ""], ["name", "type"]),
                                (["prof-join", ""], [])):
            self.assertEqual(self.completions(*words), expected)

    def test_uninstall_leaves_nothing_even_after_a_second_install(self):
        for target in ("install", "install", "uninstall"):
            make(target, Path("stage").resolve())
        self.assertEqual(self.files(), [])
        self.assertEqual(list(Path("stage").rglob("profkit")), [])


class Manual(CommandTest):
    def test_every_link_leads_to_an_installed_file(self):
        links = [(page, target) for page in manual().rglob("*.md")
                 for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
        self.assertIn((manual() / "README.md", "embedding.md"), links)
        self.assertEqual([(page.name, target) for page, target in links
                          if not (page.parent / target).exists()], [])

    def test_every_example_runs_with_the_installed_commands_and_samples(self):
        shutil.copytree(manual() / "samples", "samples")
        pages = {page.name: page.read_text() for page in sorted(manual().glob("*.md"))}
        self.assertEqual([name for name, text in pages.items() if "docs/samples" in text], [])
        self.assertIn("copy the folder samples", pages["README.md"])
        blocks = [block for text in pages.values()
                  for block in re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)
                  if " samples/" in block]
        self.assertGreater(len(blocks), 10)
        for block in blocks:
            output_of("bash", "-e", "-o", "pipefail", "-c", block,
                      env={**self.env, "PATH": f"{moved_tree()}/bin:{os.defpath}"})

    def test_python_merges_through_the_shared_object_that_the_manual_makes(self):
        recipe, = re.findall(r"^```bash\n(cc -shared.*?)^```",
                             (manual() / "embedding.md").read_text(), re.M | re.S)
        output_of("bash", "-ec", recipe, env=finding_the_tree())
        script = [sys.executable, manual() / "examples/merge.py", "libprofkit.so", "python.json"]
        self.write("in/trace.json", '[{"ph":"i","name":"a","pid":1,"tid":1,"ts":1}]')
        self.write("in/notes.txt", "no trace")
        done = subprocess.run([*script, "in"], capture_output=True, text=True, check=True)
        self.assertIn("notes.txt", done.stderr)
        self.assertEqual(Path("python.json").read_text(),
                         self.run_command("prof-merge", "in", "-o", "-").out)
        done = subprocess.run([*script, "absent"], capture_output=True, text=True)
        self.assertRegex(done.stderr, "FileNotFoundError.*absent")


class CMake(CommandTest):
    def configure(self, source):
        shutil.rmtree("built", ignore_errors=True)
        output_of("cmake", "-S", source, "-B", "built", f"-DCMAKE_PREFIX_PATH={moved_tree()}",
                  env={**self.env, "CC": shlex.join(CC)})

    def find(self, request, rest=""):
        self.write("p/CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\n"
                                       f"find_package(profkit {request})\n{rest}")
        self.configure("p")

    def test_a_project_builds_the_examples_against_the_moved_tree(self):
        self.configure(manual() / "examples")
        output_of("cmake", "--build", "built")
        printed = {name: output_of(f"built/{name}", sample) for name, sample in EXAMPLES.items()}
        self.assertTrue(all(printed.values()))
        self.assertIn("rank 1: 674 events", printed["trace"])

    def test_a_c_plus_plus_shared_library_takes_one_component(self):
        self.write("p/sdk.cc", "#include <profkit/slices.h>\n"
                               "#if PK_VERSION_AT_LEAST(1, 0, 0)\n"
                               "void drop(pk_slices *set) { pk_slices_free(set); }\n#endif\n")
        self.find("REQUIRED COMPONENTS slices", "find_package(profkit REQUIRED COMPONENTS slices)\n"
                  "add_library(sdk SHARED sdk.cc)\n"
                  "target_link_libraries(sdk PRIVATE profkit::slices -Wl,--no-undefined)\n")
        output_of("cmake", "--build", "built")
        self.assertIn("T pk_slices_free", output_of("nm", "-D", "built/libsdk.so"))

    def test_a_later_version_or_an_unknown_component_is_not_found(self):
        for request, message in ("99", "compatible"), ("COMPONENTS tracing", "no component"):
            with self.assertRaisesRegex(AssertionError, message):
                self.find(request + " REQUIRED")


class ForeignPrograms(CommandTest):
    def outputs(self, *command):
        """What each example prints, given a program that takes an example's name first."""
        printed = {name: output_of(*command, name, sample, env=self.env)
                   for name, sample in EXAMPLES.items()}
        self.assertTrue(all(printed.values()))
        self.assertIn("rank 1: 674 events", printed["trace"])
        return printed, Path("merged.json.gz").read_bytes()

    def compile_examples(self, compiler, *options):
        """Gives objects in which each example's main has the example's name, and a dispatcher."""
        for name in EXAMPLES:
            output_of(*compiler, *STRICT, *options, f"-Dmain={name}", "-c", example(name), "-o",
                      f"{name}.o", *(flag for flag in flags(name) if flag.startswith("-I")))
        self.write("main.c", "#include <string.h>\n" +
                   "".join(f"int {name}(int, char **);\n" for name in EXAMPLES) +
                   "int main(int n, char **v) {\n" +
                   "".join(f'if (!strcmp(v[1], "{name}")) return {name}(n - 1, v + 1);\n'
                           for name in EXAMPLES) + "return 2; }\n")
        return [f"{name}.o" for name in EXAMPLES]

    def test_each_library_links_alone_with_just_its_own_dependencies(self):
        uses = {"trace": {"json-c", "archive", "z"}, "info": {"json-c", "archive", "z"},
                "perfevents": {"json-c"}, "slices": {"archive", "z"}}
        for name, sample in EXAMPLES.items():
            linked = {flag[2:] for flag in flags(name) if flag.startswith("-l")}
            optional = {"isal"} if "z" in uses[name] else set()
            optional |= {"sqlite3"} if name == "trace" else set()
            self.assertEqual(linked - optional, {f"profkit-{name}", *uses[name]})
            output_of(*CC, example(name), "-Wl,--whole-archive", f"-l{name}",
                      "-Wl,--no-whole-archive", *flags(name), "-o", name)
            self.assertTrue(output_of(f"./{name}", sample))

    def test_a_program_merges_dispatch_logs_with_the_installed_header(self):
        for compiler in ([*CC, "-std=c99"], ["c++", "-std=c++11", "-xc++"]):
            output_of(*compiler, *STRICT, example("dispatch_logs"), "-xnone",
                      *flags("trace", "info"))
            self.assertEqual(output_of("./a.out", SOURCE / "docs/samples/info/results.csv"),
                             "3 events\n")

    def test_another_project_s_libtrace_is_never_picked_up(self):
        self.write("other/libtrace.a", "!<arch>\n")
        output_of(*CC, example("trace"), "-Lother", *flags("trace"))
        self.assertIn("rank 1: 674 events", output_of("./a.out", EXAMPLES["trace"]))

    def test_c_and_c_plus_plus_programs_use_all_four_together(self):
        results = []
        for compiler, options in ((CC, ["-std=c99"]), (["c++"], ["-std=c++11", "-xc++"])):
            objects = self.compile_examples(compiler, *options)
            output_of(*compiler, *options, "main.c", "-xnone", *objects, *flags(*EXAMPLES))
            results.append(self.outputs("./a.out"))
        self.assertEqual(*results)

    def test_a_shared_object_holds_all_four_and_exports_only_the_headers_calls(self):
        output_of(*CC, "-shared", "-o", "sdk.so", *self.compile_examples(CC, "-fPIC"),
                  "-Wl,--whole-archive", *(f"-l{name}" for name in EXAMPLES),
                  "-Wl,--no-whole-archive,--no-undefined", *flags(*EXAMPLES))
        output_of(*CC, "main.c", "./sdk.so")
        self.outputs("./a.out")
        headers = "".join(path.read_text() for path in moved_tree().rglob("*.h"))
        self.assertEqual(set(output_of("nm", "-Dj", "--defined-only", "sdk.so").split()),
                         {*re.findall(r"^PK_API [^(]*?(\w+)\(", headers, re.M), *EXAMPLES})

    def define_comma_locale(self):
        self.write("comma.def", 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\n'
                                "grouping 3\nEND LC_NUMERIC\n")
        # It warns of the categories that are left out.
        output_of("sh", "-c", "localedef -c -i comma.def ./comma; test -f comma/LC_NUMERIC")
        self.env["LOCPATH"] = os.getcwd()

    def test_a_decimal_comma_changes_nothing(self):
        self.define_comma_locale()
        output_of(*CC, "-shared", "-fPIC", SOURCE / "tests/release/decimal_comma.c", "-o", "c.so")
        if IS_STATIC:
            self.skipTest("a static program cannot be given a locale from outside")
        # The program leaves LC_NUMERIC alone, so it shows every library in that locale.
        jobs = [*JOBS.items(), ("prof-info", ["--json", SAMPLES / "info/PROF_demo"]),
                ("prof-info", ["kernels", SAMPLES / "info/results.csv", "--json"]),
                ("prof-merge", [SAMPLES / "ranks", "--from", "1.5ms", "-o", "-"])]
        results = []
        for extra in ({}, {"LD_PRELOAD": os.path.abspath("c.so")}):
            Path("out").mkdir()
            printed = [self.run_command(name, *job, env={**self.env, **extra}).out
                       for name, job in jobs]
            results.append((printed, {path: path.read_bytes() for path in Path("out").rglob("*")
                                      if path.is_file()}))
            shutil.rmtree("out")
        self.assertEqual(*results)


class Guests(CommandTest):
    def test_every_global_symbol_starts_with_pk(self):
        names = {name for name, _, _ in symbols("--extern-only", "--defined-only")}
        self.assertIn("pk_merge_run", names)
        self.assertEqual({name for name in names if not name.startswith("pk_")}, set())

    def test_no_variable_outlives_a_call(self):
        self.assertEqual({(name, section) for name, _, section in symbols("--defined-only")
                          if re.match(r"\.t?(data|bss)|\*COM", section)
                          and not section.startswith(".data.rel.ro")}, set())

    def test_no_library_exits_prints_or_changes_the_process(self):
        called = {re.sub(r"^__(\w+)_chk$", r"\1", name) for name, _, _ in symbols("-u")}
        self.assertIn("malloc", called)
        self.assertEqual(called & {
            "exit", "_exit", "abort", "__assert_fail", "atexit", "stdout", "stderr", "printf",
            "puts", "putchar", "perror", "signal", "sigaction", "setlocale", "chdir", "umask",
            "setenv", "putenv", "strtok", "rand", "localtime", "gmtime", "system"}, set())
