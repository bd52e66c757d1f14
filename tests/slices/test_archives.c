/* SPDX-License-Identifier: MIT */
/* Archives of a folder, and zipped slices. */
#include <archive.h>
#include <archive_entry.h>

#include "tests/slices/fixture.h"

enum format {
	TAR,
	TAR_GZ,
	ZIP,
	FORMAT_COUNT
};

struct file {
	const char *name;
	const char *text; /* NULL makes a hard link to the first file */
};

#define PACK(path, format, ...) pack(path, format, (const struct file[]){ __VA_ARGS__, { 0 } })

static void pack(const char *path, enum format format, const struct file *files)
{
	struct archive *writer = archive_write_new();

	if (format == ZIP)
		archive_write_set_format_zip(writer);
	else
		archive_write_set_format_pax_restricted(writer);
	if (format == TAR_GZ)
		archive_write_add_filter_gzip(writer);
	REQUIRE(archive_write_open_filename(writer, path) == ARCHIVE_OK);
	for (const struct file *file = files; file->name; file++) {
		struct archive_entry *entry = archive_entry_new();
		size_t len = file->text ? strlen(file->text) : 0;

		archive_entry_set_pathname(entry, file->name);
		archive_entry_set_mode(entry, AE_IFREG | 0644);
		archive_entry_set_size(entry, (la_int64_t)len);
		archive_entry_set_hardlink(entry, file->text ? NULL : files->name);
		CU_ASSERT_EQUAL(archive_write_header(writer, entry), ARCHIVE_OK);
		CU_ASSERT(!len || archive_write_data(writer, file->text, len) == (la_ssize_t)len);
		archive_entry_free(entry);
	}
	CU_ASSERT_EQUAL(archive_write_free(writer), ARCHIVE_OK);
}

static void pack_shuffled(enum format format)
{
	PACK("a", format, { "./x/run/data/h.slice_1.done", "filesize:6\n" },
	     { "./x/run/data/h.slice_1", "second" }, { "x/run/data/h.slice_0", "first " },
	     { "x/run/data/._h.slice_0", "macOS" },
	     { "x/run/data/h.slice_0.done", "filesize:6\n" });
}

static void members_may_come_in_any_order(void)
{
	for (enum format format = 0; format < FORMAT_COUNT; format++) {
		pack_shuffled(format);
		assert_joins("a", "h", 0, "first second");
		CU_ASSERT_EQUAL(join("a", NULL, "out", 0).code, 0);
		assert_file("out/x/run/data/h.join", "first second");
		unlink("out/x/run/data/h.join");
	}
}

static void an_archive_is_searched_from_the_folder_that_it_wraps(void)
{
	PACK("a", TAR, { "w/job/data/b.log.slice_0", "data" }, { "w/job/a.log.slice_0", "top" },
	     { "w/job/x/c.slice_0", "x" }, { "w/job/y/c.slice_0", "y" });
	assert_warns("a", "log", 0, "top", "a:w/job/a.log.slice_0 is unverified");
	assert_refused("a", "c", 0, -ENOTUNIQ, "w/job/x/c, w/job/y/c");
	assert_warns("a", "y/c", 0, "y", "unverified");
}

static void members_are_verified_like_files(void)
{
	PACK("a", TAR, { "size.slice_0", "A" }, { "size.slice_0.done", "filesize:9" },
	     { "link.slice_0", NULL }, { "twice.slice_0", "old" }, { "twice.slice_0", "new" });
	assert_refused("a", "size", 0, -EBADMSG, "a:size.slice_0 holds 1 byte");
	assert_refused("a", "link", 0, -EBADMSG, "not a regular file");
	assert_refused("a", "twice", 0, -EBADMSG, "duplicate");
	assert_warns("a", "twice", PK_SLICES_FORCE, "new", "duplicate");
}

static void an_archive_needs_an_output_other_than_itself(void)
{
	pack_shuffled(ZIP);
	CU_ASSERT_EQUAL(join("a", "h", NULL, 0).code, -EINVAL);
	CU_ASSERT_EQUAL(join("a", "h", "./a", 0).code, -EINVAL);
	assert_joins("a", "h", 0, "first second");
}

static void member_names_cannot_lead_out_of_the_output_folder(void)
{
	PACK("a", TAR, { "../h.slice_0", "A" });
	assert_refused("a", NULL, PK_SLICES_FORCE, -EINVAL, "'..'");
	PACK("a", ZIP, { "x/../../h.slice_0", "A" });
	assert_refused("a", NULL, PK_SLICES_FORCE, -EINVAL, "'..'");
	PACK("a", TAR, { "/proc/self/cwd//h.slice_0", "A" });
	CU_ASSERT_EQUAL(join("a", NULL, "out", 0).code, 0);
	assert_file("out/proc/self/cwd/h.join", "A");
}

/* Returns 1 if the damage was refused. Otherwise it must have been harmless. */
static int refuses(const char *bytes, size_t len, const char *text)
{
	write_bytes("damaged", bytes, len);
	if (join("damaged", "h", "result", 0).code < 0)
		return 1;
	assert_file("result", text);
	return 0;
}

static void a_cut_archive_never_gives_a_short_stream(void)
{
	for (enum format format = 0; format < FORMAT_COUNT; format++) {
		size_t len, refused = 0;
		char *bytes;

		PACK("a", format, { "h.slice_0", "first " }, { "h.slice_1", "second" });
		bytes = read_bytes("a", &len);
		for (size_t cut = 0; cut < len; cut += format == TAR ? 128 : 1)
			refused += refuses(bytes, cut, "first second");
		CU_ASSERT(refused >= 16);
		free(bytes);
	}
}

