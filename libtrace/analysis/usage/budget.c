/* SPDX-License-Identifier: MIT */
#include "libtrace/analysis/usage/budget.h"

/* So that steps count whole, their outer edges are taken for work of no length on their thread. */
static void set_edges(struct pk_sweep *sweep, uint32_t main_track)
{
	const struct pk_trace *trace = sweep->pass->trace->found;
	const struct pk_step *first = trace->steps;
	struct pk_interval all;

	if (trace->step_count) {
		all = (struct pk_interval){ first->time.start,
					    first[trace->step_count - 1].span.end };
		main_track = trace->steps_are_on_device ? main_track : first->track;
	} else if (sweep->pass->step_count) {
		all = sweep->pass->steps->time;
	} else {
		return;
	}
	for (; sweep->edge_count < PK_COUNT(sweep->edges); sweep->edge_count++) {
		int64_t time = sweep->edge_count ? all.start : all.end;

		sweep->edges[sweep->edge_count] = (struct pk_busy){ { time, time },
								    { time, time },
								    .launch_track = main_track };
	}
}

void pk_sweep_start(struct pk_sweep *sweep, struct pk_pass *pass, uint32_t main_track,
		    int64_t *idle)
{
	*sweep = (struct pk_sweep){ pass,
				    main_track != PK_NO_TRACK,
				    idle,
				    !pk_cuts_time(pass->usage->plan->env),
				    .compute_end = INT64_MIN,
				    .communication_end = INT64_MIN };
	pass->sweep_number++;
	set_edges(sweep, main_track);
}

struct pk_step_usage *pk_sweep_split(struct pk_sweep *sweep, struct pk_interval *rest,
				     struct pk_interval *piece)
{
	struct pk_pass *pass = sweep->pass;
	struct pk_step_usage *step = NULL;

	*piece = *rest;
	while (sweep->step < pass->step_count && pass->steps[sweep->step].time.end <= rest->start)
		sweep->step++;
	if (sweep->step < pass->step_count) {
		struct pk_interval time = pass->steps[sweep->step].time;

		step = time.start <= rest->start ? &pass->steps[sweep->step] : NULL;
		piece->end = PK_MIN(rest->end, step ? time.end : time.start);
	}
	rest->start = piece->end;
	return step;
}

static void add_time(int64_t *sum, struct pk_interval time)
{
	*sum = pk_sum(*sum, pk_length(time));
}

/* A transfer that is under way now, or NULL. Lowers *until to when that may change. */
static const struct pk_open_transfer *transfer_now(struct pk_sweep *sweep, int64_t *until)
{
	const struct pk_open_transfer *found = NULL;
	size_t left = 0;

	for (size_t i = 0; i < sweep->transfer_count; i++) {
		struct pk_open_transfer *transfer = &sweep->transfers[left];

		*transfer = sweep->transfers[i];
		if (transfer->time.end <= sweep->now)
			continue;
		left++;
		if (transfer->time.start <= sweep->now && (!found || transfer->is_shared_loss))
			found = transfer;
		*until = PK_MIN(*until, transfer->time.start > sweep->now ? transfer->time.start
									  : transfer->time.end);
	}
	sweep->transfer_count = left;
	return found;
}

static void charge_communication(struct pk_step_usage *step,
				 const struct pk_open_transfer *transfer, struct pk_interval piece)
{
	add_time(transfer ? &step->budget.transfer_ns : &step->budget.wait_ns, piece);
	if (transfer && transfer->is_shared_loss)
		add_time(&step->losses[PK_FINDING_TRANSFER], piece);
}

/* Charges the time from now on for as long as one thing goes on. The device is busy until end. */
static void charge_busy(struct pk_sweep *sweep, int64_t end)
{
	bool computes = sweep->now < sweep->compute_end;
	bool communicates = !computes && sweep->now < sweep->communication_end;
	const struct pk_open_transfer *transfer = NULL;
	struct pk_interval rest = { sweep->now, end }, piece;
	struct pk_step_usage *step;

	if (computes || communicates)
		rest.end = PK_MIN(end, computes ? sweep->compute_end : sweep->communication_end);
	if (communicates)
		transfer = transfer_now(sweep, &rest.end);
	step = pk_sweep_split(sweep, &rest, &piece);
	sweep->now = piece.end;
	if (!step)
		return;
	if (computes) {
		add_time(&step->budget.compute_ns, piece);
	} else if (communicates) {
		charge_communication(step, transfer, piece);
	} else {
		add_time(&step->budget.copy_ns, piece);
		add_time(&step->losses[PK_FINDING_COPY], piece);
	}
}

/* A participant waits first, and the data moves once all have come. */
static void open_transfer(struct pk_sweep *sweep, const struct pk_busy *work)
{
	struct pk_interval time = {
		work->time.end - PK_MIN(work->transfer.ns, pk_length(work->time)), work->time.end
	};
	struct pk_open_transfer *last = &sweep->transfers[PK_MOST_OPEN_TRANSFERS - 1];

	transfer_now(sweep, &(int64_t){ INT64_MAX });
	if (sweep->transfer_count == PK_MOST_OPEN_TRANSFERS)
		last->time = pk_interval_hull(last->time, time);
	else
		sweep->transfers[sweep->transfer_count++] =
			(struct pk_open_transfer){ time, work->transfer.is_shared_loss };
	sweep->communication_end = PK_MAX(sweep->communication_end, time.end);
}

static int take(struct pk_sweep *sweep, const struct pk_busy *work, struct pk_error *err)
{
	int64_t busy_end = PK_MIN(sweep->last.time.end, work->time.start);
	int r = 0;

	while (sweep->has_begun && sweep->now < busy_end)
		charge_busy(sweep, busy_end);
	if (sweep->has_begun && sweep->now < work->time.start)
		r = pk_explain_gap(sweep, work, err);
	sweep->now = work->time.start;
	if (work->with == PK_BUSY_COMPUTES)
		sweep->compute_end = PK_MAX(sweep->compute_end, work->time.end);
	else if (work->with == PK_BUSY_COMMUNICATES)
		open_transfer(sweep, work);
	if (!sweep->has_begun || work->time.end > sweep->last.time.end)
		sweep->last = *work;
	sweep->has_begun = true;
	if (r == 0 && work->is_pageable && work->launch_track != PK_NO_TRACK)
		r = pk_host_blocks(sweep->pass, work->launch_track, work->launched, work->name,
				   err);
	return r;
}

static int take_edges(struct pk_sweep *sweep, int64_t until, struct pk_error *err)
{
	int r = 0;

	while (r == 0 && sweep->edge_count &&
	       sweep->edges[sweep->edge_count - 1].time.start <= until)
		r = take(sweep, &sweep->edges[--sweep->edge_count], err);
	return r;
}

int pk_sweep_take(struct pk_sweep *sweep, const struct pk_busy *work, struct pk_error *err)
{
	int r = take_edges(sweep, work->time.start, err);

	return r < 0 ? r : take(sweep, work, err);
}

int pk_sweep_finish(struct pk_sweep *sweep, struct pk_error *err)
{
	int r = take_edges(sweep, INT64_MAX, err);

	while (sweep->has_begun && sweep->now < sweep->last.time.end)
		charge_busy(sweep, sweep->last.time.end);
	return r;
}
