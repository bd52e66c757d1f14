"""A repeated option adds up or is harmless, and never drops a request in silence."""
import json
from pathlib import Path

from commands import SOURCE, CommandTest

SAMPLES = SOURCE / "docs/samples"


class Merge(CommandTest):
    def setUp(self):
        super().setUp()
        for rank in range(3):
            self.write(f"in/{rank}.json", json.dumps({
                "distributedInfo": {"rank": rank},
                "traceEvents": [{"ph": "X", "name": f"{cat}{rank}", "cat": cat, "pid": 1, "tid": 1,
                                 "ts": 1000 + 10 * place, "dur": 1}
                                for place, cat in enumerate("abc")]}))

    def merge(self, *args):
        result = self.run_command("prof-merge", "in", "-o", "-", *args)
        events = json.loads(result.out)["traceEvents"]
        return {event["name"]: event["ts"] for event in events if event["ph"] == "X"}, result.err

    def test_ranks_and_categories_add_up(self):
        kept, _ = self.merge("--ranks", 0, "--ranks", 2, "--drop-cat", "a", "--drop-cat", "c")
        self.assertEqual(sorted(kept), ["b0", "b2"])

    def test_offsets_add_up(self):
        kept, _ = self.merge("--offset", "rank 1=2us", "--offset", "rank 1=3us")
        self.assertEqual(kept["a1"] - kept["a0"], 5)

    def test_the_last_single_value_counts_and_the_other_is_named(self):
        kept, err = self.merge("--from", "15us", "--from", "5us", "--ranks", 0)
        self.assertEqual(sorted(kept), ["b0", "c0"])
        self.assertIn("--from takes one value, so '5us' replaces '15us'", err)
        self.assertEqual(self.merge("--align", "start", "--align", "clock", "-q")[1], "")

    def test_the_same_value_twice_is_harmless(self):
        self.assertNotIn("replaces", self.merge("-j", 1, "--threads", 1, "-o", "-")[1])

    def test_two_outputs_are_refused(self):
        self.run_command("prof-merge", "in", "-o", "a.json", "-o", "b.json", status=2)
        self.assertEqual(list(Path().glob("*.json")), [])


class InfoAndJoin(CommandTest):
    def test_the_last_single_value_counts_and_the_other_is_named(self):
        result = self.run_command("prof-info", "convert", SAMPLES / "info/PROF_demo", "--from=unix",
                                  "--to=unix", "--to=monotonic", "1767220600001000007")
        self.assertEqual(result.out, "7\n")
        self.assertIn("'monotonic' replaces 'unix'", result.err)
        result = self.run_command("prof-join", SAMPLES / "slices", "names", "-o", "a", "-o", "b")
        self.assertEqual((self.files(), "'b' replaces 'a'" in result.err), (["b"], True))

    def test_texts_to_find_add_up_and_each_must_be_found(self):
        job = ("prof-join", SAMPLES / "slices", "--find", "names", "--find")
        self.assertEqual(self.run_command(*job, "unaging").out.split(),
                         ["data/unaging.names.slice_0", "data/unaging.names.slice_1",
                          "data/unaging.events.slice_0"])
        self.assertIn("'absent'", self.run_command(*job, "absent", status=1).err)
