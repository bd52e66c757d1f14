/* SPDX-License-Identifier: MIT */
#include "libtrace/analysis/usage/sums.h"

#include <stdlib.h>

#include "libtrace/plan/job/fit.h"

static struct pk_named_sum *find(struct pk_sums *sums, const void *key, size_t len)
{
	size_t count = sums->keys.count;
	ssize_t number;

	if (count == sums->capacity && PK_GROW(sums->list, sums->capacity, count + 1) < 0)
		return NULL;
	number = pk_names_add(&sums->keys, key, len);
	if (number == (ssize_t)count)
		sums->list[number] = (struct pk_named_sum){ 0 };
	return number < 0 ? NULL : &sums->list[number];
}

struct pk_named_sum *pk_sum_of_text(struct pk_sums *sums, unsigned kind, uint32_t text)
{
	char key[1 + sizeof(text)] = { (char)kind };

	memcpy(key + 1, &text, sizeof(text));
	return find(sums, key, sizeof(key));
}

static void add(struct pk_named_sum *sum, const struct pk_named_sum *more)
{
	sum->calls += more->calls;
	sum->has_operator |= more->has_operator;
	pk_keep_longest(&sum->longest, more->longest);
	sum->ns = pk_sum(sum->ns, more->ns);
	sum->copy_ns = pk_sum(sum->copy_ns, more->copy_ns);
	sum->transfer_ns = pk_sum(sum->transfer_ns, more->transfer_ns);
	pk_step_sum_add(&sum->in_steps, PK_SAMPLED_STEPS, more->in_steps.calls, more->in_steps.ns);
	for (size_t i = 0; i < PK_SAMPLED_STEPS; i++)
		sum->in_steps.samples[i] =
			pk_sum(sum->in_steps.samples[i], more->in_steps.samples[i]);
}

int pk_sums_share(struct pk_sums *by_name, const struct pk_sums *by_text, const char *const *texts)
{
	struct pk_buf name = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < by_text->keys.count; i++) {
		const char *key = pk_names_get(&by_text->keys, i, NULL);
		struct pk_named_sum *sum;
		uint32_t text;

		memcpy(&text, key + 1, sizeof(text));
		name.len = 0;
		pk_buf_add(&name, key, 1);
		pk_buf_puts(&name, texts[text]);
		sum = name.failed ? NULL : find(by_name, name.data, name.len);
		if (sum)
			add(sum, &by_text->list[i]);
		else
			r = -ENOMEM;
	}
	pk_buf_free(&name);
	return r;
}

const char *pk_sum_name(const struct pk_sums *by_name, size_t index, unsigned kind)
{
	const char *key = pk_names_get(&by_name->keys, index, NULL);

	return (unsigned char)*key == kind ? key + 1 : NULL;
}

const struct pk_named_sum *pk_sum_named(const struct pk_sums *by_name, const char *name)
{
	const char *key = name - 1;

	return &by_name->list[pk_names_find(&by_name->keys, key, 1 + strlen(name))];
}

size_t pk_largest_sums(const struct pk_sums *by_name, unsigned kind, const char **names,
		       int64_t *times, size_t most)
{
	size_t count = 0;

	for (size_t i = 0; i < by_name->keys.count; i++) {
		const char *name = pk_sum_name(by_name, i, kind);
		int64_t time = by_name->list[i].in_steps.ns;
		size_t at = count;

		if (!name || !*name || !time)
			continue;
		for (; at && (times[at - 1] < time ||
			      (times[at - 1] == time && strcmp(names[at - 1], name) > 0));
		     at--) {
			if (at < most) {
				names[at] = names[at - 1];
				times[at] = times[at - 1];
			}
		}
		if (at < most) {
			names[at] = name;
			times[at] = time;
			count += count < most;
		}
	}
	return count;
}

void pk_sums_free(struct pk_sums *sums)
{
	pk_names_free(&sums->keys);
	free(sums->list);
	*sums = (struct pk_sums){ 0 };
}

int64_t pk_deviation(int64_t *values, size_t count)
{
	int64_t median = count ? pk_select(values, count, (count - 1) / 2) : 0;

	for (size_t i = 0; i < count; i++)
		values[i] = values[i] > median ? values[i] - median : median - values[i];
	return count ? pk_select(values, count, count / 2) : 0;
}

int64_t pk_step_noise(const struct pk_step_sum *sum, const struct pk_step_sum *devices)
{
	int64_t means[PK_SAMPLED_STEPS];
	size_t count = 0;

	for (; count < PK_SAMPLED_STEPS && devices->samples[count]; count++)
		means[count] = sum->samples[count] / devices->samples[count];
	return pk_deviation(means, count);
}
