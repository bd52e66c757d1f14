"""prof-merge on a generated Nsight Systems export, beside SQLite stepping through its rows.

ROWS=500000 makes a smaller file.
"""
import os
import shlex
import sys

from commands import BUILD
from databases import nsys, thread
from measure import ROUNDS, Targets, compare, scratch, temporary_bytes

ROWS = int(os.environ.get("ROWS", "5000000"))
KERNEL_NAMES, CALL_NAMES = 30, 10
# The mix of tables and the length of kernels' names are those of a real PyTorch job.
NAMES = [*(f"void at::native::kernel_{n}<{'at::native::Functor<float>, ' * 7}int>(int)"
           for n in range(KERNEL_NAMES)), *(f"cudaCall{n}_v7000" for n in range(CALL_NAMES))]
TABLES = {
    "CUPTI_ACTIVITY_KIND_KERNEL": (0.16, f"""9000 * i + 5000 start, 9000 * i + 13000 [end],
        0 deviceId, 1 contextId, 7 + i % 3 streamId, 1 + 3 * i / 2 correlationId,
        {thread(100)} globalPid, i % {KERNEL_NAMES} demangledName, 0 shortName,
        32 registersPerThread, 1 + i % 999 gridX, 1 gridY, 1 gridZ, 128 blockX, 1 blockY, 1 blockZ,
        16 staticSharedMemory, 0 dynamicSharedMemory, i gridId"""),
    "CUPTI_ACTIVITY_KIND_RUNTIME": (0.24, f"""6000 * i + 100 start, 6000 * i + 2000 [end],
        0 eventClass, {thread(100, 100)} globalTid, 1 + i correlationId,
        {KERNEL_NAMES} + i % {CALL_NAMES} nameId, 0 returnValue"""),
    "NVTX_EVENTS": (0.6, f"""2400 * i / 6000 * 6000 + i % 5 start,
        2400 * i / 6000 * 6000 + 5000 - i % 5 [end], 59 eventType,
        'aten::linear, op_id = ' || i text, {thread(100, 100)} globalTid, NULL textId,
        0 domainId, NULL uint64Value, NULL int64Value, NULL uint32Value, NULL int32Value"""),
}
# Each value that the merge shows or goes by, once, and no other.
QUERIES = [
    """SELECT start, end, globalPid, deviceId, streamId, correlationId, value, gridX, gridY, gridZ,
       blockX, blockY, blockZ, registersPerThread, staticSharedMemory, dynamicSharedMemory
       FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName""",
    """SELECT start, end, globalTid, correlationId, value, eventClass
       FROM CUPTI_ACTIVITY_KIND_RUNTIME JOIN StringIds ON id = nameId WHERE eventClass <> 67""",
    """SELECT start, end, globalTid, eventType, domainId, coalesce(text, value),
       coalesce(int64Value, uint64Value, int32Value, uint32Value)
       FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId""",
]


def generate(path):
    nsys(path, names=NAMES, script="".join(
        f"""CREATE TABLE {table} AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL
            SELECT i + 1 FROM n LIMIT {round(share * ROWS)}) SELECT {columns} FROM n;"""
        for table, (share, columns) in TABLES.items()))
    print(f"An nsys export: {ROWS} rows, {os.path.getsize(path) / 1e6:.0f} MB", flush=True)


def main():
    targets = Targets()
    with scratch():
        generate("in.sqlite")
        summing_up = [str(BUILD / "prof-merge"), "-q", "-j2", "in.sqlite", "--summary"]
        stepping, merge, summary = compare({
            "SQLite, stepping only": shlex.join(
                [str(BUILD / "tests/bench/step-rows"), "in.sqlite", *QUERIES]),
            "prof-merge": shlex.join(
                [str(BUILD / "prof-merge"), "-q", "-j2", "in.sqlite", "-o", "out.json"]),
            "prof-merge --summary": shlex.join(summing_up) + " >/dev/null",
        }, "rm -f out.json", min(ROUNDS, 3)).values()
        targets.at_most("the merge's time over SQLite's", merge.over(stepping), 3.3)
        targets.at_most("the summary's time over SQLite's", summary.over(stepping), 2.3)
        targets.at_most("the summary's temporary space over the database's size",
                        temporary_bytes(*summing_up) / os.path.getsize("in.sqlite"), 1)
        targets.at_most("peak MiB", max(merge.peak_mib, summary.peak_mib), 64)
    return targets.status


sys.exit(main())
