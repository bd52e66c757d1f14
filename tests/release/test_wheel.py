"""The wheel and its module, as pip installs them into a new virtual environment."""
import atexit
import functools
import html
import importlib
import importlib.util
import json
import os
import pickle
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
import zipfile
from pathlib import Path

from commands import BUILD, SOURCE, CommandTest
from samples import JOBS, SAMPLES, output_of
from traces import Merged, span

WHEEL, = BUILD.glob("profkit-*.whl")
# A release tarball is no clone, so its tests may be given one.
CLONE = Path(os.environ.get("CLONE", SOURCE)).resolve()
RANKS = SAMPLES / "ranks"
# Debian keeps wheels of setuptools and wheel for its own Python, so a build needs no package index.
DEBIAN_PYTHON, BUILD_TOOLS = "/usr/bin/python3", Path("/usr/share/python-wheels")


def new_environment(python, folder, *pip_arguments, **options):
    output_of(python, "-m", "venv", folder)
    output_of(folder / "bin/pip", "--isolated", "install", "--no-index", *pip_arguments, **options)
    return folder


@functools.cache
def installed():
    top = Path(tempfile.mkdtemp(prefix="profkit-test."))
    atexit.register(shutil.rmtree, top)
    # No compiler is on this PATH.
    return new_environment(sys.executable, top / "venv", WHEEL, env={"PATH": str(top)})


def site_packages(environment):
    return next(environment.glob("lib/python*/site-packages"))


@functools.cache
def module():
    sys.path.insert(0, str(site_packages(installed())))
    return importlib.import_module("profkit")


def printed_json(*args):
    return json.loads(output_of(installed() / "bin/prof-merge", *args))


def write_runs(test):
    """Two folders. The new run's steps take twice as long as the old one's."""
    for name, us in ("new", 20000), ("old", 10000):
        test.write(f"{name}/trace.json", json.dumps([
            event for step in range(1, 9) for event in (
                span(f"ProfilerStep#{step}", step * us, us, cat="user_annotation"),
                span("aten::mm", step * us + 1, us - 2, cat="cpu_op"))]))
    return "new", "old"


def manual_block(heading, language):
    """The first block of code under a heading of docs/python.md."""
    section = (SOURCE / "docs/python.md").read_text().split(f"## {heading}\n")[1]
    return re.search(rf"^```{language}\n(.*?)^```", section, re.M | re.S)[1]


class Install(CommandTest):
    def test_each_command_runs_by_its_name_and_through_profkit(self):
        Path("out").mkdir()
        folder = installed() / "bin"
        for name, job in JOBS.items():
            self.assertEqual(output_of(folder / name, *job),
                             output_of(folder / "profkit", name[5:], *job))
        self.assertEqual(sorted(os.listdir("out")), ["all.json.gz", "joined", "x86"])
        self.assertEqual(output_of(folder / "python", "-m", "profkit", "--version"),
                         f"profkit (profkit) {WHEEL.name.split('-')[1]}\n")

    def test_a_command_passes_on_standard_input_and_the_status(self):
        command = [installed() / "bin/prof-merge", "-", "-o", "-"]
        self.assertIn('"lone"', output_of(*command, input='[{"ph":"i","name":"lone","ts":1}]'))
        self.assertEqual(subprocess.run([*command, "--zzz"], capture_output=True).returncode, 2)

    def test_the_wheel_is_for_any_python_on_this_processor_and_needs_nothing(self):
        self.assertRegex(WHEEL.name, rf"-py3-none-.*manylinux_2_17_{platform.machine()}\.")
        with zipfile.ZipFile(WHEEL) as wheel:
            files = {Path(name).name: wheel.read(name) for name in wheel.namelist()}
        self.assertEqual(files["profkit"], (BUILD / "profkit-static").read_bytes())
        self.assertEqual(files["NOTICE"], (BUILD / "profkit-static.NOTICE").read_bytes())
        self.assertIn("py.typed", files)
        self.assertIn(b"Root-Is-Purelib: false", files["WHEEL"])
        self.assertNotIn(b"\nRequires-Dist:", files["METADATA"])

    def test_pip_builds_it_from_a_git_url_for_this_machine_alone(self):
        if not (CLONE / ".git").exists() or not any(BUILD_TOOLS.glob("wheel-*")):
            self.skipTest("it needs a git clone, python3-setuptools-whl and python3-wheel-whl")
        environment = new_environment(
            DEBIAN_PYTHON, Path("venv").resolve(), "--find-links", BUILD_TOOLS,
            f"git+{CLONE.as_uri()}",
            env={"PATH": self.env["PATH"], "TMPDIR": self.env["TMPDIR"], "CFLAGS": "-O0",
                 "CC": os.environ["PK_CC"], "HOME": self.env.get("HOME", "")})
        self.assertEqual(output_of(environment / "bin/python", "-c", "import profkit\n"
                                   f"print(profkit.summary({str(RANKS)!r})['verdict'])"),
                         "held_up\n")
        info = next(site_packages(environment).glob("profkit-*.dist-info"))
        self.assertIn(f"Tag: py3-none-linux_{platform.machine()}\n", (info / "WHEEL").read_text())
        self.assertEqual(next(info.rglob("NOTICE")).read_text(), (SOURCE / "NOTICE").read_text())


