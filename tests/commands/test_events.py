"""prof-events as users run it. The rules themselves are tested through the library."""
import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

from commands import SOURCE, CommandTest, command_line, heed_signals, limit

TREE = SOURCE / "docs/samples/perfevents"
CORE = TREE / "DEMO/events/demo_core.json"
FORWARD = "BR_INST_RETIRED.COND_TAKEN_FWD"


class EventsTest(CommandTest):
    def events(self, *args, **options):
        return self.run_command("prof-events", *args, **options)

    def test_a_bare_file_is_converted_into_the_current_folder(self):
        result = self.events(CORE, "--unit", "cpu_core")
        self.assertEqual(self.files(), ["memory.json", "pipeline.json"])
        self.assertEqual(json.loads(Path("memory.json").read_text())[0]["Unit"], "cpu_core")
        self.assertIn("mended the encoding of 1 event", result.err)
        self.assertEqual(result.out, "")

    def test_hybrid_events_encode_once_for_each_core(self):
        self.assertEqual(self.events("hybrid", "-q", CORE, CORE, "-o", "new/out").err, "")
        self.assertEqual(self.events("encode", "new/out", "br_inst_retired.all_branches").out,
                         "BR_INST_RETIRED.ALL_BRANCHES event=0xc4 config=0xc4 pmu=cpu_atom\n"
                         "BR_INST_RETIRED.ALL_BRANCHES event=0xc4 config=0xc4 pmu=cpu_core\n")

    def test_each_attribute_of_an_event_s_use_makes_it_amended(self):
        old = {"EventName": "A.B", "EventCode": "0x10", "BriefDescription": "Text"}
        self.write("old.json", json.dumps([old]))
        for key in ("Counter", "Data_LA", "Deprecated", "Errata", "PEBS", "SampleAfterValue",
                    "ScaleUnit"):
            self.write("new.json", json.dumps([{**old, key: "1"}]))
            findings = json.loads(self.events("diff", "--json", "old.json", "new.json").out)
            self.assertEqual([(finding["kind"], finding["detail"]) for finding in findings],
                             [("amended", f"{key} none -> 1")])

    def test_each_known_msr_has_its_term(self):
        terms = {"0x1a6": "offcore_rsp", "0x1a7": "offcore_rsp", "0x3e0": "offcore_rsp",
                 "0x3e3": "offcore_rsp", "0x3f6": "ldlat", "0x3f7": "frontend"}
        self.write("core.json", json.dumps([
            {"EventName": f"E.{msr}", "EventCode": "0x10", "MSRIndex": msr, "MSRValue": "0x4"}
            for msr in terms]))
        listed = json.loads(self.events("list", "--json", "core.json").out)
        self.assertEqual([event["event"] for event in listed],
                         [f"event=0x10,{term}=0x4" for term in terms.values()])

    def test_diff_shows_what_mending_changes(self):
        plain = self.events("tree", TREE, "-o", "plain", "--platform=demo", "-j2", "--like-intel")
        self.assertIn("warning: wrong encoding for 1 event", plain.err)
        self.assertNotRegex(Path("plain/mapfile.csv").read_text(), "^Family-model,")
        mended = self.events("tree", TREE, "-o", "mended")
        self.assertNotIn("warning", mended.err)
        self.assertRegex(Path("mended/mapfile.csv").read_text(), "^Family-model,")
        result = self.events("diff", "plain/demo", "mended/demo")
        self.assertEqual(result.out,
                         f"reencoded  {FORWARD}  cpu  event=0xc4 -> event=0xc4,umask=0x100\n")
        self.assertIn("0 added, 0 removed, 1 re-encoded", result.err)

    def test_check_finds_what_intel_s_converter_would_lose(self):
        [finding] = json.loads(self.events("check", CORE, "--json", "--like-intel",
                                           status=1).out)
        self.assertEqual((finding["kind"], finding["event"]["name"], finding["other"]["name"]),
                         ("collapsed", FORWARD, "BR_INST_RETIRED.ALL_BRANCHES"))
        for options in (), ("--like-intel", "--fix-encodings"):
            self.assertEqual(self.events("check", CORE, *options).out, "")

    def test_list_takes_a_glob(self):
        self.assertEqual(self.events("list", CORE, "uops*").out,
                         "UOPS_ISSUED.STALL_CYCLES  cpu  Cycles in which nothing was issued\n")
        listed = json.loads(self.events("list", CORE, "--json").out)
        self.assertEqual([event["config"] for event in listed],
                         ["0xc4", "0x100000000c4", "0x1cd", "0x180010e"])

    def test_decode_needs_both_configs_to_fit(self):
        self.assertEqual(self.events("decode", CORE, "r1cd", "--period").out,
                         "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4 event=0xcd,period=100003,umask=0x1,"
                         "ldlat=0x4 config=0x1cd config1=0x4\n")
        self.assertIn("no core event", self.events("decode", CORE, "0x1cd", "0x8", status=1).err)

    def test_a_misspelt_name_fails_with_a_suggestion_and_spares_the_others(self):
        result = self.events("encode", CORE, "uops_isued.stall_cycles", FORWARD, status=1)
        self.assertIn("did you mean UOPS_ISSUED.STALL_CYCLES?", result.err)
        self.assertIn("config=0x100000000c4", result.out)

    def test_a_value_that_does_not_fit_gives_no_config(self):
        self.write("in.json", '[{"EventName": "A", "CounterMask": "300"}]')
        result = self.events("encode", "in.json", "a", status=1)
        self.assertIn("in.json: event A: CounterMask: 0x12c is too wide", result.err)
        self.assertNotIn("config", result.out)

    def test_control_characters_do_not_reach_the_terminal(self):
        self.write("in.json", '[{"EventName": "A\\u001b[2J", "BriefDescription": "a\\nb"}]')
        self.assertEqual(self.events("list", "in.json").out, "A\\x1b[2J  cpu  a\\x0ab\n")

    def test_usage_errors_have_status_2(self):
        for args, cause in [((), "name an event file"),
                            (("lsit", CORE), "unknown command 'lsit'"),
                            (("hybrid", CORE), "hybrid takes ATOM CORE"),
                            (("tree", TREE, "--unit", "x"), "--unit does not go with tree"),
                            (("decode", "absent", "xyz"), "not a hexadecimal config")]:
            self.assertIn(cause, self.events(*args, status=2).err)
        self.assertEqual(self.files(), [])

    def test_a_full_disk_leaves_nothing(self):
        result = self.events("tree", TREE, "-o", "out", status=1,
                             preexec_fn=limit(resource.RLIMIT_FSIZE, 400))
        self.assertIn("cannot write out/demo/pipeline.json", result.err)
        self.assertEqual(os.listdir(), [])

    def test_a_listing_that_cannot_be_written_fails(self):
        with open("/dev/full", "wb") as full:
            for args in ("list", CORE), ("check", CORE, "--json", "--fix-encodings"):
                self.assertIn("No space left", self.events(*args, stdout=full, status=1).err)

    def test_a_closed_pipe_ends_a_listing_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe:
            self.assertEqual(self.events("list", CORE, stdout=pipe, status=1).err, "")

    def test_an_unreadable_file_is_named(self):
        os.mkdir("folder.json")
        for name in "folder.json", "absent.json":
            self.assertIn(name, self.events("hybrid", CORE, name, "-o", "out", status=1).err)
        self.assertEqual(os.listdir(), ["folder.json"])

    def test_a_signal_removes_the_unfinished_files(self):
        os.makedirs("in/DEMO/events")
        shutil.copy(TREE / "mapfile.csv", "in")
        shutil.copy(CORE, "in/DEMO/events")
        os.mkfifo("in/DEMO/events/demo_uncore.json")
        for number in signal.SIGINT, signal.SIGTERM:
            process = subprocess.Popen(command_line("prof-events", "tree", "in", "-o", "out"),
                                       stderr=subprocess.DEVNULL,
                                       preexec_fn=heed_signals)
            with open("in/DEMO/events/demo_uncore.json", "w") as pipe:
                pipe.write("[]")
                self.assertEqual(len(os.listdir("out")), 1)
                process.send_signal(number)
            self.assertEqual(process.wait(60), -number)
            self.assertEqual(os.listdir(), ["in"])
