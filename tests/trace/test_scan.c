/* SPDX-License-Identifier: MIT */
#include <stdio.h>

#include "common/json.h"
#include "libtrace/io/bounds.h"
#include "libtrace/json/repair.h"
#include "tests/trace/generator.h"
#include "tests/trace/suites.h"

static void set_text(struct pk_buf *buf, const char *text, size_t len)
{
	buf->len = 0;
	pk_buf_add(buf, text, len);
	REQUIRE(pk_scan_pad(buf) == 0);
}

static bool is_valid(const struct pk_scanner *scanner, const struct pk_buf *text)
{
	return scanner->value(text->data, 0) == text->data + text->len;
}

static void the_vector_scanner_is_chosen_where_the_cpu_has_one(void)
{
	const char *expected = "portable";

#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx2"))
		expected = "avx2";
#elif defined(__AARCH64EL__)
	expected = "neon";
#endif
	printf("# scanner: %s\n", expected);
	ASSERT_TEXT(pk_scanner_fastest()->name, expected);
}

static void only_strict_json_is_accepted(void)
{
	static const char *const wrong[] = {
		"[01]",
		"[1.]",
		"[.5]",
		"[+1]",
		"[1e]",
		"[-]",
		"[1,]",
		"[,1]",
		"[1 2]",
		"[nul]",
		"[NaN]",
		"{\"a\"}",
		"{\"a\":}",
		"{\"a\":1,}",
		"{a:1}",
		"{\"a\":1]",
		"[\"\\x\"]",
		"[\"\\u12\"]",
		"[\"\t\"]",
		"[\"\xc0\xaf\"]",
		"[\"\xed\xa0\x80\"]",
		"[\"\xe2\x82\"]",
		"[\"\xf4\x90\x80\x80\"]",
		"[\"\\ud83d\\ude00\"]",
		"[\"a]",
		"[\f1]",
		"[\xc2\xa0]",
		"{\"a\" 1}",
		"{\"a\":1 \"b\":2}",
		"{\"a\"::1}",
		"{\"a\":1,,\"b\":2}",
	};
	struct pk_buf text = { 0 };

	for (size_t i = 0; i < PK_COUNT(wrong); i++) {
		set_text(&text, wrong[i], strlen(wrong[i]));
		CU_ASSERT_FALSE(is_valid(pk_scanner_portable(), &text));
		CU_ASSERT_FALSE(is_valid(pk_scanner_fastest(), &text));
	}
	pk_buf_free(&text);
}

static void nesting_is_accepted_up_to_the_limit(void)
{
	char brackets[2 * (PK_MAX_DEPTH + 1)];
	struct pk_buf text = { 0 };

	memset(brackets, '[', PK_MAX_DEPTH + 1);
	memset(brackets + PK_MAX_DEPTH + 1, ']', PK_MAX_DEPTH + 1);
	set_text(&text, brackets + 1, sizeof(brackets) - 2);
	CU_ASSERT(is_valid(pk_scanner_fastest(), &text));
	set_text(&text, brackets, sizeof(brackets));
	CU_ASSERT_FALSE(is_valid(pk_scanner_fastest(), &text));
	pk_buf_free(&text);
}

static void fields_are_found_at_the_event_s_own_depth(void)
{
	static struct generated trace;
	static struct pk_key_cache cache;

	generate_trace(&trace, 1, MOST_EVENTS, true);
	REQUIRE(pk_scan_pad(&trace.text) == 0);
	for (size_t i = 0; i < trace.count; i++) {
		struct pk_json_event event;
		uint64_t pid = 9, tid = 9;

		REQUIRE(pk_scanner_fastest()->event(trace.text.data + trace.events[i].start, &cache,
						    &event) ==
			trace.text.data + trace.events[i].end);
		CU_ASSERT(pk_span_u64(pk_event_get(&event, PK_PID), &pid) &&
			  pid == trace.events[i].pid);
		CU_ASSERT(pk_span_u64(pk_event_get(&event, PK_TID), &tid) &&
			  tid == trace.events[i].tid);
		CU_ASSERT_FALSE(pk_event_has(&event, PK_ID));
	}
	pk_buf_free(&trace.text);
}

