"""prof-merge --baseline: whether the step has changed, by what, and the gate."""
import gzip
import json
from pathlib import Path

from commands import SOURCE
from traces import MergeTest, span
from training import LOADER, MODEL, record

STORED = SOURCE / "tests/trace/stored"
MS = 10**6


class BaselineTest(MergeTest):
    def compare(self, new, old="old", *args):
        result = self.run_command("prof-merge", new, "--baseline", old, "--json", *args)
        return json.loads(result.out)["comparison"]

    def changes(self, new, old="old"):
        return [(change["kind"], change["name"],
                 round((change["after_ns"] - change["before_ns"]) / MS))
                for change in self.compare(new, old)["changes"]]

    def gate(self, new, old="old", limit="5%", *args, status):
        return self.run_command("prof-merge", new, "--baseline", old, "--max-slowdown", limit,
                                *args,
                                status=status)

    def store(self, folder, *args):
        return self.write(folder + ".json",
                          self.run_command("prof-merge", folder, "--summary", "--json", *args).out)


class Verdicts(BaselineTest):
    def test_a_change_counts_from_two_percent_of_the_step(self):
        record("old", loader=21000)
        for loader, verdict in (22900, "same"), (23100, "slower"), (19100, "same"), (18900,
                                                                                     "faster"):
            self.assertEqual(self.compare(record(str(loader), loader=loader))["verdict"], verdict)

    def test_a_change_within_the_steps_noise_does_not_count(self):
        jitter = {(0, step): 3000 * (step % 3) for step in range(7)}
        record("old", delays=jitter)
        self.assertEqual(self.compare(record("a", loader=9000, delays=jitter))["verdict"], "same")
        self.assertIn("noise is larger than the limit", self.gate("a", status=0).err)
        self.assertEqual(self.compare(record("b", loader=11000, delays=jitter))["verdict"],
                         "slower")

    def test_a_new_stall_is_told_though_the_median_hides_it(self):
        record("old")
        result = self.compare(record("new", delays={(0, 4): 200000}))
        self.assertEqual([result[key]
                          for key in ("verdict", "stall_count", "stall_step", "stall_ns")],
                         ["same", 1, 4, 200 * MS])
        self.assertIn("new stall", result["conclusion"])
        self.assertEqual(self.compare("new", "new")["stall_count"], 0)

    def test_cuts_apply_to_both_runs(self):
        record("old", delays={(0, step): 50000 for step in (1, 2, 3, 4)})
        self.assertEqual(self.compare(record("new"))["verdict"], "faster")
        self.assertEqual(self.compare("new", "old", "--step", "5-6")["verdict"], "same")

    def test_a_merge_that_lost_slices_to_a_cut_passes_no_gate_on_either_side(self):
        self.merge(record("old"), "--min-dur", "10us", to="cut.json")
        for new, old, side in ("old", "cut.json", "baseline"), ("cut.json", "old", "new run"):
            self.assertIn(f"the {side} is a merge from which slices were cut",
                          self.gate(new, old, status=1).err)
        self.merge("old", "--step", "2-5", to="steps.json")
        self.gate("steps.json", status=0)

    def test_a_step_is_not_compared_with_a_whole_recording(self):
        result = self.compare(record("new", marker=None), record("old"))
        self.assertEqual((result["verdict"], result["changes"]), ("undecided", []))
        self.assertIn("the new run marks no steps", result["conclusion"])

    def test_the_set_up_s_differences_are_listed(self):
        result = self.compare(record("new", ranks=2, gpu="H100"), record("old"))
        self.assertEqual([list(entry.values()) for entry in result["differences"]],
                         [["device", "Tesla V100", "H100"], ["ranks", "1", "2"]])


