"""In JSON output, slices nest on every track and no flow id starts twice."""
import random
from collections import defaultdict
from pathlib import Path

from traces import MergeTest, event, metadata, span


def kernel(name, ts, dur, **more):
    return span(name, ts, dur, cat="kernel", **more)


def flow(phase, ts, number=5, **more):
    return event(phase, ts, **{"cat": "c", "name": "f", "id": number, "bp": "e", **more})


def tree(rng, start, end, depth=0):
    """Slices that nest, each before its children."""
    cuts = sorted(rng.sample(range(start, end + 1), min(end - start + 1, rng.randrange(2, 9))))
    for first, last in zip(cuts, cuts[1:]):
        yield span("s", first, last - first)
        if depth < 4:
            yield from tree(rng, first, last, depth + 1)


def profilers_orders(rng, events):
    by_end = sorted(events, key=lambda e: (e["ts"] + e["dur"], e["dur"]))
    by_start = sorted(events, key=lambda e: e["ts"])
    kinds = [rng.randrange(3) for _ in events]
    return {"by start": by_start, "by end": by_end, "backwards": by_start[::-1],
            "kind by kind": [e for kind in range(3) for e, k in zip(by_start, kinds) if k == kind],
            "shuffled": rng.sample(events, len(events))}


class TrackTest(MergeTest):
    def written(self, events, *options):
        return self.merge(self.trace("in.json", events), *options)

    def tids(self, merged):
        return {e["name"]: e.get("tid") for e in merged.events if e["ph"] == "X"}

    def assert_nested(self, merged):
        tracks = defaultdict(list)
        for e in merged.events:
            if e["ph"] == "X":
                tracks[e["pid"], e["tid"]].append((e["ts"], -e["dur"], e.get("cat") == "kernel"))
        for slices in tracks.values():
            around = []
            for start, minus_dur, is_kernel in sorted(slices):
                while around and around[-1][0] <= start:
                    around.pop()
                if around and (start - minus_dur > around[-1][0] or around[-1][1]):
                    self.fail(f"the slice at {start} does not nest")
                around.append((start - minus_dur, is_kernel))


