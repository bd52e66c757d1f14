/* SPDX-License-Identifier: MIT */
/* Compares each kernel's times with those of a baseline. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/names.h"
#include "common/options.h"
#include "common/text.h"
#include "libinfo/kernels/stats.h"

struct pk_kernel_changes {
	struct pk_names names;
	struct pk_kernel_change *list; /* by the name's number until it is sorted */
	size_t capacity;
	struct pk_kernel_changes_summary summary;
};

void pk_kernel_changes_free(struct pk_kernel_changes *changes)
{
	if (!changes)
		return;
	pk_names_free(&changes->names);
	free(changes->list);
	free(changes);
}

static struct pk_kernel_change *find_change(struct pk_kernel_changes *changes, const char *name)
{
	size_t count = changes->names.count;
	ssize_t number;

	if (PK_GROW(changes->list, changes->capacity, count + 1) < 0)
		return NULL;
	changes->list[count] = (struct pk_kernel_change){ 0 };
	number = pk_names_add(&changes->names, name, strlen(name));
	return number < 0 ? NULL : &changes->list[number];
}

static int pair_up(struct pk_kernel_changes *changes, struct pk_kernel_stats *before,
		   struct pk_kernel_stats *after, struct pk_error *err)
{
	struct pk_kernel_changes_summary *summary = &changes->summary;
	const struct pk_kernel_total *total;
	struct pk_kernel_change *change;

	for (size_t i = 0; (total = pk_kernel_stats_get(before, i)); i++) {
		change = find_change(changes, total->name);
		if (!change)
			return pk_fail_nomem(err);
		summary->calls_before += change->calls_before = total->calls;
		summary->total_before_ns += change->total_before_ns = total->total_ns;
		change->median_before_ns = total->median_ns;
	}
	for (size_t i = 0; (total = pk_kernel_stats_get(after, i)); i++) {
		change = find_change(changes, total->name);
		if (!change)
			return pk_fail_nomem(err);
		summary->calls_after += change->calls_after = total->calls;
		summary->total_after_ns += change->total_after_ns = total->total_ns;
		change->median_after_ns = total->median_ns;
		summary->common_kernels += change->calls_before > 0;
	}
	for (size_t i = 0; i < changes->names.count; i++)
		changes->list[i].name = pk_names_get(&changes->names, i, NULL);
	return 0;
}

static int refuse_nothing(const struct pk_kernel_changes *changes, struct pk_error *err)
{
	const struct pk_kernel_changes_summary *summary = &changes->summary;

	if (!summary->total_before_ns)
		return pk_fail(err, -ENODATA, "nothing to compare: the baseline has no kernel%s",
			       summary->calls_before ? " that took any time" : "s");
	if (!summary->total_after_ns)
		return pk_fail(err, -ENODATA, "nothing to compare: the run has no kernel%s",
			       summary->calls_after ? " that took any time" : "s");
	if (summary->common_kernels)
		return 0;
	return pk_fail(
		err, -ENODATA,
		"nothing to compare: the runs have no kernel in common; the baseline has %.120s, and the run %.120s",
		changes->list[0].name, changes->list[changes->names.count - 1].name);
}

static bool rose_past(uint64_t before, uint64_t after, uint64_t ppm)
{
	return after > before && (double)(after - before) * 1e6 > (double)before * (double)ppm;
}

static bool is_a_hundredth(uint64_t part, uint64_t whole)
{
	return part >= whole / 100 + (whole % 100 > 0);
}

/* The times of small kernels are mostly noise, so they count only through the total. */
static bool is_judged(const struct pk_kernel_changes *changes,
		      const struct pk_kernel_change *change)
{
	return change->calls_before && change->calls_after &&
	       (is_a_hundredth(change->total_before_ns, changes->summary.total_before_ns) ||
		is_a_hundredth(change->total_after_ns, changes->summary.total_after_ns));
}

static int refuse_fewer_devices(const struct pk_kernel_changes *changes, size_t before,
				size_t after, struct pk_error *err)
{
	/* With all the calls there, the same devices have only been put into fewer files. */
	if (after >= before || changes->summary.calls_after >= changes->summary.calls_before)
		return 0;
	return pk_fail(
		err, -ENODATA,
		"cannot judge: the baseline has the kernels of %zu devices and the run of only %zu; record the same ranks",
		before, after);
}

/* A change to the code moves the calls of some kernels. Fewer steps take from nearly all. */
static int refuse_fewer_steps(const struct pk_kernel_changes *changes, uint64_t ppm,
			      struct pk_error *err)
{
	const struct pk_kernel_change *example = NULL;
	size_t judged = 0, fewer = 0;

