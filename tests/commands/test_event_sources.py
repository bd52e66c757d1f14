"""prof-events on folders and whole trees, and with modifiers."""
import json
import os
import re
import shutil
from pathlib import Path

from commands import SOURCE, CommandTest, command_line

TREE = SOURCE / "docs/samples/perfevents"
EVENT = {"EventName": "A.B", "EventCode": "0x1", "Counter": "0"}


class EventSourcesTest(CommandTest):
    def events(self, *args, **options):
        return self.run_command("prof-events", *args, **options)

    def write_json(self, path, document):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(json.dumps(document))

    def write_tree(self, top, **models):
        for model, entries in models.items():
            self.write_json(f"{top}/{model}/other.json", entries)
        Path(top, "mapfile.csv").write_text(
            "".join(f"Vendor-6-{i},v1,{model},core\n" for i, model in enumerate(models)))

    def test_a_hybrid_folder_gives_each_core_its_own_encoding(self):
        for core, umask in ("bigcore", "0x04"), ("smallcore", "0x01"):
            self.write_json(f"events/demo_{core}_core.json", {"Events": [
                {"EventName": "UOPS_RETIRED.MS", "EventCode": "0xc2", "UMask": umask}]})
        atom = "UOPS_RETIRED.MS event=0xc2,umask=0x1 config=0x1c2 pmu=cpu_atom\n"
        core = "UOPS_RETIRED.MS event=0xc2,umask=0x4 config=0x4c2 pmu=cpu_core\n"
        request = "encode", "events", "UOPS_RETIRED.MS", "--unit", "cpu_atom"
        self.assertEqual(self.events(*request).out, atom)
        self.assertEqual(self.events(*request, "--unit", "cpu_core").out, atom + core)

    def test_metrics_are_checked_and_compared(self):
        for side, metrics in [("old", {"m1": "A.B / 2", "m2": "A.B"}),
                              ("new", {"m1": "NO_SUCH.EVENT / 2"})]:
            self.write_json(f"{side}/other.json", [EVENT])
            self.write_json(f"{side}/demo-metrics.json", [
                {"MetricName": name, "MetricExpr": text} for name, text in metrics.items()])
        result = self.events("diff", "old", "new")
        self.assertEqual(result.out, "metric_removed  m2  cpu  A.B\n"
                                     "metric_changed  m1  cpu  A.B / 2 -> NO_SUCH.EVENT / 2\n")
        self.assertIn("metrics: 0 added, 1 removed, 1 changed", result.err)
        self.assertIn("no errors in 1 event and 2 metrics", self.events("check", "old").err)
        self.assertRegex(self.events("check", "new", status=1).out,
                         "^unknown_event  m1 .* NO_SUCH.EVENT")
        self.assertIn("name its folder",
                      self.events("check", "new/demo-metrics.json", status=1).err)

    def test_a_name_before_its_dot_takes_a_umask(self):
        self.write_json("core.json", [
            {"EventName": name, "EventCode": code, "UMask": "0x2", "CounterMask": "1", "Unit": unit}
            for name, code, unit in [
                ("BR.A", "0xc4", "cpu_atom"), ("BR.A", "0xc5", "cpu_core"),
                ("BR.B", "0xc5", "cpu_core"), ("BR.FIXED", "0", "cpu_core"),
                ("BRX.A", "0x9", "cpu_core"), ("BRX.B", "0x8", "cpu_core")]])
        self.assertEqual(self.events("encode", "core.json", "br:umask=0x20").out,
                         "BR:umask=0x20 event=0xc4,umask=0x20 config=0x20c4 pmu=cpu_atom\n"
                         "BR:umask=0x20 event=0xc5,umask=0x20 config=0x20c5 pmu=cpu_core\n")
        self.assertIn("several codes", self.events("encode", "core.json", "brx:u1", status=2).err)
        self.assertIn("mean BR.A", self.events("encode", "core.json", "br:c1", status=1).err)

    def test_an_offcore_event_decodes_from_each_of_its_codes(self):
        offcore = {"MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x10001", "Invert": "0"}
        self.write_json("core.json", [
            {"EventName": "OCR.CORE", "EventCode": "0x2A, 0x2B", "UMask": "0x01", **offcore},
            {"EventName": "OCR.ATOM", "EventCode": "0xB7", "UMask": "0x01,0x02", **offcore}])
        for encoding, name in [("0x12a", "OCR.CORE"), ("0x12b 0x10001", "OCR.CORE"),
                               ("event=0x2b,umask=1,offcore_rsp=0x10001", "OCR.CORE"),
                               ("0x2b7", "OCR.ATOM"), ("event=0xb7,umask=2", "OCR.ATOM")]:
            self.assertEqual(self.events("decode", "core.json", encoding).out.split()[0], name)
        for encoding in "0x22b", "0x12b 0x10002", "event=0xb7,umask=3":
            self.events("decode", "core.json", encoding, status=1)

    def test_a_cmn_event_has_an_event_id(self):
        self.write_json("cmn.json", [{"EventName": "hnf_demo", "EventidCode": "0x1",
                                      "NodeType": "0x5", "Unit": "arm_cmn", "Compat": "434"}])
        self.assertEqual(self.events("encode", "cmn.json", "hnf_demo").out,
                         "hnf_demo eventid=0x1,type=5 pmu=arm_cmn\n")

    def test_a_tree_is_read_for_one_cpu(self):
        self.write_tree("x86", one=[EVENT], two=[{**EVENT, "EventCode": "0x2"}])
        self.assertIn("event=0x2", self.events("encode", "x86", "a.b", "--cpu", "Vendor-6-1").out)
        result = self.events("decode", "x86", "0x1", env={**self.env, "PERF_CPUID": "Vendor-6-0"})
        self.assertEqual(result.out, "A.B event=0x1 config=0x1\n")
        self.assertIn("using one", result.err)
        self.assertRegex(self.events("list", "x86", status=1).err, "this machine's CPU.* --cpu")
        self.assertIn("no mapfile", self.events("list", "x86/one", "--cpu", "two", status=2).err)

    def test_this_machine_is_the_default(self):
        facts = dict(re.findall(r"^(vendor_id|cpu family|model|stepping)\s*: (\w+)$",
                                Path("/proc/cpuinfo").read_text(), re.M))
        if len(facts) < 4 or len(command_line("prof-events")) > 1:
            self.skipTest("needs an x86 processor that is not emulated")
        self.write_tree("x86", other=[], mine=[EVENT])
        Path("x86/mapfile.csv").write_text("{}-{}-{:X}-{:X},v1,mine,core\n".format(
            facts["vendor_id"], facts["cpu family"], int(facts["model"]), int(facts["stepping"])))
        self.assertIn("using mine", self.events("list", "x86").err)

    def test_check_goes_through_a_whole_tree(self):
        self.write_tree("x86", bad=[EVENT, EVENT], broken=[], good=[EVENT])
        shutil.rmtree("x86/broken")
        result = self.events("check", "x86", status=1)
        self.assertRegex(result.out, "^bad  duplicate  A.B [^\n]*\n$")
        self.assertRegex(result.err, "(?s)x86/broken.*1 model could not be read")
        self.events("check", "x86", "--cpu", "good")
        self.assertIn("no errors in 5 events of 1 model",
                      self.events("check", TREE, "--fix-encodings").err)
        self.assertIn("no events", self.events("check", TREE, "--unit", "absent", status=1).err)

    def test_diff_pairs_the_models_of_two_trees(self):
        self.write_tree("old", gone=[EVENT], kept=[EVENT])
        self.write_tree("new", kept=[{**EVENT, "UMask": "0x1"}], later=[EVENT])
        findings = json.loads(self.events("diff", "old", "new", "--json").out)
        self.assertEqual([(finding["model"], finding["kind"]) for finding in findings],
                         [("gone", "model_removed"), ("kept", "reencoded"),
                          ("later", "model_added")])
        self.assertRegex(self.events("diff", "old", "new/kept", "--cpu", "kept").out, "^reencoded")

    def test_decode_takes_what_encode_prints(self):
        source = TREE / "DEMO"
        lines = self.events("encode", source, "*", "--period").out
        self.assertEqual(len(lines.splitlines()), 5)
        self.assertEqual(self.events("decode", source, "--period", lines).out, lines)
        self.assertEqual(self.events("decode", source, "--period", "-", stdin=lines).out, lines)
        line = self.events("encode", source, "*.all_branches:cmask=1").out
        self.assertEqual(line, "BR_INST_RETIRED.ALL_BRANCHES:cmask=1 event=0xc4,cmask=1 "
                               "config=0x10000c4\n")
        self.assertEqual(self.events("decode", source, *line.split()).out, line)
        self.assertIn("no term", self.events("encode", source, "br*:cmaks=1", status=2).err)

    def test_a_second_folder_or_unit_of_a_conversion_is_not_dropped_in_silence(self):
        result = self.events(TREE / "DEMO/events/demo_core.json", "-o", "a", "-o", "b",
                             "--unit", "cpu_atom", "--unit", "cpu_core")
        self.assertIn("'b' replaces 'a'", result.err)
        self.assertIn("'cpu_core' replaces 'cpu_atom'", result.err)
        self.assertEqual(os.listdir(), ["b"])