class Changes(BaselineTest):
    def test_the_loader_is_named_though_no_kernel_has_changed(self):
        self.assertEqual(self.changes(record("new", loader=81000), record("old")),
                         [("data_loader", LOADER, 80)])

    def test_other_kernels_for_the_same_operator_are_no_change(self):
        model = [("aten::conv2d", "conv_b", 40500), ("aten::mm", "gemm", 45000), MODEL[2]]
        self.assertEqual(self.changes(record("new", model), record("old")),
                         [("compute", "aten::mm", 15)])

    def test_an_operator_that_is_called_more_often(self):
        [change] = self.compare(record("new", MODEL + MODEL[2:]), record("old"))["changes"]
        self.assertEqual((change["name"], change["calls_before"], change["calls_after"]),
                         ("aten::relu", 1, 2))

    def test_a_run_without_operators_is_compared_by_kernels(self):
        model = [(None, kernel, time + 7000 * (kernel == "gemm")) for _, kernel, time in MODEL]
        self.assertEqual(self.changes(record("new", model), record("old")),
                         [("compute", "gemm", 7)])

    def test_many_small_changes_are_listed_as_their_sum(self):
        def model(time):
            return [(f"op{number}", "k", time) for number in range(100)]
        self.assertEqual(self.changes(record("new", model(1100)), record("old", model(1000))),
                         [("compute", "other compute", 10)])

    def test_a_larger_collective_is_matched_even_if_its_group_has_a_new_name(self):
        record("old", ranks=2)
        for group, name in ("0", "allreduce in group 0"), ("c0ffee", "allreduce"):
            record(group, ranks=2, reduce=(10**7, 20000), group=group)
            self.assertEqual(self.changes(group), [("transfer", name, 18)])
        self.assertEqual(self.compare("0")["changes"][0]["note"], "40.0 MB a step, from 4.00 MB")

    def test_a_new_straggler_is_blamed_and_not_the_waiting_for_it(self):
        record("old", ranks=4)
        record("new", ranks=4, delays={(2, step): 60000 for step in range(7)})
        self.assertEqual(self.changes("new"), [("data_loader", LOADER, 60)])
        self.assertEqual(self.compare("new")["changes"][0]["note"], "on rank 2")
        self.assertEqual(self.changes("old", "new"), [("data_loader", LOADER, -60)])

    def test_the_terminal_has_the_verdict_the_set_up_and_the_changes_in_that_order(self):
        lines = self.run_command("prof-merge", record("new", loader=41000, gpu="A\x1b"),
                                 "--baseline",
                                 record("old")).out.splitlines()
        self.assertEqual(lines[:2], ["The median step is 50.0% slower: 120 ms, from 80.0 ms.",
                                     r"The set-up differs in device: A\x1b, from Tesla V100."])
        self.assertRegex(lines[4], r"^\+40.0 ms +1.00 ms +41.0 ms +data_loader +enumerate")


