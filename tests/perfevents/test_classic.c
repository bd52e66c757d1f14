/* SPDX-License-Identifier: MIT */
/* Converting single files. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/buf.h"
#include "tests/perfevents/fixtures.h"

static int convert(const char *events, unsigned flags)
{
	write_intel("in.json", events);
	return pk_events_convert("in.json", "out", options(flags), NULL, &err);
}

static void expect(const char *events, const char *path, const char *expected)
{
	CU_ASSERT_EQUAL(convert(events, PK_EVENTS_LIKE_INTEL), 0);
	ASSERT_TEXT(digest(path), expected);
}

static void layout_and_escapes_are_pythons(void)
{
	char *text;

	REQUIRE(convert("{'UMask': '0X0F', 'EventName': 'b', 'Topic': 'x'},"
			"{'EventName': 'B', 'K\\u00e9\\ud83d\\ude00': 'a/\\\\\\'\\n\\u0001\x7f.'}",
			0) == 0);
	text = read_bytes("out/other.json", NULL);
	ASSERT_TEXT(text, "[\n    {\n        \"EventName\": \"B\",\n"
			  "        \"K\\u00e9\\ud83d\\ude00\": \"a/\\\\\\\"\\n\\u0001\\u007f.\"\n"
			  "    },\n    {\n        \"EventName\": \"b\",\n"
			  "        \"UMask\": \"0xf\"\n    }\n]\n");
	free(text);
}

static void both_shapes_and_windows_text_read_alike(void)
{
	static const char *const forms[] = {
		"[{'EventName': 'A'}]",
		"{'Events': [{'EventName': 'A'}]}",
		"\xef\xbb\xbf{'Header': {},\r\n'Events': [{'EventName': 'A'}]}\r\n",
	};

	for (size_t i = 0; i < PK_COUNT(forms); i++) {
		write_json("in.json", forms[i]);
		CU_ASSERT_EQUAL(pk_events_convert("in.json", "a/b/", NULL, NULL, NULL), 0);
		ASSERT_TEXT(digest("a/b/other.json"), "EventName=A");
		remove("a/b/other.json");
	}
}

static void offcore_events_are_renamed_described_or_deleted(void)
{
	expect("{'EventName': 'OFFCORE_RESPONSE_0.A.B', 'BriefDescription': 'tbd'},"
	       "{'EventName': 'OFFCORE_RESPONSE:request=R:response=X:response=S'},"
	       "{'EventName': 'OCR.A.L3_HIT', 'BriefDescription': 'Counts TBD or TBD.'},"
	       "{'EventName': 'OFFCORE_RESPONSE_1.A.B'}",
	       "out/cache.json",
	       "BriefDescription=Counts A & L3_HIT or . EventName=OCR.A.L3_HIT | "
	       "BriefDescription=A & B EventName=OFFCORE_RESPONSE.A.B | "
	       "EventName=OFFCORE_RESPONSE.R:response=X.S");
}

static void the_first_duplicate_stays_unless_it_is_undescribed(void)
{
	expect("{'EventName': 'A', 'BriefDescription': 'one'},"
	       "{'EventName': 'B', 'BriefDescription': 'TBD'},"
	       "{'EventName': 'A', 'BriefDescription': 'two'},"
	       "{'EventName': 'B', 'BriefDescription': 'three'},"
	       "{'EventName': 'B', 'BriefDescription': 'four'}",
	       "out/other.json",
	       "BriefDescription=one EventName=A | BriefDescription=three EventName=B");
	ASSERT_CONTAINS(warnings, "left out 3 duplicates");
}

static void descriptions_fall_back_and_lose_what_is_not_ascii(void)
{
	expect("{'EventName': 'A', 'Description': 'x\\u00ae', 'PublicDescription': 'x'},"
	       "{'EventName': 'B', 'BriefDescription': 'y', 'PublicDescription': 'y '},"
	       "{'EventName': 'CORE_SNOOP.A', 'BriefDescription': 'tbd'},"
	       "{'EventName': 'CORE_SNOOP.B', 'BriefDescription': 'z'}",
	       "out/other.json",
	       "BriefDescription=x Description=x EventName=A | "
	       "BriefDescription=y EventName=B PublicDescription=y | "
	       "BriefDescription=z EventName=CORE_SNOOP.B");
}

static void blanks_are_judged_before_trimming(void)
{
	expect("{'EventName': 'A', 'a': '', 'b': '0', 'c': '0x00', 'd': 'null', 'e': 'tbd',"
	       "'f': '0x0', 'g': 'na', 'h': ' 0', 'i': ' ', 'j': '0x00 ', 'k': '\\u001fx\\r\\n'}",
	       "out/other.json", "EventName=A f=0x0 g=na h=0 i= k=x");
}

static void umasks_are_reprinted(void)
{
	expect("{'EventName': 'A', 'UMask': '0x01,0x02'}, {'EventName': 'B', 'UMask': '10'},"
	       "{'EventName': 'C', 'UMask': '0x0'}, {'EventName': 'D', 'UMask': 'fixed ctr2'}",
	       "out/other.json",
	       "EventName=A UMask=0x1 | EventName=B UMask=0x10 | EventName=C UMask=0x0 | "
	       "EventName=D UMask=0x3");
}

static void wrong_encodings_are_counted_or_mended(void)
{
	static const char events[] =
		"{'EventName': 'A', 'EventCode': '0x21', 'Internal': '1'},"
		"{'EventName': 'B', 'UMask': '0x20', 'UMaskExt': '0x01'},"
		"{'EventName': 'C', 'MSRIndex': '0x3F6', 'MSRValue': '0x00'},"
		"{'EventName': 'D', 'Internal': '0', 'ExtSel': '1', 'UMaskExt': '0x7', 'FCMask': '0x7'}";

	expect(events, "out/other.json",
	       "EventCode=0x200021 EventName=A ExtSel=1 | EventName=B UMask=0x20 UMaskExt=0x01 | "
	       "EventName=C MSRIndex=0x3F6 | EventName=D FCMask=0x7 UMaskExt=0x7");
	ASSERT_CONTAINS(warnings, "wrong encoding for 3 events");
	CU_ASSERT_EQUAL(convert(events, 0), 0);
	ASSERT_TEXT(
		digest("out/other.json"),
		"EventCode=0x21 EventName=A ExtSel=1 | EventName=B UMask=0x120 | "
		"EventName=C MSRIndex=0x3F6 MSRValue=0x0 | EventName=D FCMask=0x7 UMaskExt=0x7");
	ASSERT_TEXT(warnings, "");
}

static void a_unit_overwrites_the_events_own(void)
{
	struct pk_events_opts *opts = options(0);

	opts->unit = "cpu_atom";
	write_intel("in.json", "{'EventName': 'ITLB.MISS', 'Unit': 'CHA', 'Filter': 'na'}");
	CU_ASSERT_EQUAL(pk_events_convert("in.json", "out", opts, NULL, &err), 0);
	ASSERT_TEXT(digest("out/virtual-memory.json"),
		    "EventName=ITLB.MISS Filter=na Unit=cpu_atom");
	ASSERT_CONTAINS(warnings, "cannot parse the Filter of 1 event");
}

static void hybrid_lists_atom_events_before_core_events(void)
{
	struct pk_events_summary *summary;

	write_intel("atom.json", "{'EventName': 'Z'}, {'EventName': 'B'}");
	write_intel("core.json", "{'EventName': 'A'}, {'EventName': 'L2_HIT'}");
	REQUIRE(pk_events_convert_hybrid("atom.json", "core.json", "out", NULL, &summary, &err) ==
		0);
	ASSERT_TEXT(digest("out/other.json"),
		    "EventName=B Unit=cpu_atom | "
		    "EventName=Z Unit=cpu_atom | EventName=A Unit=cpu_core");
	CU_ASSERT(summary->events == 4 && summary->files == 2);
	pk_events_summary_free(summary);
}

static void bad_input_is_named_and_leaves_nothing(void)
{
	static const char *const cases[][2] = {
		{ "{'MATRIX_REQUEST': 'A'}", "in.json: this is an offcore matrix" },
		{ "{'BitName': 'A'}", "in.json: this is a bit-note file" },
		{ "{'MetricName': 'A'}", "in.json: this is a list of metrics" },
		{ "{'EventName': 'A'}, 5", "in.json: entry 2 is no event" },
		{ "{'EventName': 7}", "in.json: entry 1: EventName" },
		{ "{'UMask': 1, 'EventName': 'A'}", "in.json: event A: UMask: the value must be" },
		{ "{'EventName': 'A', 'Errata': null}", "in.json: event A: Errata: " },
		{ "{'EventName': 'A', 'Errata': ['a']}", "in.json: event A: Errata: " },
		{ "{'EventName': 'A', 'Errata': 'caf\xe9 au lait'}", "event A: Errata: not UTF-8" },
		{ "{'EventName': 'A', 'Errata': 'a\\u0000b'}", "event A: Errata: not UTF-8" },
		{ "{'EventName': 'A', 'UMask': '0xZZ'}", "in.json: event A: UMask: \"0xZZ\"" },
		{ "{'EventName': 'A', 'EventCode': '0x10000000000000000'}",
		  "event A: EventCode: " },
		{ "{'EventName': 'A'", "in.json: line 2: not valid JSON" },
	};

	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		CU_ASSERT_EQUAL(convert(cases[i][0], 0), -EBADMSG);
		ASSERT_CONTAINS(err.message, cases[i][1]);
		CU_ASSERT_EQUAL(count_entries("."), 1);
	}
}

static void expect_past_limit(const char *start, const char *repeated, size_t count,
			      const char *end)
{
	struct pk_buf text = { 0 };

	pk_buf_puts(&text, start);
	for (size_t i = 0; i < count; i++)
		pk_buf_puts(&text, repeated);
	pk_buf_puts(&text, end);
	REQUIRE(!text.failed);
	CU_ASSERT_EQUAL(convert(text.data, 0), -E2BIG);
	ASSERT_CONTAINS(err.message, "limit");
	pk_buf_free(&text);
}

static void input_past_a_limit_is_refused(void)
{
	expect_past_limit("{'EventName': '", "A", 256, "'}");
	expect_past_limit("", "{},", 200000, "{}");
	REQUIRE(truncate("in.json", (32 << 20) + 1) == 0);
	CU_ASSERT_EQUAL(pk_events_convert("in.json", "out", NULL, NULL, &err), -E2BIG);
}

static void an_input_is_not_overwritten(void)
{
	write_json("other.json", "[{'EventName': 'L2_HIT'}, {'EventName': 'A', 'PEBS': '0'}]");
	CU_ASSERT_EQUAL(pk_events_convert("other.json", ".", NULL, NULL, &err), -EEXIST);
	ASSERT_TEXT(digest("other.json"), "EventName=L2_HIT | EventName=A PEBS=0");
	CU_ASSERT_EQUAL(count_entries("."), 1);
}

static void options_without_a_use_are_refused(void)
{
	struct pk_events_opts *opts = options(0);

	opts->unit = "cpu";
	CU_ASSERT_EQUAL(pk_events_convert_hybrid("a", "b", "out", opts, NULL, &err), -EINVAL);
	CU_ASSERT_EQUAL(convert("", PK_EVENTS_MAPFILE_HEADER), -EINVAL);
	CU_ASSERT_EQUAL(pk_events_convert("in.json", "", NULL, NULL, &err), -EINVAL);
}

const struct test classic_tests[] = {
	TEST(layout_and_escapes_are_pythons),
	TEST(both_shapes_and_windows_text_read_alike),
	TEST(offcore_events_are_renamed_described_or_deleted),
	TEST(the_first_duplicate_stays_unless_it_is_undescribed),
	TEST(descriptions_fall_back_and_lose_what_is_not_ascii),
	TEST(blanks_are_judged_before_trimming),
	TEST(umasks_are_reprinted),
	TEST(wrong_encodings_are_counted_or_mended),
	TEST(a_unit_overwrites_the_events_own),
	TEST(hybrid_lists_atom_events_before_core_events),
	TEST(bad_input_is_named_and_leaves_nothing),
	TEST(input_past_a_limit_is_refused),
	TEST(an_input_is_not_overwritten),
	TEST(options_without_a_use_are_refused),
	END_OF_TESTS,
};
