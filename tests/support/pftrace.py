"""Reads the protobuf that prof-merge writes by Perfetto's rules, and without profkit's reader."""
import gzip
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace


def varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def fields(data):
    """A message, as the list of values for each field's number."""
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = (8, at) if key & 7 == 1 else varint(data, at)
        if key & 7:
            value, at = data[at:at + value], at + value
        found[key >> 3].append(value)
    return found


def packets(data):
    for packet in map(fields, fields(data)[1]):
        yield from packets(gzip.decompress(packet[50][0])) if packet[50] else [packet]


class Timeline:
    """slices have a name, start, end, track and parent; flows are pairs of names."""

    def __init__(self, path):
        self.tracks, self.slices, self.samples = {}, [], []
        events, names = [], {}
        for packet in packets(Path(path).read_bytes()):
            if packet[13]:
                names = {}
            for entry in (fields(e) for interned in packet[12] for e in fields(interned)[2]):
                names[entry[1][0]] = entry[2][0].decode()
            self.tracks.update((track[1][0], track) for track in map(fields, packet[60]))
            events += [(packet[8][0], event, names[event[10][0]] if event[10] else None)
                       for event in map(fields, packet[11])]
        self.stacks, self.ends = defaultdict(list), defaultdict(list)
        for time, event, name in sorted(events, key=lambda item: item[0]):
            self.take(time, event, name)
        self.flows = sorted(map(tuple, self.ends.values()))
        self.named = {s.name: s for s in self.slices}

    def take(self, time, event, name):
        kind, track = event[9][0], event[11][0]
        stack = self.stacks[track]
        if kind == 2:
            stack.pop().end = time
        elif kind == 4:
            self.samples.append((self.tracks[track][2][0].decode(), time))
        else:
            self.slices.append(SimpleNamespace(name=name, start=time, end=None, track=track,
                                               parent=stack[-1].name if stack else None))
            stack += self.slices[-1:] if kind == 1 else []
        for flow in event[47]:
            self.ends[flow].append(name)

    def drawn_as(self, name):
        """What the tracks that Perfetto draws as one have in common."""
        track = self.tracks[self.named[name].track]
        return track[1][0] if track[4] else (track[5][0], track[2][0].decode())
