/* SPDX-License-Identifier: MIT */
/* Converting a perfmon checkout. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/buf.h"
#include "tests/perfevents/fixtures.h"

#define HEADER "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
#define PLAIN "{'EventName': 'A', 'Counter': '0'}"

static int convert(unsigned flags)
{
	return pk_events_convert_tree("in", "out", options(flags), NULL, &err);
}

/* A checkout with one platform, whose model is "m", and one file. */
static void write_platform(const char *name, const char *type, const char *events)
{
	char text[256];

	snprintf(text, sizeof(text), HEADER "GenuineIntel-6-1,V1,/%s/events/M_x.json,%s\n", name,
		 type);
	write_text("in/mapfile.csv", text);
	snprintf(text, sizeof(text), "in/%s/events/M_x.json", name);
	write_intel(text, events);
}

static void expect_file(const char *path, const char *expected)
{
	char *text = read_bytes(path, NULL);

	ASSERT_TEXT(text, expected);
	free(text);
}

static void expect_refusal(const char *cause)
{
	CU_ASSERT_EQUAL(convert(0), -EBADMSG);
	ASSERT_CONTAINS(err.message, cause);
	CU_ASSERT_EQUAL(access("out", F_OK), -1);
}

static void write_three_platforms(void)
{
	write_text("in/mapfile.csv", HEADER
		   "GenuineIntel-6-85,V9,/KNM/events/mill_core.json,core\n"
		   "GenuineIntel-6-57,V2,/KNL/events/Knights_core.json,core\n"
		   "GenuineIntel-6-57,V2,/KNL/events/Knights_matrix.json,offcore\n"
		   "GenuineIntel-6-9A,V1.1,/ADL/events/lake_big.json,hybridcore,,,Core\n"
		   "GenuineIntel-6-97,V1.1,/ADL/events/lake_low.json,hybridcore,,,LowPower_Atom\n"
		   "GenuineIntel-6-97,V1.1,/ADL/events/lake_small.json,hybridcore,,,Atom\n"
		   "GenuineIntel-6-97,V7,/ADL/metrics/lake_metrics.json,metrics\n"
		   "GenuineIntel-6-BE,V1.1,/ADL/events/lake_small.json,core\n");
	write_intel("in/KNL/events/Knights_core.json", PLAIN);
	write_intel("in/ADL/events/lake_big.json", PLAIN);
	write_intel("in/ADL/events/lake_low.json", PLAIN);
	write_intel("in/ADL/events/lake_small.json", PLAIN);
}

static void each_platform_gets_a_folder_and_a_pattern(void)
{
	write_three_platforms();
	REQUIRE(convert(PK_EVENTS_LIKE_INTEL) == 0);
	expect_file("out/mapfile.csv", "GenuineIntel-6-(57|85),v2,knights,core\n"
				       "GenuineIntel-6-9[7A],v1.1,lake,core\n"
				       "GenuineIntel-6-BE,v1.1,laken,core\n");
	ASSERT_TEXT(digest("out/lake/other.json"),
		    "Counter=0 EventName=A Unit=cpu_atom | Counter=0 EventName=A Unit=cpu_core | "
		    "Counter=0 EventName=A Unit=cpu_lowpower");
	ASSERT_TEXT(digest("out/laken/other.json"), "Counter=0 EventName=A");
	CU_ASSERT(count_entries("out/lake") == 1 && count_entries("out/knights") == 2);
}

static void platforms_are_chosen_by_either_name(void)
{
	const char *names[] = { "adln", "KNIGHTS" };
	struct pk_events_opts *opts = options(0);

	write_three_platforms();
	opts->platforms = names;
	opts->platform_count = 2;
	REQUIRE(pk_events_convert_tree("in", "out", opts, NULL, &err) == 0);
	expect_file("out/mapfile.csv", "Family-model,Version,Filename,EventType\n"
				       "GenuineIntel-6-(57|85),v2,knights,core\n"
				       "GenuineIntel-6-BE,v1.1,laken,core\n");
	CU_ASSERT_EQUAL(count_entries("out"), 3);
	names[1] = "SKL";
	CU_ASSERT_EQUAL(pk_events_convert_tree("in", "out", opts, NULL, &err), -ENOENT);
	ASSERT_CONTAINS(err.message, "no platform SKL; it has KNL ADL ADLN");
}

