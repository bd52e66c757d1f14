/* SPDX-License-Identifier: MIT */
#include "tests/slices/fixture.h"

void write_slice(const char *path, const char *text)
{
	char done[256], record[128];

	write_text(path, text);
	snprintf(done, sizeof(done), "%s.done", path);
	snprintf(record, sizeof(record), "filesize:%zu\nstarttime:0\nendtime  :0\n", strlen(text));
	write_text(done, record);
}

static void note_warning(void *user, const struct pk_error *what)
{
	struct outcome *outcome = user;
	size_t len = strlen(outcome->warnings);

	snprintf(outcome->warnings + len, sizeof(outcome->warnings) - len, "%s\n", what->message);
}

static int join_named(struct pk_slices *set, const char *name, const char *output,
		      struct outcome *outcome)
{
	size_t index;
	int r = pk_slices_select(set, name, &index, &outcome->err);

	if (r == 0)
		r = pk_slices_join(set, index, output, &outcome->err);
	if (r == 0)
		snprintf(outcome->result, sizeof(outcome->result), "%s",
			 pk_slices_get_stream(set, index)->result);
	return r;
}

struct outcome join_with(const char *dir, const char *name, const char *output,
			 struct pk_slices_opts opts)
{
	struct outcome outcome = { 0 };
	struct pk_slices *set;

	opts.size = sizeof(opts);
	if (!opts.user) {
		opts.warn = note_warning;
		opts.user = &outcome;
	}
	outcome.code = pk_slices_open(dir, &opts, &set, &outcome.err);
	if (outcome.code == 0)
		outcome.code = name ? join_named(set, name, output, &outcome)
				    : pk_slices_join_all(set, output, &outcome.err);
	pk_slices_free(set);
	CU_ASSERT_EQUAL(outcome.err.code, outcome.code);
	return outcome;
}

struct outcome join(const char *dir, const char *name, const char *output, unsigned flags)
{
	return join_with(dir, name, output, (struct pk_slices_opts){ .flags = flags });
}

void assert_file(const char *path, const char *text)
{
	char *actual = read_bytes(path, NULL);

	ASSERT_TEXT(actual, text);
	free(actual);
}

void assert_warns(const char *dir, const char *name, unsigned flags, const char *text,
		  const char *warning)
{
	struct outcome outcome = join(dir, name, "result", flags);

	ASSERT_TEXT(outcome.err.message, "");
	if (warning)
		ASSERT_CONTAINS(outcome.warnings, warning);
	else
		ASSERT_TEXT(outcome.warnings, "");
	assert_file("result", text);
	unlink("result");
}

void assert_joins(const char *dir, const char *name, unsigned flags, const char *text)
{
	assert_warns(dir, name, flags, text, NULL);
}

void assert_refused(const char *dir, const char *name, unsigned flags, int code,
		    const char *message)
{
	size_t entries = count_entries(".");
	struct outcome outcome = join(dir, name, "result", flags);

	CU_ASSERT_EQUAL(outcome.code, code);
	ASSERT_CONTAINS(outcome.err.message, message);
	CU_ASSERT_EQUAL(count_entries("."), entries);
}
