"""prof-merge on real XSpace and Perfetto files, against figures that were found without it."""
from collections import Counter

from commands import REFERENCE
from test_merge import counts
from traces import MergeTest

# Slices and instants, kernels, launches, other flows, counter samples and the first time.
SAMPLES = {
    "xplane/jax-cpu/rank0.xplane.pb.gz": (201, 0, 0, 40, 0, 1798278339581251086),
    "xplane/jax-cpu/rank1.xplane.pb.gz": (198, 0, 0, 39, 0, 1798278339882409347),
    "xplane/jax-mi300.xplane.pb.gz": (4380, 105, 105, 186, 0, 1771595660705966680),
    "xplane/tf-v100.xplane.pb.gz": (23128, 1330, 1556, 99, 0, 128685703),
    "xplane/tpu-v6e.xplane.pb.gz": (26723, 6013, 0, 2189, 0, 1741722099563896020),
    "pftrace/rocprofv3-hip.pftrace": (867, 64, 76, 0, 62, 1777457676650569807),
    "pftrace/chromium-156.pftrace.gz": (23795, 0, 0, 9069, 36832, 1798278842459730492),
}


class Samples(MergeTest):
    def test_each_gives_its_figures(self):
        for name, expected in SAMPLES.items():
            with self.subTest(name):
                merged = self.merge(REFERENCE / "data/native" / name)
                slices = [e for e in merged.events if e["ph"] in "Xi"]
                flows = Counter(e["name"] == "launch" for e in merged.events if e["ph"] == "f")
                self.assertEqual((len(slices), merged.column("cat").count("kernel"), flows[True],
                                  flows[False], merged.column("ph").count("C"),
                                  min(map(merged.absolute_ns, slices))), expected)

    def test_perfetto_shows_every_slice_without_an_error(self):
        for name, (slices, *_) in SAMPLES.items():
            with self.subTest(name):
                self.merge(REFERENCE / "data/native" / name)
                shown, _, errors = counts("out.json")
                self.assertEqual((shown, errors), (slices, 0))

    def test_jax_ranks_are_read_once_and_start_at_their_true_distance(self):
        merged = self.merge(REFERENCE / "data/native/xplane/jax-cpu")
        first, second = (min(e["ts"] for e in merged.events if e["pid"] in entry["pids"])
                         for entry in merged.inputs)
        self.assertEqual(round(second - first), 301158)