static void an_existing_mapfile_keeps_the_lines_of_other_models(void)
{
	static const char merged[] = "Family-model,Version,Filename,EventType\n"
				     "# ours\n"
				     "GenuineIntel-6-(57|85),v2,knights,core\n"
				     "GenuineIntel-6-(97|BE),v0,lake,core\n"
				     "GenuineIntel-6-BE,v1.1,laken,core\n"
				     "AuthenticAMD-25-[[:xdigit:]]+,v1,zen,core\n";
	const char *names[] = { "ADLN", "KNL" };

	write_three_platforms();
	write_text("out/mapfile.csv", "Family-model,Version,Filename,EventType\r\n# ours\r\n"
				      "GenuineIntel-6-57,v0,knights,core\r\n"
				      "GenuineIntel-6-(97|BE),v0,lake,core\r\n"
				      "GenuineIntel-6-85,v0,knights,core\r\n"
				      "AuthenticAMD-25-[[:xdigit:]]+,v1,zen,core");
	for (int again = 0; again < 2; again++) {
		struct pk_events_opts *opts = options(again ? 0 : PK_EVENTS_LIKE_INTEL);

		opts->platforms = names;
		opts->platform_count = PK_COUNT(names);
		REQUIRE(pk_events_convert_tree("in", "out", opts, NULL, &err) == 0);
		expect_file("out/mapfile.csv", merged);
		ASSERT_CONTAINS(
			warnings,
			"line 4 gives GenuineIntel-6-BE to lake, so perf will not use laken");
	}
}

static void what_stops_perfs_build_is_warned_of_once(void)
{
	write_platform(
		"P", "core",
		"{'EventName': 'A', 'Counter': '0', 'MSRIndex': '0x3E0,0x3E1', 'MSRValue': '1'},"
		"{'EventName': 'B', 'Counter': '0', 'MSRIndex': '0x3e0', 'MSRValue': '2'},"
		"{'EventName': 'C', 'Counter': '0', 'MSRIndex': '0x1a6', 'MSRValue': '2'},"
		"{'EventName': 'D', 'Counter': '0', 'MSRIndex': '0x123', 'MSRValue': '2'}");
	REQUIRE(convert(0) == 0);
	ASSERT_TEXT(warnings,
		    "m: perf's build rejects MSR 0x3e0 unless it supports Nova Lake (first in A)"
		    "m: perf's build rejects MSR 0x123 (first in D)");
	write_intel("in.json",
		    "{'EventName': 'A', 'Unit': 'QPI LL'}, {'EventName': 'B', 'Unit': 'NEW LL'}");
	REQUIRE(pk_events_convert("in.json", "dir", options(0), NULL, &err) == 0);
	ASSERT_TEXT(warnings, "dir: perf's build rejects the unit \"NEW LL\" (first in B)");
}

static void a_mapfile_from_a_spreadsheet_reads_alike(void)
{
	static const char *const forms[] = {
		"\xef\xbb\xbf" HEADER "\r\n,,,\r\n\"X-1\",V1,/P/events/M_x.json,core,,,,,\r\n",
		"Title\n\nVERSION;family-model;Filename;EventType\n V1 ;X-1;/P/events/M_x.json;Core",
		"Family-model\tVersion\tFilename\tEventType\rX-1\tV1\t/P/events/M_x.json\tcore\r",
	};

	write_platform("P", "core", PLAIN);
	for (size_t i = 0; i < PK_COUNT(forms); i++) {
		write_text("in/mapfile.csv", forms[i]);
		CU_ASSERT_EQUAL(convert(PK_EVENTS_LIKE_INTEL), 0);
		expect_file("out/mapfile.csv", "X-1,v1,m,core\n");
	}
}

