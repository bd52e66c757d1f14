/* SPDX-License-Identifier: MIT */
/* Properties of whole merges, over seeded traces. json-c and zlib read the results. */
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "common/json.h"
#include "libtrace/io/deflate.h"
#include "libtrace/merge.h"
#include "tests/trace/generator.h"
#include "tests/trace/suites.h"

#define USUAL_CHUNK 65536

static struct generated trace;

static int merge(const char *output, struct pk_merge_opts opts, struct pk_tuning tuning)
{
	static const char *const inputs[] = { "in" };

	opts.size = sizeof(opts);
	/* Replacing a file makes ext4 wait for the disk. */
	unlink(output);
	return pk_merge_tuned(inputs, 1, output, &opts, &tuning, NULL, NULL);
}

/* The caller frees the text. */
static char *merged(struct pk_merge_opts opts, struct pk_tuning tuning)
{
	REQUIRE(merge("out.json", opts, tuning) == 0);
	return read_bytes("out.json", NULL);
}

static struct json_object *member(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

/* json-c keeps the text of a decimal. */
static int64_t time_of(struct json_object *event)
{
	char *end;
	int64_t whole = strtoll(json_object_get_string(member(event, "ts")), &end, 10);

	return whole * 1000 + (*end == '.' ? strtoll(end + 1, NULL, 10) : 0);
}

static void assert_event_is(struct json_object *event, size_t n, int64_t base, int pids[3])
{
	const struct generated_event *source = &trace.events[n];
	int pid = json_object_get_int(member(event, "pid"));
	struct json_object *old;

	REQUIRE(pk_json_parse(trace.text.data + source->start, source->end - source->start, "event",
			      &old, NULL) == 0);
	REQUIRE(json_object_equal(member(event, "n"), member(old, "n")));
	REQUIRE(json_object_equal(member(event, "args"), member(old, "args")));
	REQUIRE(json_object_equal(member(event, "name"), member(old, "name")));
	REQUIRE(base + time_of(event) == source->ts_ns);
	REQUIRE(json_object_is_type(member(event, "tid"), json_type_int));
	REQUIRE(json_object_get_int(member(event, "tid")) == (int)source->tid);
	REQUIRE(pid > 0 && (!pids[source->pid] || pids[source->pid] == pid));
	REQUIRE(pid != pids[(source->pid + 1) % 3] && pid != pids[(source->pid + 2) % 3]);
	pids[source->pid] = pid;
	json_object_put(old);
}

/* The output must hold exactly the first count events of the trace. */
static void assert_output_holds(size_t count)
{
	struct json_object *document, *events;
	int pids[3] = { 0 };
	size_t found = 0;

	REQUIRE(pk_json_load("out.json", SIZE_MAX, &document, NULL) == 0);
	events = member(document, "traceEvents");
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *event = json_object_array_get_idx(events, i);

		if (strcmp(json_object_get_string(member(event, "ph")), "M") == 0)
			continue;
		REQUIRE(found < count);
		assert_event_is(event, found++,
				json_object_get_int64(member(document, "baseTimeNanoseconds")),
				pids);
	}
	REQUIRE(found == count);
	json_object_put(document);
}

static void only_pid_and_ts_change_in_any_layout(void)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		generate_trace(&trace, seed, 100, seed % 2);
		write_bytes("in", trace.text.data, trace.text.len);
		free(merged((struct pk_merge_opts){ 0 },
			    (struct pk_tuning){ pk_scanner_fastest(), 4096 }));
		assert_output_holds(trace.count);
		pk_buf_free(&trace.text);
	}
}

static void bytes_do_not_depend_on_chunks_threads_or_scanner(void)
{
	char *expected;

	generate_trace(&trace, 7, 12, false);
	write_bytes("in", trace.text.data, trace.text.len);
	expected = merged((struct pk_merge_opts){ .threads = 1 },
			  (struct pk_tuning){ pk_scanner_portable(), USUAL_CHUNK });
	/* From 1 to beyond the largest event, so that a boundary falls on every byte. */
	for (size_t chunk = 1; chunk < 600; chunk++) {
		char *text = merged((struct pk_merge_opts){ .threads = chunk % 3 ? 1 : 4 },
				    (struct pk_tuning){ pk_scanner_fastest(), chunk });

		REQUIRE(strcmp(text, expected) == 0);
		free(text);
	}
	free(expected);
	pk_buf_free(&trace.text);
}

static void gzip_output_does_not_depend_on_threads(void)
{
	const struct pk_tuning tuning = { pk_scanner_fastest(), 2048 };
	size_t one_len, four_len;
	char *one, *four;

	generate_trace(&trace, 8, MOST_EVENTS, false);
	write_bytes("in", trace.text.data, trace.text.len);
	REQUIRE(merge("one.gz", (struct pk_merge_opts){ .threads = 1 }, tuning) == 0);
	REQUIRE(merge("four.gz", (struct pk_merge_opts){ .threads = 4 }, tuning) == 0);
	one = read_bytes("one.gz", &one_len);
	four = read_bytes("four.gz", &four_len);
	CU_ASSERT(one_len == four_len && memcmp(one, four, one_len) == 0);
	free(one);
	free(four);
	pk_buf_free(&trace.text);
}

static size_t events_within(size_t len)
{
	size_t count = 0;

	while (count < trace.count && trace.events[count].end <= len)
		count++;
	return count;
}

static void assert_salvages(size_t count, size_t chunk)
{
	REQUIRE(merge("out.json", (struct pk_merge_opts){ .flags = PK_MERGE_SALVAGE, .threads = 1 },
		      (struct pk_tuning){ pk_scanner_fastest(), chunk }) == 0);
	assert_output_holds(count);
}

