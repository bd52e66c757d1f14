/* SPDX-License-Identifier: MIT */
/* However an input is stored and shared among threads, the result is the same or a clean error. */
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "libtrace/merge.h"
#include "libtrace/model/mark_packing.h"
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

static bool are_equal(const struct pk_mark *a, const struct pk_mark *b)
{
	for (unsigned field = 0; field < PK_MARKED_FIELDS; field++)
		if (a->field_len[field] != b->field_len[field] ||
		    (a->field_len[field] && a->field_at[field] != b->field_at[field]))
			return false;
	return a->ts == b->ts && a->start == b->start && a->len == b->len && a->lane == b->lane &&
	       a->flags == b->flags;
}

/* Mostly small, and now and then of any size up to that many bits. */
static uint64_t draw(uint64_t *seed, unsigned bits)
{
	unsigned used = next_random(seed) % 16 ? 4 : 1 + (unsigned)(next_random(seed) % bits);

	return (next_random(seed) << 32 ^ next_random(seed)) & ((1ULL << used) - 1);
}

static struct pk_mark draw_mark(uint64_t *seed, uint32_t after)
{
	struct pk_mark mark = { .ts = (int64_t)draw(seed, 62) };

	mark.ts -= (int64_t)draw(seed, 62);
	mark.start = after + (uint32_t)draw(seed, 20);
	mark.len = (uint32_t)draw(seed, 24);
	mark.lane = draw(seed, 13) & 0xffffff;
	mark.flags = draw(seed, 8) & 0xff;
	mark.ts *= (mark.flags & PK_MARK_TIMED) != 0;
	for (unsigned field = 0; field < PK_MARKED_FIELDS; field++) {
		mark.field_at[field] = (uint16_t)draw(seed, 16);
		mark.field_len[field] = (uint8_t)draw(seed, 8);
	}
	return mark;
}

/* Returns their size in the spool. */
static size_t assert_marks_come_back(const struct pk_mark *marks, uint32_t count)
{
	static uint32_t numbers[1 << 13];
	struct pk_mark *back = calloc(count, sizeof(*back));
	struct pk_block block = { .mark_count = count };
	struct pk_buf packed = { 0 };
	uint32_t lanes = 0;

	for (size_t i = 0; i < count; i++)
		for (; lanes <= marks[i].lane; lanes++)
			numbers[lanes] = 0xffffff - lanes;
	pk_pack_marks(marks, lanes, &block, &packed);
	REQUIRE(back && !packed.failed && packed.len == pk_packed_size(&block));
	pk_number_lanes(&block, packed.data, numbers);
	memcpy((char *)(back + count) - packed.len, packed.data, packed.len);
	pk_unpack_marks(&block, back);
	for (size_t i = 0; i < count; i++) {
		back[i].lane = ~back[i].lane & 0xffffff;
		REQUIRE(are_equal(&marks[i], &back[i]));
	}
	pk_buf_free(&packed);
	free(back);
	return pk_packed_size(&block);
}

static void any_marks_come_back_whole(void)
{
	static struct pk_mark marks[3000];
	uint64_t seed = 5;

	for (unsigned round = 0; round < 3000; round++) {
		/* Now and then, about as many as a block can have forms. */
		uint32_t kinds = round % 50 ? 1 + round % 7 : 900 + round / 15;

		for (uint32_t i = 0; i < kinds; i++) {
			marks[i] = draw_mark(&seed, i ? marks[i - 1].start + marks[i - 1].len : 0);
			marks[i].ts %= round % 50 ? INT64_MAX : 1000;
		}
		assert_marks_come_back(marks, kinds);
		/* With repeats, packing saves room. */
		for (uint32_t i = kinds; i < PK_COUNT(marks); i++) {
			marks[i] = marks[kinds - 1];
			marks[i].start = marks[i - 1].start + marks[i - 1].len;
		}
		assert_marks_come_back(marks, round % 10 ? 40 : PK_COUNT(marks));
	}
}

static void marks_of_few_forms_on_many_lanes_take_little_room(void)
{
	struct pk_mark marks[600];

	for (uint32_t i = 0; i < PK_COUNT(marks); i++)
		marks[i] = (struct pk_mark){ 1700000000000000000 + i, 2 + 70 * i, 68, i & 63,
					     .flags = PK_MARK_TIMED };
	CU_ASSERT(assert_marks_come_back(marks, PK_COUNT(marks)) < 9 * PK_COUNT(marks));
}

static void events_whose_marks_do_not_pack_are_rewritten_like_others(void)
{
	struct pk_buf text = { 0 };
	char *output;

	pk_buf_printf(&text,
		      "[{\"ph\":\"i\",\"pid\":7,\"tid\":1,\"ts\":1000,\"n\":1},%99s"
		      "{\"ph\":\"i\",\"a\":\"%9000s\",\"pid\":7,\"tid\":1,\"ts\":1002,\"n\":2},"
		      "{\"ph\":\"i\",\"pid\":7,\"tid\":1,\"ts\":90000000001000,\"n\":3}]",
		      "", "");
	write_text("in", text.data);
	REQUIRE(merge("out.json", (struct pk_merge_opts){ 0 }, USUAL_CHUNK) == 0);
	output = read_bytes("out.json", NULL);
	ASSERT_CONTAINS(output, "\"pid\":2,\"tid\":1,\"ts\":0,\"n\":1}");
	ASSERT_CONTAINS(output, "\"pid\":2,\"tid\":1,\"ts\":2,\"n\":2}");
	ASSERT_CONTAINS(output, "\"pid\":2,\"tid\":1,\"ts\":90000000000000,\"n\":3}");
	free(output);
	pk_buf_free(&text);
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
	TEST(any_marks_come_back_whole),
	TEST(marks_of_few_forms_on_many_lanes_take_little_room),
	TEST(events_whose_marks_do_not_pack_are_rewritten_like_others),
	TEST(an_input_that_changes_in_either_pass_is_an_error),
	TEST(a_converted_input_that_changes_is_an_error),
	END_OF_TESTS,
};
