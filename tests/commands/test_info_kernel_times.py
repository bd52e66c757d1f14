"""prof-info kernels: medians, --top, and the comparison with a baseline."""
import json
import random

from commands import CommandTest


class Times(CommandTest):
    def kernels(self, *args, **options):
        return self.run_command("prof-info", "kernels", *args, **options)

    def log(self, path, durations):
        return self.write(path, "Index,KernelName,BeginNs,EndNs\n" + "".join(
            f"0,{name},1,{1 + ns}\n" for name, calls in durations.items() for ns in calls))

    def gate(self, old, new, *options, limit="5%", status=0):
        return self.kernels(self.log("new", new), "--baseline", self.log("old", old),
                            "--max-slowdown", limit, *options, status=status)

    def test_medians_are_exact(self):
        rng = random.Random(1)
        durations = {f"k{i}": [rng.getrandbits(rng.choice((1, 8, 9, 30, 50)))
                               for _ in range(rng.randrange(1, 40))] for i in range(200)}
        durations["long"] = [2**62, 2**62 + 3]
        rows = json.loads(self.kernels(self.log("log", durations), "--stats", "--json").out)
        self.assertEqual({row["kernel_name"]: row["median_ns"] for row in rows},
                         {name: (sorted(ns)[(len(ns) - 1) // 2] + sorted(ns)[len(ns) // 2]) // 2
                          for name, ns in durations.items()})

    def test_top_keeps_the_costliest_with_their_shares_of_the_whole(self):
        self.log("log", {"a": [10], "b": [1, 9, 50], "c": [30]})
        self.assertEqual([row.split() for row in self.kernels("log", "--top=1").out.splitlines()], [
            ["calls", "total_ns", "average_ns", "median_ns", "percent", "kernel_name"],
            ["3", "60", "20", "9", "60.00", "b"]])
        self.assertEqual(self.kernels("log", "--top=2", "--csv").out.splitlines(), [
            '"Name","Calls","TotalDurationNs","AverageNs","Percentage"',
            '"b",3,60,20,60.0', '"c",1,30,30,30.0'])

    def test_changes_start_with_the_largest_in_either_direction(self):
        self.log("old", {"same.kd": [900], "up": [10, 10], "down": [100], "gone": [5]})
        self.log("new", {"same": [900], "up": [20, 30, 40], "down": [1], "new": [7]})
        result = self.kernels("new", "--baseline", "old", "--csv")
        self.assertEqual(result.out.splitlines()[1:], [
            '"down",1,1,100,1,100,1', '"up",2,3,10,30,20,90', '"new",0,1,0,7,0,7',
            '"gone",1,0,5,0,5,0', '"same",1,1,900,900,900,900'])
        self.assertIn("the baseline has 5 calls and the run 6", result.err)
        self.assertIn("2 of 5 kernels ran in only one", result.err)
        rows = self.kernels("new", "--baseline", "old", "--top", "3").out.splitlines()
        self.assertEqual([row.split()[0] for row in rows], ["change", "-99.00%", "+350.00%", "new"])

    def test_the_limit_itself_passes_and_a_nanosecond_more_fails(self):
        for limit, ns in ("5%", 105000), ("0.07%", 100070), ("0%", 100000):
            self.gate({"a": [100000]}, {"a": [ns]}, limit=limit)
            self.gate({"a": [100000]}, {"a": [ns + 1]}, limit=limit, status=1)

    def test_a_rise_of_the_total_fails_although_no_median_rose(self):
        result = self.gate({"a": [100]}, {"a": [100], "b": [6]}, "--json", status=1)
        report = json.loads(result.out)
        self.assertEqual([report["too_slow"], *(row["too_slow"] for row in report["kernels"])],
                         [True, False, False])
        self.assertIn("the total rose", result.err)

    def test_a_slower_kernel_fails_from_a_hundredth_of_the_time(self):
        self.gate({"big": [9950], "small": [50]}, {"big": [9901], "small": [99]})
        result = self.gate({"big": [9950], "small": [50]}, {"big": [9000], "small": [91]},
                           "--top", "1", "--quiet", status=1)
        self.assertIn("(+82.00%) in small", result.err)

    def test_one_slow_call_does_not_move_a_median(self):
        self.gate({"a": [10000], "b": [100, 100, 100]}, {"a": [10000], "b": [100, 400, 100]})

    def test_dropping_a_kernel_s_short_calls_is_no_slowdown(self):
        self.gate({"a": [1000], "b": [5, 5, 5, 400, 400]}, {"a": [1000], "b": [400, 400]})
        result = self.gate({"a": [1000], "b": [5, 5, 5, 400, 400]}, {"a": [800], "b": [500, 500]},
                           status=1)
        self.assertIn("1 kernel is over 5% slower than in old", result.err)

    def test_a_run_with_fewer_steps_gets_no_verdict(self):
        old, new = {"a": [100] * 4, "b": [50] * 8}, {"a": [150] * 2, "b": [50] * 4}
        self.assertIn("seems to have fewer steps", self.gate(old, new, status=1).err)
        self.assertIn("-25.00%", self.kernels("new", "--baseline", "old").out)
        self.gate({"a": [100] * 100}, {"a": [100] * 99})

    def test_nothing_to_compare_fails(self):
        for old, new, cause in (({}, {"a": [1]}, "the baseline has no kernels"),
                                ({"a": [1]}, {}, "the run has no kernels"),
                                ({"a": [1]}, {"a": [0]}, "no kernel that took any time"),
                                ({"a": [9]}, {"b": [1]}, "no kernel in common")):
            self.assertIn(cause, self.gate(old, new, status=1).err)

    def test_damage_on_either_side_fails(self):
        whole, damaged = {"a": [5, 5]}, {"a": [5, -1]}
        for old, new in (whole, damaged), (damaged, whole):
            self.assertIn("1 bad record", self.gate(old, new, status=1).err)
        self.gate(whole, damaged, "--salvage", status=2)

    def test_wrong_options_are_refused(self):
        for limit in "5", "0.05", "-5%", "%", "1e1%", "5.5.5%":
            self.assertIn("a percentage", self.gate({}, {}, limit=limit, status=2).err)
        for options in (("--max-slowdown", "5%"), ("--top", "0"), ("--by", "size"),
                        ("--baseline", "old", "--expect", "old")):
            self.kernels("new", *options, status=2)
