/* SPDX-License-Identifier: MIT */
/* Checking and comparing sources. */
#include <stdio.h>

#include "tests/perfevents/fixtures.h"

/* Frees the report and gives a line for each finding, lent until the next call. */
static const char *lines_of(struct pk_events_report *report)
{
	const struct pk_events_finding *finding;
	static char text[2048];
	size_t len = 0;

	*text = '\0';
	for (size_t i = 0; (finding = pk_events_report_get(report, i)); i++)
		len += snprintf(text + len, sizeof(text) - len, "%s %s: %s\n",
				pk_events_kind_name(finding->kind), finding->event->name,
				finding->detail);
	pk_events_report_free(report);
	return text;
}

static const char *check(const char *path, unsigned flags)
{
	struct pk_events *events = open_events(path, flags);
	struct pk_events_report *report;
	const char *lines;

	REQUIRE(pk_events_check(events, &report, &err) == 0);
	lines = lines_of(report);
	pk_events_free(events);
	return lines;
}

static const char *diff(const char *old_path, const char *new_path)
{
	struct pk_events *before = open_events(old_path, PK_EVENTS_METRICS);
	struct pk_events *after = open_events(new_path, PK_EVENTS_METRICS);
	struct pk_events_report *report;
	const char *lines;

	REQUIRE(pk_events_diff(before, after, &report, &err) == 0);
	lines = lines_of(report);
	pk_events_free(before);
	pk_events_free(after);
	return lines;
}

static void a_name_may_occur_once_on_each_pmu(void)
{
	write_json("m/a.json", "[{'EventName': 'A'}, {'EventName': 'B', 'Unit': 'cpu_atom'}]");
	write_json("m/b.json", "[{'EventName': 'a'}, {'EventName': 'B', 'Unit': 'cpu_core'}]");
	ASSERT_TEXT(check("m", 0), "duplicate a: the name is also in m/a.json\n");
}

static void values_that_perf_cannot_use_are_found(void)
{
	write_json("in.json", "[{'EventName': 'A', 'EventCode': '0x100'},"
			      "{'EventName': 'B', 'CounterMask': '256'},"
			      "{'EventName': 'C', 'MSRIndex': '0x3f6', 'MSRValue': '0x10000'},"
			      "{'EventName': 'D', 'MSRIndex': '0x123', 'MSRValue': '0x1'},"
			      "{'EventName': 'E', 'MSRIndex': '0x3f6'},"
			      "{'EventName': 'F', 'MSRValue': '0x1'},"
			      "{'EventName': 'G', 'Unit': 'CHA', 'Filter': 'tid=1,na'},"
			      "{'EventName': 'FITS', 'EventCode': '0xff', 'UMask': '0xffff'}]");
	ASSERT_TEXT(check("in.json", 0),
		    "too_wide A: EventCode: 0x100 is too wide for the 8-bit field event\n"
		    "too_wide B: CounterMask: 0x100 is too wide for the 8-bit field cmask\n"
		    "too_wide C: MSRValue: 0x10000 is too wide for the 16-bit field ldlat\n"
		    "unknown_msr D: MSRIndex: unknown MSR 0x123\n"
		    "bad_term E: MSRIndex: it has no MSRValue\n"
		    "bad_term F: MSRValue: perf ignores it without MSRIndex\n"
		    "bad_term G: Filter: \"tid=1,na\" is not a list of term=number\n");
}

static void lost_encodings_are_told_from_aliases(void)
{
	static const char found[] =
		"collapsed A: means event=0xc4,umask=0x100, but perf gets event=0xc4 as for B\n"
		"lost C: means event=0xd1,umask=0x200, but perf gets event=0xd1\n";

	write_intel("in.json", "{'EventName': 'A', 'EventCode': '0xc4', 'UMaskExt': '0x01'},"
			       "{'EventName': 'B', 'EventCode': '0xc4'},"
			       "{'EventName': 'B_ALIAS', 'EventCode': '0xC4'},"
			       "{'EventName': 'C', 'EventCode': '0xd1', 'UMaskExt': '0x02'}");
	ASSERT_TEXT(check("in.json", PK_EVENTS_LIKE_INTEL), found);
	ASSERT_TEXT(check("in.json", 0), "");
	REQUIRE(pk_events_convert("in.json", "out", options(PK_EVENTS_LIKE_INTEL), NULL, &err) ==
		0);
	ASSERT_TEXT(check("out", 0), found);
	ASSERT_TEXT(diff("in.json", "out"), "reencoded A: event=0xc4,umask=0x100 -> event=0xc4\n"
					    "reencoded C: event=0xd1,umask=0x200 -> event=0xd1\n");
}

