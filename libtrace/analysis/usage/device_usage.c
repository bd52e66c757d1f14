/* SPDX-License-Identifier: MIT */
/* Takes one device's work to the budget, and sums it by kernel and by operator. */
#include "libtrace/analysis/usage/budget.h"
#include "libtrace/plan/kept.h"

/* The time that some intervals cover, which come in the order of their starts. */
struct cover {
	int64_t reached, total;
};

struct measuring {
	struct pk_pass *pass;
	struct pk_sweep sweep;
	bool counts;		      /* towards the steps */
	bool is_stated, has_own_work; /* Ascend's tools may have analysed the overlap themselves */
	int64_t bytes;		      /* of the work at hand */
	struct pk_interval span;
	struct cover compute, communication, kernels, all;
};

static int activity_of(const struct measuring *device, struct pk_class is, bool as_stated)
{
	if (is.kind == PK_COPY || is.kind == PK_FILL)
		return PK_BUSY_COPIES;
	if (as_stated && device->is_stated)
		return is.kind == PK_STATED_COMPUTE	    ? PK_BUSY_COMPUTES
		       : is.kind == PK_STATED_COMMUNICATION ? PK_BUSY_COMMUNICATES
							    : PK_BUSY_NOTHING;
	if (is.kind == PK_COLLECTIVE)
		return PK_BUSY_COMMUNICATES;
	return pk_computes(is) ? PK_BUSY_COMPUTES : PK_BUSY_NOTHING;
}

static void extend(struct cover *cover, struct pk_interval time)
{
	cover->total = pk_sum(
		cover->total,
		pk_length((struct pk_interval){ PK_MAX(time.start, cover->reached), time.end }));
	cover->reached = PK_MAX(cover->reached, time.end);
}

static void add_to_span(struct measuring *device, const struct pk_slice *slice)
{
	int activity = activity_of(device, slice->is, true);

	if (activity == PK_BUSY_NOTHING)
		return;
	device->span = pk_interval_hull(device->span, slice->time);
	extend(&device->all, slice->time);
	if (activity == PK_BUSY_COPIES)
		return;
	extend(&device->kernels, slice->time);

	extend(activity == PK_BUSY_COMPUTES ? &device->compute : &device->communication,
	       slice->time);
}

static int add_to_sums(struct pk_pass *pass, unsigned kind, struct pk_owner owner,
		       const struct pk_work *work, size_t step)
{
	const struct pk_slice *slice = &work->slice;
	struct pk_named_sum *sum = pk_sum_of_text(&pass->sums, kind, owner.name);
	int64_t ns = pk_length(slice->time);
	bool is_new_call;

	if (!sum)
		return -ENOMEM;
	is_new_call = sum->last_caller != (uint64_t)owner.call + 1;
	sum->last_caller = (uint64_t)owner.call + 1;
	sum->calls += is_new_call;
	sum->has_operator |= owner.is_operator;
	sum->ns = pk_sum(sum->ns, ns);
	if (slice->is.kind == PK_COLLECTIVE)
		sum->transfer_ns = pk_sum(sum->transfer_ns, ns);
	else if (!pk_computes(slice->is))
		sum->copy_ns = pk_sum(sum->copy_ns, ns);
	if (step != SIZE_MAX)
		pk_step_sum_add(&sum->in_steps, step, is_new_call, ns);
	return 0;
}

static struct pk_owner itself(const struct pk_work *work)
{
	return (struct pk_owner){ work->id, work->slice.name, false };
}

static bool is_small(int64_t bytes)
{
	return bytes >= 0 && bytes < PK_SMALL_COPY_BYTES;
}

static int note_clues(const struct measuring *device, const struct pk_work *work, size_t step)
{
	const struct pk_slice *slice = &work->slice;
	struct pk_clues *clues = &device->pass->clues;
	int64_t ns = pk_length(slice->time);

	if (slice->is.kind == PK_KERNEL) {
		clues->kernels++;
		clues->kernel_ns = pk_sum(clues->kernel_ns, ns);
	}
	if (slice->is.kind != PK_COPY && slice->is.kind != PK_FILL)
		return 0;
	clues->copies++;
	clues->copy_ns = pk_sum(clues->copy_ns, ns);
	if (is_small(device->bytes)) {
		clues->small_copy_ns = pk_sum(clues->small_copy_ns, ns);
	} else if (slice->is.traits & PK_PAGEABLE) {
		clues->pageable_ns = pk_sum(clues->pageable_ns, ns);
		clues->pageable_bytes = pk_sum(clues->pageable_bytes, PK_MAX(device->bytes, 0));
	}
	return add_to_sums(device->pass, PK_SUM_LOSS + PK_FINDING_COPY, itself(work), work, step);
}

