"""prof-info kernels on real recordings, against the totals that their vendors' tools give."""
import csv
import json
from decimal import Decimal

from commands import REFERENCE, CommandTest


class KernelTimes(CommandTest):
    def setUp(self):
        if not (REFERENCE / "data").is_dir():
            self.skipTest("there are no reference files")
        super().setUp()

    def test_an_ascend_run_by_type_equals_its_op_statistic(self):
        tables = sorted((REFERENCE / "data").rglob("op_statistic*.csv"))
        self.assertGreater(len(tables), 1)
        for table in tables:
            with self.subTest(table=table):
                rows = json.loads(self.run_command("prof-info", "kernels", table.parent.parent,
                                                   "--by", "type", "--json").out)
                ours = {row["type"]: row for row in rows}
                for theirs in csv.DictReader(table.read_text().splitlines()):
                    row = ours.pop(theirs["OP Type"])
                    total, least, most = (Decimal(theirs[f"{key} Time(us)"]) * 1000
                                          for key in ("Total", "Min", "Max"))
                    self.assertEqual((row["calls"], row["min_ns"], row["max_ns"]),
                                     (int(theirs["Count"]), least, most))
                    # The vendor sums before it rounds, and its tables list rounded durations.
                    self.assertLessEqual(abs(row["total_ns"] - total), row["calls"] // 2)
                self.assertEqual(ours, {})
