/* SPDX-License-Identifier: MIT */
/* However an input is stored and shared among threads, the result is the same or a clean error. */
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "libtrace/merge.h"
#include "tests/trace/suites.h"

#define SMALL_CHUNK 4096
#define USUAL_CHUNK ((size_t)256 * 1024)

static struct pk_error error;

static int merge(const char *output, struct pk_merge_opts opts, size_t chunk_size)
{
	static const char *const inputs[] = { "in" };
	const struct pk_tuning tuning = { pk_scanner_fastest(), chunk_size };

	opts.size = sizeof(opts);
	if (output)
		unlink(output);
	return pk_merge_tuned(inputs, 1, output, &opts, &tuning, NULL, &error);
}

/* A few events are longer than a small chunk, and have text that looks like events. */
static struct pk_buf make_trace(unsigned count)
{
	struct pk_buf text = { 0 };
	uint64_t seed = count;

	pk_buf_puts(&text, "[");
	for (unsigned i = 0; i < count; i++) {
		pk_buf_printf(
			&text,
			"%s{\"ph\":\"X\",\"name\":\"op%u\",\"pid\":1,\"tid\":%u,\"ts\":%u,\"dur\":5,\"args\":{\"a\":[",
			i ? ",\n" : "", (unsigned)(next_random(&seed) % 1000), i % 3, 10 * i + 1);
		for (unsigned k = i % 997 == 500 ? 1000 : 0; k; k--)
			pk_buf_puts(&text, "{\"ph\":\"i\"},");
		pk_buf_puts(&text, "0]}}");
	}
	pk_buf_puts(&text, "]");
	REQUIRE(!text.failed);
	return text;
}

static void write_gzip(const struct pk_buf *text, size_t member_size)
{
	unlink("in");
	for (size_t at = 0; at < text->len; at += member_size) {
		gzFile file = gzopen("in", "ab1");

		REQUIRE(file &&
			gzwrite(file, text->data + at,
				(unsigned)PK_MIN(member_size, text->len - at)) > 0 &&
			gzclose(file) == Z_OK);
	}
}

static bool have_same_bytes(const char *a, const char *b)
{
	size_t a_len, b_len;
	char *a_bytes = read_bytes(a, &a_len), *b_bytes = read_bytes(b, &b_len);
	bool same = a_len == b_len && memcmp(a_bytes, b_bytes, a_len) == 0;

	free(a_bytes);
	free(b_bytes);
	return same;
}

static void assert_gzip_is_as_plain(unsigned count, size_t chunk_size)
{
	const int64_t span_ns = 10000LL * count;
	const struct pk_merge_opts cuts[] = {
		{ .flags = 0 },
		{ .flags = PK_MERGE_FROM, .from_ns = span_ns / 10 * 9 },
		{ .flags = PK_MERGE_FROM | PK_MERGE_TO,
		  .from_ns = span_ns / 3,
		  .to_ns = span_ns / 2 },
	};
	static const char *const expected[] = { "whole.json", "end.json", "middle.json" };
	struct pk_buf text = make_trace(count);
	const size_t member_sizes[] = { text.len, 4 * chunk_size, 7001 };

	write_bytes("in", text.data, text.len);
	for (size_t i = 0; i < PK_COUNT(cuts); i++)
		REQUIRE(merge(expected[i], cuts[i], chunk_size) == 0);
	for (unsigned form = 0; form < PK_COUNT(member_sizes); form++) {
		write_gzip(&text, member_sizes[form]);
		for (unsigned i = 0; i < PK_COUNT(cuts); i++) {
			struct pk_merge_opts opts = cuts[i];

			opts.threads = 1 + 3 * ((form + i) % 3);
			REQUIRE(merge("out.json", opts, chunk_size) == 0);
			REQUIRE(have_same_bytes("out.json", expected[i]));
		}
	}
	pk_buf_free(&text);
}

static void gzip_gives_the_bytes_of_plain_text_with_any_cut_members_and_threads(void)
{
	assert_gzip_is_as_plain(150, SMALL_CHUNK);
	assert_gzip_is_as_plain(4000, SMALL_CHUNK);
	assert_gzip_is_as_plain(50000, USUAL_CHUNK);
}

struct trickle {
	struct pk_span rest;
	size_t most;
};

static ssize_t trickle(void *context, void *to, size_t len, struct pk_error *err)
{
	struct trickle *from = context;

	(void)err;
	len = PK_MIN(len, PK_MIN(from->most, from->rest.len));
	memcpy(to, from->rest.at, len);
	from->rest = pk_span_from(from->rest, len);
	return (ssize_t)len;
}

static void add_member(struct pk_buf *packed, gz_header header, const char *text)
{
	z_stream stream = { .next_in = (Bytef *)text,
			    .avail_in = (uInt)strlen(text),
			    .avail_out = 200 };

	stream.next_out = (Bytef *)pk_buf_reserve(packed, stream.avail_out);
	REQUIRE(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) ==
		Z_OK);
	REQUIRE(deflateSetHeader(&stream, &header) == Z_OK &&
		deflate(&stream, Z_FINISH) == Z_STREAM_END);
	packed->len += stream.total_out;
	deflateEnd(&stream);
}