static int sum_work(const struct measuring *device, const struct pk_work *work,
		    struct pk_owner owner, struct pk_error *err)
{
	struct pk_pass *pass = device->pass;
	const struct pk_slice *slice = &work->slice;
	size_t step = device->counts ? pk_counted_step_at(pass, slice->time.start) : SIZE_MAX;

	if ((slice->is.traits & PK_IS_KERNEL) &&
	    add_to_sums(pass, PK_SUM_KERNEL, itself(work), work, step) < 0)
		return pk_fail_nomem(err);
	if (!pk_is_work(slice->is))
		return 0;
	if (add_to_sums(pass, PK_SUM_OPERATOR, owner, work, step) < 0)
		return pk_fail_nomem(err);
	return step != SIZE_MAX && note_clues(device, work, step) < 0 ? pk_fail_nomem(err) : 0;
}

/* A cut by kind or length hides slices, but the device was no less busy for that. */
static int take_work(struct measuring *device, const struct pk_work *work, struct pk_error *err)
{
	struct pk_pass *pass = device->pass;
	bool has_launch = work->launch != PK_NO_SLICE;
	struct pk_busy busy = {
		.time = work->slice.time,
		.launched = work->launched,
		.with = activity_of(device, work->slice.is, !device->has_own_work),
		.launch_track = has_launch ? work->launch_track : PK_NO_TRACK,
		.is_pageable = work->slice.is.traits & PK_PAGEABLE,
	};
	struct pk_detail detail;
	struct pk_owner owner;
	int r = pk_timeline_owner(pass->timeline, work, &owner, err);

	if (r < 0 || (r = pk_timeline_detail(pass->timeline, work->slice.detail, &detail, err)) < 0)
		return r;
	device->bytes = detail.bytes;
	owner = owner.name ? owner : itself(work);
	busy.name = owner.name;
	busy.is_staged = busy.is_pageable && !is_small(detail.bytes);
	pass->clues.has_launches |= has_launch;
	if (pk_is_kept(pass->source, work->slice.mark)) {
		add_to_span(device, &work->slice);
		r = sum_work(device, work, owner, err);
	}
	if (r < 0 || busy.with == PK_BUSY_NOTHING || !device->counts)
		return r;
	if (has_launch)
		pass->clues.clock_lag_ns = PK_MAX(
			pass->clues.clock_lag_ns,
			pk_length((struct pk_interval){ busy.time.start, busy.launched.start }));
	if (busy.with == PK_BUSY_COMMUNICATES)
		busy.transfer = pk_transfer_of(pass, work->id);
	return pk_sweep_take(&device->sweep, &busy, err);
}

static void tell(const struct measuring *device, struct pk_summary_device *told)
{
	told->span_ns = pk_sum(told->span_ns, pk_length(device->span));
	told->compute_ns = pk_sum(told->compute_ns, device->compute.total);
	told->communication_ns = pk_sum(told->communication_ns, device->communication.total);
	told->exposed_communication_ns = pk_sum(told->exposed_communication_ns,
						device->kernels.total - device->compute.total);
	told->exposed_memory_ns =
		pk_sum(told->exposed_memory_ns, device->all.total - device->kernels.total);
	told->idle_ns = pk_sum(told->idle_ns, pk_length(device->span) - device->all.total);
}

int pk_measure_device(struct pk_pass *pass, const struct pk_device *found, bool counts,
		      struct pk_summary_device *told, int64_t *idle, struct pk_error *err)
{
	const struct cover none = { INT64_MIN, 0 };
	struct measuring device = {
		pass,
		.counts = counts,
		.is_stated = pk_has_kind(found->kinds, PK_STATED_COMPUTE) ||
			     pk_has_kind(found->kinds, PK_STATED_COMMUNICATION),
		.has_own_work = pk_has_kind(found->kinds, PK_KERNEL),
		.span = PK_NO_INTERVAL,
		none,
		none,
		none,
		none,
	};
	int r = 0;

	pk_sweep_start(&device.sweep, pass, PK_NO_TRACK, idle);
	for (uint64_t i = 0; r == 0 && i < found->work_count; i++) {
		struct pk_work work;

		r = pk_timeline_work(pass->timeline, found->first_work + i, &work, err);
		if (r == 0 && pk_lost_its_end(&work.slice))
			pass->clues.unfinished++;
		else if (r == 0 && !pass->source->found->tracks[work.slice.track].is_timeless)
			r = take_work(&device, &work, err);
	}
	tell(&device, told);
	return r < 0 || !counts ? r : pk_sweep_finish(&device.sweep, err);
}
