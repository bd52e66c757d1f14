"""prof-merge on SQLite files of any kind: where they may be, and what may be wrong with them."""
import contextlib
import gzip
import os
import shutil
import sqlite3
import tarfile
import unittest
from pathlib import Path

from databases import HAS_SQLITE, add_tables, database, kernel, nsys
from traces import MergeTest, event

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
needs_sqlite = unittest.skipUnless(HAS_SQLITE, "configured without SQLite")


def kernels(count, first=0):
    return [kernel(1000 * n, 1000 * n + 500) for n in range(first, first + count)]


def as_view(select):
    return (f"CREATE VIEW {KERNELS} AS SELECT 0 start, 1 [end], 0 globalPid, 0 correlationId,"
            f" 0 deviceId, 0 streamId, 0 demangledName FROM {select}")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def pack(archive, folder):
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(folder)
    return archive


class WithoutSqlite(MergeTest):
    @unittest.skipIf(HAS_SQLITE, "configured with SQLite")
    def test_a_build_without_sqlite_says_why_it_refuses_a_database(self):
        self.assertIn("this build has no SQLite", self.refusal(nsys("in", kernels=kernels(1))))


@needs_sqlite
class Places(MergeTest):
    def setUp(self):
        super().setUp()
        os.mkdir("run")

    def leave_log(self):
        """run/a.db has 2 kernels, and the log beside it 3 more, as after a crash."""
        with contextlib.closing(sqlite3.connect(nsys("live.db", kernels=kernels(2)))) as db:
            db.execute("PRAGMA journal_mode = WAL")
            add_tables(db, **{KERNELS: kernels(3, 2)})
            shutil.copy("live.db", "run/a.db")
            shutil.copy("live.db-wal", "run/a.db-wal")

    def test_a_database_is_known_by_content_gzipped_archived_and_piped(self):
        plain = self.merge(nsys("run/no name?mode=rw#", kernels=kernels(3))).events
        self.assertEqual(len(plain), 3)
        packed = gzip.compress(Path("run/no name?mode=rw#").read_bytes())
        self.assertEqual(self.merge(self.write("packed", packed)).events, plain)
        self.assertEqual(self.merge(pack("run.tgz", "run")).events, plain)
        self.assertEqual(self.merge("-", stdin=packed).events, plain)

    @unittest.skipUnless(os.access("/dev/shm", os.W_OK), "there is no /dev/shm")
    def test_temporary_files_in_memory_give_the_same_bytes(self):
        nsys("run/a.db", kernels=kernels(20000))
        nsys("run/b.db", kernels=kernels(9000, 5))
        for name in "out.json", "out.pftrace":
            merges = []
            for folder, threads in (self.tmpdir, "-j1"), ("/dev/shm", "-j1"), ("/dev/shm", "-j3"):
                self.run_command("prof-merge", "run", threads, "-o", name,
                                 env={**self.env, "TMPDIR": str(folder)})
                merges.append(Path(name).read_bytes())
            self.assertEqual(len(set(merges)), 1, name)

    def test_a_file_in_wal_mode_leaves_nothing_in_its_folder(self):
        nsys("run/a.db", "PRAGMA journal_mode = WAL", kernels=kernels(2))
        before = contents("run")
        self.assertEqual(len(self.merge("run").events), 2)
        self.assertEqual(contents("run"), before)

    def test_rows_in_a_log_are_read_in_a_read_only_folder(self):
        self.leave_log()
        before = contents("run")
        os.symlink("run/a.db", "link")
        os.chmod("run", 0o555)
        self.addCleanup(os.chmod, "run", 0o755)
        for name in "run", "run/a.db", "link":
            self.assertEqual(len(self.merge(name).events), 5)
        self.assertEqual(contents("run"), before)

    def test_a_log_that_cannot_be_read_with_its_database_is_no_silent_loss(self):
        self.leave_log()
        self.assertRegex(self.refusal(pack("run.tgz", "run")), "a.db-wal: holds rows.*unpack both")
        data = Path("run/a.db").read_bytes()
        self.assertIn("-wal file", self.merge("-", stdin=data).messages)
        os.remove("run/a.db")
        self.assertIn("-wal file", self.refusal(self.write("run/a.db.gz", gzip.compress(data))))

    def test_a_compressed_log_fails_the_merge_unless_it_is_empty(self):
        self.leave_log()
        log = Path("run/a.db-wal").read_bytes()
        os.remove("run/a.db-wal")
        self.write("run/a.db-wal.gz", gzip.compress(log))
        self.assertIn("-wal file", self.refusal("run/a.db"))
        self.write("run/a.db-wal.gz", gzip.compress(b""))
        self.assertEqual(len(self.merge("run/a.db").events), 2)

    def test_a_log_that_is_cut_or_damaged_is_told(self):
        self.leave_log()
        self.assertNotIn("warning", self.merge("run/a.db").messages)
        log = Path("run/a.db-wal").read_bytes()
        for damaged in log[:-100], log[:20], log[:-1] + bytes([log[-1] ^ 1]):
            self.write("run/a.db-wal", damaged)
            merged = self.merge("run/a.db")
            self.assertEqual(len(merged.events), 2)
            self.assertIn("-wal file is cut short or damaged", merged.messages)

    def test_a_half_done_write_is_damage(self):
        with contextlib.closing(sqlite3.connect(nsys("live.db", kernels=kernels(3000)))) as db:
            db.execute("PRAGMA cache_size = 1")
            db.execute(f"UPDATE {KERNELS} SET streamId = 8")
            shutil.copy("live.db", "run/a.db")
            shutil.copy("live.db-journal", "run/a.db-journal")
        self.assertIn("half done", self.refusal("run/a.db"))

    def test_a_database_of_no_known_kind_is_not_a_trace(self):
        database("run/other.db", people=[{"name": "x"}])
        self.assertIn("not a trace: it looks like an SQLite database", self.refusal("run/other.db"))
        self.trace("run/a.json", [event("i")])
        self.assertIn("other.db: skipped", self.merge("run").messages)


