/* SPDX-License-Identifier: MIT */
/* Folders and trees as sources. */
#include <stdio.h>

#include "common/shared.h"
#include "tests/perfevents/fixtures.h"

#define HEADER "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
#define CODE(code) "{'EventName': 'A', 'EventCode': '" code "'}"

static const char *source(const char *path, const char *cpu, const char *unit)
{
	struct pk_events_opts *opts = options(0);
	struct pk_events *events;

	opts->cpu = cpu;
	opts->unit = unit;
	pk_events_open(path, opts, &events, &err);
	return encodings(events);
}

static void write_checkout(void)
{
	write_text("in/mapfile.csv",
		   HEADER "GenuineIntel-6-97,V1,/ADL/events/lake_one_core.json,hybridcore,,,Core\n"
			  "GenuineIntel-6-97,V1,/ADL/events/lake_two_core.json,hybridcore,,,Atom\n"
			  "GenuineIntel-6-BE,V1,/ADL/events/lake_two_core.json,core\n");
	write_intel("in/ADL/events/lake_one_core.json", CODE("0x1"));
	write_intel("in/ADL/events/lake_two_core.json", CODE("0x2"));
}

static void the_mapfile_above_a_platform_tells_its_cores_apart(void)
{
	write_checkout();
	ASSERT_TEXT(source("in/ADL", NULL, NULL), "cpu_atom/A event=0x2\ncpu_core/A event=0x1\n");
	ASSERT_TEXT(source("in/ADL/events/", NULL, "cpu_atom"), "cpu_atom/A event=0x2\n");
	REQUIRE(remove("in/mapfile.csv") == 0);
	ASSERT_CONTAINS(source("in/ADL", NULL, "cpu_atom"),
			"lake_one_core.json: cannot tell which core");
}

static void without_a_mapfile_the_names_of_the_cores_do(void)
{
	write_intel("p/demo_bigcore_core.json", CODE("0x1"));
	write_intel("p/demo_smallcore_core.json", CODE("0x2"));
	ASSERT_TEXT(source("p", NULL, "cpu_atom"), "cpu_atom/A event=0x2\n");
	ASSERT_CONTAINS(source("p/demo_bigcore_core.json", NULL, "cpu_atom"),
			"holds no events of the unit cpu_atom");
	write_intel("p/demo_skymont_core.json", CODE("0x3"));
	ASSERT_CONTAINS(source("p", NULL, NULL), "cannot tell which core");
}

static void a_platforms_files_without_events_are_passed_over(void)
{
	write_intel("SKL/events/sky_core.json", CODE("0x1"));
	write_intel("SKL/events/sky_matrix.json", "{'MATRIX_REQUEST': 'R'}");
	write_intel("SKL/events/sky_fp_arith_inst.json", "{'BitName': 'B'}");
	write_intel("SKL/events/sky_uncore.json",
		    "{'EventName': 'UNC_CLOCK.SOCKET', 'Unit': 'NCU'}");
	ASSERT_TEXT(source("SKL", NULL, NULL),
		    "cpu/A event=0x1\nuncore_cbox_0/UNC_CLOCK.SOCKET event=0x0\n");
	ASSERT_CONTAINS(source("SKL/events/sky_matrix.json", NULL, NULL), "offcore matrix");
	write_intel("SKL/events/sky_other.json", "{'Name': 'B'}");
	ASSERT_CONTAINS(source("SKL", NULL, NULL), "sky_other.json: entry 1 is no event");
}

static void a_cpu_chooses_its_platform_of_a_checkout(void)
{
	write_checkout();
	ASSERT_TEXT(source("in", "GenuineIntel-6-97-2", "cpu_core"), "cpu_core/A event=0x1\n");
	ASSERT_TEXT(source("in", "genuineintel-6-be", NULL), "cpu/A event=0x2\n");
	ASSERT_TEXT(source("in", "ADLN", NULL), "cpu/A event=0x2\n");
	ASSERT_CONTAINS(source("in", "ADLN", "cpu_core"), "holds no events of the unit");
	ASSERT_CONTAINS(source("in", "GenuineIntel-6-9", NULL), "or one of lake laken");
}

static void write_x86(void)
{
	write_text(
		"arch/x86/mapfile.csv",
		"\xef\xbb\xbf"
		"Family-model,Version,Filename,EventType\r\n# a \"note, with, many, more, commas\r\n\r\n"
		"GenuineIntel-6-55-[0-4],v1,sky,core\r\n"
		"GenuineIntel-6-55-[5-9A-F],v1,cascade,core\r\n"
		"AuthenticAMD-23-([12][0-9A-F]|[0-9A-F]),v1,sky,core\r\n"
		"AuthenticAMD-23-[[:xdigit:]]+,v1,cascade,core\r\n");
	write_json("arch/x86/sky/a.json", "[" CODE("0x1") "]");
	write_json("arch/x86/cascade/a.json", "[" CODE("0x2") "]");
}

static void the_first_line_that_fits_the_whole_id_counts(void)
{
	static const char *const cases[][2] = {
		{ "GenuineIntel-6-55-4", "event=0x1" },
		{ "GenuineIntel-6-55-B", "event=0x2" },
		{ "AuthenticAMD-23-18-1", "event=0x1" },
		{ "AuthenticAMD-23-31-0", "event=0x2" },
		{ "Cascade", "event=0x2" },
		{ "GenuineIntel-6-55",
		  "GenuineIntel-6-55-0 for sky or GenuineIntel-6-55-5 for cascade" },
		{ "GenuineIntel-6-5", "has no model for the CPU" },
	};

	write_x86();
	for (size_t i = 0; i < PK_COUNT(cases); i++)
		ASSERT_CONTAINS(source("arch/x86", cases[i][0], NULL), cases[i][1]);
	write_text("arch/x86/mapfile.csv", "CPU (ID,Release,Folder,Kind\nA-(1,v1,sky,core\n");
	ASSERT_CONTAINS(source("arch/x86", "A-1", NULL), "line 2: \"A-(1\" is not a regular");
}

