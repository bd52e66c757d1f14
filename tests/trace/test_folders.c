/* SPDX-License-Identifier: MIT */
/* Random folders, as users leave them: each event comes out once, or the merge fails. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <profkit/trace.h>

#include "common/buf.h"
#include "common/text.h"
#include "libtrace/io/fingerprint.h"
#include "tests/trace/suites.h"

#define SEEDS 150
#define MOST_NODES 3
#define MOST_GPUS 3
#define EVENTS 3
#define MOST_FILES 64
#define PATH_SIZE 64

struct folder {
	uint64_t random;
	unsigned seed;
	bool ranked;
	bool may_fail; /* it has damage, or merges that overlap */
	bool is_recorded[MOST_NODES][MOST_GPUS];
	char files[MOST_FILES][PATH_SIZE];
	size_t file_count;
};

static unsigned below(struct folder *folder, unsigned limit)
{
	return (unsigned)(next_random(&folder->random) % limit);
}

static const char *new_file(struct folder *folder, const char *stem, const char *ending)
{
	char path[PATH_SIZE];

	REQUIRE(folder->file_count < MOST_FILES);
	REQUIRE(snprintf(path, sizeof(path), "%s%s", stem, ending) < PATH_SIZE);
	return memcpy(folder->files[folder->file_count++], path, PATH_SIZE);
}

static int merge(const char *input, const char *output, unsigned flags)
{
	const struct pk_merge_opts opts = { .size = sizeof(opts), .flags = flags, .threads = 1 };

	return pk_merge_run(&input, 1, output, &opts, NULL, NULL);
}

/* All traces have the same size and times, and every node's the same names. */
static void write_trace(const struct folder *folder, const char *path, unsigned node, unsigned gpu)
{
	struct pk_buf text = { 0 };

	pk_buf_puts(&text, "{\"traceEvents\":[");
	for (unsigned i = 0; i < EVENTS; i++)
		pk_buf_printf(&text,
			      "%s{\"ph\":\"X\",\"name\":\"e%u%u%u\",\"pid\":1,\"ts\":%u,\"dur\":1}",
			      i ? "," : "", node, gpu, i, 10 * i);
	pk_buf_puts(&text, "]");
	if (folder->ranked)
		pk_buf_printf(&text, ",\"distributedInfo\":{\"rank\":%u}", node * MOST_GPUS + gpu);
	pk_buf_puts(&text, "}");
	REQUIRE(!text.failed);
	write_bytes(path, text.data, text.len);
	pk_buf_free(&text);
}

static void write_gzip(const char *path, const char *text, size_t len)
{
	gzFile file = gzopen(path, "wb");

	REQUIRE(file && gzwrite(file, text, (unsigned)len) == (int)len && gzclose(file) == Z_OK);
}

/* Without a rank, a copy under another name cannot be told from another recording. */
static void add_copy(struct folder *folder, const char *path)
{
	size_t len;
	char *text = read_bytes(path, &len);
	unsigned kind = below(folder, 8);

	if (kind == 0)
		REQUIRE(link(path, new_file(folder, path, ".hard")) == 0);
	else if (kind == 1)
		REQUIRE(symlink(strrchr(path, '/') + 1, new_file(folder, path, ".soft")) == 0);
	else if (kind == 2)
		write_gzip(new_file(folder, path, ".gz"), text, len);
	else if (kind == 3 && folder->ranked)
		write_bytes(new_file(folder, path, ".bak"), text, len);
	free(text);
}

/* A node leaves its traces, or their merge, or both. */
static void add_node(struct folder *folder, unsigned node)
{
	unsigned kept = below(folder, 3), first = below(folder, MOST_GPUS);
	char path[PATH_SIZE];

	for (unsigned gpu = 0; gpu < MOST_GPUS; gpu++) {
		snprintf(path, sizeof(path), "local/gpu%u.json", gpu);
		unlink(path);
		if (gpu != first && !below(folder, 3))
			continue;
		folder->is_recorded[node][gpu] = true;
		write_trace(folder, path, node, gpu);
		if (kept == 0 || (kept == 1 && folder->ranked && gpu == first))
			continue;
		snprintf(path, sizeof(path), "%u/node%u/gpu%u", folder->seed, node, gpu);
		write_trace(folder, new_file(folder, path, ".json"), node, gpu);
		add_copy(folder, folder->files[folder->file_count - 1]);
	}
	if (kept == 2)
		return;
	snprintf(path, sizeof(path), "%u/node%u", folder->seed, node);
	REQUIRE(merge("local", new_file(folder, path, ".json"), 0) == 0);
	add_copy(folder, folder->files[folder->file_count - 1]);
}

static void add_earlier_result(struct folder *folder, const char *name, const char *ending,
			       unsigned flags)
{
	REQUIRE(merge(name, new_file(folder, name, ending), flags) == 0);
}

