"""prof-join's forms and output, and what it leaves when something fails."""
import contextlib
import gzip
import io
import json
import os
import resource
import signal
import subprocess
import tarfile
import time
import zipfile
from pathlib import Path

from commands import BUILD, SOURCE, CommandTest, command_line, heed_signals, limit

NOBODY = 65534


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


class JoinTest(CommandTest):
    def join(self, *args, **options):
        return self.run_command("prof-join", *args, **options)

    def stream(self, path, *contents):
        for number, content in enumerate(contents):
            if content is not None:
                self.write(f"{path}.slice_{number}", content)
                self.write(f"{path}.slice_{number}.done", f"filesize:{len(content)}\n")

    @contextlib.contextmanager
    def nothing_changes(self):
        before = {path: Path(path).read_bytes() for path in self.files()}
        yield
        self.assertEqual({path: Path(path).read_bytes() for path in self.files()}, before)

    def start(self, *args, **options):
        process = subprocess.Popen(
            command_line("prof-join", *args), env=self.env,
            preexec_fn=heed_signals, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process


class Forms(JoinTest):
    def test_the_result_s_path_is_printed(self):
        self.stream("d/data/h.log", "A", "B")
        result = self.join("d", "log")
        self.assertEqual(result.out, "d/data/h.log.join\n")
        self.assertIn("data/h.log: 2 slices, 2 B, 2 verified", result.err)
        self.assertEqual(Path("d/data/h.log.join").read_text(), "AB")

    def test_standard_output_gets_only_the_bytes(self):
        content = bytes(range(256)) * 1500
        self.stream("d/h", content, "", "B")
        self.assertEqual(self.join("d", "h", "-o", "-").stdout, content + b"B")

    def test_standard_output_may_be_a_file_that_is_appended_to(self):
        self.stream("d/h", "A", "B")
        with self.write("out", "old ").open("ab") as out:
            self.join("d", "h", "-o", "-", stdout=out)
        self.assertEqual(Path("out").read_text(), "old AB")

    def test_an_error_suggests_the_option_that_helps(self):
        self.stream("d/gap", "A", None, "C")
        self.write("d/z.slice_0.zip", zipped({"z.slice_0": "Z"}))
        self.assertIn("d/gap.slice_1 is missing; --force", self.join("d", "gap", status=1).err)
        self.assertIn("--unzip", self.join("d", "z", status=1).err)
        self.assertIn("warning: d/gap.slice_1", self.join("d", "gap", "--force").err)
        self.assertEqual(self.join("d", "gap", "--force", "-q").err, "")

    def test_a_name_that_matches_only_a_part_of_a_number_gets_a_warning(self):
        self.stream("run/hwts.12.data", "bytes")
        for name, is_doubtful in (("hwts.1", True), ("2.data", True), ("12.data", False)):
            messages = self.join("run", name, "-o", "-").err
            self.assertEqual("may not be the stream meant" in messages, is_doubtful, name)

    def test_a_stream_deep_in_a_run_is_found_by_name_or_path(self):
        self.stream("run/host/data/h", "A", "B")
        self.assertEqual(self.join("run", "h").out, "run/host/data/h.join\n")
        self.assertEqual(self.join("run", "host/data/h", "-o", "-").out, "AB")

    def test_all_keeps_the_folders_and_logs_each_stream(self):
        self.stream("run/device_10/data/h", "x")
        self.stream("run/device_2/data/h", "A", "B")
        result = self.join("run", "--all", "-o", "out", "--log", "log")
        self.assertEqual(result.out, "out/device_2/data/h.join\nout/device_10/data/h.join\n")
        self.assertEqual([Path(path).read_text() for path in result.out.split()], ["AB", "x"])
        self.assertEqual(Path("log").read_text().count("=" * 20 + "h" + "=" * 20 + "\n"), 2)

    def test_list_prints_a_table(self):
        self.stream("d/a", "A", "BB")
        self.stream("d/x/b", None, "B", None, None, "E")
        self.assertEqual(self.join("d", "--list").out.splitlines(), [
            "STREAM  SLICES  BYTES  GAPS   DONE  STATE",
            "a            2      3  -       2/2  verified",
            "x/b          2      2  0,2-3   2/2  broken: aged, gap"])

    def test_json_describes_streams_and_results(self):
        self.stream("d/x/b", "A", None, "CC")
        expected = {
            "name": "b", "path": "x/b", "slices": 2, "bytes": 3, "verified": 2, "state": "broken",
            "gaps": [{"first": 1, "last": 1}],
            "problems": [{"first": 1, "last": 1, "kind": "gap", "fault": True,
                          "message": "d/x/b.slice_1 is missing"}]}
        self.assertEqual(json.loads(self.join("d", "--list", "--json").out), [expected])
        self.assertEqual(json.loads(self.join("d", "x/b", "--force", "--json").out),
                         [{**expected, "result": "d/x/b.join"}])

    def test_find_prints_names_and_fails_without_any(self):
        self.stream("d/h", "A", "B")
        self.write("d.zip", zipped({"d/h.slice_0": "", "d/h.slice_0.done": "", "h/other": ""}))
        self.assertEqual(self.join("d", "--find", "h").out, "h.slice_0\nh.slice_1\n")
        self.assertEqual(json.loads(self.join("d.zip", "--find", "h.", "--json").out),
                         ["d/h.slice_0"])
        self.assertIn("no name holds 'x'", self.join("d", "--find", "x", status=1).err)

    def test_odd_names_stay_text(self):
        self.stream(os.fsdecode(b'd/\x1b[2J"%s\xff'), "A", "B")
        self.assertIn('\\x1b[2J"%s\\xff', self.join("d", "--list").out)
        self.assertEqual(json.loads(self.join("d", "--list", "--json").stdout)[0]["name"],
                         '\x1b[2J"%s\ufffd')
        self.assertEqual(self.join("d", "2J").stdout, b'd/\x1b[2J"%s\xff.join\n')

    def test_wrong_arguments_are_usage_errors(self):
        for args in ([], ["d"], ["d", ""], ["d", "h", "x"], ["d", "h", "--list"], ["d", "--all"],
                     ["d", "--list", "-o", "x"], ["d", "h", "--json", "-o", "-"]):
            with self.subTest(args):
                self.assertIn("--help", self.join(*args, status=2).err)

    def test_the_sample_is_whole(self):
        streams = json.loads(self.join(SOURCE / "docs/samples/slices", "--list", "--json").out)
        self.assertEqual([stream["state"] for stream in streams], ["verified"] * 3)

    def test_a_slow_join_shows_progress_on_a_terminal(self):
        self.stream("d/h", bytes(1 << 20))
        screen, terminal = self.open_terminal()
        self.addCleanup(os.close, screen)
        process = self.start("d", "h", "-o", "-", stdout=subprocess.PIPE, stderr=terminal)
        os.close(terminal)
        process.stdout.read(1)
        time.sleep(0.15)
        process.stdout.read()
        self.assertRegex(os.read(screen, 4096), rb"joining +\[[# ]+\] +\d+%")


class Archives(JoinTest):
    def test_a_zipped_slice_inside_a_tar_gz_is_read(self):
        content = os.urandom(100_000)
        self.stream("d/h", "A")
        self.write("d/h.slice_1.zip", zipped({"h.slice_1": content}))
        with tarfile.open("d.tgz", "w:gz") as archive:
            archive.add("d")
        with self.nothing_changes():
            self.assertEqual(self.join("d.tgz", "h", "--unzip", "-o", "-").stdout, b"A" + content)

    def test_damage_that_only_a_checksum_shows_is_refused(self):
        self.stream("d/h", "payload")
        with tarfile.open("d.tar", "w") as archive:
            archive.add("d")
        for whole in (gzip.compress(Path("d.tar").read_bytes(), 0),
                      zipped({"h.slice_0": "payload"})):
            self.write("bad", whole.replace(b"payload", b"paYload"))
            result = self.join("bad", "h", "-o", "-", status=1)
            self.assertRegex(result.err, "gzip data is corrupt|CRC")
            self.assertEqual(result.out, "")

    def test_a_zipped_slice_with_two_members_of_its_name_is_refused(self):
        self.write("run/s.slice_0.zip", zipped({"a/s.slice_0": "one", "b/s.slice_0": "two"}))
        self.assertIn("does not hold exactly one s.slice_0",
                      self.join("run", "s", "--unzip", "-o", "-", status=1).err)

    def test_a_tar_gz_of_two_members_is_joined_and_both_checksums_count(self):
        self.stream("d/h", "first", "second")
        with tarfile.open("d.tar", "w") as archive:
            archive.add("d")
        tar = Path("d.tar").read_bytes()
        middle = tar.index(b"second") - 1
        packed = gzip.compress(tar[:middle], 0) + gzip.compress(tar[middle:], 0)
        for after in (b"", bytes(700), b"\n", b"a signature that follows the archive"):
            self.write("d.tgz", packed + after)
            self.assertEqual(self.join("d.tgz", "h", "-o", "-").out, "firstsecond")
        for word in (b"first", b"second"):
            self.write("d.tgz", packed.replace(word, word.upper()))
            result = self.join("d.tgz", "h", "-o", "-", status=1)
            self.assertIn("the gzip data is corrupt", result.err)
            self.assertEqual(result.out, "")

    def test_two_tar_gz_files_end_to_end_are_both_read(self):
        self.stream("d/h", "first", "second")
        for number in (0, 1):
            with tarfile.open(f"{number}.tgz", "w:gz") as archive:
                archive.add(f"d/h.slice_{number}")
        self.write("both.tgz", Path("0.tgz").read_bytes() + Path("1.tgz").read_bytes())
        self.write("both.tar", gzip.decompress(Path("both.tgz").read_bytes()))
        for both in "both.tgz", "both.tar":
            self.assertEqual(self.join(both, "h", "-o", "-").out, "firstsecond")

    def test_an_encrypted_zip_is_refused(self):
        packed = bytearray(zipped({"h.slice_0": "twelve bytes and more"}))
        packed[packed.index(b"PK\3\4") + 6] |= 1
        packed[packed.index(b"PK\1\2") + 8] |= 1
        self.write("d.zip", packed)
        self.assertIn("is encrypted", self.join("d.zip", "h", "-o", "out", status=1).err)

    def test_a_stream_past_the_temporary_limit_is_refused_before_unpacking(self):
        member = tarfile.TarInfo("h.slice_0")
        member.pax_headers = {"GNU.sparse.size": str(1 << 40), "GNU.sparse.numblocks": "1",
                              "GNU.sparse.map": f"{1 << 40},0"}
        with tarfile.open("d.tar", "w", format=tarfile.PAX_FORMAT) as archive:
            archive.addfile(member)
        # Not 0, which kills ThreadSanitizer as it starts.
        result = self.join("d.tar", "h", "-o", "out", status=1,
                           preexec_fn=limit(resource.RLIMIT_FSIZE, 1))
        self.assertIn("limit of 274877906944 bytes of temporary space", result.err)

    def test_the_holes_of_a_sparse_member_are_zeros(self):
        member = tarfile.TarInfo("h.slice_0")
        member.size = 2
        member.pax_headers = {"GNU.sparse.size": "9000", "GNU.sparse.numblocks": "2",
                              "GNU.sparse.map": "4096,2,9000,0"}
        with tarfile.open("d.tar", "w", format=tarfile.PAX_FORMAT) as archive:
            archive.addfile(member, io.BytesIO(b"ab"))
        self.join("d.tar", "h", "-o", "out")
        self.assertEqual(Path("out").read_bytes(), bytes(4096) + b"ab" + bytes(4902))

    def test_the_temporary_limit_can_be_set(self):
        self.write("d.zip", zipped({"h.slice_0": bytes(2048)}))
        self.join("d.zip", "h", "-o", "out", "--max-temp", "2K")
        result = self.join("d.zip", "h", "-o", "out", "--max-temp", "1K", status=1)
        self.assertIn("limit of 1024 bytes", result.err)


class Failures(JoinTest):
    def test_a_full_disk_leaves_the_previous_result(self):
        self.stream("d/a", "small")
        self.stream("d/h", bytes(3000), bytes(3000))
        self.write("d/h.join", "previous")
        self.write("d.zip", zipped({"h.slice_0": bytes(6000)}))
        self.write("log", bytes(4090))
        for args in (["d", "h"], ["d", "--all", "-o", "out/x"], ["d.zip", "h", "-o", "d/h.join"],
                     ["d", "a", "-o", "d/h.join", "--log", "log"]):
            with self.subTest(args), self.nothing_changes():
                result = self.join(*args, status=1, preexec_fn=limit(resource.RLIMIT_FSIZE, 4096))
                self.assertIn("File too large", result.err)
        self.assertFalse(Path("out").exists())

    def test_a_full_standard_output_is_a_failure(self):
        self.stream("d/h", "A")
        for args in (["h", "-o", "-"], ["--list"]):
            with self.subTest(args), open("/dev/full", "wb") as full:
                self.assertIn("No space", self.join("d", *args, stdout=full, status=1).err)

    def test_a_closed_pipe_ends_the_join_quietly(self):
        self.stream("d/h", "A")
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.assertEqual(self.join("d", "h", "-o", "-", stdout=writing, status=1).err, "")

    def run_unprivileged(self, *args, status):
        """Root may read and write anything. It starts the program by a descriptor, since the
        other user may be unable to reach the build tree."""
        if os.geteuid() != 0:
            return self.join(*args, status=status)
        os.chmod("..", 0o755)
        os.chmod(".", 0o777)
        with open(BUILD / "profkit", "rb") as program:
            return self.run_command(f"/proc/self/fd/{program.fileno()}", "join", *args, user=NOBODY,
                                    pass_fds=[program.fileno()], status=status)

    def test_an_unreadable_slice_leaves_the_previous_result(self):
        self.stream("d/h", "A", "B")
        self.write("out", "previous")
        os.chmod("d/h.slice_1", 0)
        result = self.run_unprivileged("d", "h", "-o", "out", "--force", status=1)
        self.assertIn("d/h.slice_1: Permission denied", result.err)
        self.assertEqual(sorted(os.listdir()), ["d", "out"])
        self.assertEqual(Path("out").read_text(), "previous")

    def test_a_read_only_folder_works_with_an_output(self):
        self.stream("d/h", "A", "B")
        os.chmod("d", 0o555)
        self.assertIn("Permission denied", self.run_unprivileged("d", "h", status=1).err)
        self.run_unprivileged("d", "h", "-o", "out", status=0)
        self.assertEqual(Path("out").read_text(), "AB")

    def test_a_signal_leaves_the_previous_result(self):
        # The second result is a pipe that stalls, while the first waits in a temporary file.
        self.stream("d/a", "A")
        self.stream("d/b", bytes(1 << 20))
        self.write("out/a.join", "previous")
        os.mkfifo("out/b.join")
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start("d", "--all", "-o", "out", stderr=subprocess.PIPE)
            with open("out/b.join", "rb", buffering=0) as stalled:
                stalled.read(1)
                self.assertEqual(len(os.listdir("out")), 3)
                process.send_signal(number)
                self.assertEqual(process.wait(60), -number)
            self.assertEqual(sorted(os.listdir("out")), ["a.join", "b.join"])
            self.assertEqual(Path("out/a.join").read_text(), "previous")

    def test_many_slices_and_streams_need_few_open_files(self):
        self.stream("d/h", *"x" * 100)
        for number in range(100):
            self.write(f"d/s{number}.slice_0", "y")
        result = self.join("d", "--all", "-o", "out", preexec_fn=limit(resource.RLIMIT_NOFILE, 64))
        self.assertEqual(len(result.out.split()), 101)
        self.assertEqual(Path("out/h.join").read_text(), "x" * 100)