static void a_bad_mapfile_is_refused_by_line(void)
{
	static const char *const cases[][2] = {
		{ "a,b\n", "no header line" },
		{ HEADER, "lists no event files" },
		{ HEADER "X,V1,/P/m_a,core\nX,V2,/P/m_b,uncore\n",
		  "line 3: the platform's version" },
		{ HEADER "X,V1,/P/m_a,core\nX,V1,/P/n_b,uncore\n", "line 3: the platform's model" },
		{ HEADER "X,V1,/P/m_a,core\nX,V1,/P/m_b,core\n", "line 3: the platform's file" },
		{ HEADER "X,V1,/P/m_a,core\nY,V1,/Q/m_a,core\n", "would be written to m" },
		{ HEADER "X,V1,/P/m_a,hybridcore,,,Big\n", "line 2: Core Role Name" },
		{ HEADER "X,V1,/P/.._a,core\n", "line 2: \"/P/.._a\" is not of the form" },
		{ HEADER "X,V1,/P/m_a\n", "line 2: EventType is missing" },
		{ HEADER "X,V1,\"/P/m_a,core\n", "line 2: a quote is never closed" },
		{ HEADER "X,V1,/P/m_a,core,,,,more\n", "line 2: 8 cells in 7 columns" },
		{ "\xff\xfe", "not UTF-8" },
	};

	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		write_text("in/mapfile.csv", cases[i][0]);
		expect_refusal(cases[i][1]);
	}
}

static void core_events_keep_only_perfs_keys(void)
{
	write_platform("P", "core",
		       "{'EventName': 'OFFCORE_RESPONSE_0.COREWB.ANY_RESPONSE', 'Counter': ''},"
		       "{'EventName': 'L2_A', 'Counter': ' 0', 'Precise': '1', 'Errata': 'na',"
		       " 'Description': '\\u00a0X\\u00ae\\u2122\\ufeff?\?? \\u3000',"
		       " 'UMask': '0x01,0x02', 'UMaskExt': '0xC8'},"
		       "{'EventName': 'L2_B', 'Counter': '0', 'BriefDescription': 'b',"
		       " 'PublicDescription': 'b', 'PDISTCounter': '0'},"
		       "{'EventName': 'L2_B', 'Counter': '1'}");
	REQUIRE(convert(0) == 0);
	ASSERT_TEXT(digest("out/m/cache.json"),
		    "BriefDescription=X(R)(TM)? Counter=0 EventName=L2_A UMask=0xc801 | "
		    "BriefDescription=b Counter=0 EventName=L2_B "
		    "PublicDescription=b Available PDIST counters: 0 | "
		    "BriefDescription=COREWB & ANY_RESPONSE "
		    "EventName=OFFCORE_RESPONSE.COREWB.ANY_RESPONSE");
	ASSERT_CONTAINS(warnings, "left out a duplicate of L2_B");
}

#define CLOCK "'EventName': 'UNC_CLOCK.SOCKET', 'Unit': 'NCU', 'UMask': '0x1', 'Counter': 'FIXED'"
#define OCCUPANCY "'EventName': 'UNC_P_POWER_STATE_OCCUPANCY.C3', 'Unit': 'PCU', 'UMask': '0x80'"
#define FREE ", 'CounterType': 'FREERUN'"

