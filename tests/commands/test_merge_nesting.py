"""The tracks that prof-merge makes for a converted format nest properly."""
import json
import random
from collections import defaultdict

from traces import MergeTest


def record(number, start, end, **fields):
    return {"correlation_id": {"internal": number}, "thread_id": 55,
            "start_timestamp": start, "end_timestamp": end, **fields}


def crowded(count, longest):
    """Intervals that touch, overlap, contain and equal each other."""
    chance = random.Random(count)
    starts = (chance.randrange(10 * count) for _ in range(count))
    return [(start, start + chance.randrange(longest)) for start in starts]


class Nesting(MergeTest):
    def convert(self, calls=(), kernels=()):
        records = {"hip_api": [record(i + 1, *times) for i, times in enumerate(calls)],
                   "kernel_dispatch": [record(i + 1, *times) for i, times in enumerate(kernels)]}
        self.write("r.json", json.dumps({"rocprofiler-sdk-tool": [{"buffer_records": records}]}))
        merged = self.merge("r.json")
        names = {(e["pid"], e["tid"]): e["args"]["name"] for e in merged.metadata("thread_name")}
        tracks = defaultdict(list)
        for e in merged.events:
            if e["ph"] == "X":
                start = merged.absolute_ns(e)
                tracks[names.get((e["pid"], e["tid"]), str(e["tid"]))].append(
                    (start, start + int(e["dur"] * 1000)))
        return merged, tracks

    def assert_nested(self, intervals, deepest):
        ends = []
        for start, end in sorted(intervals, key=lambda times: (times[0], -times[1])):
            while ends and ends[-1] <= start:
                ends.pop()
            self.assertLessEqual(end, min(ends, default=end))
            ends.append(end)
            self.assertLessEqual(len(ends), deepest)

    def test_calls_inside_calls_stay_and_one_that_sticks_out_moves(self):
        _, tracks = self.convert(calls=[(20, 30), (10, 40), (10, 100), (90, 110), (100, 120)])
        self.assertEqual(tracks, {"55": [(20, 30), (10, 40), (10, 100), (100, 120)],
                                  "tid 55 (2)": [(90, 110)]})

    def test_no_kernel_is_inside_another(self):
        _, tracks = self.convert(kernels=[(0, 100), (10, 20), (100, 110), (200, 200), (200, 200)])
        self.assertEqual(tracks, {"queue 0": [(0, 100), (100, 110), (200, 200)],
                                  "queue 0 (2)": [(10, 20), (200, 200)]})

    def test_kernels_take_no_more_tracks_than_run_at_once(self):
        _, tracks = self.convert(kernels=[(i, i + 40) for i in range(500)])
        self.assertEqual(list(tracks), ["queue 0", *(f"queue 0 ({n})" for n in range(2, 41))])

    def test_in_any_order_slices_nest_with_their_times_and_flows(self):
        in_order = sorted(crowded(1500, 400), key=lambda times: (times[0], -times[1]))
        apart = [(10**6 + 10 * i, 10**6 + 10 * i + 5) for i in range(1500)]
        for calls, kernels in ((in_order + apart, crowded(3000, 40)),
                               (crowded(3000, 900), apart[:1] + in_order + apart[1:])):
            merged, tracks = self.convert(calls, kernels)
            self.assertCountEqual(sum(tracks.values(), []), calls + kernels)
            for name, intervals in tracks.items():
                self.assert_nested(intervals, 1 if "queue" in name else len(intervals))
            self.assertEqual(merged.column("ph"), [*"Xs" * 3000, *"Xf" * 3000])
            places = [(e["pid"], e["tid"], e["ts"]) for e in merged.events]
            self.assertEqual(places[::2], places[1::2])