static void punch_hole(struct folder *folder)
{
	const char *path = folder->files[below(folder, (unsigned)folder->file_count)];
	size_t len, start;
	char *text = read_bytes(path, &len);

	start = below(folder, 3) ? below(folder, (unsigned)len - 1) : 0;
	memset(text + start, 0, 2 + below(folder, (unsigned)(len - start - 1)));
	write_bytes(path, text, len);
	free(text);
	folder->may_fail = true;
}

static void assert_each_event_once(const struct folder *folder, const char *output)
{
	char *text = read_bytes(output, NULL), name[16];

	for (unsigned i = 0; i < MOST_NODES * MOST_GPUS * EVENTS; i++) {
		unsigned node = i / EVENTS / MOST_GPUS, gpu = i / EVENTS % MOST_GPUS, count = 0;

		snprintf(name, sizeof(name), "\"e%u%u%u\"", node, gpu, i % EVENTS);
		for (const char *p = text; (p = strstr(p, name)); p++)
			count++;
		if (count != folder->is_recorded[node][gpu])
			printf("# seed %u: %s comes %u times\n", folder->seed, name, count);
		REQUIRE(count == folder->is_recorded[node][gpu]);
	}
	free(text);
}

/* Of all files but those that are the one at the output's name. */
static void read_files(const struct folder *folder, const bool *is_left_out, struct pk_buf *all)
{
	for (size_t i = 0, len; i < folder->file_count; i++) {
		char *text = read_bytes(folder->files[i], &len);

		pk_buf_add(all, text, is_left_out[i] ? 0 : len);
		free(text);
	}
	REQUIRE(!all->failed);
}

static void check_merge(struct folder *folder, const char *name, const char *output)
{
	struct pk_buf before = { 0 }, after = { 0 };
	bool is_result[MOST_FILES] = { false };
	int r;

	/* Only a merge may be replaced, and then no event may go missing. */
	for (size_t i = 0; i < folder->file_count; i++) {
		char *text = read_bytes(folder->files[i], NULL);

		is_result[i] =
			strstr(text, "\"profkit\"") && pk_starts_with(folder->files[i], output);
		free(text);
	}
	read_files(folder, is_result, &before);
	r = merge(name, output, 0);
	read_files(folder, is_result, &after);
	REQUIRE(before.len == after.len &&
		(!after.len || !memcmp(before.data, after.data, after.len)));
	if (r == 0)
		assert_each_event_once(folder, output);
	else
		REQUIRE(folder->may_fail || (r == -EEXIST && strchr(output, '/')));
	pk_buf_free(&before);
	pk_buf_free(&after);
}

static void each_event_of_a_folder_comes_once_and_no_input_changes(void)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		struct folder folder = { seed, seed, .ranked = seed % 2 };
		char name[PATH_SIZE];
		const char *target;

		snprintf(name, sizeof(name), "%u", seed);
		REQUIRE(mkdir(name, 0777) == 0);
		for (unsigned node = 0; node < MOST_NODES; node++) {
			if (node == 0 || below(&folder, 4))
				add_node(&folder, node);
			if (node == 1 && folder.ranked && below(&folder, 2))
				add_earlier_result(&folder, name, "/so-far.json", 0);
		}
		if (folder.ranked && below(&folder, 2))
			add_earlier_result(&folder, name, "/cut.json", PK_MERGE_STRIP_ARGS);
		if (below(&folder, 2))
			add_earlier_result(&folder, name, "/all.json", 0);
		if (!below(&folder, 4))
			punch_hole(&folder);
		unlink("out.json");
		check_merge(&folder, name, "out.json");
		target = folder.files[below(&folder, (unsigned)folder.file_count)];
		if (pk_ends_with(target, ".json"))
			check_merge(&folder, name, target);
	}
}

static uint64_t fingerprint_in_pieces(const char *text, size_t len, size_t piece)
{
	struct pk_fingerprint state = { 0 };

	for (size_t at = 0; at < len; at += piece)
		pk_fingerprint_add(&state, text + at, PK_MIN(piece, len - at));
	return pk_fingerprint_finish(&state);
}

static void a_fingerprint_depends_on_every_byte_and_not_on_the_pieces(void)
{
	static char text[100003];
	uint64_t random = 1, whole;

	for (size_t i = 0; i < sizeof(text); i++)
		text[i] = (char)next_random(&random);
	whole = fingerprint_in_pieces(text, sizeof(text), sizeof(text));
	for (size_t piece = 1; piece < sizeof(text); piece = piece * 3 / 2 + 1)
		CU_ASSERT(fingerprint_in_pieces(text, sizeof(text), piece) == whole);
	for (size_t i = 0; i < sizeof(text); i += i < sizeof(text) - 300 ? 211 : 1) {
		text[i] ^= 1;
		CU_ASSERT(fingerprint_in_pieces(text, sizeof(text), sizeof(text)) != whole);
		text[i] ^= 1;
	}
}

const struct test folder_tests[] = {
	TEST(each_event_of_a_folder_comes_once_and_no_input_changes),
	TEST(a_fingerprint_depends_on_every_byte_and_not_on_the_pieces),
	END_OF_TESTS,
};