static void write_arm64(void)
{
	write_text("arch/arm64/mapfile.csv",
		   "# MIDR,Version,JSON/file/pathname,Type\n0x00000000410fd490,v1,arm/n2,core\n");
	write_json("arch/arm64/common.json",
		   "[{'EventName': 'STALL', 'EventCode': '0x4005', 'BriefDescription': 'standard'},"
		   "{'EventName': 'CPU_CYCLES', 'EventCode': '0x11'}]");
	write_json("arch/arm64/arm/n2/a.json",
		   "[{'ArchStdEvent': 'stall', 'BriefDescription': 'own'}]");
	write_json("arch/arm64/arm/n2/b.json", "[{'EventName': 'z_own', 'EventCode': '0x1c0'}]");
	write_json(
		"arch/arm64/arm/cmn/sys/cmn.json",
		"[{'EventName': 'hnf_demo', 'EventidCode': '0x1', 'NodeType': '0x5', 'Unit': 'arm_cmn'},"
		"{'EventName': 'rd', 'ConfigCode': '0x00', 'Unit': 'hisi_sccl,ddrc'}]");
}

static void arm_events_take_the_standard_code_as_their_whole_config(void)
{
	struct pk_events *events;

	write_arm64();
	events = open_events("arch/arm64/arm/n2", 0);
	REQUIRE(pk_events_count(events) == 2);
	ASSERT_TEXT(pk_events_get(events, 0)->name, "STALL");
	ASSERT_TEXT(pk_events_get(events, 0)->brief_description, "own");
	CU_ASSERT_EQUAL(pk_events_get(events, 0)->config, 0x4005);
	CU_ASSERT_EQUAL(pk_events_get(events, 1)->config, 0x1c0);
	CU_ASSERT_PTR_NULL(pk_events_decode(events, 0x101c0, NULL, NULL));
	pk_events_free(events);
	ASSERT_TEXT(source("arch/arm64/arm/cmn", NULL, NULL),
		    "arm_cmn/hnf_demo eventid=0x1,type=5\nhisi_sccl,ddrc/rd config=0x0\n");
}

static void a_standard_event_that_is_not_there_is_refused(void)
{
	write_json("alone/a.json", "[{'ArchStdEvent': 'STALL'}]");
	ASSERT_CONTAINS(source("alone", NULL, NULL), "leave the folder in its tree");
	write_arm64();
	write_json("arch/arm64/arm/n2/a.json", "[{'ArchStdEvent': 'ABSENT'}]");
	ASSERT_CONTAINS(source("arch/arm64/arm/n2/a.json", NULL, NULL), "ABSENT is in no file");
}

static void other_architectures_get_a_string_but_no_config(void)
{
	struct pk_events *events;

	write_text("copy/mapfile.csv", "004e[[:xdigit:]]{4},1,m,core\n");
	write_json(
		"copy/m/a.json",
		"[" CODE("0x300F4") ", {'EventName': 'B', 'EventCode': '32', 'Unit': 'CPU-M-CF'}]");
	events = open_events("copy/m", 0);
	CU_ASSERT(!pk_events_get(events, 0)->has_config && !pk_events_get(events, 0)->flaw);
	ASSERT_TEXT(encodings(events), "cpu/A event=0x300f4\ncpum_cf/B event=0x20\n");
}

static void a_tree_may_hold_several_architectures(void)
{
	static const char *const models[] = { "arm/cmn", "arm/n2", "cascade", "sky" };
	struct pk_events_tree *tree;
	struct pk_events *events;

	write_x86();
	write_arm64();
	ASSERT_CONTAINS(source(".", "0x411fd492", NULL), "cpu/STALL event=0x4005");
	ASSERT_CONTAINS(source("arch", "0x410fd480", NULL), "has no model");
	REQUIRE(pk_events_tree_open("arch", NULL, &tree, &err) == 0);
	for (size_t i = 0; i < PK_COUNT(models); i++)
		ASSERT_TEXT(pk_events_tree_model(tree, i), models[i]);
	CU_ASSERT_PTR_NULL(pk_events_tree_model(tree, PK_COUNT(models)));
	CU_ASSERT_EQUAL(pk_events_tree_read(tree, PK_COUNT(models), NULL, &events, &err), -EINVAL);
	REQUIRE(pk_events_tree_read(tree, 3, NULL, &events, &err) == 0);
	pk_events_tree_free(tree);
	ASSERT_TEXT(pk_events_model(events), "sky");
	ASSERT_TEXT(encodings(events), "cpu/A event=0x1\n");
}

const struct test source_tests[] = {
	TEST(the_mapfile_above_a_platform_tells_its_cores_apart),
	TEST(without_a_mapfile_the_names_of_the_cores_do),
	TEST(a_platforms_files_without_events_are_passed_over),
	TEST(a_cpu_chooses_its_platform_of_a_checkout),
	TEST(the_first_line_that_fits_the_whole_id_counts),
	TEST(arm_events_take_the_standard_code_as_their_whole_config),
	TEST(a_standard_event_that_is_not_there_is_refused),
	TEST(other_architectures_get_a_string_but_no_config),
	TEST(a_tree_may_hold_several_architectures),
	END_OF_TESTS,
};
