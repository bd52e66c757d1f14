/* SPDX-License-Identifier: MIT */
#include "libslices/verify.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/buf.h"
#include "common/text.h"

#define MAX_WARNINGS_PER_STREAM 20

static const struct {
	char name[16];
	bool fault;
} kinds[] = {
	[PK_SLICES_PROBLEM_GAP] = { "gap", true },
	[PK_SLICES_PROBLEM_DUPLICATE] = { "duplicate", true },
	[PK_SLICES_PROBLEM_SIZE] = { "size", true },
	[PK_SLICES_PROBLEM_ZIPPED] = { "zipped", true },
	[PK_SLICES_PROBLEM_UNREADABLE] = { "unreadable", true },
	[PK_SLICES_PROBLEM_BAD_DONE] = { "bad_done", true },
	[PK_SLICES_PROBLEM_AGED] = { "aged", false },
	[PK_SLICES_PROBLEM_NO_DONE] = { "no_done", false },
	[PK_SLICES_PROBLEM_STRAY] = { "stray", false },
};

const char *pk_slices_problem_name(enum pk_slices_problem_kind kind)
{
	return (size_t)kind < PK_COUNT(kinds) ? kinds[kind].name : NULL;
}

const char *pk_slices_state_name(enum pk_slices_state state)
{
	static const char names[][16] = {
		[PK_SLICES_STATE_UNCHECKED] = "unchecked",
		[PK_SLICES_STATE_VERIFIED] = "verified",
		[PK_SLICES_STATE_WARNING] = "warning",
		[PK_SLICES_STATE_BROKEN] = "broken",
	};

	return (size_t)state < PK_COUNT(names) ? names[state] : NULL;
}

const struct pk_slices_problem *pk_slices_get_problem(const struct pk_slices *set, size_t index,
						      size_t problem)
{
	if (index >= set->stream_count || problem >= set->streams[index].info.problem_count)
		return NULL;
	return &set->streams[index].problems[problem];
}

int pk_slices_add_problem(struct stream *stream, enum pk_slices_problem_kind kind, uint64_t first,
			  uint64_t last, struct pk_error *err, const char *format, ...)
{
	va_list args;
	char *message;
	int len;

	if (PK_GROW(stream->problems, stream->problem_capacity, stream->info.problem_count + 1) < 0)
		return pk_fail_nomem(err);
	va_start(args, format);
	len = vasprintf(&message, format, args);
	va_end(args);
	if (len < 0)
		return pk_fail_nomem(err);
	stream->problems[stream->info.problem_count++] =
		(struct pk_slices_problem){ kind, kinds[kind].fault, first, last, message };
	return 0;
}

void pk_slices_clear_problems(struct stream *stream)
{
	for (size_t i = 0; i < stream->info.problem_count; i++)
		free((char *)stream->problems[i].message);
	free(stream->problems);
	stream->problems = NULL;
	stream->problem_capacity = stream->info.problem_count = 0;
}

/* Returns their number. *first is set if there are any. */
static size_t count_faults(const struct stream *stream, const char **first)
{
	size_t count = 0;

	for (size_t i = 0; i < stream->info.problem_count; i++)
		if (stream->problems[i].fault && count++ == 0)
			*first = stream->problems[i].message;
	return count;
}

enum pk_slices_state pk_slices_judge(const struct stream *stream)
{
	const char *first;

	if (count_faults(stream, &first))
		return PK_SLICES_STATE_BROKEN;
	return stream->info.problem_count ? PK_SLICES_STATE_WARNING : PK_SLICES_STATE_VERIFIED;
}

/* Faults come first, so that the cap never hides them behind lesser problems. */
static void warn_of_problems(const struct pk_slices *set, const struct stream *stream)
{
	size_t count = stream->info.problem_count, told = 0;

	for (int fault = 1; fault >= 0; fault--) {
		for (size_t i = 0; i < count && told < MAX_WARNINGS_PER_STREAM; i++) {
			if (stream->problems[i].fault == fault) {
				pk_warn(&set->hooks, "%s", stream->problems[i].message);
				told++;
			}
		}
	}
	if (told < count)
		pk_warn(&set->hooks, "%s has %zu more problem%s",
			pk_slices_locate(set, stream, "").text, count - told,
			pk_plural(count - told));
}

int pk_slices_raise_problems(const struct pk_slices *set, const struct stream *stream,
			     struct pk_error *err)
{
	const char *first = NULL;
	size_t faults = set->flags & PK_SLICES_FORCE ? 0 : count_faults(stream, &first);

	if (faults == 1)
		return pk_fail(err, -EBADMSG, "%s", first);
	if (faults)
		return pk_fail(err, -EBADMSG, "%s (the first of %zu faults)", first, faults);
	warn_of_problems(set, stream);
	return 0;
}