static void a_flipped_bit_in_a_tar_gz_never_gives_wrong_bytes(void)
{
	size_t len, refused = 0;
	char text[150] = "", *bytes;
	uint64_t seed = 1;

	for (size_t i = 0; i + 1 < sizeof(text); i++)
		text[i] = (char)('0' + next_random(&seed) % 64);
	PACK("a", TAR_GZ, { "h.slice_0", text });
	bytes = read_bytes("a", &len);
	for (size_t i = 0; i < len; i++) {
		bytes[i] ^= 4;
		refused += refuses(bytes, len, text);
		bytes[i] ^= 4;
	}
	CU_ASSERT(refused > len / 2);
	free(bytes);
}

static void a_padded_tar_gz_is_accepted(void)
{
	pack_shuffled(TAR_GZ);
	REQUIRE(truncate("a", 10240) == 0);
	assert_joins("a", "h", 0, "first second");
}

static void a_file_that_is_no_archive_is_refused(void)
{
	write_text("a", "some text");
	assert_refused("a", "h", 0, -EBADMSG, "not a tar or zip");
	assert_refused("/dev/null", "h", 0, -EINVAL, "neither a folder nor a regular file");
}

static void an_archive_that_is_replaced_between_passes_is_refused(void)
{
	struct pk_slices *set;

	PACK("a", TAR, { "h.slice_0", "A" });
	REQUIRE(pk_slices_open("a", NULL, &set, NULL) == 0);
	PACK("a", TAR, { "g.slice_0", "B" });
	CU_ASSERT_EQUAL(pk_slices_join(set, 0, "result", NULL), -EBADMSG);
	pk_slices_free(set);
}

static void only_the_wanted_stream_counts_against_the_temporary_space(void)
{
	const struct pk_slices_opts opts = { .max_temp_bytes = 4 };

	PACK("a", TAR_GZ, { "big.slice_0", "123" }, { "small.slice_0", "1234" },
	     { "big.slice_1", "45" });
	CU_ASSERT_EQUAL(join_with("a", "small", "result", opts).code, 0);
	CU_ASSERT_EQUAL(join_with("a", "big", "result", opts).code, -E2BIG);
	assert_file("result", "1234");
}

static void an_overlong_member_name_is_refused(void)
{
	char name[5000];

	snprintf(name, sizeof(name), "%04096d.slice_0", 0);
	PACK("a", TAR, { name, "A" });
	assert_refused("a", "0", 0, -E2BIG, "limit of 4095 bytes");
}

static void a_zipped_slice_stands_in_and_is_verified(void)
{
	const struct pk_slices_opts cramped = { .flags = PK_SLICES_UNZIP, .max_temp_bytes = 1 };

	write_slice("d/h.slice_0", "A");
	write_text("d/h.slice_1.done", "filesize:2\n");
	PACK("d/h.slice_1.zip", ZIP, { "notes", "n" }, { "x/h.slice_1", "BB" });
	assert_joins("d", "h", PK_SLICES_UNZIP, "ABB");
	CU_ASSERT_EQUAL(join_with("d", "h", "result", cramped).code, -E2BIG);
	PACK("d/h.slice_1.zip", ZIP, { "any name", "BBB" });
	assert_refused("d", "h", PK_SLICES_UNZIP, -EBADMSG, "h.slice_1.zip holds 3 bytes");
}

static void a_lone_zipped_slice_is_written_out(void)
{
	PACK("h.slice_0.zip", ZIP, { "h.slice_0", "A" });
	ASSERT_TEXT(join(".", "h", NULL, PK_SLICES_UNZIP).result, "./h.join");
	assert_file("h.join", "A");
}

static void a_zip_without_its_slice_is_a_fault(void)
{
	write_slice("d/h.slice_0", "A");
	PACK("d/h.slice_1.zip", ZIP, { "h.slice_2", "C" });
	assert_refused("d", "h", PK_SLICES_UNZIP, -EBADMSG, "not hold exactly one h.slice_1");
	PACK("d/h.slice_1.zip", ZIP, { "one", "1" }, { "two", "2" });
	assert_refused("d", "h", PK_SLICES_UNZIP, -EBADMSG, "not hold exactly one h.slice_1");
	write_text("d/h.slice_1.zip", "no zip");
	assert_warns("d", "h", PK_SLICES_UNZIP | PK_SLICES_FORCE, "A", "h.slice_1.zip: damaged");
}

const struct test archive_tests[] = {
	TEST(members_may_come_in_any_order),
	TEST(an_archive_is_searched_from_the_folder_that_it_wraps),
	TEST(members_are_verified_like_files),
	TEST(an_archive_needs_an_output_other_than_itself),
	TEST(member_names_cannot_lead_out_of_the_output_folder),
	TEST(a_cut_archive_never_gives_a_short_stream),
	TEST(a_flipped_bit_in_a_tar_gz_never_gives_wrong_bytes),
	TEST(a_padded_tar_gz_is_accepted),
	TEST(a_file_that_is_no_archive_is_refused),
	TEST(an_archive_that_is_replaced_between_passes_is_refused),
	TEST(only_the_wanted_stream_counts_against_the_temporary_space),
	TEST(an_overlong_member_name_is_refused),
	TEST(a_zipped_slice_stands_in_and_is_verified),
	TEST(a_lone_zipped_slice_is_written_out),
	TEST(a_zip_without_its_slice_is_a_fault),
	END_OF_TESTS,
};
