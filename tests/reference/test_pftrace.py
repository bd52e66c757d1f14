"""Perfetto's view of the protobuf that prof-merge writes, against its view of the JSON."""
from commands import REFERENCE
from test_merge import query
from traces import MergeTest

DATA = REFERENCE / "data"
SAMPLES = [path for pattern in ("traces/*/*", "native/*/*", "jobs/serving/*",
                                "jobs/torch-npu-ranks", "ascend/2024-count-rounding")
           for path in sorted(DATA.glob(pattern))
           if path.suffix != ".md" and path.name != "no-events.pftrace"]
# The slices and ns that protobuf has more, where Perfetto misreads the JSON.
MISREAD = {
    "chrome-69.json.gz": (17, 15720000),  # it drops the phases S and T, and X without a dur
    "viewer-demo.json": (0, -7000),  # it pairs B and E wrongly among X, and counts an error
}

CORRELATION = "extract_arg({}.arg_set_id, 'debug.correlation')"
FIGURES = f"""select count(*), cast(total(max(dur, 0)) as int), (select count(*) from counter),
    (select count(*) from stats where severity in ('error', 'data_loss') and value > 0),
    (select count(*) from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
     where 'kernel' in (lower(a.category), lower(b.category))
     and {CORRELATION.format('a')} != {CORRELATION.format('b')}),
    (select count(*) from slice a join slice b on b.id = a.parent_id
     where lower(a.category) = 'kernel' and lower(b.category) = 'kernel'),
    (select count(*) from flow) from slice"""


class Samples(MergeTest):
    def figures(self, sample, name):
        self.run_command("prof-merge", "--salvage", sample, "-o", name)
        return tuple(map(int, query(name, FIGURES)[0]))

    def test_protobuf_has_the_slices_of_the_json_and_no_error(self):
        for sample in SAMPLES:
            with self.subTest(str(sample.relative_to(DATA))):
                slices, duration, counters, *_ = self.figures(sample, "out.json")
                shown = self.figures(sample, "out.pftrace")
                more, longer = MISREAD.get(sample.name, (0, 0))
                self.assertEqual((shown[0] - more, shown[2]), (slices, counters))
                # Perfetto reads some of JSON's fractional durations 1 ns short.
                self.assertIn(shown[1] - longer - duration, range(slices + 1))
                self.assertEqual(shown[3:6], (0, 0, 0))
