"""Where an input's rank comes from, and what it is called."""
import json
import tarfile

from traces import MergeTest, event


class Ranks(MergeTest):
    def ranks(self, *args, **options):
        return [entry.get("rank") for entry in self.merge(*args, **options).inputs]

    def test_a_path_tells_the_rank(self):
        paths = ["rank_10/t.json", "Rank-2.json", "rank7/x.rank1.json", "crank4.json"]
        for number, path in enumerate(paths):
            self.trace(path, [event(name=path, ts=number, dur=9)])
        merged = self.merge(*paths)
        self.assertEqual(merged.labels, ["rank 01", "rank 02", "rank 10", "crank4"])
        self.assertEqual(self.merge(*paths, "--ranks", "2").names, ["Rank-2.json"])

    def test_paths_that_repeat_a_rank_tell_none_in_one_merge_or_in_two(self):
        for node in "ab":
            for rank in (0, 1):
                self.trace(f"{node}/rank{rank}.json", [event(name=f"{node}{rank}")])
            self.assertEqual(self.ranks(node, to=f"{node}.json"), [0, 1])
        self.assertEqual(self.ranks("a", "b"), [None] * 4)
        self.assertEqual(self.ranks("a.json", "b.json"), [None] * 4)

    def test_the_trace_s_own_rank_beats_its_path(self):
        self.assertEqual(self.ranks(self.trace("rank5.json", [event()], rank=2)), [2])

    def test_ascend_s_rank_is_found_from_a_folder_a_file_and_an_archive(self):
        paths = [f"run/w{n}/ASCEND_PROFILER_OUTPUT/trace_view.json" for n in (0, 1)]
        for number, path in enumerate(paths):
            self.trace(path, [event(name=f"w{number}")])
            self.write(f"run/w{number}/profiler_info_{1 - number}.json",
                       json.dumps({"config": {}, "rank_id": 1 - number}))
        with tarfile.open("run.tar", "w") as archive:
            archive.add("run")
        for inputs in (["run"], paths, ["run.tar"]):
            self.assertEqual(self.merge(*inputs, "--ranks", "1").names, ["w0"])

    def test_an_input_without_a_rank_takes_nothing_from_the_others(self):
        self.trace("job/front.json", [event(name="front")])
        for rank in (0, 1):
            self.trace(f"job/w{1 - rank}.json", [event(name=f"r{rank}")], rank=rank)
        self.assertEqual(self.merge("job").labels, ["rank 0", "rank 1", "front"])
        self.assertEqual(self.merge("job", "--ranks", "0-1").names, ["r0", "r1"])

    def test_an_offset_takes_a_path_and_a_rank_for_all_its_files(self):
        for cycle in (1, 2):
            for rank in (0, 1):
                self.trace(f"job/it{cycle}/w{rank}.json", [event(ts=10 * cycle + rank)], rank=rank)
        merged = self.merge("job", "--offset", "job/it2/w0.json=5ns", "--offset", "rank 1=7ns")
        self.assertEqual(merged.offsets, [0, 5, 7, 7])

    def test_runs_of_one_rank_keep_their_order_and_names(self):
        paths = [self.trace(f"{name}.json", [event(name=name)], rank=0) for name in ("old", "new")]
        self.assertEqual(self.merge(*paths).labels, ["old", "new"])
