"""prof-join on real Ascend runs."""
import hashlib
import json
import shutil
from collections import defaultdict
from pathlib import Path

from commands import REFERENCE, CommandTest

RUNS = REFERENCE / "data/ascend"
JOINS = [
    ("2024-small", "unaging.additional.type_info_dic",
     "2e0f3b772140ef993e8fb03180d9b596d20ac29eabcbf603ae45b045dfb5d55d"),
    ("2026-many-slices", "unaging.additional.type_info_dic",
     "04fbb8e85b2f533e59f2628f587c3930029576c9ea1a27f06c50919f598c2915"),
    ("2026-many-slices", "aging.compact.task_track",
     "531fdd08f515d673cbff51499156e6609149633209b87596c0a0cf431639572c"),
]


def host(sample):
    return next((RUNS / sample).glob("*/host"))


def concatenations():
    slices = defaultdict(dict)
    for path in RUNS.rglob("*.slice_*"):
        stream, _, number = str(path.relative_to(RUNS)).rpartition(".slice_")
        if number.isdigit():
            slices[stream + ".join"][int(number)] = path.read_bytes()
    return {name: b"".join(parts[n] for n in sorted(parts)) for name, parts in slices.items()}


class RealRuns(CommandTest):
    def join(self, *args, **options):
        return self.run_command("prof-join", *args, **options)

    def test_the_reference_joins_match(self):
        for sample, stream, digest in JOINS:
            with self.subTest(sample=sample, stream=stream):
                joined = self.join(host(sample), stream, "-o", "-").stdout
                self.assertEqual(hashlib.sha256(joined).hexdigest(), digest)

    def test_aging_additional_is_not_three_streams_in_one(self):
        self.assertIn("matches 3 streams",
                      self.join(host("2024-small"), "aging.additional", "-o", "-", status=1).err)
        result = self.join(host("2024-small"), "aging.additional.tensor_info", "-o", "-")
        self.assertEqual(len(result.stdout), 256)

    def test_aicpu_and_tdt_are_not_mixed(self):
        result = self.join(RUNS / "2020-jobs/JOB3", "DATA_PREPROCESS.dev", "-o", "-", status=1)
        self.assertIn("DATA_PREPROCESS.dev.AICPU.1, DATA_PREPROCESS.dev.TDT.1", result.err)

    def test_only_old_and_interrupted_runs_are_unverified(self):
        streams = json.loads(self.join(RUNS, "--list", "--json").out)
        doubts = {(stream["path"].split("/")[0], problem["kind"])
                  for stream in streams for problem in stream["problems"]}
        self.assertEqual(doubts, {("2020-jobs", "no_done"), ("2024-interrupted", "no_done")})

    def test_every_stream_is_its_slices_in_order_from_a_folder_or_an_archive(self):
        expected = concatenations()
        archives = [shutil.make_archive("runs", kind, RUNS) for kind in ("tar", "gztar", "zip")]
        for number, source in enumerate([RUNS, *archives]):
            with self.subTest(source):
                out = Path(str(number))
                self.join(source, "--all", "-o", out)
                self.assertEqual({str(path.relative_to(out)): path.read_bytes()
                                  for path in out.rglob("*") if path.is_file()}, expected)