static bool is_refused(void)
{
	return merge("out.json", (struct pk_merge_opts){ .threads = 1 },
		     (struct pk_tuning){ pk_scanner_fastest(), USUAL_CHUNK }) == -EBADMSG;
}

static void a_file_cut_at_any_byte_keeps_exactly_its_whole_events(void)
{
	for (int as_array = 0; as_array < 2; as_array++) {
		generate_trace(&trace, 9 + as_array, 4, as_array);
		for (size_t len = 0; len < trace.text.len; len++) {
			write_bytes("in", trace.text.data, len);
			/* An array may end after any event. */
			REQUIRE(as_array || is_refused());
			assert_salvages(events_within(len), len % 2 ? 64 : USUAL_CHUNK);
		}
		pk_buf_free(&trace.text);
	}
}

static size_t length_that_zlib_reads(const char *path)
{
	gzFile file = gzopen(path, "rb");
	size_t len = 0;

	REQUIRE(file);
	while (gzgetc(file) >= 0)
		len++;
	gzclose(file);
	return len;
}

static void a_gzip_file_cut_at_any_byte_keeps_exactly_its_whole_events(void)
{
	gzFile file = gzopen("whole.gz", "wb");
	size_t size;
	char *packed;

	generate_trace(&trace, 11, 12, false);
	REQUIRE(file && gzputs(file, trace.text.data) > 0 && gzclose(file) == Z_OK);
	packed = read_bytes("whole.gz", &size);
	for (size_t len = 0; len < size; len++) {
		write_bytes("in", packed, len);
		REQUIRE(is_refused());
		assert_salvages(events_within(length_that_zlib_reads("in")),
				len % 2 ? 64 : USUAL_CHUNK);
	}
	free(packed);
	pk_buf_free(&trace.text);
}

static void write_slices_with_flows(void)
{
	struct pk_buf text = { 0 };
	uint64_t seed = 12;

	for (unsigned i = 0; i < 500; i++) {
		unsigned ts = i * 37 % 500 * 10, lag = (unsigned)(next_random(&seed) % 50) * 10;

		pk_buf_printf(
			&text,
			"{\"ph\":\"E\",\"pid\":1,\"ts\":%u}{\"ph\":\"B\",\"pid\":1,\"ts\":%u}"
			"{\"ph\":\"s\",\"pid\":1,\"ts\":%u,\"id\":%u}"
			"{\"ph\":\"X\",\"pid\":2,\"tid\":%u,\"ts\":%u,\"dur\":5}"
			"{\"ph\":\"f\",\"bp\":\"e\",\"pid\":2,\"tid\":%u,\"ts\":%u,\"id\":%u}\n",
			ts + 8, ts, ts + 1, i, lag, ts + lag, lag, ts + lag, i);
	}
	write_text("in", text.data);
	pk_buf_free(&text);
}

static void a_cut_is_the_same_when_its_sort_takes_many_runs(void)
{
	const struct pk_merge_opts opts = { .flags = PK_MERGE_FROM | PK_MERGE_TO,
					    .from_ns = 1000000,
					    .to_ns = 2000000 };
	char *one_run, *many_runs;

	write_slices_with_flows();
	one_run = merged(opts, (struct pk_tuning){ pk_scanner_fastest(), USUAL_CHUNK });
	many_runs = merged(opts, (struct pk_tuning){ pk_scanner_fastest(), 300 });
	ASSERT_CONTAINS(one_run, "\"ph\":\"f\"");
	CU_ASSERT(strcmp(one_run, many_runs) == 0);
	free(one_run);
	free(many_runs);
}

static void every_deflater_packs_a_piece_alike(void)
{
	struct pk_deflater *deflaters[48];
	struct pk_buf first = { 0 }, other = { 0 };
	size_t differences = 0;
	uint32_t crc;

	generate_trace(&trace, 8, MOST_EVENTS, false);
	for (size_t i = 0; i < PK_COUNT(deflaters); i++)
		REQUIRE((deflaters[i] = pk_deflater_new(1)));
	for (size_t at = 0; at < 250; at++) {
		const struct pk_span piece = { trace.text.data + at, 500 };

		first.len = 0;
		REQUIRE(pk_deflate_piece(deflaters[0], piece, &first, &crc) == 0);
		for (size_t i = 1; i < PK_COUNT(deflaters); i++) {
			other.len = 0;
			REQUIRE(pk_deflate_piece(deflaters[i], piece, &other, &crc) == 0);
			differences += first.len != other.len ||
				       memcmp(first.data, other.data, first.len) != 0;
		}
	}
	CU_ASSERT_EQUAL(differences, 0);
	for (size_t i = 0; i < PK_COUNT(deflaters); i++)
		pk_deflater_free(deflaters[i]);
	pk_buf_free(&first);
	pk_buf_free(&other);
	pk_buf_free(&trace.text);
}

const struct test merge_tests[] = {
	TEST(only_pid_and_ts_change_in_any_layout),
	TEST(bytes_do_not_depend_on_chunks_threads_or_scanner),
	TEST(gzip_output_does_not_depend_on_threads),
	TEST(every_deflater_packs_a_piece_alike),
	TEST(a_file_cut_at_any_byte_keeps_exactly_its_whole_events),
	TEST(a_gzip_file_cut_at_any_byte_keeps_exactly_its_whole_events),
	TEST(a_cut_is_the_same_when_its_sort_takes_many_runs),
	END_OF_TESTS,
};