static void a_gzip_header_may_be_split_between_reads_at_any_byte(void)
{
	Bytef words[] = "rank0.json";
	struct pk_buf packed = { 0 };

	for (unsigned parts = 0; parts < 16; parts++)
		add_member(&packed,
			   (gz_header){ .extra = parts & 1 ? words : NULL,
					.extra_len = 6,
					.name = parts & 2 ? words : NULL,
					.comment = parts & 4 ? words : NULL,
					.hcrc = parts >= 8 },
			   "text");
	for (size_t most = 1; most < 80; most++) {
		struct trickle from = { { packed.data, packed.len }, most };
		struct pk_gzip *gzip = pk_gzip_new();
		char text[100];

		REQUIRE(gzip);
		REQUIRE(pk_gzip_read(gzip, trickle, &from, text, sizeof(text), &error) == 16 * 4);
		REQUIRE(!gzip->damage && memcmp(text + 14 * 4, "texttext", 8) == 0);
		pk_gzip_free(gzip);
	}
	pk_buf_free(&packed);
}

static void assert_salvage_ignores_threads(void)
{
	static const char *const names[][2] = { { "one.json.gz", "many.json.gz" },
						{ "one.pftrace", "many.pftrace" } };

	for (size_t i = 0; i < PK_COUNT(names); i++) {
		for (unsigned threads = 1; threads <= 9; threads *= 3) {
			const struct pk_merge_opts opts = { .flags = PK_MERGE_SALVAGE,
							    .threads = threads };

			REQUIRE(merge(names[i][threads > 1], opts, SMALL_CHUNK) == 0);
			REQUIRE(threads == 1 || have_same_bytes(names[i][0], names[i][1]));
		}
	}
}

static void salvaged_output_does_not_depend_on_threads(void)
{
	for (uint64_t round = 1, seed = 1; round <= 4; round++) {
		struct pk_buf text = make_trace(3000);
		size_t size;
		char *packed;

		for (unsigned hole = 0; hole < round; hole++)
			memset(text.data + 100 + next_random(&seed) % (text.len - 600), 0, 300);
		write_bytes("in", text.data, text.len);
		assert_salvage_ignores_threads();
		write_gzip(&text, text.len);
		assert_salvage_ignores_threads();
		packed = read_bytes("in", &size);
		memset(packed + size / 2 + next_random(&seed) % (size / 4), 0xff, 16);
		write_bytes("in", packed, size);
		assert_salvage_ignores_threads();
		free(packed);
		pk_buf_free(&text);
	}
}

struct meddler {
	const char *stage;
	off_t size; /* to leave of the input */
	bool has_struck;
};

static int meddle(void *user, const struct pk_progress *progress)
{
	struct meddler *meddler = user;
	const struct timespec long_ago[2] = { { 1, 0 }, { 1, 0 } };

	if (meddler->has_struck || strcmp(progress->stage, meddler->stage) != 0)
		return 0;
	meddler->has_struck = true;
	return truncate("in", meddler->size) < 0 || utimensat(AT_FDCWD, "in", long_ago, 0) < 0;
}

static void assert_change_is_noticed(const char *stage, size_t size, const char *output,
				     unsigned flags)
{
	struct meddler meddler = { stage, (off_t)size, false };
	const struct pk_merge_opts opts = {
		.progress = meddle, .user = &meddler, .flags = flags, .threads = 3
	};

	CU_ASSERT(merge(output, opts, SMALL_CHUNK) < 0 && meddler.has_struck);
	ASSERT_CONTAINS(error.message, "in: changed");
	CU_ASSERT(!output || access(output, F_OK) < 0);
}

static void an_input_that_changes_in_either_pass_is_an_error(void)
{
	struct pk_buf text = make_trace(4000);
	/* What is left of it then is a whole trace. */
	size_t half = strchr(text.data + text.len / 2, '\n') - text.data;

	for (unsigned i = 0; i < 8; i++) {
		size_t size = i & 1 ? half : text.len;

		if (i & 2)
			write_gzip(&text, text.len);
		else
			write_bytes("in", text.data, text.len);
		assert_change_is_noticed(i & 4 ? "reading" : "writing", i & 2 ? size / 20 : size,
					 "out.json", PK_MERGE_SALVAGE);
	}
	write_bytes("in", text.data, text.len);
	assert_change_is_noticed("reading", half, NULL, PK_MERGE_SUM_UP);
	pk_buf_free(&text);
}

static void a_converted_input_that_changes_is_an_error(void)
{
	struct pk_buf text = make_trace(100);
	size_t size;

	write_bytes("in", text.data, text.len);
	REQUIRE(merge("in.pftrace", (struct pk_merge_opts){ 0 }, USUAL_CHUNK) == 0);
	REQUIRE(rename("in.pftrace", "in") == 0);
	free(read_bytes("in", &size));
	assert_change_is_noticed("reading", size, "out.json", 0);
	pk_buf_free(&text);
}

const struct test reading_tests[] = {
	TEST(gzip_gives_the_bytes_of_plain_text_with_any_cut_members_and_threads),
	TEST(a_gzip_header_may_be_split_between_reads_at_any_byte),
	TEST(salvaged_output_does_not_depend_on_threads),
	TEST(an_input_that_changes_in_either_pass_is_an_error),
	TEST(a_converted_input_that_changes_is_an_error),
	END_OF_TESTS,
};
