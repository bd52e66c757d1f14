"""profkit-static in a root folder that holds nothing but it, its inputs and an empty tmp."""
import lzma
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

from commands import BUILD, SOURCE, CommandTest
from databases import kernel, nsys
from samples import JOBS, SAMPLES, output_of
from traces import Merged

PROGRAM = BUILD / "profkit-static"


class EmptyRoot(CommandTest):
    def setUp(self):
        super().setUp()
        if os.geteuid():
            self.skipTest("only root may change the root folder")
        shutil.copy(PROGRAM, "profkit-static")
        Path("out").mkdir()
        Path("tmp").mkdir()

    def run_inside(self, *args):
        done = subprocess.run(["/profkit-static", *map(str, args)], env={}, text=True,
                              preexec_fn=lambda: os.chroot("."), capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def merge(self, *inputs):
        self.run_inside("merge", *inputs, "-o", "out/all.json.gz")
        return Merged("out/all.json.gz")

    def test_every_command_runs(self):
        self.copy_tree(SAMPLES, SAMPLES.relative_to("/"))
        printed = {name: self.run_inside(name[5:], *job) for name, job in JOBS.items()}
        self.assertRegex(printed["prof-info"], r"^\d+")
        self.assertEqual(sorted(os.listdir("out")), ["all.json.gz", "joined", "x86"])
        self.assertEqual(Merged("out/all.json.gz").labels, ["rank 0", "rank 1"])
        self.assertIn('"held_up"', self.run_inside("merge", SAMPLES / "ranks", "--summary",
                                                   "--json", "--html", "out/page.html"))

    def test_it_reads_a_database(self):
        nsys("run.sqlite", kernels=[kernel(1000, 2000)])
        self.assertIn("gemm", self.merge("run.sqlite").names)

    def test_it_reads_xz_and_zstd(self):
        text = b'[{"ph":"i","name":"packed","ts":1,"pid":1,"tid":1}]'
        self.write("a.json.xz", lzma.compress(text))
        # A frame with the text's size, and then one last block that is stored as it is.
        self.write("a.json.zst", b"\x28\xb5\x2f\xfd\x20" + bytes([len(text)]) +
                   (len(text) << 3 | 1).to_bytes(3, "little") + text)
        for name in "a.json.xz", "a.json.zst":
            self.assertEqual(self.merge(name).names, ["packed"])

    def test_it_reads_archives_whose_names_are_not_ascii(self):
        sample = SAMPLES / "ranks/rank-0.json.gz"
        with tarfile.open("a.tar.gz", "w:gz", format=tarfile.PAX_FORMAT) as archive:
            archive.add(sample, "größe/a.json.gz")
        with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(sample, "größe/a.json.gz")
        for name in "a.tar.gz", "a.zip":
            self.assertIn("größe/a.json.gz", self.merge(name).inputs[0]["path"])


class File(CommandTest):
    def test_it_is_stripped_needs_no_library_and_is_under_5_mb(self):
        self.assertNotRegex(output_of("readelf", "-ldS", PROGRAM), r"INTERP|NEEDED|\.symtab")
        self.assertLess(PROGRAM.stat().st_size, 5_000_000)

    def test_its_notice_has_the_licences_of_the_libraries_in_it(self):
        notice = (BUILD / "profkit-static.NOTICE").read_text()
        for name in "LICENSE", "NOTICE":
            self.assertIn((SOURCE / name).read_text(), notice)
        if not shutil.which("dpkg-query"):
            self.skipTest("only Debian's packages tell their licences")
        for text in "== libarchive.a ==", "== libjson-c.a ==", "GNU LESSER GENERAL PUBLIC LICENSE":
            self.assertIn(text, notice)
