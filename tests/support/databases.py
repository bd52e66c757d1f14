"""Building small databases as profilers write them."""
import contextlib
import sqlite3

from commands import BUILD

HAS_SQLITE = "#define HAVE_SQLITE" in (BUILD / "config.h").read_text()
EPOCH = 1_700_000_000_123_456_789


def add_tables(db, **tables):
    """Each table is a list of rows, as dicts. Its columns are those that any row has."""
    for name, rows in tables.items():
        columns = list(dict.fromkeys(column for row in rows for column in row))
        declared = (f"[{c}] INTEGER PRIMARY KEY" if c == "id" else f"[{c}]" for c in columns)
        db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(declared)})")
        db.executemany(f"INSERT INTO {name} ([{'], ['.join(columns)}])"
                       f" VALUES ({', '.join('?' * len(columns))})",
                       ([row.get(column) for column in columns] for row in rows))
    db.commit()


def database(path, script="", **tables):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA synchronous = OFF")
        add_tables(db, **tables)
        db.executescript(script)
    return path


def strings(*texts):
    """A table in which each text's id is its place, from 0."""
    return [{"id": number, "value": text} for number, text in enumerate(texts)]


def thread(pid, tid=0):
    """An id of Nsight Systems."""
    return 1 << 48 | pid << 24 | tid


def gpu_row(start, end, pid=100, correlation=None, **columns):
    return {"start": start, "end": end, "globalPid": thread(pid), "correlationId": correlation,
            "deviceId": 0, "streamId": 7, **columns}


def kernel(start, end, pid=100, correlation=None, **columns):
    return gpu_row(start, end, pid, correlation, **{"demangledName": 0, **columns})


def nsys(path, script="", names=("gemm", "cudaLaunchKernel_v7000"), kernels=None, **tables):
    if kernels:
        tables["CUPTI_ACTIVITY_KIND_KERNEL"] = kernels
    return database(path, script, StringIds=strings(*names),
                    TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": EPOCH}], **tables)
