/* SPDX-License-Identifier: MIT */
#include "libtrace/analysis/blame/samples.h"

#include <stdlib.h>

int pk_samples_add(struct pk_samples *samples, struct pk_round *round, uint64_t group,
		   int64_t value)
{
	if (PK_GROW(samples->list, samples->capacity, samples->count + 1) < 0)
		return -ENOMEM;
	samples->list[samples->count++] = (struct pk_sample){ round, group, .value = value };
	return 0;
}

static int by_group(const void *a, const void *b)
{
	const struct pk_sample *left = *(struct pk_sample *const *)a;
	const struct pk_sample *right = *(struct pk_sample *const *)b;
	int order = PK_COMPARE(left->group, right->group);

	order = order ? order : PK_COMPARE(left->value, right->value);
	return order ? order : PK_COMPARE(left, right);
}

bool pk_next_group(const struct pk_samples *samples, struct pk_sample_group *group)
{
	size_t first = group->samples ? group->samples + group->count - samples->order : 0;
	size_t end = first;

	while (end < samples->order_count &&
	       samples->order[end]->group == samples->order[first]->group)
		end++;
	*group = (struct pk_sample_group){ samples->order + first, end - first };
	return group->count;
}

int pk_samples_group(struct pk_samples *samples)
{
	size_t count = 0;

	samples->order = calloc(samples->count + 1, sizeof(struct pk_sample *));
	if (!samples->order)
		return -ENOMEM;
	for (; samples->order_count < samples->count; samples->order_count++)
		samples->order[samples->order_count] = &samples->list[samples->order_count];
	qsort(samples->order, samples->count, sizeof(struct pk_sample *), by_group);
	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);) {
		bool has_peers = false;

		for (size_t i = 1; i < group.count; i++)
			has_peers |= group.samples[i]->round->rank != group.samples[0]->round->rank;
		for (size_t i = 0; has_peers && i < group.count; i++) {
			group.samples[i]->has_peers = true;
			samples->order[count++] = group.samples[i];
		}
	}
	samples->order_count = count;
	return 0;
}

void pk_samples_free(struct pk_samples *samples)
{
	free(samples->list);
	free(samples->order);
}

struct pk_sample *pk_usual_sample(struct pk_sample_group group)
{
	size_t sound = 0, place = 0;

	for (size_t i = 0; i < group.count; i++)
		sound += !group.samples[i]->is_slow;
	for (size_t i = 0; i < group.count; i++)
		if (!group.samples[i]->is_slow && place++ == (sound - 1) / 2)
			return group.samples[i];
	return NULL;
}
