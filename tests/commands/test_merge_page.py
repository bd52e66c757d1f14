"""prof-merge --html, as Chromium shows it. CHROMIUM names a browser that is not on the PATH."""
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from jobs import MS, Job
from traces import MergeTest, event, span
from training import record

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--allow-file-access-from-files", *["--no-sandbox"] * (os.geteuid() == 0)]
HOSTILE = "</title></svg><script>alert(1)</script><img src=x>\"'&amp;"

# The page may run no script, so one around it looks in and reports.
PROBE = """<iframe src=page.html width=1000 height=800></iframe><pre></pre><script>
onload = () => {
  const view = frames[0], all = query => [...view.document.querySelectorAll(query)];
  const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1
    || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
  const box = element => element.getBoundingClientRect();
  document.querySelector("pre").textContent = JSON.stringify({
    verdict: all("#verdict")[0].innerText,
    tags: [...new Set(all("*").map(element => element.localName))],
    links: all("[src], [href]").length + view.performance.getEntriesByType("resource").length,
    background: view.getComputedStyle(view.document.body).backgroundColor,
    culprits: all("#steps .culprit title").map(element => element.textContent),
    worst: all("rect.worst ~ title").map(element => element.textContent),
    cells: all("#steps g").length,
    bars: all("#ranks .parts .work").map(element => box(element).width),
    sections: all("header, section").map(element => element.id),
    budgets: all("#comparison .parts").map(bar => [...bar.children].map(part => box(part).width)),
    curves: all("#memory polyline").map(element => box(element).height),
    kernels: all("#kernels td:first-child").map(element => element.innerText),
    clipped: all("svg text").filter(text => outside(box(text), box(text.ownerSVGElement))).length,
    width: view.document.documentElement.scrollWidth,
    height: view.document.documentElement.scrollHeight,
  });
};
</script>"""


class Page(MergeTest):
    def show(self, *args, dark=False):
        if not CHROMIUM:
            self.skipTest("Chromium is not installed")
        self.run_command("prof-merge", *args, "--html", "page.html")
        probe = self.write("probe.html", PROBE).resolve()
        dom = subprocess.run([CHROMIUM, *FLAGS, f"--user-data-dir={Path('browser').resolve()}",
                              f"--blink-settings=preferredColorScheme={int(not dark)}",
                              "--dump-dom", probe.as_uri()],
                             capture_output=True, text=True, check=True, timeout=120).stdout
        page = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.S)[1]))
        self.assertEqual((page["links"], page["clipped"]), (0, 0))
        self.assertLessEqual(page["width"], 1000)
        return page

    def test_it_shows_the_verdict_each_rank_s_steps_and_the_kernels(self):
        page = self.show(Job(1, rows=1, slow={1: 1.5}).write())
        self.assertIn("Rank 1 holds the job up", page["verdict"])
        self.assertEqual((page["culprits"], page["cells"]), (["rank 1"], 12))
        self.assertAlmostEqual(page["bars"][1] / page["bars"][0], 1.5, delta=0.03)
        self.assertEqual(len(page["kernels"]), 6)
        self.assertEqual(page["background"], "rgb(255, 255, 255)")

    def test_a_thousand_ranks_fit_and_the_straggler_has_its_own_row_in_the_dark_too(self):
        job = Job(2, rows=125, columns=8, steps=3, stalls={(612, 2): 90 * MS})
        page = self.show(job.write(), dark=True)
        self.assertEqual(page["culprits"], ["rank 612"])
        self.assertRegex(" ".join(page["worst"]), "^rank 612, step 2: [^,]*$")
        self.assertLess(page["height"], 2800)
        self.assertLess(max(map(int, re.findall(r"\d+", page["background"]))), 50)

    def test_findings_and_the_budget_lead_and_memory_has_a_curve_for_each_figure(self):
        document = json.loads(Path(record("run", ranks=2, loader=50000), "0.json").read_text())
        document["traceEvents"] += [
            event("i", 2000 + 200000 * time, 100, 100, name="[memory]", args={
                "Device Type": 1, "Device Id": 0, "Total Allocated": 100 * time,
                "Total Reserved": 200 + 200 * (time > 0)}) for time in range(2)]
        self.write("run/0.json", json.dumps(document))
        page = self.show("run")
        self.assertIn("data loader", page["verdict"])
        self.assertEqual(page["sections"], ["verdict", "budget", "operators", "collectives",
                                            "memory", "ranks", "steps", "kernels"])
        self.assertAlmostEqual(page["curves"][0] / page["curves"][1], 2, delta=0.2)

    def test_a_comparison_has_both_budgets_on_one_scale(self):
        page = self.show(record("new", loader=79000), "--baseline", record("old", gpu=HOSTILE))
        before, after = page["budgets"]
        self.assertEqual(page["sections"][0], "comparison")
        self.assertAlmostEqual(before[0], after[0], delta=1)
        self.assertAlmostEqual(after[0], after[1], delta=2)
        self.assertFalse({"script", "img"} & set(page["tags"]))

    def test_names_stay_text(self):
        self.trace("a.json", [span(HOSTILE, 1, 2, cat="kernel"), span("x", 1, 1, cat=HOSTILE),
                              span("ProfilerStep#1", 0, 9)])
        page = self.show("a.json", "--label", HOSTILE)
        self.assertEqual(page["kernels"], [HOSTILE])
        self.assertFalse({"script", "img"} & set(page["tags"]))
