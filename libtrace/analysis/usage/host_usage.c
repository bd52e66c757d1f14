/* SPDX-License-Identifier: MIT */
/*
 * Takes a rank without a device to the budget. It computes while the innermost slice of one of its
 * threads is an operator. A program that records no operators computes whenever it does not wait.
 */
#include <stdlib.h>

#include "libtrace/analysis/usage/budget.h"
#include "libtrace/io/sorter.h"

struct open_slice {
	int64_t end;
	uint32_t name;
	bool computes;
};

struct measuring {
	struct pk_pass *pass;
	bool has_operators;
	uint32_t main_track;
	struct pk_sorter
		work; /* tag is the name, mark the slice's id, and kind what it is busy with */
	struct pk_sweep sweep;

	/* Of the track at hand. */
	struct open_slice *stack;
	size_t depth, capacity;
	int64_t now;
	int64_t aside_until; /* it is in a loader, a collective or the like */
	struct pk_item run;  /* of computing, which may yet go on */
};

static int end_run(struct measuring *host, struct pk_error *err)
{
	struct pk_item run = host->run;

	host->run.kind = PK_BUSY_NOTHING;
	return run.kind == PK_BUSY_NOTHING ? 0 : pk_sorter_add(&host->work, &run, err);
}

static int add_own_time(struct pk_pass *pass, uint32_t name, struct pk_interval time,
			uint64_t calls)
{
	size_t step = pk_counted_step_at(pass, time.start);
	struct pk_named_sum *sum;

	if (!name || (step == SIZE_MAX && pk_cuts_time(pass->usage->plan->env)))
		return 0;
	sum = pk_sum_of_text(&pass->sums, PK_SUM_OPERATOR, name);
	if (!sum)
		return -ENOMEM;
	sum->calls += calls;
	sum->has_operator = true;
	sum->ns = pk_sum(sum->ns, pk_length(time));
	if (step != SIZE_MAX)
		pk_step_sum_add(&sum->in_steps, step, calls, pk_length(time));
	return 0;
}

static int compute(struct measuring *host, struct pk_interval time, uint32_t name,
		   struct pk_error *err)
{
	int r = 0;

	time.start = PK_MAX(time.start, host->aside_until);
	if (time.start >= time.end)
		return 0;
	if (host->run.kind == PK_BUSY_NOTHING || host->run.end != time.start) {
		r = end_run(host, err);
		host->run = (struct pk_item){ .time = time.start,
					      .tag = name,
					      .kind = PK_BUSY_COMPUTES };
	}
	host->run.end = time.end;
	return r == 0 && add_own_time(host->pass, name, time, 0) < 0 ? pk_fail_nomem(err) : r;
}

/* Gives the time until then to the slices that are innermost in it. */
static int pass_time(struct measuring *host, int64_t until, struct pk_error *err)
{
	int r = 0;

	while (r == 0 && host->depth) {
		const struct open_slice *top = &host->stack[host->depth - 1];
		struct pk_interval own = { host->now, PK_MIN(top->end, until) };

		if (top->computes)
			r = compute(host, own, top->name, err);
		host->now = PK_MAX(host->now, own.end);
		if (top->end > until)
			break;
		host->depth--;
	}
	host->now = until;
	return r;
}

static int open_slice(struct measuring *host, const struct pk_slice *slice, bool computes,
		      struct pk_error *err)
{
	bool is_named = slice->is.kind != PK_STEP_MARKER && slice->is.kind != PK_PROFILER_SPAN;

	if (PK_GROW(host->stack, host->capacity, host->depth + 1) < 0)
		return pk_fail_nomem(err);
	host->stack[host->depth++] =
		(struct open_slice){ slice->time.end, is_named ? slice->name : 0, computes };
	if (computes && is_named && slice->time.start >= host->aside_until &&
	    add_own_time(host->pass, slice->name,
			 (struct pk_interval){ slice->time.start, slice->time.start }, 1) < 0)
		return pk_fail_nomem(err);
	return 0;
}

static bool computes_in(const struct measuring *host, const struct pk_slice *slice)
{
	if (!host->has_operators)
		return slice->track == host->main_track;
	return slice->is.kind == PK_OPERATOR && !(slice->is.traits & PK_ENQUEUES);
}

