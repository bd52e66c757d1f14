/* SPDX-License-Identifier: MIT */
/* Encoding, decoding and finding events. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/buf.h"
#include "tests/perfevents/fixtures.h"

static void fields_reach_their_bits(void)
{
	static const struct {
		const char *fields, *terms;
		uint64_t config, config1;
	} cases[] = {
		{ "'EventCode': '0x0E', 'UMask': '0x01', 'CounterMask': '16', 'Invert': '1'",
		  "event=0xe,cmask=16,inv=1,umask=0x1", 0x1080010e, 0 },
		{ "'EventCode': '0x0D', 'AnyThread': '1', 'EdgeDetect': '1', 'Equal': '1'",
		  "event=0xd,any=1,edge=1,eq=1", 0x100024000d, 0 },
		{ "'EventCode': '0xB7, 0xBB', 'MSRIndex': '0x1a6,0x1a7', 'MSRValue': '0x3F80010001'",
		  "event=0xb7,offcore_rsp=0x3f80010001", 0xb7, 0x3f80010001 },
		{ "'EventCode': '0xcd', 'MSRIndex': '0x3F6', 'MSRValue': '0x00'",
		  "event=0xcd,ldlat=0x0", 0xcd, 0 },
		{ "'EventCode': '0xc6', 'MSRIndex': '0x3F7', 'MSRValue': '0x11'",
		  "event=0xc6,frontend=0x11", 0xc6, 0x11 },
		{ "'EventCode': '0x11', 'UMask': '0x20', 'UMaskExt': '0x01'",
		  "event=0x11,umask=0x120", 0x10000002011, 0 },
		{ "'EventCode': '0x00', 'UMask': '0x04', 'Counter': 'Fixed counter 3'",
		  "event=0x0,umask=0x4", 0x400, 0 },
		{ "'EventName': 'CPU_CLK_UNHALTED.THREAD_ANY', 'UMask': '0x02'", "event=0x3c,any=1",
		  0x20003c, 0 },
	};

	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		const struct pk_event *event;
		struct pk_events *events;
		char text[256];

		snprintf(text, sizeof(text), "{'EventName': 'A', %s}", cases[i].fields);
		write_intel("in.json", text);
		events = open_events("in.json", 0);
		event = pk_events_get(events, 0);
		ASSERT_TEXT(event->terms, cases[i].terms);
		CU_ASSERT(event->config == cases[i].config && event->config1 == cases[i].config1);
		CU_ASSERT_PTR_EQUAL(
			pk_events_decode(events, cases[i].config, &cases[i].config1, NULL), event);
		pk_events_free(events);
	}
}

static void uncore_events_get_a_string_and_a_pmu_but_no_config(void)
{
	const struct pk_event *event;
	struct pk_events *events;

	write_json("in.json",
		   "[{'EventName': 'A', 'Unit': 'QPI LL', 'EventCode': '0x2', 'ExtSel': '1',"
		   "'UMask': '0x08', 'Filter': 'na', 'MSRIndex': '0'}]");
	events = open_events("in.json", 0);
	event = pk_events_get(events, 0);
	ASSERT_TEXT(event->terms, "event=0x102,umask=0x8");
	ASSERT_TEXT(event->pmu, "uncore_qpi");
	CU_ASSERT(!event->has_config && !pk_events_decode(events, 0, NULL, NULL));
	pk_events_free(events);
}

static void amd_event_codes_continue_at_bit_32(void)
{
	struct pk_events *events;

	write_json("zen/core.json", "[{'EventName': 'ex_a', 'EventCode': '0x1c0', 'UMask': '0x00'},"
				    "{'EventName': 'l3_b', 'EventCode': '0x4', 'Unit': 'L3PMC'},"
				    "{'MetricName': 'm', 'MetricExpr': 'ex_a'}]");
	write_json("zen/counter.json", "[{'Unit': 'core', 'CountersNumFixed': 1}]");
	write_json("zen/metricgroups.json", "{'a': 'b'}");
	events = open_events("zen", 0);
	REQUIRE(pk_events_count(events) == 2);
	CU_ASSERT_EQUAL(pk_events_get(events, 0)->config, 0x1000000c0);
	ASSERT_TEXT(pk_events_get(events, 1)->pmu, "amd_l3");
	pk_events_free(events);
}

static const char *names_of(struct pk_events *events, const char *glob)
{
	static char text[256];
	size_t len = 0;

	*text = '\0';
	for (const struct pk_event *event = NULL; (event = pk_events_match(events, glob, event));)
		len += snprintf(text + len, sizeof(text) - len, "%s/%s ", event->pmu, event->name);
	return text;
}

#define HYBRID                                                                                     \
	"[{'EventName': 'LOAD.HIT', 'Unit': 'cpu_core', 'SampleAfterValue': '7', 'UMask': '0x1'}," \
	"{'EventName': 'LOAD.MISS', 'Unit': 'cpu_core'}, {'EventName': 'STORE', 'Unit': 'CBO'},"   \
	"{'EventName': 'LOAD.HIT', 'Unit': 'cpu_atom'}]"

static void names_and_globs_ignore_case(void)
{
	const struct pk_event *event;
	struct pk_events *events;

	write_json("in.json", HYBRID);
	events = open_events("in.json", 0);
	ASSERT_TEXT(names_of(events, "Load.[H]*"), "cpu_atom/LOAD.HIT cpu_core/LOAD.HIT ");
	ASSERT_TEXT(names_of(events, "load"), "");
	event = pk_events_find(events, "load.hit", pk_events_find(events, "Load.Hit", NULL));
	REQUIRE(event);
	ASSERT_TEXT(event->terms_with_period, "event=0x0,period=7,umask=0x1");
	CU_ASSERT_PTR_NULL(pk_events_find(events, "load.hit", event));
	pk_events_free(events);
}

static void a_unit_keeps_only_its_events(void)
{
	static const char *const cases[][2] = {
		{ "CPU_ATOM", "cpu_atom/LOAD.HIT " },
		{ "cbo", "uncore_cbox/STORE " },
		{ "uncore_cbox", "uncore_cbox/STORE " },
	};
	struct pk_events_opts *opts = options(0);
	struct pk_events *events;

	write_json("in.json", HYBRID);
	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		opts->unit = cases[i][0];
		REQUIRE(pk_events_open("in.json", opts, &events, &err) == 0);
		ASSERT_TEXT(names_of(events, "*"), cases[i][1]);
		pk_events_free(events);
	}
	opts->unit = "imc";
	CU_ASSERT_EQUAL(pk_events_open("in.json", opts, &events, &err), -ENODATA);
}

static void near_names_are_suggested_once_and_nearest_first(void)
{
	struct pk_events *events;
	const char *names[4];

	write_json("in.json", HYBRID);
	events = open_events("in.json", 0);
	REQUIRE(pk_events_suggest(events, "load.mis", names, 4) == 2);
	ASSERT_TEXT(names[0], "LOAD.MISS");
	ASSERT_TEXT(names[1], "LOAD.HIT");
	CU_ASSERT_EQUAL(pk_events_suggest(events, "load", names, 1), 1);
	CU_ASSERT_EQUAL(pk_events_suggest(events, "branches", names, 4), 0);
	pk_events_free(events);
}

static void offcore_events_answer_to_both_names(void)
{
	struct pk_events *events;

	write_intel("in.json", "{'EventName': 'OFFCORE_RESPONSE:request=R:response=S'}");
	events = open_events("in.json", 0);
	CU_ASSERT_PTR_NOT_NULL(pk_events_find(events, "offcore_response.r.s", NULL));
	CU_ASSERT_PTR_NOT_NULL(
		pk_events_find(events, "offcore_response:request=r:response=s", NULL));
	pk_events_free(events);
}

static void configs_are_read_as_perf_writes_them(void)
{
	static const char *const good[] = { "0x1B7", "r1b7", "1b7", "config=0x1b7", "config1=1b7" };
	static const char *const bad[] = { "", "r", "0x", "-1", "1b7z", "0x10000000000000000" };
	uint64_t config;

	for (size_t i = 0; i < PK_COUNT(good); i++)
		CU_ASSERT(pk_events_parse_config(good[i], &config, NULL) == 0 && config == 0x1b7);
	for (size_t i = 0; i < PK_COUNT(bad); i++)
		CU_ASSERT_EQUAL(pk_events_parse_config(bad[i], &config, NULL), -EINVAL);
}

/* Each event is named after the config that its random fields add up to. */
static void write_random_events(const char *path)
{
	struct pk_buf text = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 200; i++) {
		uint64_t config = next_random(&seed) & 0xff00ffa4ffff;

		pk_buf_printf(
			&text,
			"%s{'EventName': 'R%" PRIx64 "', 'EventCode': '0x%02X', 'UMask': '0x%02x',"
			"'EdgeDetect': '%d', 'AnyThread': '%d', 'Invert': '%d',"
			"'CounterMask': '%d', 'UMaskExt': '0x%02x'}",
			i ? "," : "", config, (uint8_t)config, (uint8_t)(config >> 8),
			(int)(config >> 18 & 1), (int)(config >> 21 & 1), (int)(config >> 23 & 1),
			(uint8_t)(config >> 24), (uint8_t)(config >> 40));
	}
	REQUIRE(!text.failed);
	write_intel(path, text.data);
	pk_buf_free(&text);
}

