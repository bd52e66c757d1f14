"""Aligning clocks and naming the straggler."""
from commands import SOURCE
from traces import Merged, MergeTest, event, load, metadata, span

ALL_REDUCE = "ncclKernel_AllReduce_RING_LL_Sum_float(ncclDevComm*)"


def collectives(skew=0, late=0, name=ALL_REDUCE, count=5, jitter=(0,) * 9, **fields):
    """They end every 10 ms, on a clock that is skew us ahead."""
    return [span(name, 10000 * n + late + skew, 5000 - late + jitter[n], **fields)
            for n in range(count)]


def uneven(skew=0, **traits):
    """The same with gaps that fit another rank's in only one way."""
    return [{**call, "ts": call["ts"] + shift}
            for call, shift in zip(collectives(skew, **traits), (0, 2900, 700, 4100, 300))]


def numbered(calls):
    return [{**call, "args": {"Seq": n}} for n, call in enumerate(calls)]


class Offsets(MergeTest):
    def test_an_offset_names_a_label_a_rank_or_a_path(self):
        paths = [self.trace(f"{rank}.json", [event(ts=100)], rank=rank) for rank in (1, 2, 10)]
        merged = self.merge(*paths, "--offset", "rank 01=-20us", "--offset", "rank 2=1.5ms",
                            "--offset", "10.json=40ns")
        self.assertEqual(merged.offsets, [-20000, 1500000, 40])
        self.assertEqual([merged.absolute_ns(e) for e in merged.events], [80000, 1600000, 100040])

    def test_an_offset_adds_to_the_alignment_and_to_another_offset(self):
        merged = self.merge(self.trace("a.json", [event(ts=0)]),
                            self.trace("b.json", [event(ts=1000)]), "--align", "start",
                            "--offset", "b=5us", "--offset", "b=1ns")
        self.assertEqual(merged.offsets, [0, -994999])

    def test_a_gap_gets_a_warning_unless_another_input_spans_it(self):
        self.trace("a.json", [span("a", 10, 10)])
        self.trace("b.json", [span("b", 50, 10)])
        self.trace("long.json", [span("long", 0, 100)])
        self.assertIn("do not overlap", self.merge("a.json", "b.json").messages)
        self.assertNotIn("do not overlap", self.merge("a.json", "b.json", "long.json").messages)

    def test_starts_coincide(self):
        merged = self.merge(self.trace("a.json", [event(ts=9), event(ts=7)]),
                            self.trace("b.json", [event(ts=1000)]), "--align", "start")
        self.assertEqual((merged.offsets, merged.column("ts")), ([0, -993000], [2, 0, 0]))

    def test_the_first_occurrence_of_an_event_ends_together(self):
        self.trace("a.json", [span("sync", 500, 1), span("sync", 10, 90)])
        self.trace("b.json", [event("B", 1000, name="sync"), event("B", 1001), event("E", 1002),
                              event("E", 1005)])
        self.assertEqual(self.merge("a.json", "b.json", "--align", "event=sync").offsets,
                         [0, -905000])
        self.assertIn("a.json: cannot be aligned: it has no finished event named 'x'",
                      self.refusal("a.json", "b.json", "--align", "event=x"))