static int take_slice(struct measuring *host, const struct pk_slice *slice, pk_slice_id id,
		      struct pk_error *err)
{
	const uint32_t aside =
		1U << PK_COLLECTIVE | 1U << PK_DATA_LOADER | 1U << PK_GC | 1U << PK_COMPILE;
	int r = pass_time(host, slice->time.start, err);

	if (r == 0 && slice->is.kind == PK_COLLECTIVE)
		r = pk_sorter_add(&host->work,
				  &(struct pk_item){ 0, slice->time.start, id, slice->time.end,
						     slice->name, .kind = PK_BUSY_COMMUNICATES },
				  err);
	/* A send or receive stays open while its thread goes on. */
	if (pk_has_kind(aside, slice->is.kind) && !pk_is_send_or_receive(slice->is.operation))
		host->aside_until = PK_MAX(host->aside_until, slice->time.end);
	if (r < 0 || slice->time.start == slice->time.end ||
	    (host->has_operators && (slice->is.traits & PK_IS_FRAME)))
		return r;
	return open_slice(host, slice, computes_in(host, slice), err);
}

/* Without operators, the main thread computes between its slices too, and the others do not count.
 */
static int take_track(struct measuring *host, uint32_t track, struct pk_error *err)
{
	const struct pk_track *found = &host->pass->source->found->tracks[track];
	bool computes_between = !host->has_operators && track == host->main_track;
	struct pk_slice slice = { .time = host->pass->trace->found->seen.time,
				  .is.kind = PK_PROFILER_SPAN };
	int r = 0;

	host->now = slice.time.start;
	host->aside_until = INT64_MIN;
	if (computes_between)
		r = open_slice(host, &slice, true, err);
	for (pk_slice_id id = found->first_slice;
	     r == 0 && id < found->first_slice + found->slice_count; id++) {
		r = pk_timeline_slice(host->pass->timeline, id, &slice, err);
		if (r == 0)
			r = take_slice(host, &slice, id, err);
	}
	if (r == 0)
		r = pass_time(host, INT64_MAX, err);
	return r < 0 ? r : end_run(host, err);
}

static int take_work(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct measuring *host = context;
	struct pk_busy busy = { { item->time, item->end },
				{ item->time, item->time },
				item->kind,
				.launch_track = host->main_track,
				.name = (uint32_t)item->tag };

	if (busy.with == PK_BUSY_COMMUNICATES)
		busy.transfer = pk_transfer_of(host->pass, (pk_slice_id)item->mark);
	return pk_sweep_take(&host->sweep, &busy, err);
}

static uint64_t weight_of(const struct pk_track *track)
{
	bool tells = track->kinds & (1U << PK_OPERATOR | 1U << PK_COLLECTIVE);

	return (uint64_t)tells << 32 | track->slice_count;
}

/* That of the steps' markers, or else the busiest, with operators or collectives if any has. */
static uint32_t find_main_track(const struct pk_pass *pass)
{
	const struct pk_track *tracks = pass->source->found->tracks;
	const struct pk_trace *trace = pass->trace->found;
	uint32_t busiest = PK_NO_TRACK;

	if (trace->step_count && !trace->steps_are_on_device)
		return trace->steps->track;
	for (size_t i = 0; i < pass->track_count; i++) {
		uint32_t track = pass->tracks[i];

		if (busiest == PK_NO_TRACK ||
		    weight_of(&tracks[track]) > weight_of(&tracks[busiest]))
			busiest = track;
	}
	return busiest;
}

int pk_measure_host(struct pk_pass *pass, int64_t *idle, struct pk_error *err)
{
	struct measuring host = { pass, pk_has_kind(pass->clues.kinds, PK_OPERATOR),
				  find_main_track(pass), .work.env = pass->usage->plan->env };
	const struct pk_track *tracks = pass->source->found->tracks;
	int r = 0;

	for (size_t i = 0; r == 0 && i < pass->track_count; i++)
		if (!tracks[pass->tracks[i]].is_timeless &&
		    !pk_has_kind(tracks[pass->tracks[i]].kinds, PK_PROFILER_SPAN))
			r = take_track(&host, pass->tracks[i], err);
	pk_sweep_start(&host.sweep, pass, host.main_track, idle);
	if (r == 0)
		r = pk_sorter_sweep(&host.work, take_work, &host, err);
	pk_sorter_free(&host.work);
	free(host.stack);
	return r < 0 ? r : pk_sweep_finish(&host.sweep, err);
}
