"""Alignment and blame on whole generated jobs."""
import json
import os
import random
import shutil
from pathlib import Path

from jobs import MS, US, Job
from traces import MergeTest, load


class JobTest(MergeTest):
    def align(self, job, *options):
        shutil.rmtree("job", ignore_errors=True)
        merged = self.merge(job.write(), "--align", "auto", "--report", "report.json", *options)
        merged.report = load("report.json")
        merged.alignments = [entry["alignment"] for entry in merged.report["inputs"]]
        return merged

    def assert_placed_within(self, job, bound):
        merged = self.align(job)
        self.assertTrue(all(entry["placed"] for entry in merged.alignments))
        self.assertLess(max(job.errors(merged)), bound)
        return merged


class Clocks(JobTest):
    def test_no_input_is_placed_further_off_than_its_uncertainty(self):
        placed = total = 0
        for seed in range(int(os.environ.get("PK_SEEDS", 25))):
            pick = random.Random(seed).choice
            job = Job(seed, rows=pick([1, 2, 3]), columns=pick([2, 3]), steps=pick([3, 8]),
                      cycles=pick([1, 1, 2]), noise=pick([2 * US, 40 * US, 500 * US]),
                      skew=pick([0, 100 * US, 20 * MS, 5000 * MS]), groups=pick([1, 1, 1, 0]),
                      **{trait: pick([False, True])
                         for trait in ("pipeline", "seq", "markers", "drift", "losses")})
            merged = self.align(job)
            reference = next((entry["rank"] for entry in merged.report["inputs"]
                              if entry["alignment"]["placed"]), 0)
            for error, entry in zip(job.errors(merged, reference), merged.alignments):
                if entry["placed"]:
                    self.assertLessEqual(error, entry["uncertainty_ns"], f"seed {seed}: {entry}")
                placed, total = placed + entry["placed"], total + 1
        self.assertGreater(placed, total * 0.6)

    def test_ranks_are_placed_through_other_groups_and_through_a_pipeline(self):
        self.assert_placed_within(Job(1, rows=3, columns=3), 10 * US)
        self.assert_placed_within(Job(2, rows=3, pipeline=True, steps=12), 10 * US)

    def test_gaps_pair_calls_that_have_no_seq_although_some_are_lost(self):
        job = Job(3, rows=1, columns=4, seq=False, markers=False, losses=True, cycles=2)
        self.assertNotIn("warning", self.assert_placed_within(job, 10 * US).messages)

    def test_steps_pair_calls_whose_ends_are_too_noisy_for_that(self):
        self.assert_placed_within(Job(4, rows=1, seq=False, losses=True, noise=3 * MS,
                                      skew=900 * MS), 3 * MS)

    def test_a_drift_is_corrected_in_starts_and_durations_and_recorded_as_version_2(self):
        job = Job(5, drift=True, steps=10, stalls={(1, 3): 3000 * MS})
        merged = self.assert_placed_within(job, 10 * US)
        self.assertEqual(merged.document["profkit"]["version"], 2)
        entry = merged.inputs[1]
        self.assertAlmostEqual(entry["drift_ppb"], 1000 * (job.rates[0] - job.rates[1]), delta=200)
        event = next(e for e in merged.events if e["pid"] in entry["pids"])
        own = 1_750_000_000 * 10**9 + job.reads(1, event["args"]["true"][0])
        self.assertAlmostEqual(merged.absolute_ns(event), own + entry["offset_ns"] + (
            own - entry["drift_pivot_ns"]) * entry["drift_ppb"] // 10**9, delta=1)
        again = self.merge("out.json", "--align", "auto", to="again.json")
        self.assertEqual((again.inputs, again.events), (merged.inputs, merged.events))

    def test_collectives_corrects_no_drift_and_says_how_far_off_that_leaves_it(self):
        job = Job(5, drift=True, steps=10)
        merged = self.merge(job.write(), "--align", "collectives", "--report", "report.json")
        self.assertEqual(merged.document["profkit"]["version"], 1)
        for error, entry in zip(job.errors(merged), load("report.json")["inputs"]):
            self.assertLessEqual(error, entry["alignment"]["uncertainty_ns"])

    def test_clocks_that_do_not_drift_keep_version_1(self):
        self.assertEqual(self.align(Job(6)).document["profkit"]["version"], 1)

    def test_a_rank_s_cycles_share_one_offset_and_stay_apart(self):
        merged = self.assert_placed_within(Job(7, rows=1, cycles=2, seq=False), 10 * US)
        self.assertEqual(merged.labels, [f"rank {rank} (cycle{cycle})"
                                         for rank in (0, 1) for cycle in (0, 1)])
        self.assertEqual(merged.offsets[2], merged.offsets[3])
        self.assertNotIn("do not overlap", merged.messages)

    def later_run_of_rank_0(self, **job_info):
        Job(7, rows=1).write()
        later = json.loads(Path("job/cycle0/worker0.json").read_text())
        later["baseTimeNanoseconds"] += 3600_000 * MS
        later["distributedInfo"].update(job_info)
        Path("later.json").write_text(json.dumps(later))
        return "job/cycle0/worker0.json", "later.json"

    def test_align_collectives_lays_runs_of_one_rank_over_each_other(self):
        merged = self.merge(*self.later_run_of_rank_0(), "--align", "collectives")
        self.assertEqual(merged.offsets, [0, -3600_000 * MS])

    def test_align_auto_says_that_one_rank_s_files_stay(self):
        Job(7, rows=1, cycles=2).write()
        merged = self.merge("job/cycle0/worker0.json", "job/cycle1/worker0.json", "--align", "auto")
        self.assertEqual(merged.offsets, [0, 0])
        self.assertIn("all inputs are of one rank", merged.messages)
        self.assertNotIn("the clocks agree", merged.messages)

    def test_one_rank_s_files_prove_no_agreement_beside_a_rank_that_is_not_placed(self):
        other = self.trace("other.json", [{"ph": "i", "pid": 1, "ts": 1}], rank=1)
        merged = self.merge(*self.later_run_of_rank_0(), other, "--align", "auto")
        self.assertNotIn("the clocks agree", merged.messages)

    def test_a_later_run_of_a_rank_is_another_job_and_stays_where_it_is(self):
        for job_info, reason in (({}, "a rank comes more than once"),
                                 ({"world_size": 4}, "their world sizes differ")):
            merged = self.merge(*self.later_run_of_rank_0(**job_info), "--align", "auto")
            self.assertEqual(merged.offsets, [0, 0])
            self.assertRegex(merged.messages, f"of 2 jobs .*, since {reason}")

    def test_calls_of_untold_groups_move_nothing(self):
        merged = self.align(Job(8, groups=False))
        self.assertEqual(merged.offsets, [0] * 4)
        self.assertIn("several process groups", merged.alignments[3]["reason"])
        self.assertEqual(merged.messages.count("not aligned"), 1)

    def test_ranks_are_chosen_after_all_were_aligned(self):
        whole = self.align(Job(9))
        self.assertEqual(self.align(Job(9), "--ranks", "0,3").offsets, whole.offsets[::3])

    def test_merges_of_nodes_align_as_their_traces_do_even_without_metadata(self):
        for job in (Job(10, seq=False, slow={2: 1.2}), Job(11, groups=False)):
            flat = self.align(job)
            for node in (0, 1):
                self.merge(*(f"job/cycle0/worker{2 * node + n}.json" for n in (0, 1)),
                           "--strip-metadata", to=f"node{node}.json")
            self.merge("node0.json", "node1.json", "--align", "auto", "--report", "two.json")
            # Only the metadata lists the groups in which untold calls may have met.
            ignored = {} if job.groups else {"late_ns": 0}
            self.assertEqual([entry["alignment"] | ignored for entry in load("two.json")["inputs"]],
                             [entry | ignored for entry in flat.alignments])

    def test_a_first_rank_that_shares_no_call_does_not_keep_the_others_apart(self):
        job = Job(13, rows=1, columns=4)
        first = Path(job.write(), "cycle0", "worker0.json")
        document = json.loads(first.read_text())
        for event in document["traceEvents"]:
            event["args"]["Seq"] = event["args"].get("Seq", 0) + 5000
        first.write_text(json.dumps(document))
        merged = self.merge("job", "--align", "auto")
        self.assertLess(max(job.errors(merged, reference=1)[1:]), 10 * US)
        self.assertIn("warning: rank 0: not aligned: none of its collectives", merged.messages)

    def test_replicas_that_each_count_ranks_from_0_share_no_calls(self):
        for seed in (1, 2):
            Job(seed, rows=1, columns=3).write(f"job/replica{seed}")
        merged = self.merge("job", "--align", "auto")
        self.assertEqual([offset != 0 for offset in merged.offsets[2:]], [True, False] * 2)
        self.assertIn("2 jobs (replica1/cycle0; replica2/cycle0)", merged.messages)
        self.assertNotIn("straggler", merged.messages)

    def test_many_ranks_get_few_lines(self):
        merged = self.align(Job(12, rows=20, columns=5, steps=2))
        self.assertLess(len(merged.messages.splitlines()), 5)


class Blame(JobTest):
    def culprits(self, job):
        merged = self.align(job)
        return {entry["rank"]: entry["alignment"]["caused_ns"] for entry in merged.report["inputs"]
                if entry["alignment"]["caused_ns"]}

    def test_a_healthy_job_has_no_straggler_and_nor_has_a_pipeline(self):
        self.assertEqual(self.culprits(Job(1, rows=3, columns=3)), {})
        self.assertEqual(self.culprits(Job(2, rows=3, pipeline=True, drift=True)), {})

    def test_work_that_varies_at_random_among_ranks_blames_nobody(self):
        for seed in range(3):
            self.assertEqual(self.culprits(Job(seed, rows=3, steps=12, imbalance=0.25)), {})

    def test_blame_passes_through_ranks_that_only_waited(self):
        for traits in ({}, {"seq": False, "markers": False}, {"groups": False}):
            job = Job(3, rows=3, columns=3, slow={4: 1.3}, **traits)
            self.assertEqual(list(self.culprits(job)), [4])

    def test_every_slow_rank_is_named_though_they_fill_a_group(self):
        self.assertEqual(list(self.culprits(Job(4, rows=4, slow={2: 1.2, 3: 1.2}))), [2, 3])

    def test_one_stall_counts_in_a_long_job_if_it_costs_a_fiftieth_of_that(self):
        short, long = (Job(5, rows=1, columns=3, steps=60, stalls={(2, 30): ms * MS})
                       for ms in (20, 60))
        self.assertEqual(self.culprits(short), {})
        self.assertAlmostEqual(self.culprits(long)[2], 60 * MS, delta=2 * MS)

    def test_a_rank_that_trails_a_far_slower_one_is_named_with_its_own_delay(self):
        caused = self.culprits(Job(7, rows=1, columns=6, slow={1: 1.1, 3: 1.6}))
        self.assertEqual(list(caused), [1, 3])
        self.assertAlmostEqual(caused[3] / caused[1], 6, delta=0.3)

    def test_a_stall_elsewhere_does_not_excuse_a_slow_rank(self):
        job = Job(7, rows=1, columns=6, slow={1: 1.3}, stalls={(3, 4): 400 * MS})
        self.assertEqual(list(self.culprits(job)), [1, 3])

    def test_lost_kernels_blame_nobody(self):
        self.assertEqual(self.culprits(Job(6, rows=2, columns=3, losses=True, seq=False)), {})
