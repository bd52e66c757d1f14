"""Building small traces, merging them and looking into the result."""
import gzip
import json
from decimal import Decimal
from pathlib import Path

from commands import CommandTest


def event(ph="X", ts=0, pid=1, tid=10, **fields):
    return {"ph": ph, "name": "e", "pid": pid, "tid": tid, "ts": ts, **fields}


def span(name, ts, dur, **fields):
    return event("X", ts, name=name, dur=dur, **fields)


def metadata(name, pid, tid=None, /, **args):
    return {"ph": "M", "name": name, "pid": pid, **({} if tid is None else {"tid": tid}),
            "args": args}


def refuse(word):
    raise ValueError(f"{word} is not JSON")


def load(path):
    """Reads strict UTF-8 JSON, plain or compressed, with exact decimals."""
    data = Path(path).read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    return json.loads(data.decode(), parse_float=Decimal, parse_constant=refuse)


class Merged:
    def __init__(self, path, messages=""):
        self.document = load(path)
        self.messages = messages
        self.inputs = self.document["profkit"]["inputs"]
        self.labels = [entry["label"] for entry in self.inputs]
        self.offsets = [entry["offset_ns"] for entry in self.inputs]
        self.events = [e for e in self.document["traceEvents"] if e.get("ph") != "M"]
        self.names = [e.get("name") for e in self.events]
        self.processes = {e["pid"]: e["args"]["name"] for e in self.metadata("process_name")}

    def metadata(self, name):
        return [e for e in self.document["traceEvents"] if e.get("ph") == "M" and e["name"] == name]

    def absolute_ns(self, event):
        return self.document["baseTimeNanoseconds"] + int(1000 * event["ts"])

    def column(self, key):
        return [e.get(key) for e in self.events]


class MergeTest(CommandTest):
    def trace(self, path, events, rank=None, **members):
        if rank is not None:
            members["distributedInfo"] = {"rank": rank}
        return self.write(path, json.dumps({"traceEvents": events, **members}))

    def merge(self, *args, to="out.json", **options):
        return Merged(to, self.run_command("prof-merge", *args, "-o", to, **options).err)

    def refusal(self, *args, status=1, **options):
        """The message of a merge that must fail and leave no file behind."""
        before = self.files()
        result = self.run_command("prof-merge", *args, "-o", "refused.json", status=status,
                                  **options)
        self.assertEqual(self.files(), before)
        return result.err
