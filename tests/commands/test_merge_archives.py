"""Archives that were concatenated, updated or damaged in one member."""
import gzip
import io
import json
import lzma
import tarfile
import zipfile

from protobuf import zstd
from traces import MergeTest, span


def text(name):
    return json.dumps({"traceEvents": [span(name, 1, 1)]}).encode()


def tar(*members):
    """Each member is a path and its one event's name, and takes 1024 bytes."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w",
                      format=tarfile.USTAR_FORMAT) as archive:
        for path, name in members:
            info = tarfile.TarInfo(path)
            info.size = len(text(name))
            archive.addfile(info, io.BytesIO(text(name)))
    return packed.getvalue()


def zipped(method):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name in "abc":
            archive.writestr(f"{name}.json", text(name))
        return packed, archive.getinfo("b.json").header_offset


def spliced(data, at, new):
    return data[:at] + new + data[at + len(new):]


class Archives(MergeTest):
    def salvaged(self, data):
        self.assertIn("--salvage", self.refusal(self.write("run", data)))
        return self.merge("run", "--salvage")

    def test_concatenated_tars_are_all_read_even_if_names_repeat(self):
        parts = [tar(("gpu0.json", node)) for node in "abc"]
        for data in (b"".join(parts), b"".join(map(gzip.compress, parts)),
                     gzip.compress(bytes(1 << 17).join(parts))):
            self.assertEqual(sorted(self.merge(self.write("run", data)).names), list("abc"))

    def test_a_signature_after_a_tar_is_harmless_but_a_zip_is_not(self):
        whole = tar(("a.json", "a"))
        self.assertEqual(self.merge(self.write("run", whole + b"signed" * 200)).names, ["a"])
        self.assertIn("another kind",
                      self.refusal(self.write("run", whole + zipped(0)[0].getvalue())))

    def test_an_updated_member_counts_once(self):
        merged = self.merge(self.write("run", tar(("./a.json", "old"), ("b.json", "b"),
                                                  ("a.json", "new"))))
        self.assertEqual(sorted(merged.names), ["b", "new"])
        self.assertIn("1 member is replaced", merged.messages)

    def test_a_lost_tar_header_loses_its_member_alone(self):
        whole = tar(*((f"{name}.json", name) for name in "abc"))
        for at, new, kept in ((1024, bytes(512), "ac"), (1024, b"?", "ac"),
                              (2048, bytes(512), "ab")):
            for pack in bytes, gzip.compress:
                self.assertEqual(self.salvaged(pack(spliced(whole, at, new))).names, list(kept))

    def test_salvage_goes_on_after_a_bad_zip_member(self):
        for method, offset in (zipfile.ZIP_STORED, 36), (zipfile.ZIP_DEFLATED, 36), (0, 0):
            packed, start = zipped(method)
            merged = self.salvaged(spliced(packed.getvalue(), start + offset, b"\xff\xff"))
            self.assertEqual([name for name in merged.names if name != "b"], ["a", "c"])
            self.assertIn("member b.json" if offset else "damaged", merged.messages)


class OtherCompression(MergeTest):
    PACKERS = {"zst": zstd, "xz": lambda data: lzma.compress(data, preset=0)}

    def test_zstd_and_xz_give_what_plain_text_gives(self):
        events = [span(f"e{n}", n, 1, args={"pad": "x" * 300}) for n in range(9000)]
        data = self.trace("rank3.json", events).read_bytes()
        plain = self.merge("rank3.json")
        for ending, pack in self.PACKERS.items():
            self.write(f"{ending}/rank3.json.{ending}", pack(data[:777]) + pack(data[777:]))
            merged = self.merge(ending)
            self.assertEqual((merged.events, merged.labels), (plain.events, plain.labels))

    def test_they_may_hold_an_archive_or_lie_in_one(self):
        for pack in self.PACKERS.values():
            self.assertEqual(self.merge("-", stdin=pack(tar(("a.json", "a")))).names, ["a"])
            with zipfile.ZipFile("in.zip", "w") as archive:
                archive.writestr("b", pack(text("b")))
            self.assertEqual(self.merge("in.zip").names, ["b"])

    def test_a_file_that_is_cut_short_fails_even_in_a_folder(self):
        for ending, pack in self.PACKERS.items():
            self.write(f"{ending}/a.json", text("a"))
            self.write(f"{ending}/b.json.{ending}", pack(text("b"))[:-5])
            self.assertRegex(self.refusal(ending), f"b.json.{ending}.*cut short")