static void uncore_rules_depend_on_the_platform(void)
{
	static const char *const cases[][4] = {
		{ "BDW", CLOCK, "cache",
		  "EventCode=0xff EventName=UNC_CLOCK.SOCKET PerPkg=1 Unit=cbox_0" },
		{ "MTL", CLOCK, "other", "PerPkg=1 Unit=CNCU" },
		{ "NEW", CLOCK, "other", "PerPkg=1 Unit=CLOCK" },
		{ "JKT", OCCUPANCY, "power", "Filter=occ_sel=2 PerPkg=1 Unit=PCU" },
		{ "SKX", OCCUPANCY, "power", "OCCUPANCY.C3 PerPkg=1 UMask=0x80" },
		{ "MTL", "'EventName': 'UNC_MC1_WRCAS_FREERUN', 'Unit': 'iMC'" FREE, "memory",
		  "UMask=0x30 Unit=imc_free_running_1" },
		{ "EMR", "'EventName': 'UNC_IIO_BANDWIDTH_IN.PART5_FREERUN', 'Unit': 'IIO'" FREE,
		  "io", "UMask=0x25 Unit=iio_free_running" },
		{ "SPR", "'EventName': 'UNC_IIO_BANDWIDTH_OUT.PART1', 'Unit': 'IIO'" FREE, "io",
		  "UMask=0x31" },
		{ "SKX", "'EventName': 'A', 'Unit': 'UPI LL', 'Filter': 'CHAFilter0[3]'",
		  "interconnect", "EventName=A PerPkg=1 Unit=UPI" },
		{ "SKX",
		  "'EventName': 'A', 'Unit': 'CHA', 'Filter': 'Filter1', 'FILTER_VALUE': '0x4'",
		  "cache", "Filter=config1=0x4" },
		{ "SPR",
		  "'EventName': 'A', 'Unit': 'IIO', 'UMask': '0x04', 'UMaskExt': '0x70', 'PortMask': '0x1'",
		  "io", "PortMask=0x1 UMask=0x4 " },
	};
	char text[256];

	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		snprintf(text, sizeof(text), "{'Counter': '0', %s}", cases[i][1]);
		write_platform(cases[i][0], "uncore", text);
		CU_ASSERT_EQUAL(convert(0), 0);
		snprintf(text, sizeof(text), "out/m/uncore-%s.json", cases[i][2]);
		ASSERT_CONTAINS(digest(text), cases[i][3]);
		remove(text);
	}
}

static void dropped_events_still_count_their_counters(void)
{
	write_platform(
		"HSX", "uncore experimental",
		"{'EventName': 'A', 'Unit': 'HA', 'Counter': '0,1'},"
		"{'EventName': 'B', 'Unit': 'HA', 'Counter': '0,3', 'Filter': 'HA_AddrMatch0'},"
		"{'EventName': 'UNC_IIO_BANDWIDTH_OUT.X', 'Unit': 'HA', 'Counter': '9'},"
		"{'EventName': 'C', 'Unit': 'ARB', 'Counter': 'Fixed counter 2'}");
	REQUIRE(convert(0) == 0);
	ASSERT_TEXT(digest("out/m/uncore-cache.json"),
		    "Counter=0,1 EventName=A Experimental=1 PerPkg=1 Unit=HA");
	expect_file("out/m/counter.json",
		    "[\n    {\n        \"Unit\": \"HA\",\n        \"CountersNumFixed\": \"0\",\n"
		    "        \"CountersNumGeneric\": \"4\"\n    },\n"
		    "    {\n        \"Unit\": \"ARB\",\n        \"CountersNumFixed\": 3,\n"
		    "        \"CountersNumGeneric\": \"0\"\n    }\n]");
}

static void events_without_a_rule_are_refused_by_key(void)
{
	static const char *const cases[][2] = {
		{ "{'EventName': 'A'}", "M_x.json: event A: Counter: " },
		{ "{'EventName': 'A', 'Counter': 'any'}", "event A: Counter: \"any\"" },
		{ "{'EventName': 'A', 'Counter': '0', 'Unit': 'NEW'}", "event A: Unit: no topic" },
		{ "{'EventName': 'A', 'Counter': '0', 'PerPkg': '1'}", "event A: PerPkg: " },
		{ "{'EventName': 'A', 'Counter': '0', 'Errata': 'a?\?'}", "event A: Errata: " },
		{ "{'EventName': 'A', 'Counter': '0', 'UMaskExt': 'x'}", "event A: UMaskExt: " },
		{ "{'EventName': 'A', 'Counter': '0', 'PDISTCounter': '0'}",
		  "A: PublicDescription" },
		{ "{'EventName': 'FREERUN', 'Counter': '0'}", "event FREERUN: CounterType: " },
		{ "{'EventName': 'A', 'Counter': '0'" FREE "}", "event A: CounterType: no rule" },
	};

	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		write_platform("P", "core", cases[i][0]);
		expect_refusal(cases[i][1]);
	}
}

