"""Input past a stated limit is refused by name, by a program that has little memory."""
import gzip
import resource
import tarfile

from commands import CommandTest, limit
from samples import SAMPLES

MIB = 1 << 20


class Limits(CommandTest):
    def assert_refused(self, words, program, *args, **options):
        before = self.files()
        result = self.run_command(program, *args, status=1,
                                  preexec_fn=limit(resource.RLIMIT_AS, 512 * MIB), **options)
        self.assertRegex(result.err, words)
        self.assertEqual(self.files(), before)

    def huge_gzip(self, path, head, body):
        """A small file that unpacks to head and then about 2 GiB of body."""
        piece = gzip.compress(body * (8 * MIB // len(body)))
        return self.write(path, gzip.compress(head) + piece * 256)

    def assert_merge_refused(self, words, *args):
        self.assert_refused(words, "prof-merge", *args, "-j2", "-o", "out.json")

    def test_deep_nesting(self):
        self.assert_merge_refused("200", self.huge_gzip("a.gz", b'[{"ph":"i","args":', b"["))

    def test_an_endless_event(self):
        self.assert_merge_refused("64 MiB", self.huge_gzip("a.gz", b'[{"ph":"i","name":"', b"x"))

    def test_endless_metadata(self):
        self.assert_merge_refused("60 MiB", self.huge_gzip("a.gz", b'{"traceEvents":[],',
                                                           b'"k":"' + b"x" * 1000 + b'",'))

    def test_too_many_tracks(self):
        self.write("a.json", "".join(f'{{"ph":"i","ts":1,"tid":{n}}}\n' for n in range(1000001)))
        self.assert_merge_refused("1000000", "a.json")

    def test_too_many_archive_members(self):
        folder = tarfile.TarInfo("folder")
        folder.type = tarfile.DIRTYPE
        self.write("a.tar.gz", gzip.compress(folder.tobuf() * 1000001 + bytes(1024), 1))
        self.assert_merge_refused("1,?000,?000", "a.tar.gz")
        self.assert_refused("1,?000,?000", "prof-join", "a.tar.gz", "--list")

    def test_too_many_members_that_are_files(self):
        member = tarfile.TarInfo("a.json").tobuf() + bytes(1024)
        self.write("a.tar.gz", gzip.compress(member * 1000) * 1001)
        self.assert_merge_refused("1,?000,?000", "a.tar.gz")

    def test_too_much_temporary_space(self):
        self.assert_merge_refused("--max-temp", "--max-temp", "4M",
                                  self.huge_gzip("a.gz", b"[", b'{"ph":"i","ts":1},'))

    def test_an_endless_line(self):
        self.assert_refused("line 1: .*limit", "prof-info", "kernels", "/dev/zero")
        self.assert_refused("line 1: .*limit", "prof-info", "convert", SAMPLES / "info/PROF_demo",
                            "--from", "unix", "--to", "monotonic", "--column", "t", "/dev/zero")

    def test_an_oversized_event_file(self):
        with open("events.json", "wb") as sparse:
            sparse.truncate(4096 * MIB)
        self.assert_refused("limit", "prof-events", "events.json")
