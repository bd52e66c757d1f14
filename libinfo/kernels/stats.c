/* SPDX-License-Identifier: MIT */
/* Calls and time for each kernel name. */
#include <stdlib.h>

#include <profkit/info.h>

#include "common/names.h"
#include "libinfo/lines.h"

struct sum {
	uint64_t calls, total_ns, min_ns, max_ns;
};

struct pk_kernel_stats {
	struct pk_names names;
	struct sum *sums; /* by the name's number */
	size_t sums_capacity;
	size_t *order; /* grown with sums, so that reading the totals cannot fail */
	size_t order_capacity;
	bool sorted;
	uint64_t total_ns;
	struct pk_kernel_total lent;
};

int pk_kernel_stats_new(struct pk_kernel_stats **out, struct pk_error *err)
{
	*out = calloc(1, sizeof(**out));
	return *out ? 0 : pk_fail_nomem(err);
}

void pk_kernel_stats_free(struct pk_kernel_stats *stats)
{
	if (!stats)
		return;
	pk_names_free(&stats->names);
	free(stats->sums);
	free(stats->order);
	free(stats);
}

static struct sum *find_sum(struct pk_kernel_stats *stats, const char *name)
{
	size_t count = stats->names.count;
	ssize_t number;

	if (PK_GROW(stats->sums, stats->sums_capacity, count + 1) < 0 ||
	    PK_GROW(stats->order, stats->order_capacity, count + 1) < 0)
		return NULL;
	number = pk_names_add(&stats->names, name, strlen(name));
	if (number < 0)
		return NULL;
	if ((size_t)number == count) {
		stats->sums[count] = (struct sum){ .min_ns = UINT64_MAX };
		stats->order[count] = count;
	}
	return &stats->sums[number];
}

int pk_kernel_stats_add(struct pk_kernel_stats *stats, const struct pk_kernel *kernel,
			struct pk_error *err)
{
	struct sum *sum;
	uint64_t ns;
	int r = pk_kernel_duration(kernel, &ns, err);

	if (r < 0)
		return r;
	if (ns > UINT64_MAX - stats->total_ns)
		return pk_info_blame_line(
			kernel->log, kernel->line,
			pk_fail(err, -ERANGE, "the durations add up to more than 2^64 ns"), err);
	sum = find_sum(stats, kernel->name);
	if (!sum)
		return pk_fail_nomem(err);
	sum->calls++;
	sum->total_ns += ns;
	sum->min_ns = PK_MIN(sum->min_ns, ns);
	sum->max_ns = PK_MAX(sum->max_ns, ns);
	stats->total_ns += ns;
	stats->sorted = false;
	return 0;
}

/* Equal totals keep the order in which their names first appeared. */
static int by_descending_total(const void *left, const void *right, void *context)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const struct sum *sums = context;

	if (sums[a].total_ns != sums[b].total_ns)
		return sums[a].total_ns > sums[b].total_ns ? -1 : 1;
	return (a > b) - (a < b);
}

const struct pk_kernel_total *pk_kernel_stats_get(struct pk_kernel_stats *stats, size_t index)
{
	const struct sum *sum;

	if (index >= stats->names.count)
		return NULL;
	if (!stats->sorted)
		qsort_r(stats->order, stats->names.count, sizeof(*stats->order),
			by_descending_total, stats->sums);
	stats->sorted = true;
	sum = &stats->sums[stats->order[index]];
	stats->lent = (struct pk_kernel_total){
		.name = pk_names_get(&stats->names, stats->order[index], NULL),
		.calls = sum->calls,
		.total_ns = sum->total_ns,
		.average_ns = sum->total_ns / sum->calls,
		.min_ns = sum->min_ns,
		.max_ns = sum->max_ns,
	};
	/* In rocprof's order of operations, so that the last digit agrees with its own. */
	if (stats->total_ns)
		stats->lent.percent = (double)sum->total_ns * 100.0 / (double)stats->total_ns;
	return &stats->lent;
}
