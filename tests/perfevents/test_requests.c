/* SPDX-License-Identifier: MIT */
/* Encoding with globs and modifiers, and decoding what that gives. */
#include <string.h>

#include "common/shared.h"
#include "tests/perfevents/fixtures.h"

typedef int (*lookup_fn)(const struct pk_events *events, const char *text, struct pk_events **out,
			 struct pk_error *err);

static struct pk_events *open_model(void)
{
	write_json(
		"in.json",
		"[{'EventName': 'UOPS.ANY', 'EventCode': '0xe', 'UMask': '0x1', 'SampleAfterValue': '7'},"
		"{'EventName': 'UOPS.STALL', 'EventCode': '0xe', 'UMask': '0x1', 'CounterMask': '1', 'Invert': '1'},"
		"{'EventName': 'ADD', 'EventCode': '0xb7', 'MSRIndex': '0x1a6', 'MSRValue': '0x11'},"
		"{'EventName': 'OFF:request=R', 'EventCode': '0xb7', 'MSRIndex': '0x1a6', 'MSRValue': '0x12'},"
		"{'EventName': 'UNC', 'EventCode': '0xe', 'UMask': '0x1', 'Unit': 'CHA'},"
		"{'EventName': 'RD', 'ConfigCode': '0x3', 'Unit': 'hisi_sccl,ddrc'}]");
	return open_events("in.json", 0);
}

static void expect(lookup_fn lookup, const char *const cases[][2], size_t count)
{
	struct pk_events *events = open_model(), *found;

	for (size_t i = 0; i < count; i++) {
		if (lookup(events, cases[i][0], &found, &err) == -EINVAL &&
		    !strchr(cases[i][1], '\n') && *cases[i][1])
			ASSERT_CONTAINS(err.message, cases[i][1]);
		else
			ASSERT_TEXT(encodings(found), cases[i][1]);
	}
	pk_events_free(events);
}

static void modifiers_add_replace_and_remove_terms(void)
{
	static const char *const cases[][2] = {
		{ "uops.any:cmask=2:inv",
		  "cpu/UOPS.ANY:cmask=2:inv event=0xe,cmask=2,inv=1,umask=0x1\n" },
		{ "uops.*:c3,e1",
		  "cpu/UOPS.ANY:c3,e1 event=0xe,cmask=3,edge=1,umask=0x1\n"
		  "cpu/UOPS.STALL:c3,e1 event=0xe,cmask=3,edge=1,inv=1,umask=0x1\n" },
		{ "uops.stall:inv=0:u0x20",
		  "cpu/UOPS.STALL:inv=0:u0x20 event=0xe,cmask=1,umask=0x20\n" },
		{ "off:request=r:any",
		  "cpu/OFF:request=R:any event=0xb7,any=1,offcore_rsp=0x12\n" },
		{ "unc:thresh=1", "uncore_cha/UNC:thresh=1 event=0xe,umask=0x1,thresh=1\n" },
		{ "absent:cmask=1", "" },
		{ "uops.any:cmaks=1", "has no term cmaks" },
		{ "uops.any:cmask=256", "too wide for the 8-bit field" },
		{ "uops.any:cmask=x", "is not a term" },
		{ "uops.any:", "is not a term" },
		{ "uops.any:upp", "give it to perf" },
	};

	expect(pk_events_select, cases, PK_COUNT(cases));
}

static void modifiers_reach_the_config_and_keep_the_period(void)
{
	struct pk_events *events = open_model(), *found;

	REQUIRE(pk_events_select(events, "uops.any:cmask=1:inv", &found, &err) == 0);
	CU_ASSERT_EQUAL(pk_events_get(found, 0)->config, 0x180010e);
	ASSERT_TEXT(pk_events_get(found, 0)->terms_with_period,
		    "event=0xe,cmask=1,inv=1,period=7,umask=0x1");
	pk_events_free(found);
	pk_events_free(events);
}

#define ANY "cpu/UOPS.ANY event=0xe,umask=0x1\n"
#define UNC "uncore_cha/UNC event=0xe,umask=0x1\n"
#define ADD "cpu/ADD event=0xb7,offcore_rsp=0x11\n"
#define OFF "cpu/OFF:request=R event=0xb7,offcore_rsp=0x12\n"

static void every_form_of_an_encoding_leads_back(void)
{
	static const char *const cases[][2] = {
		{ "r10e", ANY },
		{ "b7 12", OFF },
		{ "0xb7 config=0x12", OFF },
		{ "config=0xb7 config1=0x11", ADD },
		{ "cpu/config=0xb7,config1=0x11/", ADD },
		{ "event=0xb7", ADD OFF },
		{ "umask=1,event=14,inv=0", UNC ANY },
		{ "cpu/event=0xe,umask=0x1/u", ANY },
		{ "cha_12/event=0xe,umask=0x1/", UNC },
		{ "UOPS.ANY event=0xe,period=7,umask=0x1 config=0x10e", ANY },
		{ "ADD event=0xb7,offcore_rsp=0x11 config=0xb7 config1=0x11", ADD },
		{ "OFF:request=R event=0xb7,offcore_rsp=0x12 config=0xb7 config1=0x12", OFF },
		{ "UNC event=0xe,umask=0x1 pmu=uncore_cha", UNC },
		{ "RD config=0x3 pmu=hisi_sccl,ddrc", "hisi_sccl,ddrc/RD config=0x3\n" },
		{ "X:c2 event=0xe,cmask=2,umask=0x1 config=0x200010e",
		  "cpu/UOPS.ANY:cmask=2 event=0xe,cmask=2,umask=0x1\n" },
		{ "event=0xe,umask=0x3", "" },
		{ "event=0xe,umask=0x1 config=0x20e", "" },
		{ "event=0xe event=0xf", "a second event string" },
		{ "1 2 3", "a third config" },
		{ "pmu=cpu", "is no encoding" },
	};

	expect(pk_events_identify, cases, PK_COUNT(cases));
}

const struct test request_tests[] = {
	TEST(modifiers_add_replace_and_remove_terms),
	TEST(modifiers_reach_the_config_and_keep_the_period),
	TEST(every_form_of_an_encoding_leads_back),
	END_OF_TESTS,
};
