"""Building XSpace and Perfetto files."""


def varint(number):
    number &= 2**64 - 1
    result = bytearray()
    while number > 127:
        result.append(number & 127 | 128)
        number >>= 7
    return bytes(result) + bytes([number])


def field(number, *parts):
    """A varint field for an integer, and otherwise one that holds the parts, text or bytes."""
    if parts and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def xevent(kind, offset_ps, duration_ps, stats=()):
    return field(4, field(1, kind), field(2, offset_ps), field(3, duration_ps),
                 *(xstat(4, *stat) for stat in stats))


def xstat(number, key, value):
    return field(number, field(1, key), field(3 if isinstance(value, int) else 5, value))


def xplane(name, events=b"", kinds=(), keys=(), stats=(), line="line"):
    """A plane of one line. Kinds and keys are numbered from 1."""
    names = (field(table, field(1, i), field(2, field(2, text)))
             for table, texts in ((4, kinds), (5, keys)) for i, text in enumerate(texts, 1))
    return field(1, field(2, name), field(3, field(1, len(line)), field(2, line), events), *names,
                 *(xstat(6, *stat) for stat in stats))


def packet(*fields):
    return field(1, field(10, 1), *fields)


def track_event(time, kind, *fields, track=2):
    return packet(field(8, time), field(11, field(9, kind), field(11, track), *fields))


def track_slice(name, start, end, *fields, track=2):
    return (track_event(start, 1, field(23, name), *fields, track=track)
            + track_event(end, 2, track=track))


def thread_track(uuid=2, pid=5):
    return packet(field(60, field(1, uuid), field(4, field(1, pid), field(2, uuid))))


def zstd(data):
    """One frame of stored blocks, since Python has no zstd."""
    starts = range(0, len(data) or 1, 1000)
    return b"\x28\xb5\x2f\xfd\0\0" + b"".join(
        (len(data[at:at + 1000]) << 3 | (at == starts[-1])).to_bytes(3, "little")
        + data[at:at + 1000] for at in starts)
