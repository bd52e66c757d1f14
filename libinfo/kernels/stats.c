/* SPDX-License-Identifier: MIT */
/* Calls and time for each kernel name. */
#include "libinfo/kernels/stats.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/duration.h"
#include "common/names.h"
#include "common/options.h"
#include "libinfo/kernels/fields.h"
#include "libinfo/kernels/streams.h"
#include "libinfo/lines.h"

#define KNOWN_FLAGS (PK_KERNEL_STATS_MEDIANS | PK_KERNEL_STATS_BY_TYPE | PK_KERNEL_STATS_NO_SUFFIX)

struct sum {
	uint64_t calls, total_ns, min_ns, max_ns;
	uint64_t *durations; /* of all calls, if medians are wanted */
	size_t durations_capacity;
};

struct pk_kernel_stats {
	unsigned flags;
	struct pk_names names;
	struct sum *sums; /* by the name's number */
	size_t sums_capacity;
	size_t *order; /* grown with sums, so that reading the totals cannot fail */
	size_t order_capacity;
	bool sorted;
	uint64_t total_ns;
	struct pk_kernel_streams streams;
	struct pk_kernel_total lent;
};

int pk_kernel_stats_open(const struct pk_kernel_stats_opts *opts, struct pk_kernel_stats **out,
			 struct pk_error *err)
{
	struct pk_kernel_stats_opts ours;
	int r = pk_options_copy(&ours, sizeof(ours), opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	if (ours.flags & ~(unsigned)KNOWN_FLAGS)
		return pk_fail(err, -EINVAL, "unknown flags");
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return pk_fail_nomem(err);
	(*out)->flags = ours.flags;
	return 0;
}

int pk_kernel_stats_new(struct pk_kernel_stats **out, struct pk_error *err)
{
	return pk_kernel_stats_open(NULL, out, err);
}

bool pk_kernel_stats_has_medians(const struct pk_kernel_stats *stats)
{
	return stats->flags & PK_KERNEL_STATS_MEDIANS;
}

size_t pk_kernel_stats_devices(const struct pk_kernel_stats *stats)
{
	return stats->streams.devices.count;
}

void pk_kernel_stats_free(struct pk_kernel_stats *stats)
{
	if (!stats)
		return;
	for (size_t i = 0; i < stats->names.count; i++)
		free(stats->sums[i].durations);
	pk_names_free(&stats->names);
	pk_kernel_streams_free(&stats->streams);
	free(stats->sums);
	free(stats->order);
	free(stats);
}

static bool make_room_for_call(const struct pk_kernel_stats *stats, struct sum *sum)
{
	return !pk_kernel_stats_has_medians(stats) || sum->calls < sum->durations_capacity ||
	       PK_GROW(sum->durations, sum->durations_capacity, sum->calls + 1) == 0;
}

/* The name comes last, so that no failure leaves one without calls. */
static struct sum *add_sum(struct pk_kernel_stats *stats, const char *name, size_t len)
{
	struct sum sum = { .min_ns = UINT64_MAX };
	size_t count = stats->names.count;

	if (PK_GROW(stats->sums, stats->sums_capacity, count + 1) < 0 ||
	    PK_GROW(stats->order, stats->order_capacity, count + 1) < 0 ||
	    !make_room_for_call(stats, &sum) || pk_names_add(&stats->names, name, len) < 0) {
		free(sum.durations);
		return NULL;
	}
	stats->sums[count] = sum;
	stats->order[count] = count;
	return &stats->sums[count];
}

/* The result has room for one more call. */
static struct sum *find_sum(struct pk_kernel_stats *stats, const char *name)
{
	size_t len = stats->flags & PK_KERNEL_STATS_NO_SUFFIX ? pk_kernel_name_length(name)
							      : strlen(name);
	ssize_t number = pk_names_find(&stats->names, name, len);

	if (number < 0)
		return add_sum(stats, name, len);
	return make_room_for_call(stats, &stats->sums[number]) ? &stats->sums[number] : NULL;
}

int pk_kernel_stats_add(struct pk_kernel_stats *stats, const struct pk_kernel *kernel,
			struct pk_error *err)
{
	bool by_type = stats->flags & PK_KERNEL_STATS_BY_TYPE;
	const char *name = by_type ? kernel->type : kernel->name;
	struct sum *sum;
	uint64_t ns;
	int r = pk_kernel_duration(kernel, &ns, err);

	if (r < 0)
		return r;
	if (ns > UINT64_MAX - stats->total_ns)
		return pk_info_blame_line(
			kernel->log, kernel->line,
			pk_fail(err, -ERANGE, "the durations add up to more than 2^64 ns"), err);
	if (by_type && (!name || !*name))
		return pk_info_blame_line(
			kernel->log, kernel->line,
			pk_fail(err, -ENOTSUP,
				"the kernel has no type; only Ascend's kernel_details and op_summary tables give one"),
			err);
	sum = find_sum(stats, name);
	if (!sum)
		return pk_fail_nomem(err);
	if (sum->durations)
		sum->durations[sum->calls] = ns;
	sum->calls++;
	sum->total_ns += ns;
	sum->min_ns = PK_MIN(sum->min_ns, ns);
	sum->max_ns = PK_MAX(sum->max_ns, ns);
	stats->total_ns += ns;
	stats->sorted = false;
	r = pk_kernel_streams_add(&stats->streams, kernel, sum - stats->sums);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

int pk_kernel_stats_check(const struct pk_kernel_stats *stats, struct pk_error *err)
{
	struct pk_kernel_overrun longest;
	size_t streams = pk_kernel_streams_overruns(&stats->streams, &longest);

	if (!streams)
		return 0;
	return pk_fail(
		err, -EBADMSG,
		"%s: a call of %.200s lasts %s and covers at least %" PRIu64
		" later kernels of its stream%s; if its end was recorded wrongly, the sums are too large",
		longest.log, pk_names_get(&stats->names, longest.name, NULL),
		pk_duration((int64_t)PK_MIN(longest.duration_ns, INT64_MAX)).text, longest.covered,
		streams > 1 ? ", and other streams have such a call" : "");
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

/*
 * The duration that would have this index after sorting. Finding it a byte at a time takes linear
 * time on any input, and no memory.
 */
static uint64_t select_duration(const struct sum *sum, uint64_t index)
{
	uint64_t found = 0;

	for (int shift = 56; shift >= 0; shift -= 8) {
		uint64_t counts[256] = { 0 }, byte = 0;

		if (!(sum->max_ns >> shift))
			continue;
		for (uint64_t i = 0; i < sum->calls; i++) {
			uint64_t rest = (sum->durations[i] ^ found) >> shift;

			if (rest < PK_COUNT(counts))
				counts[rest]++;
		}
		while (index >= counts[byte])
			index -= counts[byte++];
		found |= byte << shift;
	}
	return found;
}

static uint64_t median(const struct sum *sum)
{
	uint64_t low = select_duration(sum, (sum->calls - 1) / 2);

	return sum->calls % 2 ? low : low + (select_duration(sum, sum->calls / 2) - low) / 2;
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
		.median_ns = sum->durations ? median(sum) : 0,
	};
	/* In rocprof's order of operations, so that the last digit agrees with its own. */
	if (stats->total_ns)
		stats->lent.percent = (double)sum->total_ns * 100.0 / (double)stats->total_ns;
	return &stats->lent;
}
