"""Which inputs form one job, and which of their calls are one call.

The report's late_ns shows a pairing: it is how long after the first of its partners a rank enters.
"""
import json
import random
from pathlib import Path

from jobs import ALL_REDUCE, BASE, MS, S, SEND_RECV, US
from traces import MergeTest, load

DAY = 86400 * S
STEP = 100 * MS


def call(name, start, end, **args):
    on_host = name.startswith("gloo:")
    return {"ph": "X", "cat": "user_annotation" if on_host else "kernel", "name": name,
            "pid": 100 if on_host else args.get("device", 0), "tid": 7, "ts": start / US,
            "dur": (end - start) / US, "args": args}


def steps(count, length=STEP):
    return [{"ph": "X", "cat": "user_annotation", "name": f"ProfilerStep#{n}", "pid": 100,
             "tid": 1, "ts": n * length / US, "dur": length / US} for n in range(count)]


def all_reduces(seed, count=8):
    """Ranks with one seed have the same calls, at irregular times."""
    draw = random.Random(seed)
    ends = [n * STEP + draw.randint(20 * MS, 90 * MS) for n in range(count)]
    return [call(ALL_REDUCE, end - MS, end, Seq=n) for n, end in enumerate(ends)]


class PairingTest(MergeTest):
    def write(self, path, rank, events, size=4, groups=(), clock=0):
        info = {"rank": rank, "world_size": size,
                "pg_config": [{"ranks": ranks} for ranks in groups if rank in ranks]}
        path = Path("run", path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"distributedInfo": info, "traceEvents": events,
                                    "baseTimeNanoseconds": BASE + clock}))

    def align(self):
        merged = self.merge("run", "--align", "auto", "--report", "report.json")
        merged.late_ms = [round(entry["alignment"]["late_ns"] / MS)
                          for entry in load("report.json")["inputs"]]
        return merged


class SeparateJobs(PairingTest):
    def test_a_rank_of_the_day_before_is_another_job(self):
        for rank in range(4):
            self.write(f"{rank}.json", rank, all_reduces(rank == 3), clock=-DAY * (rank == 3))
        merged = self.align()
        self.assertEqual(merged.offsets, [0] * 4)
        self.assertIn("2 jobs (rank 0 and 2 more; rank 3), since recordings that share no "
                      "collective are 23.9 h apart", merged.messages)

    def test_a_rank_whose_clock_is_a_day_behind_is_not(self):
        for rank in range(4):
            self.write(f"{rank}.json", rank, all_reduces(0), clock=-DAY * (rank == 3))
        merged = self.align()
        self.assertEqual(merged.offsets, [0, 0, 0, DAY])
        self.assertNotIn("jobs", merged.messages)

    def test_folders_tell_replicas_apart_though_they_run_in_lock_step(self):
        for folder, size in ("rollout/a", 2), ("rollout/b", 2), ("train", 3):
            for rank in range(size):
                self.write(f"{folder}/node{rank}/trace.json", rank,
                           [*all_reduces(0), call(folder, 0, MS)], size, clock=rank * MS)
        merged = self.align()
        self.assertIn("3 jobs (rollout/a; rollout/b; train), since their world sizes differ and "
                      "a rank comes more than once", merged.messages)
        self.assertEqual(merged.offsets, [0, 0, 0, 0, 0, -MS, -2 * MS])

    def test_the_ends_of_calls_tell_replicas_in_one_folder_apart(self):
        for name, rank, seed in ("a", 0, 1), ("b", 0, 2), ("c", 1, 2), ("d", 1, 1):
            self.write(f"{name}.json", rank, all_reduces(seed), 2, clock=rank * MS)
        merged = self.align()
        self.assertIn("2 jobs", merged.messages)
        self.assertEqual(merged.offsets, [0, 0, 0, -MS])

    def test_a_run_that_starts_its_steps_anew_is_no_further_cycle(self):
        for day in 0, 1:
            for rank in 0, 1:
                self.write(f"{rank}.{day}.json", rank, steps(8) + all_reduces(day), 2,
                           clock=day * DAY)
        self.assertIn("2 jobs", self.align().messages)

    def test_a_front_end_without_a_rank_belongs_to_the_job_beside_it(self):
        for rank in 0, 1:
            self.write(f"{rank}.json", rank, all_reduces(0), 2)
        Path("run/front.json").write_text(json.dumps(steps(1)))
        self.assertNotIn("jobs", self.align().messages)


