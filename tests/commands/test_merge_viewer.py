"""JSON output that suits Perfetto, and the notes on what does not."""
import gzip
import json
from pathlib import Path

from traces import MergeTest, event, metadata, span


class Json(MergeTest):
    def test_an_empty_thread_name_is_left_out(self):
        events = [metadata("thread_name", 1, 10, name=""), span("a", 1, 1),
                  metadata("thread_name", 1, "io", name=None), span("b", 1, 1, tid="io")]
        merged = self.merge(self.trace("in.json", events))
        self.assertEqual([e["args"]["name"] for e in merged.metadata("thread_name")], ["io"])

    def test_a_quoted_sort_index_becomes_a_number(self):
        events = [metadata("thread_sort_index", 1, tid, sort_index=index)
                  for tid, index in enumerate(("7", "-2", 3, "first"))]
        merged = self.merge(self.trace("in.json", [*events, span("a", 1, 1)]))
        self.assertEqual([e["args"]["sort_index"] for e in merged.metadata("thread_sort_index")],
                         [7, -2, 3])

    def test_del_is_escaped_wherever_it_stands(self):
        name = "\x7fa\\\x7f\x7f"
        events = [metadata("process_name", 1, name=name), span(name, 1, 1)]
        self.write("in.json", json.dumps({"traceEvents": events, "x": name}, ensure_ascii=False))
        merged = self.merge("in.json", "--label", name, to="out.json.gz")
        self.assertNotIn(b"\x7f", gzip.decompress(Path("out.json.gz").read_bytes()))
        self.assertEqual((merged.names, merged.labels), ([name], [name]))

    def test_a_flow_s_id2_becomes_an_id_of_its_own_scope(self):
        ids = [(1, {"local": 3}), (2, {"local": 3}), (1, {"local": "0x3"}), (1, {"global": 3}),
               (1, {"local": "x" * 50}), (1, {"local": "x" * 51})]
        events = [e for n, (pid, id2) in enumerate(ids) for e in (
            span("a", 10 * n, 5, pid=pid), span("short", 10 * n + 6, 1, pid=pid),
            event("s", 10 * n + 1, pid=pid, id2=id2),
            {"id2": id2, **event("f", 10 * n + 2, pid=pid, bp="e")})]
        inputs = [self.trace(f"r{rank}.json", events, rank) for rank in (0, 1)]
        for cut in ((), ("--min-dur", "2us")):
            merged = self.merge(*inputs, *cut)
            starts, ends = ([e["id"] for e in merged.events if e["ph"] == ph] for ph in "sf")
            self.assertEqual((starts, len(set(starts))), (ends, 12))
            self.assertFalse(any(merged.column("id2")))