class Collectives(MergeTest):
    def inputs(self, *traces):
        return [*(self.trace(f"{n}.json", events, rank=n) for n, events in enumerate(traces)),
                "--align", "collectives"]

    def test_a_rank_that_crashed_is_named_as_the_cause_of_unequal_counts(self):
        inputs = self.inputs(collectives(), collectives(skew=700))
        text = inputs[1].read_text()
        inputs[1].write_text(text[:len(text) // 2])
        self.assertIn("the file is cut short, and", self.refusal(*inputs, "--salvage"))

    def test_skews_are_found_and_the_straggler_is_named(self):
        merged = self.merge(*self.inputs(collectives(), collectives(30, late=3000),
                                         collectives(-10**7, jitter=(0, 4000, 2, -2, 0))),
                            "--report", "report.json")
        self.assertEqual(merged.offsets, [0, -30000, 10**10])
        self.assertIn("the straggler is rank 1: it holds the others up by", merged.messages)
        report = load("report.json")
        self.assertEqual(report["straggler"], "rank 1")
        self.assertEqual([[entry["alignment"][key] for key in ("matches", "spread_ns", "late_ns")]
                          for entry in report["inputs"][1:]], [[5, 0, 3000000], [5, 2000, 0]])

    def test_a_straggler_costs_at_least_a_fiftieth_of_the_time(self):
        for late, straggler in ((190, None), (260, "rank 1")):
            self.merge(*self.inputs(collectives(), collectives(late=late)), "--report", "r.json")
            self.assertEqual(load("r.json")["straggler"], straggler)

    def test_the_offset_of_an_even_number_of_matches_lies_between_the_middle_two(self):
        merged = self.merge(*self.inputs(numbered(collectives(count=4)), numbered(
            collectives(700, count=4, jitter=(0, 10, 20, 90)))))
        self.assertEqual(merged.offsets, [0, -715000])

    def test_hccl_s_operations_count_only_in_its_own_tracks(self):
        name = "hcom_allReduce__606_0_1"
        for process in ("HCCL", "Communication"):
            tracks = [metadata("process_name", 1, name=process),
                      metadata("process_name", 2, name="Ascend Hardware")]
            merged = self.merge(*self.inputs(
                tracks + uneven(name=name) + uneven(name=name, pid=2),
                tracks + uneven(70, name=name) + uneven(400, name=name, pid=2)))
            self.assertEqual(merged.offsets, [0, -70000])

    def test_each_library_s_collectives_are_known(self):
        for name in ("ncclDevKernel_Generic_1(ncclDevComm*)", "gloo:all_gather",
                     "hcom_reduceScatter__606_0_1", "Default/AllReduce-op534_0", "gloo:barrier",
                     "_Z21ncclDevKernel_GenericP11ncclDevComm.kd", "ncclSymkDevKernel_AllGather_LL",
                     "rccl_main_kernel(ncclDevComm*)", "mscclKernel_Sum_half_LL", "MPI_Allreduce",
                     "rcclGenericKernel<1>", "void vllm::cross_device_reduce_1stage<half, 2>()",
                     "void (anonymous namespace)::multimem_all_reduce_kernel<half>()",
                     "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t"):
            process = [metadata("process_name", 1, name="HCCL")]
            merged = self.merge(*self.inputs(process + uneven(name=name),
                                             process + uneven(70, name=name)))
            self.assertEqual(merged.offsets, [0, -70000])

    def test_an_offset_within_its_noise_moves_nothing(self):
        merged = self.merge(*self.inputs(collectives(), collectives(jitter=(90, -80, 1, 70, -60))))
        self.assertEqual(merged.offsets, [0, 0])
        self.assertIn("the clocks agree", merged.messages)

    def test_one_match_is_enough_for_an_offset_that_is_longer_than_the_call(self):
        for skew, offset in ((9000, -9000000), (900, 0)):
            merged = self.merge(*self.inputs(numbered(collectives(count=1)),
                                             numbered(collectives(skew, count=1))))
            self.assertEqual(merged.offsets, [0, offset])
            self.assertIn("the spread is unknown", merged.messages)

    def test_numbered_collectives_match_though_the_windows_differ(self):
        first, second = numbered(collectives()), numbered(collectives(3000))
        self.assertEqual(self.merge(*self.inputs(first[:4], second[2:])).offsets, [0, -3000000])

    def test_an_input_is_placed_through_another_s_group(self):
        one, two = ({"args": {"Process Group Name": name}} for name in "12")
        merged = self.merge(*self.inputs(uneven(**one), uneven(700, **two),
                                         uneven(20, **one) + uneven(20, **two)))
        self.assertEqual(merged.offsets, [0, -700000, -20000])

    def test_weak_evidence_is_refused_with_the_reason(self):
        for other, reason in (
                (collectives(name="nccl:all_reduce"), "no collectives that profkit knows"),
                (collectives(name="gloo:all_reduce"), "none of its collectives matches"),
                (collectives(name="ncclKernel_Broadcast_RING"), "only broadcasts"),
                (collectives(name="MPI_Iallreduce"), "no collectives that profkit knows"),
                (collectives(count=4), "no pairing .* is clearly right"),
                (collectives(jitter=(4000, -4000, 1500, 3900, -3000)), "do not end together")):
            self.assertRegex(self.refusal(*self.inputs(collectives(), other)),
                             f"1.json: cannot be aligned: .*{reason}.*--align auto")

    def test_sends_and_receives_of_unknown_kind_count_only_if_they_end_together(self):
        name = "ncclDevKernel_SendRecv(x)"
        other = collectives(700, name=name, jitter=(300, -200, 100, 0, -400))
        self.assertIn("do not end together",
                      self.refusal(*self.inputs(collectives(name=name), other)))

    def test_the_user_names_further_collectives(self):
        inputs = self.inputs(uneven(name="my_sync"), uneven(70, name="my_sync"))
        self.assertEqual(self.merge(*inputs, "--collective", "my_*").offsets, [0, -70000])

    def test_a_pairing_by_order_alone_is_called_unsure_unless_the_clocks_confirm_it(self):
        for skew, offset in ((300000, -300000000), (3000, 0)):
            merged = self.merge(*self.inputs(collectives(), collectives(skew)))
            self.assertRegex(merged.messages, r"which nothing confirms; it may be 4\d.0 ms off")
            self.assertEqual(merged.offsets, [0, offset])
        self.assertNotIn("warning",
                         self.merge(*self.inputs(collectives(), collectives(9))).messages)

    def test_even_calls_that_meet_a_call_later_are_not_paired_by_order(self):
        self.assertIn("clearly right",
                      self.refusal(*self.inputs(collectives(), collectives(10000))))

    def test_hccl_s_names_tell_the_group_but_not_which_call_it_is(self):
        ends = [1000 * n + 37 * (n * n % 11) for n in range(12)]

        def calls(group, skew, ends):
            return [metadata("process_name", 1, name="HCCL"),
                    *(span(f"hcom_allReduce__{group}_{n}_1", end + skew, 99)
                      for n, end in enumerate(ends))]
        inputs = self.inputs(calls(7, 0, ends[:10]), calls(7, 40, ends[2:]), calls(8, 9, ends))
        self.assertEqual(self.merge(*inputs[:-1], "auto").offsets, [0, -40000, 0])

    def test_different_steps_share_no_call(self):
        first, second = ([span(f"ProfilerStep#{n}", 0, 10**5), *collectives(n)] for n in (1, 2))
        self.assertIn("none of its collectives matches", self.refusal(*self.inputs(first, second)))

    def test_a_file_whose_clock_was_set_between_two_cycles_goes_by_its_own_calls(self):
        def cycle(number, skew):
            return [{**call, "args": {"Seq": 10 * number + n}}
                    for n, call in enumerate(collectives(10**6 * number + skew))]
        paths = [self.trace(f"{rank}-{number}.json", cycle(number, rank * skew), rank=rank)
                 for rank in (0, 1) for number, skew in enumerate((100, 100, 90000))]
        self.assertEqual(self.merge(*paths, "--align", "auto").offsets[3:],
                         [-100000, -100000, -90000000])

    def test_a_stored_merge_of_version_2_keeps_its_times_and_its_drift(self):
        path = SOURCE / "tests/trace/stored/version-2.json"
        stored, merged = Merged(path), self.merge(path)
        self.assertEqual([merged.absolute_ns(e) for e in merged.events],
                         [stored.absolute_ns(e) for e in stored.events])
        for key in ("offset_ns", "drift_ppb", "drift_pivot_ns", "label"):
            self.assertEqual(merged.inputs[1][key], stored.inputs[1][key])
        self.assertEqual(merged.document["profkit"]["version"], 2)