class Overlaps(TrackTest):
    def test_a_slice_that_sticks_out_moves_to_a_track_beside_its_own(self):
        merged = self.written([
            metadata("thread_name", 1, 10, name="main"),
            metadata("thread_sort_index", 1, 10, sort_index=4),
            span("all", 0, 99), span("frame", 1, 30), span("step", 20, 50), span("op", 40, 5),
            span("other", 0, 1, tid=11)])
        self.assertEqual(self.tids(merged), {"all": 10, "frame": 10, "step": 12, "op": 10,
                                             "other": 11})
        self.assertEqual({e["tid"]: e["args"]["name"] for e in merged.metadata("thread_name")},
                         {10: "main", 12: "main (2)"})
        self.assertEqual({e["tid"]: e["args"]["sort_index"]
                          for e in merged.metadata("thread_sort_index")}, {10: 4, 12: 4})
        self.assertEqual(merged.document["profkit"]["further_tracks"], [[1, 12, 10]])

    def test_a_kernel_holds_no_slice_but_may_lie_in_an_annotation_of_its_own_times(self):
        tids = self.tids(self.written([kernel("long", 0, 50), kernel("inside", 10, 5),
                                       span("note", 0, 50)]))
        self.assertEqual(tids, {"note": 10, "long": 10, "inside": 11})

    def test_flow_events_move_with_their_slice(self):
        events = []
        for n in range(3):
            events += [span(f"launch {n}", n, 1, tid=1, args={"correlation": n}),
                       flow("s", n, n, tid=1),
                       kernel(f"k{n}", 100 + 40 * n, 50, args={"correlation": n}),
                       flow("f", 100 + 40 * n, n)]
        merged = self.written(events)
        self.assertEqual([e["tid"] for e in merged.events if e["ph"] == "f"], [10, 11, 10])
        self.assertEqual([self.tids(merged)[f"k{n}"] for n in range(3)], [10, 11, 10])

    def test_a_begin_and_its_end_move_together(self):
        merged = self.written([span("a", 0, 10), span("b", 5, 10), event("B", 7), event("E", 20)])
        self.assertEqual(merged.column("tid"), [10, 11, 12, 12])

    def test_a_track_without_a_tid_or_at_the_last_tid_gets_a_free_one(self):
        bare = [{"ph": "X", "name": name, "pid": 1, "ts": ts, "dur": 10}
                for name, ts in (("a", 0), ("b", 5))]
        last = [span(name, ts, 10, tid=2**32 - 1) for name, ts in (("c", 0), ("d", 5))]
        merged = self.written(bare + last)
        tids = self.tids(merged)
        self.assertEqual(len({0, merged.events[0]["pid"], *tids.values()}), 6, tids)

    def test_what_a_cut_leaves_alone_stays_on_its_track(self):
        merged = self.written([span("a", 0, 10, cat="x"), span("b", 5, 10)], "--drop-cat", "x")
        self.assertEqual((self.tids(merged), merged.metadata("thread_name")), ({"b": 10}, []))

    def test_a_second_merge_changes_no_track(self):
        first = self.written([span("a", 0, 10), span("b", 5, 10), span("c", 6, 20)])
        second = self.merge("out.json", to="again.json")
        self.assertEqual(self.tids(second), self.tids(first))
        self.assertEqual(second.document["profkit"]["further_tracks"],
                         first.document["profkit"]["further_tracks"])

    def test_one_overlap_is_found_in_any_order_and_none_is_invented(self):
        rng = random.Random(1)
        events = [e for part in range(20) for e in tree(rng, 4000 * part, 4000 * part + 3999)]
        for order, nested in profilers_orders(rng, events).items():
            with self.subTest(order):
                self.assertEqual(set(self.written(nested).column("tid")), {10})
        for _ in range(2):
            inner = rng.choice([e for e in events if 1 < e["dur"] < 50])
            odd = span("odd", inner["ts"] + 1, inner["dur"])
            for order, tangled in profilers_orders(rng, [*events, odd]).items():
                with self.subTest(order):
                    self.assert_nested(self.written(tangled))

    def test_an_overlap_is_found_between_events_that_lie_far_apart_in_the_file(self):
        events = [span("s", 10 * n, 4, tid=n % 3) for n in range(20000)]
        merged = self.written([*events, span("late", 2, 4, tid=0)])
        self.assertGreater(self.tids(merged)["late"], 2)

    def test_a_crowd_nests_whatever_the_number_of_threads(self):
        rng = random.Random(2)
        events = [span("s", rng.randrange(30000), rng.randrange(1, 60), tid=rng.randrange(3),
                       cat=rng.choice(("kernel", "op")), args={"pad": "x" * 100})
                  for _ in range(4000)]
        self.assert_nested(self.written(events, "--threads", 1))
        self.merge("in.json", "--threads", 4, to="four.json")
        self.assertEqual(Path("four.json").read_bytes(), Path("out.json").read_bytes())


class FlowIds(TrackTest):
    def ids(self, events, *options):
        """Each flow event's id, as the number of other ids that came before it."""
        ids = [e["id"] for e in self.written(events, *options).events if "id" in e]
        return [list(dict.fromkeys(ids)).index(number) for number in ids]

    def chain(self, phases, number=5):
        return [e for n, phase in enumerate(phases)
                for e in (span("s", 10 * n, 5), flow(phase, 10 * n + 1, number))]

    def test_an_id_that_starts_again_is_another_flow(self):
        for number in (5, "0xabcdef0123", "name", 10**17):
            self.assertEqual(self.ids(self.chain("sfstfsf", number)), [0, 0, 1, 1, 1, 2, 2])

    def test_a_start_without_an_end_counts_too(self):
        self.assertEqual(self.ids(self.chain("sfs")), [0, 0, 1])

    def test_flows_of_another_category_or_name_may_share_an_id(self):
        events = self.chain("sfsf")
        for e in events[5::2]:
            e["cat"] = "d"
        self.assertEqual(self.ids(events), [0, 0, 0, 0])

    def test_one_reuse_is_found_among_many_ids_and_inputs_stay_apart(self):
        numbers = [*range(3000), 17]
        events = [e for n, number in enumerate(numbers) for e in (
            span("a", 10 * n, 2), flow("s", 10 * n, number),
            span("b", 10 * n + 5, 2), flow("f", 10 * n + 5, number))]
        merged = self.merge(*(self.trace(f"r{rank}.json", events, rank) for rank in (0, 1)))
        starts, ends = ([e["id"] for e in merged.events if e["ph"] == ph] for ph in "sf")
        self.assertEqual((starts, len(set(starts))), (ends, 2 * len(numbers)))
        self.assertLess(max(starts), 2**52)