class Partners(PairingTest):
    def test_broadcasts_are_paired_by_step_though_the_root_has_left(self):
        for rank in 0, 1:
            starts = [n * STEP + (1 + 30 * rank) * MS for n in range(4)]
            self.write(f"{rank}.json", rank, size=2, events=steps(4) + [
                call("gloo:broadcast", start, start + MS) for start in starts])
        self.assertEqual(self.align().late_ms, [0, 30])

    def test_broadcasts_without_steps_are_not_paired_by_order_alone(self):
        for rank in 0, 1:
            starts = [n * STEP + (1 + 30 * rank) * MS for n in range(4)]
            self.write(f"{rank}.json", rank, size=2, events=[
                call("gloo:broadcast", start, start + MS) for start in starts])
        self.assertEqual(self.align().late_ms, [0, 0])

    def test_short_calls_that_overlap_confirm_their_order_though_a_busy_host_scatters_ends(self):
        draw = random.Random(1)
        for rank in 0, 1:
            self.write(f"{rank}.json", rank, size=2, events=[
                call("gloo:all_reduce", n * STEP + rank * 4 * MS,
                     n * STEP + draw.randint(5 * MS, 15 * MS)) for n in range(12)])
        merged = self.align()
        self.assertEqual((merged.late_ms, merged.offsets), ([0, 4], [0, 0]))
        self.assertNotRegex(merged.messages, "not aligned|nothing confirms")

    def test_calls_that_name_no_group_are_of_the_one_that_ends_together(self):
        groups = [[0, 1, 2, 3], [0, 1], [2, 3], [0, 2], [1, 3]]
        for ends, expected in ((40, 40, 70, 70), [0, 10, 0, 5]), ((40, 70, 40, 70), [0, 0, 20, 15]):
            for rank, (start, end) in enumerate(zip((5, 15, 25, 30), ends)):
                self.write(f"{rank}.json", rank, groups=groups, events=steps(4) + [
                    call("gloo:all_reduce", n * STEP + start * MS,
                         n * STEP + (end + n * end // 10) * MS + 99 * rank)
                    for n in range(4)])
            merged = self.align()
            self.assertEqual((merged.late_ms, merged.offsets), (expected, [0] * 4))

    def test_a_job_too_large_to_guess_its_groups_keeps_its_clocks(self):
        for rank in range(4):
            ends = [(n + 1) * STEP + rank // 2 * (2 * MS + n * 311 % 1700 * US) for n in range(20)]
            self.write(f"{rank}.json", rank, size=8192, events=[
                call(ALL_REDUCE, end - 300 * US, end, Seq=n) for n, end in enumerate(ends)])
        merged = self.align()
        self.assertEqual(merged.offsets, [0] * 4)
        self.assertRegex(merged.messages, "not aligned: it is in several process groups")

    def test_the_devices_of_one_process_share_its_clock(self):
        for rank in 0, 1:
            self.write(f"{rank}.json", rank, size=2, clock=7 * MS * rank, events=[
                {**event, "pid": device, "args": {"device": device}}
                for device in range(3) for event in all_reduces(0)])
        self.assertEqual(self.align().offsets, [0, -7 * MS])
        self.assertEqual(load("report.json")["inputs"][1]["alignment"]["matches"], 24)

    def pipeline(self, stages, names, skew=0):
        """Each stage waits from the step's start, and passes on 10 ms after it has received."""
        for place, rank in enumerate(stages):
            events = steps(4)
            for begin in range(0, 4 * STEP, STEP):
                received, sent = begin + 10 * MS * place, begin + 10 * MS * (place + 1)
                if place:
                    events.append(call(names[1], begin + MS, received + 200 * US))
                if place + 1 < len(stages):
                    events.append(call(names[0], sent, sent + 210 * US))
            yield rank, events, skew * place

    def test_a_send_without_a_peer_finds_the_receive_that_it_ends(self):
        for names, skew in ((("gloo:send", "gloo:recv"), 0), (("gloo:send", "gloo:recv"), 3 * S),
                            ((SEND_RECV, SEND_RECV), 0)):
            for rank, events, clock in self.pipeline(range(3), names, skew):
                self.write(f"{rank}.json", rank, events, 3, clock=clock)
            merged = self.align()
            late = merged.late_ms
            self.assertEqual(merged.offsets, [0, 0, 0], names)
            self.assertEqual((late[0], late[2]), (9, 0), names)
            self.assertGreater(late[1], 0, names)

    def test_stages_are_neighbours_in_their_group_and_not_in_the_world(self):
        groups = [[0, 1, 2, 3], [0, 1], [2, 3], [0, 2], [1, 3]]
        for stages, delay in ((0, 2), 0), ((1, 3), 4 * MS):
            for rank, events, _ in self.pipeline(stages, ("gloo:send", "gloo:recv")):
                self.write(f"{rank}.json", rank, events, groups=groups, clock=delay)
        self.assertEqual(self.align().late_ms, [9, 9, 0, 0])