static void lost_fields_are_counted_or_mended(void)
{
	struct pk_events_summary *summary;

	write_platform("P", "core",
		       "{'EventName': 'A', 'Counter': '', 'UMask': '0x00', 'UMaskExt': '0x01'},"
		       "{'EventName': 'B', 'Counter': '', 'UMask': '0x2', 'UMaskExt': '0x01'},"
		       "{'EventName': 'C', 'Counter': '', 'ExtSel': '1', 'Equal': '1'},"
		       "{'EventName': 'D', 'Counter': '', 'MSRIndex': '0x3F6', 'MSRValue': '0x0'},"
		       "{'EventName': 'E', 'Counter': 'Fixed', 'UMaskExt': '0x01'}");
	REQUIRE(convert(PK_EVENTS_LIKE_INTEL) == 0);
	ASSERT_CONTAINS(digest("out/m/other.json"), "EventName=A | EventName=B UMask=0x12 | "
						    "EventName=C | EventName=D MSRIndex=0x3F6 |");
	ASSERT_CONTAINS(warnings, "4 events");
	ASSERT_CONTAINS(warnings,
			"(UMaskExt: 2, ExtSel: 1, MSRIndex without a value: 1, Equal: 1)");
	REQUIRE(pk_events_convert_tree("in", "out", options(0), &summary, &err) == 0);
	ASSERT_TEXT(digest("out/m/other.json"),
		    "EventName=A UMask=0x100 | EventName=B UMask=0x102 | "
		    "EventName=C ExtSel=1 Filter=eq=1 | EventName=D MSRIndex=0x3F6 MSRValue=0x0 | "
		    "Counter=Fixed EventCode=0xff EventName=E");
	CU_ASSERT(summary->mended == 4 && summary->misencoded == 0 && summary->platforms == 1);
	pk_events_summary_free(summary);
}

static void latencies_are_printed_as_python_prints_numbers(void)
{
	static const char *const cases[][2] = {
		{ "19.0", "19.0" },    { "6.110", "6.11" },    { "0.0", "0.0" },
		{ "1.5e3", "1500.0" }, { "0.0001", "0.0001" }, { "0.000015", "1.5e-05" },
		{ "1E16", "1e+16" },   { "25e-1", "2.5" },
	};
	char text[128];

	write_text("in/mapfile.csv", HEADER "X,V1,/P/m_a,core\nY,V2,/P/m_b,retire latency\n");
	write_intel("in/P/m_a", PLAIN);
	write_json("in/P/m_b", "{'Data': {'B': {}}}");
	expect_refusal("m_b: event B: the platform has no such event");
	write_json("in/P/m_b", "{'Data': {'A': {'MIN': 0, 'MAX': NaN}}}");
	expect_refusal("m_b: event A: MAX: ");
	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		snprintf(text, sizeof(text), "{'Data': {'A': {'MIN': 0, 'MAX': 8, 'MEAN': %s}}}",
			 cases[i][0]);
		write_json("in/P/m_b", text);
		CU_ASSERT_EQUAL(convert(0), 0);
		snprintf(text, sizeof(text), "Max=8 RetirementLatencyMean=%s Retire", cases[i][1]);
		ASSERT_CONTAINS(digest("out/m/other.json"), text);
	}
}

static void an_overlay_edits_and_derives_events(void)
{
	write_platform(
		"P", "core",
		"{'EventName': 'UNC_P_A', 'Counter': ''}, {'EventName': 'Z_x', 'Counter': ''},"
		"{'EventName': 'UNC_CHA_H_B', 'Counter': ''}");
	write_text("in/scripts/config/perf-uncore-events-p.csv",
		   "UNC_P_A,,,:opc=0x1:nc=1,64\r\n"
		   "UNC_P_A,UNC_P_B,\"a, \"\"b\"\"\",:u0x0f,,X/T\r\n"
		   "UNC_P_B,,a copy has no name here\r\n"
		   "Z_x,,nor has mixed case\r\n"
		   "UNC_C_H_B:u0x03,Y_LATENCY,y,,6(ns),X/T\r\n");
	REQUIRE(convert(0) == 0);
	ASSERT_TEXT(
		digest("out/m/other.json"),
		"EventName=UNC_CHA_H_B | "
		"EventName=UNC_P_A Filter=filter_opc=0x1,filter_nc=1 ScaleUnit=64Bytes | "
		"BriefDescription=a, \"b\". Derived from unc_p_a EventName=UNC_P_B "
		"Filter=filter_opc=0x1,filter_nc=1 MetricExpr=(UNC_P_B / T) * 100 MetricName=b "
		"ScaleUnit=64Bytes UMask=0xf | "
		"BriefDescription=y. Derived from unc_cha_h_b EventName=Y_LATENCY MetricExpr=X/T "
		"MetricName=Y_LATENCY ScaleUnit=6ns UMask=0x03 | EventName=Z_x");
}

