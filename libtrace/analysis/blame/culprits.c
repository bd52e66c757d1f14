/* SPDX-License-Identifier: MIT */
/* Chooses the few slices that show a cause. */
#include "libtrace/analysis/blame/contrast.h"

/* A slice must hold this part of the lost time; a kernel, of which there are many, the second. */
#define SLICE_SHARE 5
#define KERNEL_SHARE 20
#define FRAME_SHARE 2
/* A frame is around the cause, not the cause, if it is this part longer than one as slow. */
#define WRAPPER_SHARE 4

struct choice {
	const struct pk_contrast *contrast;
	enum pk_finding_kind kind;
	struct pk_cause cause;
	size_t chosen[PK_MOST_SLICES], count;
	int64_t tightest; /* the least length of a slice that holds the time */
};

static int64_t excess_of(const struct choice *choice, const struct pk_named_time *named)
{
	return named->time[PK_SLOW_SIDE][choice->kind] - named->time[PK_USUAL_SIDE][choice->kind];
}

static bool holds_time(const struct choice *choice, const struct pk_named_time *named)
{
	return excess_of(choice, named) > choice->cause.excess / FRAME_SHARE;
}

/* A frame of the framework that the peer is in as well, such as _call_impl, says nothing. */
static bool frame_holds_time(const struct choice *choice, const struct pk_named_time *named)
{
	int64_t excess = excess_of(choice, named);

	return named->is_frame && choice->kind != PK_FINDING_COMPUTE && holds_time(choice, named) &&
	       (!named->is_framework ||
		named->time[PK_USUAL_SIDE][choice->kind] < excess / WRAPPER_SHARE);
}

static bool may_be_chosen(const struct choice *choice, size_t name)
{
	const struct pk_named_time *named = &choice->contrast->times[name];
	bool is_work = choice->kind == PK_FINDING_COMPUTE || choice->kind == PK_FINDING_COPY;

	for (size_t i = 0; i < choice->count; i++)
		if (choice->chosen[i] == name)
			return false;
	if (named->is_frame)
		return frame_holds_time(choice, named) &&
		       named->length - choice->tightest <= choice->tightest / WRAPPER_SHARE;
	if (is_work && !choice->count)
		return excess_of(choice, named) > 0;
	return excess_of(choice, named) >
	       choice->cause.excess / (is_work ? KERNEL_SHARE : SLICE_SHARE);
}

/* Slices go by their excess. Then come the user's frames, which all have the same, in call order.
 */
static bool says_more(const struct choice *choice, const struct pk_named_time *a,
		      const struct pk_named_time *b)
{
	if (a->is_frame != b->is_frame)
		return b->is_frame;
	if (!a->is_frame)
		return excess_of(choice, a) > excess_of(choice, b);
	return a->is_framework != b->is_framework ? b->is_framework : a->depth < b->depth;
}

static bool choose_next(struct choice *choice)
{
	const struct pk_contrast *contrast = choice->contrast;
	const struct pk_named_time *best = NULL;

	for (size_t i = 0; i < contrast->names.count; i++)
		if (may_be_chosen(choice, i) &&
		    (!best || says_more(choice, &contrast->times[i], best)))
			best = &contrast->times[i];
	if (!best)
		return false;
	for (size_t side = 0; !choice->count && side < PK_SIDE_COUNT; side++)
		choice->cause.time[side] = best->time[side][choice->kind];
	choice->cause.slices[choice->count] =
		pk_names_get(&contrast->names, best - contrast->times, NULL);
	choice->chosen[choice->count++] = best - contrast->times;
	return true;
}

struct pk_cause pk_contrast_cause(const struct pk_contrast *contrast, enum pk_finding_kind kind)
{
	struct choice choice = { contrast, kind, .tightest = INT64_MAX };

	choice.cause.excess = contrast->sides[PK_SLOW_SIDE].time[kind] -
			      contrast->sides[PK_USUAL_SIDE].time[kind];
	if (choice.cause.excess <= 0)
		return (struct pk_cause){ 0 };
	for (size_t i = 0; i < contrast->names.count; i++)
		if (contrast->times[i].is_frame ? frame_holds_time(&choice, &contrast->times[i])
						: holds_time(&choice, &contrast->times[i]))
			choice.tightest = PK_MIN(choice.tightest, contrast->times[i].length);
	while (choice.count < PK_MOST_SLICES && choose_next(&choice))
		;
	for (size_t i = 0; !choice.count && kind == PK_FINDING_HOST && i < 2; i++)
		if (contrast->between[i] && contrast->longest_gap)
			choice.cause.between[i] =
				pk_names_get(&contrast->names, contrast->between[i] - 1, NULL);
	return choice.cause;
}