static void assert_like_portable(const struct pk_scanner *scanner, struct pk_key_cache *cache,
				 const char *text)
{
	struct pk_json_event expected, event;
	const char *end = pk_scanner_portable()->event(text, NULL, &expected);

	REQUIRE(scanner->event(text, cache, &event) == end);
	REQUIRE(scanner->value(text, 0) == end);
	for (enum pk_field field = 0; end && field < PK_OTHER_FIELD; field++) {
		REQUIRE(pk_event_get(&expected, field).at == pk_event_get(&event, field).at);
		REQUIRE(pk_event_get(&expected, field).len == pk_event_get(&event, field).len);
	}
}

static void assert_scanners_agree(const char *text)
{
	/* They last from call to call, so each text meets the guesses of many others. */
	static struct pk_key_cache portable_joints, vector_joints;

	assert_like_portable(pk_scanner_fastest(), NULL, text);
	assert_like_portable(pk_scanner_fastest(), &vector_joints, text);
	assert_like_portable(pk_scanner_portable(), &portable_joints, text);
}

/* Few pieces in any order give many texts that differ from a guess by one piece. */
static void a_wrong_guess_changes_nothing(void)
{
	static const char *const pieces[] = { "{\"ts\":",
					      ",\"ts\":",
					      ", \"pid\": ",
					      "{}",
					      "}",
					      "}",
					      "1",
					      "1",
					      "\"\"",
					      " ",
					      ",",
					      ",                             \"tid\":",
					      ",                             \"ts\":",
					      ",\"a key that is longer than any guess\":" };
	struct pk_buf text = { 0 };
	uint64_t seed = 3;
	size_t valid = 0;

	for (size_t round = 0; round < 100000; round++) {
		text.len = 0;
		pk_buf_puts(&text, round % 2 ? "{\"ts\":1" : "{\"args\":{\"ts\":1");
		for (size_t i = 0; i < 6; i++)
			pk_buf_puts(&text, pieces[next_random(&seed) % PK_COUNT(pieces)]);
		REQUIRE(pk_scan_pad(&text) == 0);
		assert_scanners_agree(text.data);
		valid += pk_scanner_portable()->value(text.data, 0) != NULL;
	}
	CU_ASSERT(valid > 1000);
	pk_buf_free(&text);
}

/* Calls check on events in which one byte was changed to any other. */
static void for_damaged_events(void (*check)(const struct pk_buf *text))
{
	static struct generated trace;
	struct pk_buf text = { 0 };
	uint64_t seed = 2;

	generate_trace(&trace, seed, MOST_EVENTS, true);
	for (size_t i = 0; i < 40 * trace.count; i++) {
		const struct generated_event *event = &trace.events[i % trace.count];
		size_t at = 1 + next_random(&seed) % (event->end - event->start - 1);

		set_text(&text, trace.text.data + event->start, event->end - event->start);
		text.data[at] =
			i % 2 ? (char)next_random(&seed) : "\"\\{}[],: 0e"[next_random(&seed) % 11];
		check(&text);
	}
	pk_buf_free(&text);
	pk_buf_free(&trace.text);
}

static void check_scanners(const struct pk_buf *text)
{
	const char *end = pk_scanner_portable()->value(text->data, 0);
	struct json_object *parsed = NULL;

	assert_scanners_agree(text->data);
	REQUIRE(!end || pk_json_parse(text->data, end - text->data, "event", &parsed, NULL) == 0);
	json_object_put(parsed);
}

static void all_scanners_agree_and_json_c_reads_what_they_accept(void)
{
	for_damaged_events(check_scanners);
}

static void check_repair(const struct pk_buf *text)
{
	struct pk_repair repair = { 0 };
	int verdict = pk_repair_value(&repair, text->data, text->data + text->len, 0);

	REQUIRE(verdict == PK_WHOLE ? is_valid(pk_scanner_portable(), &repair.text) : verdict > 0);
	REQUIRE(verdict == PK_WHOLE || !is_valid(pk_scanner_portable(), text));
	pk_buf_free(&repair.text);
}

static void whatever_is_repaired_is_strict_json(void)
{
	for_damaged_events(check_repair);
}

const struct test scan_tests[] = {
	TEST(the_vector_scanner_is_chosen_where_the_cpu_has_one),
	TEST(only_strict_json_is_accepted),
	TEST(nesting_is_accepted_up_to_the_limit),
	TEST(fields_are_found_at_the_event_s_own_depth),
	TEST(all_scanners_agree_and_json_c_reads_what_they_accept),
	TEST(a_wrong_guess_changes_nothing),
	TEST(whatever_is_repaired_is_strict_json),
	END_OF_TESTS,
};