static void an_overlay_with_semicolons_needs_its_header(void)
{
	write_platform("P", "core", PLAIN);
	write_text("in/scripts/config/perf-uncore-events-p.csv", "A;;text\n");
	expect_refusal("events-p.csv: line 1: without a header line");
	write_text("in/scripts/config/perf-uncore-events-p.csv",
		   "Name;New_Name;Description\nA;;a,b\n");
	REQUIRE(convert(0) == 0);
	ASSERT_TEXT(digest("out/m/other.json"), "BriefDescription=a,b Counter=0 EventName=A");
}

static void spaces_after_commas_are_layout_if_the_header_has_them(void)
{
	write_platform("P", "core", PLAIN);
	write_text("in/scripts/config/perf-uncore-events-p.csv",
		   "name, new_name, description\nA, , \"a, b\"\n");
	REQUIRE(convert(0) == 0);
	ASSERT_TEXT(digest("out/m/other.json"), "BriefDescription=a, b Counter=0 EventName=A");
}

static void one_bad_platform_leaves_earlier_output_as_it_was(void)
{
	write_three_platforms();
	write_text("out/mapfile.csv", "old");
	write_intel("in/ADL/events/lake_low.json", "{'EventName': 'A', 'UMask': 'x'}");
	CU_ASSERT_EQUAL(convert(0), -EBADMSG);
	expect_file("out/mapfile.csv", "old");
	CU_ASSERT_EQUAL(count_entries("out"), 1);
}

static void the_checkouts_own_mapfile_is_not_overwritten(void)
{
	write_three_platforms();
	CU_ASSERT_EQUAL(pk_events_convert_tree("in", "in/.", NULL, NULL, &err), -EEXIST);
	CU_ASSERT_EQUAL(count_entries("in"), 3);
}

static int count_down(void *user, const struct pk_progress *progress)
{
	(void)progress;
	return --*(int *)user < 0;
}

static void cancelling_at_any_point_leaves_nothing(void)
{
	int calls = 0, left, r = -ECANCELED;
	const struct pk_events_opts opts = { sizeof(opts), NULL, count_down, &left, .threads = 3 };

	write_three_platforms();
	for (; r == -ECANCELED; calls++) {
		CU_ASSERT_EQUAL(count_entries("."), 1);
		left = calls;
		r = pk_events_convert_tree("in", "deep/out", &opts, NULL, &err);
	}
	CU_ASSERT(r == 0 && calls > 3);
}

const struct test tree_tests[] = {
	TEST(each_platform_gets_a_folder_and_a_pattern),
	TEST(platforms_are_chosen_by_either_name),
	TEST(an_existing_mapfile_keeps_the_lines_of_other_models),
	TEST(what_stops_perfs_build_is_warned_of_once),
	TEST(a_mapfile_from_a_spreadsheet_reads_alike),
	TEST(a_bad_mapfile_is_refused_by_line),
	TEST(core_events_keep_only_perfs_keys),
	TEST(uncore_rules_depend_on_the_platform),
	TEST(dropped_events_still_count_their_counters),
	TEST(events_without_a_rule_are_refused_by_key),
	TEST(lost_fields_are_counted_or_mended),
	TEST(latencies_are_printed_as_python_prints_numbers),
	TEST(an_overlay_edits_and_derives_events),
	TEST(an_overlay_with_semicolons_needs_its_header),
	TEST(spaces_after_commas_are_layout_if_the_header_has_them),
	TEST(one_bad_platform_leaves_earlier_output_as_it_was),
	TEST(the_checkouts_own_mapfile_is_not_overwritten),
	TEST(cancelling_at_any_point_leaves_nothing),
	END_OF_TESTS,
};