@needs_sqlite
class Damage(MergeTest):
    def salvaged(self, path, cause):
        self.assertRegex(self.refusal(path), f"{path}: .*{cause}.*--salvage")
        merged = self.merge(path, "--salvage", status=None)
        self.assertRegex(merged.messages, cause)
        return merged

    def test_a_cut_file_fails_or_gives_the_whole_rows_before_the_cut(self):
        data = Path(nsys("whole", kernels=kernels(2000))).read_bytes()
        whole = self.merge("whole").events
        for cut in data[:-10], data[:len(data) // 2], gzip.compress(data)[:-2000]:
            events = self.salvaged(self.write("cut", cut), "ends early|truncated|cut").events
            self.assertTrue(500 < len(events) < 2000, len(events))
            self.assertEqual(events, whole[:len(events)])

    def test_a_header_alone_is_a_cut_file(self):
        self.assertIn("ends early", self.refusal(self.write("in", b"SQLite format 3\0")))

    def test_a_damaged_page_costs_the_rest_of_its_table_only(self):
        data = bytearray(Path(nsys("in", kernels=kernels(2000), OSRT_API=[
            {"start": 0, "end": 1, "globalTid": 1, "nameId": 1}])).read_bytes())
        data[-8192:-4096] = b"\xff" * 4096
        merged = self.salvaged(self.write("in", data), f"cannot read {KERNELS}: .*malformed")
        self.assertGreater(merged.names.count("gemm"), 1000)
        self.assertIn("os_runtime", merged.column("cat"))

    def test_a_value_of_the_wrong_type_costs_its_row(self):
        for bad, cause in ((kernel("soon", 9), "its start is not an integer"),
                           (kernel(1.5, 9), "its start is not an integer"),
                           (kernel(1, None), "its end is missing"),
                           (kernel(9, 1), "it ends before it starts")):
            merged = self.salvaged(nsys(f"in{len(self.files())}",
                                        kernels=[{**bad, "registersPerThread": 3},
                                                 kernel("20", "30")]), cause)
            self.assertEqual([(e["dur"] * 1000, e["args"]) for e in merged.events],
                             [(10, {"device": 0, "stream": 7})])

    def test_a_missing_column_is_named(self):
        nsys("in", kernels=[{"start": 1, "end": 2}])
        self.assertIn("no such column: globalPid", self.refusal("in"))

    def test_a_missing_name_is_told_and_its_slice_kept(self):
        merged = self.merge(nsys("in", kernels=[kernel(1, 2, demangledName=77)]))
        self.assertEqual(merged.names, ["string 77"])
        self.assertIn("names are missing", merged.messages)

    def test_a_view_may_stand_for_a_table_but_may_not_run_for_ever(self):
        self.assertEqual(self.merge(nsys("fair", as_view("StringIds"))).names, ["gemm"] * 2)
        endless = "(WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n)"
        for name, select in ("rows", endless), ("none", endless + " WHERE i < 0"):
            self.assertIn("far more work", self.refusal(nsys(name, as_view(select))))
