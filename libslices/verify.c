/* SPDX-License-Identifier: MIT */
#include "libslices/verify.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/dir.h"
#include "common/text.h"
#include "libslices/storage.h"

struct inspection {
	struct pk_slices *set;
	struct stream *stream;
	struct pk_error *err;
	uint64_t expected; /* the number that should come next */
	/* A run of slices with no .done, which makes one problem rather than thousands. */
	uint64_t unconfirmed_first;
	uint64_t unconfirmed_count;
};

/* The files that bear one number, best first. */
struct group {
	struct piece *pieces;
	size_t count;
};

#define LOCATE(in, piece) (pk_slices_locate_piece((in)->set, (in)->stream, piece).text)

static int add_range(struct inspection *in, enum pk_slices_problem_kind kind, uint64_t first,
		     uint64_t last, const char *what)
{
	struct location path = pk_slices_locate(in->set, in->stream, SLICE_MARK);

	if (first == last)
		return pk_slices_add_problem(in->stream, kind, first, last, in->err,
					     "%s%" PRIu64 " is %s", path.text, first, what);
	return pk_slices_add_problem(in->stream, kind, first, last, in->err,
				     "%s%" PRIu64 " to slice_%" PRIu64 " are %s", path.text, first,
				     last, what);
}

static int end_unconfirmed_run(struct inspection *in)
{
	uint64_t count = in->unconfirmed_count;

	in->unconfirmed_count = 0;
	if (!count)
		return 0;
	return add_range(in, PK_SLICES_PROBLEM_NO_DONE, in->unconfirmed_first,
			 in->unconfirmed_first + (count - 1),
			 "unverified: no .done file gives a size, so the data may be cut short");
}

static int note_unconfirmed(struct inspection *in, uint64_t number)
{
	int r = number == in->unconfirmed_first + in->unconfirmed_count ? 0
									: end_unconfirmed_run(in);

	if (in->unconfirmed_count++ == 0)
		in->unconfirmed_first = number;
	return r;
}

PK_PRINTF(4)
static int add_problem(struct inspection *in, enum pk_slices_problem_kind kind, uint64_t number,
		       const char *format, ...)
{
	char message[PK_MESSAGE_SIZE];
	va_list args;
	int r = end_unconfirmed_run(in);

	if (r < 0)
		return r;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return pk_slices_add_problem(in->stream, kind, number, number, in->err, "%s", message);
}

static int check_sequence(struct inspection *in, uint64_t number)
{
	uint64_t first = in->expected;
	int r;

	in->expected = number + 1;
	if (number == first)
		return 0;
	r = end_unconfirmed_run(in);
	if (r < 0)
		return r;
	if (first > 0)
		return add_range(in, PK_SLICES_PROBLEM_GAP, first, number - 1, "missing");
	if (pk_slices_may_age(in->stream->info.name))
		return add_range(in, PK_SLICES_PROBLEM_AGED, 0, number - 1,
				 "gone, probably through ageing, so the stream starts late");
	return add_range(in, PK_SLICES_PROBLEM_GAP, 0, number - 1,
			 "missing, and this kind of stream is never aged");
}

/* The group's best piece of that kind after the one given, which may be NULL. */
static struct piece *next_of_kind(struct group group, enum piece_kind kind, struct piece *after)
{
	for (size_t i = after ? (size_t)(after - group.pieces) + 1 : 0; i < group.count; i++)
		if (group.pieces[i].kind == kind)
			return &group.pieces[i];
	return NULL;
}

static int measure(struct inspection *in, struct piece *piece)
{
	if (pk_slices_is_archive(in->set) || piece->unzipped)
		return 0;
	return pk_slices_measure_file(in->set, in->stream, piece, in->err);
}

static int check_size(struct inspection *in, struct group group, const struct piece *slice)
{
	struct piece *done = next_of_kind(group, PIECE_DONE, NULL);
	int r;

	while (done && done->digits != slice->digits)
		done = next_of_kind(group, PIECE_DONE, done);
	r = done ? measure(in, done) : 0;
	if (r < 0)
		return r;
	if (!done || (done->regular && done->verdict == DONE_EMPTY))
		return note_unconfirmed(in, slice->number);
	if (!done->regular || done->verdict == DONE_MALFORMED)
		return add_problem(in, PK_SLICES_PROBLEM_BAD_DONE, slice->number,
				   "%s is not a short text file with one line filesize:BYTES",
				   LOCATE(in, done));
	if (done->size != slice->size)
		return add_problem(in, PK_SLICES_PROBLEM_SIZE, slice->number,
				   "%s holds %" PRIu64 " byte%s, but its .done file says %" PRIu64,
				   LOCATE(in, slice), slice->size, pk_plural(slice->size),
				   done->size);
	in->stream->info.verified++;
	return 0;
}

