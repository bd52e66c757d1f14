/* SPDX-License-Identifier: MIT */
/* What differs in the set-up of two runs. What only one of them tells is no difference. */
#include <stdio.h>

#include "libtrace/analysis/compare/compare.h"

struct listing {
	struct pk_summary *after;
	size_t capacity;
};

static void compare_texts(struct listing *listing, const char *what, const char *before,
			  const char *after)
{
	struct pk_summary *summary = listing->after;
	size_t *count = &summary->comparison->difference_count;

	if (!before || !after || strcmp(before, after) == 0)
		return;
	if (PK_GROW(summary->differences, listing->capacity, *count + 1) < 0)
		summary->texts.failed = true;
	else
		summary->differences[(*count)++] =
			(struct pk_difference){ pk_texts_copy(&summary->texts, what),
						pk_texts_copy(&summary->texts, before),
						pk_texts_copy(&summary->texts, after) };
}

static void compare_counts(struct listing *listing, const char *what, size_t before, size_t after)
{
	char texts[2][24];

	snprintf(texts[0], sizeof(texts[0]), "%zu", before);
	snprintf(texts[1], sizeof(texts[1]), "%zu", after);
	compare_texts(listing, what, texts[0], texts[1]);
}

static const char *fact_of(const struct pk_summary *summary, const char *what)
{
	for (size_t i = 0; i < summary->fact_count; i++)
		if (strcmp(summary->facts[i].what, what) == 0)
			return summary->facts[i].value;
	return NULL;
}

static size_t job_size(const struct pk_summary_overview *overview)
{
	return overview->rank_count + (size_t)overview->missing_rank_count;
}

int pk_list_differences(const struct pk_summary *before, struct pk_summary *after)
{
	const struct pk_summary_overview *old = &before->overview, *new = &after->overview;
	struct listing listing = { after, 0 };

	compare_texts(&listing, "device", old->device_model, new->device_model);
	compare_counts(&listing, "ranks", job_size(old), job_size(new));
	if (job_size(old) == job_size(new))
		compare_counts(&listing, "ranks recorded", old->rank_count, new->rank_count);
	if (!before->has_steps_alone && (pk_wide)old->device_count * new->rank_count !=
						(pk_wide) new->device_count * old->rank_count)
		compare_counts(&listing, "devices", old->device_count, new->device_count);
	for (size_t i = 0; i < after->fact_count; i++)
		compare_texts(&listing, after->facts[i].what, fact_of(before, after->facts[i].what),
			      after->facts[i].value);
	return after->texts.failed ? -ENOMEM : 0;
}