class Module(CommandTest):
    def test_a_summary_is_what_the_program_prints(self):
        summary = module().summary(RANKS, step="3-5")
        self.assertEqual(summary, printed_json(RANKS, "--step", "3-5", "--summary", "--json"))
        self.assertEqual([step["step"] for step in summary["steps"]], [3, 4, 5])
        self.assertEqual(pickle.loads(pickle.dumps(summary)).page, summary.page)

    def test_a_notebook_gets_the_page_in_a_frame(self):
        summary = module().summary(RANKS)
        shown, = re.fullmatch(r'<iframe sandbox [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>',
                              summary._repr_html_()).groups()
        self.assertEqual(self.files(), [])
        self.assertEqual(module().summary(RANKS, html="why.html").page, summary.page)
        self.assertEqual(html.unescape(shown), Path("why.html").read_text())

    def test_a_merge_writes_the_trace_and_gives_the_report(self):
        report = module().merge(str(RANKS), Path("all.json"), align="auto")
        self.assertEqual(Merged("all.json").labels, ["rank 0", "rank 1"])
        self.assertEqual(report, printed_json(RANKS, "--align", "auto", "-o", "all.json",
                                              "--report", "-"))

    def test_a_table_is_the_program_s_rows(self):
        rows = module().table(RANKS, "steps", step="3-4")
        self.assertEqual(rows, printed_json(RANKS, "--table", "steps", "--json", "--step", "3-4"))
        self.assertEqual(sorted((row["rank"], row["step"]) for row in rows),
                         [(0, 3), (0, 4), (1, 3), (1, 4)])
        with self.assertRaisesRegex(module().Error, "operators"):
            module().table(RANKS, "zzz")

    def test_a_slower_run_raises_only_at_a_gate(self):
        profkit, (new, old) = module(), write_runs(self)
        summary = profkit.compare(new, old)
        self.assertEqual(summary, printed_json(new, "--baseline", old, "--json"))
        self.assertEqual(summary["comparison"]["verdict"], "slower")
        self.assertEqual(profkit.compare(new, old, max_slowdown="200%")["comparison"]["verdict"],
                         "slower")
        with self.assertRaisesRegex(profkit.GateError, "5%") as caught:
            profkit.compare(new, old, max_slowdown="5%")
        self.assertEqual(caught.exception.summary["comparison"]["verdict"], "slower")
        self.assertIn("<html", caught.exception.summary.page)
        with self.assertRaisesRegex(profkit.Error, "absent: No such file") as caught:
            profkit.compare(new, "absent", max_slowdown="5%")
        self.assertNotIsInstance(caught.exception, profkit.GateError)

    def test_keywords_become_options_and_paths_stay_paths(self):
        for name in "-a b.json", "$(c).json":
            self.write(name, json.dumps([{"ph": "i", "name": f"{name}{ts}", "ts": ts, "pid": 1,
                                          "tid": 1, "args": {"k": 1}} for ts in (0, 9)]))
        module().merge(["-a b.json", Path("$(c).json")], "-o.json", label=["-x", "y,z"], threads=1,
                       from_="5us", strip_args=True, salvage=False, ranks=None)
        merged = Merged("-o.json")
        self.assertEqual(merged.labels, ["-x", "y,z"])
        self.assertEqual(merged.names, ["-a b.json9", "$(c).json9"])
        self.assertNotIn('"k"', Path("-o.json").read_text())

    def test_a_failure_raises_the_program_s_message(self):
        profkit = module()
        for call, message in ((lambda: profkit.summary("absent"), "^absent: No such file"),
                              (lambda: profkit.summary(RANKS, step=99), "^there is no step 99"),
                              (lambda: profkit.merge(RANKS, "o", zzz=1), "^unknown option '--zzz")):
            with self.assertRaisesRegex(profkit.Error, message):
                call()
        self.assertEqual(self.files(), [])

    def test_a_warning_is_python_s_and_names_the_caller(self):
        self.copy_tree(RANKS, "run")
        self.write("run/notes.txt", "no trace")
        with warnings.catch_warnings(record=True) as caught, self.assertLogs("profkit") as log:
            warnings.simplefilter("always")
            module().merge("run", "all.json")
        self.assertEqual([(warning.category, warning.filename) for warning in caught],
                         [(module().InputWarning, __file__)])
        self.assertRegex(str(caught[0].message), "^(?!warning).*notes.txt")
        self.assertIn("merged 2 inputs", "".join(log.output))

    def test_an_interrupt_ends_the_program_and_leaves_no_file(self):
        os.mkfifo("slow.json")
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        writers, caller = [], threading.main_thread().ident

        def interrupt_once_it_reads():
            writers.append(os.open("slow.json", os.O_WRONLY))
            # On a busy machine, the program can be this far before Popen() has returned it.
            while all(frame.name != "communicate"
                      for frame in traceback.extract_stack(sys._current_frames()[caller])):
                time.sleep(0.001)
            signal.pthread_kill(caller, signal.SIGINT)

        threading.Thread(target=interrupt_once_it_reads, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            module().merge("slow.json", "all.json")
        self.addCleanup(os.close, writers[0])
        self.assertRaises(BrokenPipeError, os.write, writers[0], b"[")
        self.assertEqual(self.files(), ["slow.json"])


# What docs/python.md leaves to the reader. Rank 1 is slow at loading its data.
TRAINING_SETUP = """
import os, sys, time, torch
torch.distributed.init_process_group("gloo", init_method="file://" + os.path.abspath("meeting"),
                                     rank=int(sys.argv[1]), world_size=2)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 64))

class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 20

    def __getitem__(self, index):
        time.sleep(0.1 * torch.distributed.get_rank())
        return torch.ones(64)

loader = torch.utils.data.DataLoader(Samples())

def train_step(batch):
    model(batch).sum().backward()
"""


class Manual(CommandTest):
    def test_the_install_under_one_s_home_works(self):
        shutil.copy(WHEEL, ".")
        home = Path("home").resolve()
        path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
        said = output_of("bash", "-ec", manual_block("Install it", "bash"),
                         env={"HOME": str(home), "PATH": path, "PIP_NO_INDEX": "1"})
        self.assertIn("prof-merge (profkit)", said)
        self.assertTrue(any(home.rglob("bin/prof-merge")))

    def run_block(self, heading):
        shutil.copytree(site_packages(installed()) / "profkit", "profkit")
        return output_of(sys.executable, "-c", "import profkit\n" + manual_block(heading, "python"))

    def test_the_findings_are_printed(self):
        self.copy_tree(RANKS, "run")
        finding = module().summary("run")["findings"][0]
        self.assertIn(f"{finding['text']}\n{finding['advice']}\n",
                      self.run_block("Read the findings"))

    def test_a_table_goes_into_pandas(self):
        if not importlib.util.find_spec("pandas"):
            self.skipTest("pandas is not installed")
        self.copy_tree(RANKS, "run")
        idle = [row["idle_ns"] for row in module().table("run", "steps") if row["rank"] == 1]
        shown = re.search(r"^1 +([\d.]+)$", self.run_block("Put a table into pandas"), re.M)
        self.assertAlmostEqual(float(shown[1]), sum(idle) / len(idle) / 1e6, places=3)

    def test_a_failed_gate_still_gives_the_verdict(self):
        write_runs(self)
        self.assertEqual(self.run_block("Compare two runs"), "slower\n")

    def test_a_training_script_records_itself_and_names_its_slow_rank(self):
        if not importlib.util.find_spec("torch"):
            self.skipTest("PyTorch is not installed")
        self.write("train.py", TRAINING_SETUP + manual_block("Record a PyTorch job", "python") +
                   manual_block("Ask at the end of the script", "python"))
        shutil.copytree(site_packages(installed()) / "profkit", "profkit")
        ranks = [subprocess.Popen([sys.executable, "train.py", rank], stdout=subprocess.PIPE,
                                  text=True, env={**self.env, "GLOO_SOCKET_IFNAME": "lo"})
                 for rank in "01"]
        said = [rank.communicate(timeout=300)[0] for rank in ranks]
        self.assertEqual([rank.returncode for rank in ranks], [0, 0])
        summary = module().summary("run")
        self.assertIn(summary["conclusion"], said[0])
        self.assertEqual([straggler["rank"] for straggler in summary["stragglers"]], [1])
        self.assertEqual(summary["findings"][0]["kind"], "data_loader")
        self.assertEqual(len(summary["steps"]), 8)
        self.assertEqual(Path("why.html").read_text(), summary.page)