/* Returns 1 if the slice's bytes can be had, or 0 after noting why not. */
static int make_readable(struct inspection *in, struct piece *slice)
{
	struct pk_error why;
	int r;

	if (slice->kind == PIECE_ZIP && !(in->set->flags & PK_SLICES_UNZIP))
		return add_problem(in, PK_SLICES_PROBLEM_ZIPPED, slice->number,
				   "%s is the only copy of its slice", LOCATE(in, slice));
	r = measure(in, slice);
	if (r < 0)
		return r;
	if (!slice->regular)
		return add_problem(in, PK_SLICES_PROBLEM_UNREADABLE, slice->number,
				   "%s is not a regular file", LOCATE(in, slice));
	if (slice->kind != PIECE_ZIP || slice->unzipped)
		return 1;
	r = pk_slices_unzip(in->set, in->stream, slice, &why);
	if (r == -EBADMSG)
		return add_problem(in, PK_SLICES_PROBLEM_UNREADABLE, slice->number, "%s",
				   why.message);
	return r < 0 ? pk_fail(in->err, r, "%s", why.message) : 1;
}

static int check_unique(struct inspection *in, struct group group, struct piece *slice)
{
	const struct piece *twin = next_of_kind(group, slice->kind, slice);

	if (!twin)
		return 0;
	if (twin->digits == slice->digits)
		return add_problem(in, PK_SLICES_PROBLEM_DUPLICATE, slice->number,
				   "%s has a duplicate earlier in the archive", LOCATE(in, slice));
	return add_problem(in, PK_SLICES_PROBLEM_DUPLICATE, slice->number,
			   "%s is a duplicate: it has the number of %s", LOCATE(in, twin),
			   pk_path_base(LOCATE(in, slice)));
}

static int check_slice(struct inspection *in, struct group group, struct piece *slice)
{
	int r = check_unique(in, group, slice);

	if (r == 0)
		r = make_readable(in, slice);
	if (r <= 0)
		return r;
	slice->taken = true;
	in->stream->info.slices++;
	in->stream->info.bytes += slice->size;
	return check_size(in, group, slice);
}

static int check_group(struct inspection *in, struct group group)
{
	struct piece *slice = next_of_kind(group, PIECE_SLICE, NULL);
	const struct piece *done = next_of_kind(group, PIECE_DONE, NULL);
	uint64_t number = group.pieces->number;
	int r;

	if (!slice)
		slice = next_of_kind(group, PIECE_ZIP, NULL);
	if (!slice && !done)
		return add_problem(
			in, PK_SLICES_PROBLEM_STRAY, number,
			"%s is ignored: it has an unknown ending, and no slice has its number",
			LOCATE(in, group.pieces));
	r = check_sequence(in, number);
	if (r < 0)
		return r;
	if (!slice)
		return add_problem(in, PK_SLICES_PROBLEM_GAP, number,
				   "%s exists, but its slice is missing", LOCATE(in, done));
	return check_slice(in, group, slice);
}

static int check_groups(struct inspection *in)
{
	struct piece *pieces = in->stream->pieces;
	size_t count = in->stream->piece_count;

	for (size_t start = 0, end = 0; start < count; start = end) {
		int r = pk_progress(&in->set->hooks, "verifying", start, count, in->err);

		while (end < count && pieces[end].number == pieces[start].number)
			pieces[end++].taken = false;
		if (r == 0)
			r = check_group(in, (struct group){ &pieces[start], end - start });
		if (r < 0)
			return r;
	}
	return end_unconfirmed_run(in);
}

int pk_slices_inspect(struct pk_slices *set, size_t index, struct pk_error *err)
{
	struct inspection in = { .set = set, .err = err };
	int r = pk_slices_check_index(set, index, err);

	if (r < 0 || set->streams[index].info.state != PK_SLICES_STATE_UNCHECKED)
		return r;
	in.stream = &set->streams[index];
	r = check_groups(&in);
	if (r < 0) {
		pk_slices_clear_problems(in.stream);
		in.stream->info.slices = in.stream->info.bytes = in.stream->info.verified = 0;
		return r;
	}
	in.stream->info.state = pk_slices_judge(in.stream);
	return 0;
}

int pk_slices_verify(struct pk_slices *set, size_t index, struct pk_error *err)
{
	int r = pk_slices_inspect(set, index, err);

	if (r == 0)
		r = pk_slices_raise_problems(set, &set->streams[index], err);
	if (r == 0 && !set->streams[index].info.slices)
		return pk_fail(err, -EBADMSG, "%s has no usable slice",
			       pk_slices_locate(set, &set->streams[index], "").text);
	return r;
}
