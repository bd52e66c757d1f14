/* SPDX-License-Identifier: MIT */
/* Seeded slices go through protobuf and back. The reader pairs begins and ends as Perfetto does. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/json.h"
#include "libtrace/json/number.h"
#include "libtrace/merge.h"
#include "tests/trace/suites.h"

#define SLICES 300
#define SMALL_CHUNK 1024

/* Slice i is named "s<i>", and each of its events has the arg "<its phase>": i. */
struct slice {
	int64_t start, end;
	unsigned pid;
	bool is_kernel, is_pair;
};

static void add_event(struct pk_buf *text, const struct slice *slice, size_t number, char phase)
{
	pk_buf_printf(text,
		      "%s{\"ph\":\"%c\",\"name\":\"s%zu\",\"cat\":\"%s\",\"pid\":%u,\"tid\":7,"
		      "\"ts\":0.%03d,\"dur\":0.%03d,\"args\":{\"%c\":%zu}}\n",
		      text->len ? "," : "[", phase, number, slice->is_kernel ? "kernel" : "op",
		      slice->pid, (int)(phase == 'E' ? slice->end : slice->start),
		      phase == 'X' ? (int)(slice->end - slice->start) : 0, phase, number);
}

/* Times are few, so most slices nest, overlap or touch. Pairs of B and E follow one another. */
static void write_slices(struct slice slices[SLICES], uint64_t seed)
{
	uint64_t state = seed, range = 10 + seed * 15 % 400;
	struct pk_buf text = { 0 };
	size_t open_pair = SLICES;
	int64_t pairs_end = 0;

	for (size_t i = 0; i < SLICES; i++) {
		struct slice *slice = &slices[i];

		slice->is_pair = next_random(&state) % 8 == 0;
		slice->is_kernel = next_random(&state) % 4 == 0;
		slice->pid = slice->is_pair ? 0 : next_random(&state) % 2;
		slice->start = slice->is_pair ? pairs_end : (int64_t)(next_random(&state) % range);
		slice->end = slice->start + (int64_t)(next_random(&state) % (i % 3 ? 4 : 16));
		if (slice->is_pair && open_pair < SLICES)
			add_event(&text, &slices[open_pair], open_pair, 'E');
		add_event(&text, slice, i, slice->is_pair ? 'B' : 'X');
		open_pair = slice->is_pair ? i : open_pair;
		pairs_end = slice->is_pair ? slice->end : pairs_end;
	}
	if (open_pair < SLICES)
		add_event(&text, &slices[open_pair], open_pair, 'E');
	pk_buf_puts(&text, "]");
	write_text("in.json", text.data);
	pk_buf_free(&text);
}

static void merge(const char *input, const char *output, unsigned flags, unsigned threads,
		  size_t chunk_size)
{
	const struct pk_merge_opts opts = { .size = sizeof(opts),
					    .flags = flags,
					    .threads = threads };
	const struct pk_tuning tuning = { pk_scanner_fastest(), chunk_size };

	unlink(output);
	REQUIRE(pk_merge_tuned(&input, 1, output, &opts, &tuning, NULL, NULL) == 0);
}

static struct json_object *member(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static int64_t ns_of(struct json_object *event, const char *key)
{
	return (int64_t)(json_object_get_double(member(event, key)) * 1000 + 0.5);
}

static void assert_arg_is(struct json_object *event, const char *key, size_t number)
{
	struct json_object *arg = member(member(event, "args"), key);

	REQUIRE(arg && json_object_get_uint64(arg) == number);
}

static void assert_slices_are(const struct slice slices[SLICES], struct json_object *trace)
{
	struct json_object *events = member(trace, "traceEvents");
	int64_t base = json_object_get_int64(member(trace, "baseTimeNanoseconds"));
	bool seen[SLICES] = { false };

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *event = json_object_array_get_idx(events, i);
		size_t n;

		if (*json_object_get_string(member(event, "ph")) == 'M')
			continue;
		n = strtoul(json_object_get_string(member(event, "name")) + 1, NULL, 10);
		REQUIRE(n < SLICES && !seen[n]);
		seen[n] = true;
		REQUIRE(base + ns_of(event, "ts") == slices[n].start);
		REQUIRE(ns_of(event, "dur") == slices[n].end - slices[n].start);
		ASSERT_TEXT(json_object_get_string(member(event, "cat")),
			    slices[n].is_kernel ? "kernel" : "op");
		assert_arg_is(event, slices[n].is_pair ? "B" : "X", n);
		if (slices[n].is_pair)
			assert_arg_is(event, "E", n);
	}
	REQUIRE(!memchr(seen, false, sizeof(seen)));
}

static void slices_keep_their_times_through_protobuf_and_back(void)
{
	for (uint64_t seed = 1; seed <= 60; seed++) {
		struct slice slices[SLICES];
		struct json_object *trace;
		size_t len;
		char *text;

		write_slices(slices, seed);
		merge("in.json", "out.pftrace", 0, 2, SMALL_CHUNK << seed % 8);
		merge("out.pftrace", "back.json", 0, 1, SMALL_CHUNK << 6);
		text = read_bytes("back.json", &len);
		REQUIRE(pk_json_parse(text, len, "back.json", &trace, NULL) == 0);
		assert_slices_are(slices, trace);
		json_object_put(trace);
		free(text);
	}
}

static void assert_same_at_any_thread_count(unsigned flags)
{
	size_t expected_len, len;
	char *expected;

	merge("in.json", "out.pftrace", flags, 1, SMALL_CHUNK);
	expected = read_bytes("out.pftrace", &expected_len);
	for (unsigned threads = 2; threads <= 16; threads *= 2) {
		char *bytes;

		merge("in.json", "out.pftrace", flags, threads, SMALL_CHUNK);
		bytes = read_bytes("out.pftrace", &len);
		REQUIRE(len == expected_len && memcmp(bytes, expected, len) == 0);
		free(bytes);
	}
	free(expected);
}

static void protobuf_is_the_same_at_any_thread_count(void)
{
	struct slice slices[SLICES];
	size_t len;
	char *text;

	write_slices(slices, 3);
	assert_same_at_any_thread_count(0);
	text = read_bytes("in.json", &len);
	memset(text + len / 3, 0, 20);
	write_bytes("in.json", text, len);
	free(text);
	assert_same_at_any_thread_count(PK_MERGE_SALVAGE);
}

static void doubles_are_read_as_the_c_library_reads_them(void)
{
	static const char *const wrong[] = { "", "-", ".", "1e", "1e+", "1.2.3", "12ms", "nan" };
	uint64_t state = 1;
	double value;

	for (int i = 0; i < 5000; i++) {
		char text[128];
		double expected = (double)(int64_t)next_random(&state) / (double)(1ULL << i % 64);

		snprintf(text, sizeof(text), i % 2 ? "%.*f" : "%.*E", i % 47, expected);
		expected = strtod(text, NULL);
		REQUIRE(pk_parse_double(pk_span_of(text), &value));
		REQUIRE(!(value < expected) && !(value > expected) && !isnan(value));
	}
	for (size_t i = 0; i < PK_COUNT(wrong); i++)
		REQUIRE(!pk_parse_double(pk_span_of(wrong[i]), &value));
}

const struct test pftrace_tests[] = {
	TEST(slices_keep_their_times_through_protobuf_and_back),
	TEST(protobuf_is_the_same_at_any_thread_count),
	TEST(doubles_are_read_as_the_c_library_reads_them),
	END_OF_TESTS,
};