class Gate(BaselineTest):
    def test_it_fails_beyond_the_limit_and_still_answers(self):
        record("old", loader=21000)
        record("new", loader=31000)
        result = self.gate("new", "old", "9.5%", "--json", "--html", "page.html", status=1)
        self.assertIn("the step is 10.0% slower, and the limit is 9.50%", result.err)
        self.assertEqual(json.loads(result.out)["comparison"]["verdict"], "slower")
        self.assertIn("10.0% slower", Path("page.html").read_text())
        self.gate("new", "old", "10.5%", status=0)
        self.gate("old", "new", "0%", status=0)

    def test_it_fails_if_either_run_lacks_its_work_or_is_empty(self):
        record("whole")
        document = json.loads(Path("whole/0.json").read_text())
        self.trace("lossy.json", [event for event in document["traceEvents"]
                                  if event["name"] not in ("gemm", "conv_a")])
        self.trace("empty.json", [])
        for other, cause in ("lossy.json", "lacks some of its"), ("empty.json", "has no work"):
            self.assertIn("the new run " + cause, self.gate(other, "whole", status=1).err)
            self.assertIn("the baseline " + cause, self.gate("whole", other, status=1).err)
        self.assertIn("baseline: gone", self.gate("whole", "gone", status=1).err)

    def test_a_slower_prefill_fails_though_the_median_is_a_decode_step(self):
        def serve(folder, prefill):
            return record(folder,
                          lambda step: [("aten::mm", "gemm", 5000 if step % 5 else prefill)],
                          steps=12, marker=lambda step: "step[DECODE bs=1]" if step % 5
                          else "step[EXTEND bs=1 toks=900]")
        self.gate(serve("new", 150000), serve("old", 100000), status=1)
        self.gate("old", "new", status=0)

    def test_wrong_use_is_refused(self):
        record("old")
        for limit in "5", "0.05", "-5%", "nan%", "%", "5%%":
            self.gate("old", "old", limit, status=2)
        self.run_command("prof-merge", "old", "--summary", "--max-slowdown", "5%", status=2)
        self.refusal("old", "--baseline", "old", status=2)

    def test_the_page_replaces_no_part_of_the_baseline(self):
        record("new")
        stored = self.store(record("old"))
        for baseline, victim in ("old", Path("old/0.json")), (stored, stored):
            before = victim.read_bytes()
            self.run_command("prof-merge", "new", "--baseline", baseline, "--html", victim,
                             status=1)
            self.assertEqual(victim.read_bytes(), before)


class Stored(BaselineTest):
    def test_a_stored_summary_gives_what_its_traces_give_however_it_was_saved(self):
        record("old", [("\U0001f600 \"op\"", "k", 5000), *MODEL], ranks=3,
               delays={(1, step): 30000 for step in range(7)})
        record("new", MODEL, ranks=3, loader=9000, reduce=(10**7, 9000), gpu="H100")
        wanted, text = self.compare("new"), self.store("old").read_text()
        self.assertEqual(len(wanted["changes"]), 4)
        ordered = json.dumps(json.loads(text), indent=4, sort_keys=True)
        for form in text.encode(), gzip.compress(text.encode()), ordered.encode(), (
                "\ufeff" + text.replace("\n", "\r\n")).encode():
            self.assertEqual(self.compare("new", self.write("form", form)), wanted)

    def test_the_summary_that_release_1_2_stored(self):
        record("new", ranks=2, loader=31000)
        self.assertEqual(self.changes("new", STORED / "summary-1.2.json"),
                         [("data_loader", LOADER, 30)])

    def test_the_summary_that_release_1_1_stored_compares_by_its_steps(self):
        result = self.compare(record("new", ranks=2, loader=31000), STORED / "summary-1.1.json")
        self.assertEqual((result["verdict"], result["changes"], result["budget_before"]),
                         ("slower", [], None))
        self.assertEqual(result["step_after_ns"] - result["step_before_ns"], 30 * MS)
        self.assertIn("only the steps are compared", result["conclusion"])

    def test_a_summary_that_is_damaged_or_too_new_is_refused(self):
        text = self.store(record("old")).read_text()
        for damaged, cause in ((text[:-40], "cut short"), (text + text, "not valid JSON"),
                               (text.replace('"version": 1', '"version": 2'), "later release"),
                               (text.replace('"doubts"', '"x"'), '"doubts" is missing'),
                               (text.replace('"duration_ns": ', '"duration_ns": -'),
                                '"duration_ns"')):
            self.assertIn(cause, self.gate("old", self.write("bad.json", damaged), status=1).err)

    def test_a_summary_that_was_not_cut_alike_is_told_of(self):
        step = "--step", "3-6"
        record("old")
        for cut, is_told in ((), True), (step, False):
            result = self.gate("old", self.store("old", *cut), "5%", *step, status=0)
            self.assertEqual("cannot be cut" in result.err, is_told)

    def test_a_trace_is_not_taken_for_a_summary(self):
        self.trace("a.json", [span("verdict", 1, 9, cat="kernel")], categories=[])
        self.assertEqual(self.compare("a.json", "a.json")["verdict"], "same")