static void kinds_of_change_are_kept_apart(void)
{
	write_json("old.json",
		   "[{'EventName': 'GONE'}, {'EventName': 'SAME', 'UMask': '0x0F'},"
		   "{'EventName': 'CODE', 'UMask': '0x1', 'BriefDescription': 'a'},"
		   "{'EventName': 'BOX', 'Unit': 'CHA'}, {'EventName': 'USE', 'Counter': '1'},"
		   "{'EventName': 'CORES', 'Unit': 'cpu_core'},"
		   "{'EventName': 'WORDS', 'PublicDescription': 'a'}]");
	write_json("new.json",
		   "[{'EventName': 'NEW'}, {'EventName': 'same', 'UMask': '15'},"
		   "{'EventName': 'CODE', 'UMask': '0x2', 'BriefDescription': 'b'},"
		   "{'EventName': 'BOX', 'Unit': 'iMC'}, {'EventName': 'USE', 'PEBS': '2'},"
		   "{'EventName': 'CORES', 'Unit': 'cpu_core'},"
		   "{'EventName': 'CORES', 'Unit': 'cpu_atom', 'EventCode': '0x1'},"
		   "{'EventName': 'WORDS', 'PublicDescription': 'b'}]");
	ASSERT_TEXT(diff("old.json", "new.json"),
		    "added CORES: event=0x1\n"
		    "added NEW: event=0x0\n"
		    "removed GONE: event=0x0\n"
		    "reencoded BOX: uncore_cha/event=0x0/ -> uncore_imc/event=0x0/\n"
		    "reencoded CODE: event=0x0,umask=0x1 -> event=0x0,umask=0x2\n"
		    "amended USE: Counter 1 -> none; PEBS none -> 2\n"
		    "reworded WORDS: PublicDescription\n");
}

static void a_source_without_events_does_not_pass(void)
{
	struct pk_events *events;

	write_json("x86/model/a.json", "[{'EventName': 'A', 'Invert': 'yes'}]");
	CU_ASSERT_EQUAL(pk_events_open("x86", NULL, &events, &err), -ENODATA);
	CU_ASSERT_EQUAL(pk_events_open("x86/model", NULL, &events, &err), -EBADMSG);
	ASSERT_CONTAINS(err.message, "x86/model/a.json: event A: Invert: \"yes\"");
	CU_ASSERT_PTR_NULL(events);
}

static void a_metric_may_name_only_what_perf_can_find(void)
{
	write_json("m/events.json",
		   "[{'EventName': 'A.B'}, {'EventName': 'BIG', 'Unit': 'cpu_core'}]");
	write_json(
		"m/metrics.json",
		"[{'MetricName': 'fine', 'MetricExpr': 'max (a.b:k, 1e-6) / duration_time if #SMT_on else "
		"msr@tsc@ + topdown\\\\-retiring + cpu@A.B\\\\,cmask\\\\=1@ + cha@event\\\\=0x1@ + "
		"cpu_core@BIG@u + (NEW.ONE if has_event(NEW.ONE) else Other)'},"
		"{'MetricName': 'other', 'MetricExpr': 'NO.SUCH/NO.SUCH + source_count(GONE)'},"
		"{'MetricName': 'wrapped', 'MetricExpr': 'cpu_atom@BIG@ * cha@UNC_X@'}]");
	ASSERT_TEXT(
		check("m", PK_EVENTS_METRICS),
		"unknown_event other: the metric names NO.SUCH, GONE, which the model lacks\n"
		"unknown_event wrapped: the metric names cpu_atom@BIG@, cha@UNC_X@, which the model lacks\n");
	ASSERT_TEXT(check("m", 0), "");
	ASSERT_TEXT(check("m/metrics.json", PK_EVENTS_METRICS), "");
}

static void metrics_are_compared_but_not_their_spacing(void)
{
	write_json(
		"old.json",
		"[{'MetricName': 'gone', 'MetricExpr': 'A'}, {'MetricName': 'same', 'MetricExpr': 'A/B'},"
		"{'MetricName': 'sum', 'MetricExpr': 'A'}, {'MetricName': 'unit'}]");
	write_json(
		"new.json",
		"[{'MetricName': 'new', 'MetricExpr': 'B'}, {'MetricName': 'same', 'MetricExpr': 'A / B'},"
		"{'MetricName': 'sum', 'MetricExpr': 'A + B'}, {'MetricName': 'unit', 'ScaleUnit': '1%'}]");
	ASSERT_TEXT(diff("old.json", "new.json"), "metric_added new: B\n"
						  "metric_removed gone: A\n"
						  "metric_changed sum: A -> A + B\n"
						  "metric_changed unit: ScaleUnit none -> 1%\n");
}

const struct test report_tests[] = {
	TEST(a_metric_may_name_only_what_perf_can_find),
	TEST(metrics_are_compared_but_not_their_spacing),
	TEST(a_name_may_occur_once_on_each_pmu),
	TEST(values_that_perf_cannot_use_are_found),
	TEST(lost_encodings_are_told_from_aliases),
	TEST(kinds_of_change_are_kept_apart),
	TEST(a_source_without_events_does_not_pass),
	END_OF_TESTS,
};
