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
                self.assertEqual(
                    {row["type"]: [row[key] for key in ("calls", "total_ns", "min_ns", "max_ns")]
                     for row in rows},
                    {row["OP Type"]: [int(row["Count"]), *(Decimal(row[f"{key} Time(us)"]) * 1000
                                                           for key in ("Total", "Min", "Max"))]
                     for row in csv.DictReader(table.read_text().splitlines())})
