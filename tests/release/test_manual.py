"""The manual says what the program does."""
import os
import re
import shutil
from pathlib import Path

from commands import BUILD, SOURCE, CommandTest
from samples import JOBS, SAMPLES, output_of

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def options_in(text):
    plain = re.sub(r"\\f[BIPR]", " ", text.replace("\\-", "-"))
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", plain))


class Manual(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(SAMPLES, "docs/samples", copy_function=shutil.copyfile)
        Path("build").mkdir()
        for name in JOBS:
            Path("build", name).symlink_to(BUILD / name)

    def run_blocks(self, blocks, **options):
        self.assertTrue(blocks)
        for block in blocks:
            output_of("bash", "-e", "-o", "pipefail", "-c", block, **options)

    def with_commands(self):
        return {**self.env, "PATH": os.path.abspath("build") + ":" + self.env["PATH"]}

    def test_the_readme_s_commands_run(self):
        self.run_blocks(code_blocks(PAGES[0], "sh"), env=self.env)
        self.assertLess({"all.pftrace", "events.txt", "x86"}, set(os.listdir("build")))

    def test_the_readme_shows_the_demo_s_command_and_the_start_of_its_answer(self):
        block, = code_blocks(PAGES[0], "console")
        command, shown = block.removeprefix("$ ").split("\n", 1)
        self.assertIn(f"\t{command}\n", (SOURCE / "bootstrap").read_text())
        self.assertIn("holds the job up", shown)
        self.assertEqual(output_of("bash", "-c", command, env=self.env)[:len(shown)], shown)

    def test_each_page_s_commands_on_the_samples_run(self):
        self.run_blocks([block for page in PAGES[1:] for block in code_blocks(page, "sh")
                         if "docs/samples" in block], env=self.with_commands())

    def test_the_walk_through_shows_what_the_summary_says_and_runs_its_command(self):
        page = SOURCE / "docs/summary.md"
        first, then = code_blocks(page, "sh")
        said = output_of("bash", "-c", first, env=self.with_commands())
        self.assertIn(f"```\n{said}```", page.read_text())
        self.assertIn(f"To see it:  {then.splitlines()[0]}\n", said)
        self.run_blocks([then], env=self.with_commands())
        self.assertEqual(len([*Path().glob("step*.pftrace"), *Path().glob("why.html")]), 2)

    def test_the_recipe_for_gnu_parallel_finds_the_slow_rank(self):
        if not shutil.which("parallel"):
            self.skipTest("GNU parallel is not installed")
        for rank, sample in enumerate(sorted(SAMPLES.glob("slow-loader/*.gz"))):
            self.write(f"run/node{rank // 2}/{sample.name}", sample.read_bytes())
        self.run_blocks([block for block in code_blocks(SOURCE / "docs/large-jobs.md", "bash")
                         if "parallel" in block], env={**self.with_commands(), "HOME": "."})
        self.assertEqual(sorted(os.listdir("nodes")), ["node0.pftrace", "node1.pftrace"])
        self.assertIn("Rank 2 holds the job up", Path("summary.html").read_text())

    def test_every_option_is_listed_in_the_help_and_has_an_entry_in_the_man_page(self):
        for name in JOBS:
            sources = "".join(path.read_text() for path in SOURCE.glob("bin/**/*.c")
                              if str(path.relative_to(SOURCE / "bin")).startswith(name[5:]))
            accepted = {"--" + option for option in
                        re.findall(r'\{ "([a-z-]+)", \w+_argument', sources)}
            self.assertGreater(len(accepted), 5)
            helped = options_in(self.run_command(name, "--help").out)
            self.assertEqual(accepted - helped, set(), name)
            page = (SOURCE / f"docs/man/{name}.1").read_text()
            entries = options_in(" ".join(re.findall(r"^\.T[PQ]\n(.*)", page, re.M)))
            self.assertEqual(helped - entries, set(), name)

    def test_each_command_s_page_leaves_the_options_to_the_man_page(self):
        for name in JOBS:
            text = (SOURCE / f"docs/{name}.md").read_text()
            self.assertIn(f"(man/{name}.1)", text)
            self.assertNotIn("| Option |", text)

    def test_every_link_leads_somewhere_and_the_readme_lists_every_page(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())
