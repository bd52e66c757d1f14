"""prof-events on Intel's own files, against the output of Intel's converters."""
import csv
import filecmp
import json
import subprocess
import tempfile
from pathlib import Path

from commands import REFERENCE, CommandTest

UNPACKED = tempfile.TemporaryDirectory(prefix="profkit-test.")
for archive in "input", "expected-classic", "expected-current":
    subprocess.run(["tar", "-xf", REFERENCE / f"data/perfmon/{archive}.tar.xz",
                    "-C", UNPACKED.name], check=True)
INPUT = Path(UNPACKED.name, "input")
CLASSIC = Path(UNPACKED.name, "expected-classic")
CURRENT = Path(UNPACKED.name, "expected-current")
SKYLAKE = INPUT / "SKL/events/skylake_core.json"
LION_COVE = INPUT / "LNL/events/lunarlake_lioncove_core.json"

HYBRIDS = [("ADL", "alderlake", "gracemont", "goldencove"),
           ("ARL", "arrowlake", "skymont", "lioncove"),
           ("LNL", "lunarlake", "skymont", "lioncove"),
           ("NVL", "novalake", "arcticwolf", "coyotecove")]
ENCODINGS = [
    (SKYLAKE, "UOPS_ISSUED.STALL_CYCLES event=0xe,cmask=1,inv=1,umask=0x1 config=0x180010e"),
    (SKYLAKE, "MACHINE_CLEARS.COUNT event=0xc3,cmask=1,edge=1,umask=0x1 config=0x10401c3"),
    (SKYLAKE, "INT_MISC.RECOVERY_CYCLES_ANY event=0xd,any=1,umask=0x1 config=0x20010d"),
    (SKYLAKE, "OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE "
              "event=0xb7,umask=0x1,offcore_rsp=0x10001 config=0x1b7 config1=0x10001"),
    (SKYLAKE, "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4 "
              "event=0xcd,umask=0x1,ldlat=0x4 config=0x1cd config1=0x4"),
    (SKYLAKE, "FRONTEND_RETIRED.DSB_MISS "
              "event=0xc6,umask=0x1,frontend=0x11 config=0x1c6 config1=0x11"),
    (LION_COVE, "ITLB_MISSES.STLB_HIT event=0x11,umask=0x120 config=0x10000002011"),
]


def names_beneath(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


class EventsReferenceTest(CommandTest):
    def events(self, *args, **options):
        return self.run_command("prof-events", *args, **options)

    def assert_reproduced(self, expected, count):
        names = [name for name in names_beneath(expected) if name != "status.tsv"]
        self.assertEqual(len(names), count)
        self.assertEqual(names_beneath(Path("out")), names)
        self.assertEqual(filecmp.cmpfiles("out", expected, names, shallow=False)[1:], ([], []))

    def test_the_classic_files_are_reproduced(self):
        for row in csv.DictReader((CLASSIC / "status.tsv").read_text().splitlines(),
                                  delimiter="\t"):
            result = self.events(INPUT / row["input"], "--outdir", Path("out", row["input"]),
                                 "--like-intel", status=int(row["exit_status"]))
            if result.returncode:
                self.assertIn("offcore matrix" if "matrix" in row["input"] else "bit-note file",
                              result.err)
        for platform, model, *cores in HYBRIDS:
            self.events("hybrid", "--outdir", f"out/{platform}/hybrid", "--like-intel",
                        *(INPUT / f"{platform}/events/{model}_{core}_core.json" for core in cores))
        self.assert_reproduced(CLASSIC, 313)

    def test_the_current_files_are_reproduced(self):
        result = self.events("tree", INPUT, "--outdir", "out", "-j", "4", "--like-intel")
        self.assert_reproduced(CURRENT, 300)
        self.assertIn("wrong encoding for 597 events", result.err)

    def test_known_events_encode_and_decode_back(self):
        for source, line in ENCODINGS:
            name, _, *configs = line.split()
            self.assertEqual(self.events("encode", source, name.lower()).out, line + "\n")
            self.assertIn(line, self.events("decode", source, *configs).out.splitlines())

    def test_lunar_lakes_forward_branches_differ_only_when_mended(self):
        for options, forward in [(("--like-intel",), "0xc4"), ((), "0x100000000c4")]:
            result = self.events("tree", INPUT, "--platform", "LNL", *options)
            self.assertEqual("wrong encoding" in result.err, bool(options))
            found = self.events("encode", "lunarlake", "--unit", "cpu_core", "--json",
                                "BR_INST_RETIRED.ALL_BRANCHES", "BR_INST_RETIRED.COND_TAKEN_FWD")
            self.assertEqual([event["config"] for event in json.loads(found.out)],
                             ["0xc4", forward])

    def test_mending_changes_only_the_counted_events_and_passes_the_check(self):
        self.events("tree", INPUT, "--outdir", "out")
        kinds = []
        for model in (path.name for path in CURRENT.iterdir() if path.is_dir()):
            self.events("check", Path("out", model))
            changes = self.events("diff", CURRENT / model, Path("out", model))
            kinds += [line.split()[0] for line in changes.out.splitlines()]
        self.assertEqual(kinds, ["reencoded"] * 597)

    def test_each_platform_folder_reads_as_the_mapfile_says(self):
        folders = [path.parent for path in INPUT.glob("*/events")]
        self.assertEqual(len(folders), 27)
        for folder in folders:
            by_folder = self.events("list", folder).out
            self.assertEqual(by_folder, self.events("list", INPUT, "--cpu", folder.name).out)
        self.assertIn("of 28 models", self.events("check", INPUT).err)