	for (size_t i = 0; i < changes->names.count; i++) {
		const struct pk_kernel_change *change = &changes->list[i];

		if (!is_judged(changes, change))
			continue;
		judged++;
		if (rose_past(change->calls_after, change->calls_before, ppm) && !fewer++)
			example = change;
	}
	if (!example || 4 * fewer <= 3 * judged)
		return 0;
	return pk_fail(
		err, -ENODATA,
		"cannot judge: the run seems to have fewer steps than the baseline, since %zu of %zu large kernels have fewer calls, such as %" PRIu64
		" in place of %" PRIu64 " of %.120s; record the same steps, or take a new baseline",
		fewer, judged, example->calls_after, example->calls_before, example->name);
}

/* A median also rises when short calls are dropped, and a total when one call is held up. */
static void judge(struct pk_kernel_changes *changes, uint64_t ppm)
{
	struct pk_kernel_changes_summary *summary = &changes->summary;

	for (size_t i = 0; i < changes->names.count; i++) {
		struct pk_kernel_change *change = &changes->list[i];

		change->too_slow =
			is_judged(changes, change) &&
			rose_past(change->median_before_ns, change->median_after_ns, ppm) &&
			rose_past(change->total_before_ns, change->total_after_ns, ppm);
		summary->slow_kernels += change->too_slow;
	}
	summary->total_too_slow = rose_past(summary->total_before_ns, summary->total_after_ns, ppm);
	summary->too_slow = summary->total_too_slow || summary->slow_kernels;
}

static void tell_of_other_work(const struct pk_kernel_changes *changes,
			       const struct pk_hooks *hooks)
{
	const struct pk_kernel_changes_summary *summary = &changes->summary;
	size_t unpaired = changes->names.count - summary->common_kernels;

	if (summary->calls_before != summary->calls_after)
		pk_warn(hooks,
			"the baseline has %" PRIu64 " call%s and the run %" PRIu64
			", so their totals may not be of the same work",
			summary->calls_before, pk_plural(summary->calls_before),
			summary->calls_after);
	if (unpaired)
		pk_warn(hooks,
			"%zu of %zu kernels ran in only one of the runs, and so count only in the total",
			unpaired, changes->names.count);
}

static uint64_t size_of_change(const struct pk_kernel_change *change)
{
	return PK_MAX(change->total_before_ns, change->total_after_ns) -
	       PK_MIN(change->total_before_ns, change->total_after_ns);
}

static int by_descending_change(const void *left, const void *right)
{
	const struct pk_kernel_change *a = left, *b = right;

	if (size_of_change(a) != size_of_change(b))
		return size_of_change(a) > size_of_change(b) ? -1 : 1;
	if (a->total_after_ns != b->total_after_ns)
		return a->total_after_ns > b->total_after_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

int pk_kernel_changes_open(struct pk_kernel_stats *before, struct pk_kernel_stats *after,
			   const struct pk_kernel_changes_opts *opts,
			   struct pk_kernel_changes **out, struct pk_error *err)
{
	struct pk_kernel_changes_opts ours;
	struct pk_kernel_changes *changes;
	bool has_limit;
	int r = pk_options_copy(&ours, sizeof(ours), opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	if (ours.flags & ~(unsigned)PK_KERNEL_CHANGES_LIMIT)
		return pk_fail(err, -EINVAL, "unknown flags");
	has_limit = ours.flags & PK_KERNEL_CHANGES_LIMIT;
	if (ours.max_slowdown_ppm && !has_limit)
		return pk_fail(err, -EINVAL, "max_slowdown_ppm needs PK_KERNEL_CHANGES_LIMIT");
	if (!pk_kernel_stats_has_medians(before) || !pk_kernel_stats_has_medians(after))
		return pk_fail(err, -EINVAL, "a comparison needs PK_KERNEL_STATS_MEDIANS");
	changes = calloc(1, sizeof(*changes));
	if (!changes)
		return pk_fail_nomem(err);
	r = pair_up(changes, before, after, err);
	if (r == 0)
		r = refuse_nothing(changes, err);
	if (r == 0 && has_limit)
		r = refuse_fewer_devices(changes, pk_kernel_stats_devices(before),
					 pk_kernel_stats_devices(after), err);
	if (r == 0 && has_limit)
		r = refuse_fewer_steps(changes, ours.max_slowdown_ppm, err);
	if (r < 0) {
		pk_kernel_changes_free(changes);
		return r;
	}
	if (has_limit)
		judge(changes, ours.max_slowdown_ppm);
	tell_of_other_work(changes, &(struct pk_hooks){ .warn = ours.warn, .user = ours.user });
	pk_sort_if_needed(changes->list, changes->names.count, sizeof(*changes->list),
			  by_descending_change);
	*out = changes;
	return 0;
}

const struct pk_kernel_changes_summary *
pk_kernel_changes_get_summary(const struct pk_kernel_changes *changes)
{
	return &changes->summary;
}

const struct pk_kernel_change *pk_kernel_changes_get(const struct pk_kernel_changes *changes,
						     size_t index)
{
	return index < changes->names.count ? &changes->list[index] : NULL;
}