static void random_encodings_survive_a_mended_conversion(void)
{
	struct pk_events *events;

	write_random_events("in.json");
	REQUIRE(pk_events_convert("in.json", "out", NULL, NULL, &err) == 0);
	events = open_events("out", 0);
	CU_ASSERT_EQUAL(pk_events_count(events), 200);
	for (size_t i = 0; i < pk_events_count(events); i++) {
		const struct pk_event *event = pk_events_get(events, i);
		uint64_t config = strtoull(event->name + 1, NULL, 16);

		CU_ASSERT_EQUAL(event->config, config);
		/* As the register holds it while counting. */
		CU_ASSERT_PTR_EQUAL(pk_events_decode(events, config | 0x530000, NULL, NULL), event);
	}
	pk_events_free(events);
}

const struct test lookup_tests[] = {
	TEST(fields_reach_their_bits),
	TEST(uncore_events_get_a_string_and_a_pmu_but_no_config),
	TEST(amd_event_codes_continue_at_bit_32),
	TEST(names_and_globs_ignore_case),
	TEST(a_unit_keeps_only_its_events),
	TEST(near_names_are_suggested_once_and_nearest_first),
	TEST(offcore_events_answer_to_both_names),
	TEST(configs_are_read_as_perf_writes_them),
	TEST(random_encodings_survive_a_mended_conversion),
	END_OF_TESTS,
};
