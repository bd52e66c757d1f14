/* SPDX-License-Identifier: MIT */
/*
 * Why nothing runs in a gap, and which fix would close it. The gap is cut where the launch of the
 * next work starts and returns. Before that the host is late, and its threads tell why.
 */
#include "libtrace/analysis/usage/budget.h"

struct gap {
	struct pk_sweep *sweep;
	const struct pk_busy *next;
	struct pk_step_usage *step;    /* of the piece at hand, or NULL */
	int64_t idle[PK_IDLE_REASONS]; /* of that piece */
	/* A sync empties the queue. Without it the host could be ahead by as long as it waited. */
	int64_t sync_credit;
	struct pk_host_state sync;
	bool has_sync;
	struct pk_interval run, longest_run; /* of the piece's time that no state claims */
};

static int blame_text(const struct gap *gap, unsigned kind, uint32_t text, int64_t ns)
{
	struct pk_pass *pass = gap->sweep->pass;
	struct pk_named_sum *sum = ns ? pk_sum_of_text(&pass->sums, kind, text) : NULL;

	if (!sum)
		return ns ? -ENOMEM : 0;
	pk_step_sum_add(&sum->in_steps, (size_t)(gap->step - pass->steps), 0, ns);
	pk_keep_longest(&sum->longest, (struct pk_longest){ ns, gap->step->number });
	return 0;
}

static int lose(const struct gap *gap, enum pk_finding_kind kind, uint32_t text, int64_t ns,
		struct pk_error *err)
{
	gap->step->losses[kind] = pk_sum(gap->step->losses[kind], ns);
	return blame_text(gap, PK_SUM_LOSS + kind, text, ns) < 0 ? pk_fail_nomem(err) : 0;
}

static int take_state(struct gap *gap, enum pk_idle_reason reason,
		      const struct pk_host_state *state, int64_t ns, struct pk_error *err)
{
	if (reason != PK_IDLE_SYNC)
		return gap->step ? lose(gap, pk_finding_of_idle(reason), state->name, ns, err) : 0;
	if (!gap->has_sync) {
		gap->has_sync = true;
		gap->sync = *state;
		gap->sync_credit = PK_MAX(pk_length(state->time), PK_LONG_GAP_NS);
		gap->sweep->pass->clues.syncs += gap->step != NULL;
	}
	return 0;
}

static void add_to_run(struct gap *gap, struct pk_interval time)
{
	gap->run = gap->run.end == time.start ? pk_interval_hull(gap->run, time) : time;
	if (pk_length(gap->run) > pk_length(gap->longest_run))
		gap->longest_run = gap->run;
}

/* The thread that launched the work before explains a hand-over, as from forward to backward. */
static int ask_host(struct gap *gap, struct pk_interval late, struct pk_error *err)
{
	struct pk_pass *pass = gap->sweep->pass;
	uint32_t earlier = gap->sweep->last.launch_track;
	int r = 0;

	while (r == 0 && late.start < late.end) {
		uint32_t track = gap->next->launch_track;
		struct pk_interval piece = late;
		enum pk_idle_reason reason;

		r = pk_host_reason(pass, track, late.start, &piece.end, &reason, err);
		if (r == 0 && reason == PK_IDLE_PYTHON && earlier != track &&
		    earlier != PK_NO_TRACK)
			r = pk_host_reason(pass, track = earlier, late.start, &piece.end, &reason,
					   err);
		gap->idle[reason] += pk_length(piece);
		if (r == 0 && reason < PK_IDLE_OPERATORS)
			r = take_state(gap, reason, &pass->cursors[track].states[reason],
				       pk_length(piece), err);
		else
			add_to_run(gap, piece);
		late.start = piece.end;
	}
	return r;
}

static int lose_to_sync(struct gap *gap, int64_t ns, struct pk_error *err)
{
	struct pk_slice frame;
	int r = lose(gap, PK_FINDING_SYNC, gap->sync.name, ns, err);

	if (r < 0 || gap->sync.frame == PK_NO_SLICE)
		return r;
	r = pk_timeline_slice(gap->sweep->pass->timeline, gap->sync.frame, &frame, err);
	return r == 0 && blame_text(gap, PK_SUM_SYNC_FRAME, frame.name, ns) < 0 ? pk_fail_nomem(err)
										: r;
}

static struct pk_phrase say_name(const struct pk_pass *pass, uint32_t name)
{
	return name ? pk_say_name(pk_timeline_text(pass->timeline, name))
		    : (struct pk_phrase){ "" };
}

static void note_bare_gap(const struct gap *gap, int64_t ns)
{
	struct pk_pass *pass = gap->sweep->pass;
	struct pk_bare_gap *longest = &pass->clues.bare_gap;

	pass->clues.unnamed_ns = pk_sum(pass->clues.unnamed_ns, ns);
	if (pk_length(gap->longest_run) <= longest->ns)
		return;
	longest->ns = pk_length(gap->longest_run);
	longest->before = say_name(pass, gap->sweep->last.name);
	longest->after = say_name(pass, gap->next->name);
}

/* As on a device, only a call's last part is its transfer. The rest is a wait for another rank. */
static int lose_to_collective(struct gap *gap, const struct pk_host_task *call, int64_t ns,
			      struct pk_error *err)
{
	struct pk_transfer transfer = pk_transfer_of(gap->sweep->pass, call->id);
	struct pk_interval time = call->slice.time;

	if (!transfer.is_shared_loss)
		return lose(gap, PK_FINDING_HOST, call->slice.name, ns, err);
	time.start = time.end - PK_MIN(transfer.ns, pk_length(time));
	return lose(gap, PK_FINDING_TRANSFER, call->slice.name,
		    PK_MIN(ns, pk_length(pk_interval_overlap(time, gap->longest_run))), err);
}

static int lose_to_host(struct gap *gap, int64_t ns, struct pk_error *err)
{
	struct pk_interval time = gap->longest_run;
	struct pk_pass *pass = gap->sweep->pass;
	uint32_t earlier = gap->sweep->last.launch_track;
	struct pk_host_task task = { 0 };
	int r = pk_host_doing(pass, gap->next->launch_track, time, &task, err);

	if (r == 0 && !task.slice.name && earlier != PK_NO_TRACK)
		r = pk_host_doing(pass, earlier, time, &task, err);
	if (r == 0 && !gap->sweep->is_host)
		r = pk_host_communicating(pass, time, &task, err);
	if (r < 0)
		return r;
	if (task.slice.is.kind == PK_COLLECTIVE)
		return lose_to_collective(gap, &task, ns, err);
	if (!task.slice.name)
		note_bare_gap(gap, ns);
	return lose(gap, PK_FINDING_HOST, task.slice.name, ns, err);
}

/* In a short step, less than a millisecond may be worth a name of its own. */
static int64_t long_gap_of(const struct gap *gap)
{
	const int64_t least = PK_LONG_GAP_NS / 5, part_of_step = 50;

	return gap->sweep->is_host
		       ? PK_LONG_GAP_NS
		       : PK_MIN(PK_MAX(pk_length(gap->step->time) / part_of_step, least),
				PK_LONG_GAP_NS);
}

/* What no state of the host has claimed goes to the sync before it, or else by its length. */
static int lose_the_rest(struct gap *gap, struct pk_error *err)
{
	int64_t rest = gap->idle[PK_IDLE_OPERATORS] + gap->idle[PK_IDLE_PYTHON], credit;
	int r = 0;

	if (gap->next->is_staged)
		r = lose(gap, PK_FINDING_COPY, gap->next->name, gap->idle[PK_IDLE_IN_LAUNCH], err);
	else
		rest += gap->idle[PK_IDLE_IN_LAUNCH];
	if (r == 0 && gap->has_sync && !gap->sweep->is_host) {
		credit = PK_MIN(rest, gap->sync_credit);
		gap->sync_credit -= credit;
		rest -= credit;
		r = lose_to_sync(gap, gap->idle[PK_IDLE_SYNC] + credit, err);
	}
	if (r == 0 && rest >= long_gap_of(gap))
		return lose_to_host(gap, rest, err);
	if (r < 0 || !gap->sweep->is_host)
		return r < 0 ? r : lose(gap, PK_FINDING_LAUNCH, gap->next->name, rest, err);
	gap->sweep->pass->clues.scattered_ns = pk_sum(gap->sweep->pass->clues.scattered_ns, rest);
	return lose(gap, PK_FINDING_HOST, 0, rest, err);
}

static int explain_piece(struct gap *gap, struct pk_interval piece, struct pk_error *err)
{
	struct pk_interval launched = gap->next->launched;
	int64_t called = PK_MIN(PK_MAX(launched.start, piece.start), piece.end);
	int64_t returned = PK_MIN(PK_MAX(launched.end, piece.start), piece.end);
	struct pk_clues *clues = &gap->sweep->pass->clues;
	int r;

	if (gap->next->launch_track == PK_NO_TRACK) {
		gap->idle[PK_IDLE_NO_LAUNCH] = pk_length(piece);
		return 0;
	}
	gap->idle[PK_IDLE_IN_LAUNCH] = returned - called;
	gap->idle[PK_IDLE_QUEUED] = piece.end - returned;
	r = ask_host(gap, (struct pk_interval){ piece.start, called }, err);
	if (r < 0 || !gap->step)
		return r;
	if (gap->idle[PK_IDLE_QUEUED] >= PK_LONG_GAP_NS)
		clues->stalled_ns = pk_sum(clues->stalled_ns, gap->idle[PK_IDLE_QUEUED]);
	if (!gap->next->is_staged)
		add_to_run(gap, (struct pk_interval){ called, returned });
	return lose_the_rest(gap, err);
}

int pk_explain_gap(struct pk_sweep *sweep, const struct pk_busy *next, struct pk_error *err)
{
	struct pk_interval rest = { sweep->now, next->time.start }, piece;
	struct gap gap = { .sweep = sweep, .next = next };
	int r = 0;

	/* Only a damaged time lies centuries from another, and sums of such would overflow. */
	rest.start = PK_MAX(rest.start, pk_narrow((pk_wide)rest.end - INT64_MAX));
	while (r == 0 && rest.start < rest.end) {
		gap.step = pk_sweep_split(sweep, &rest, &piece);
		if (!gap.step && !sweep->counts_between)
			continue;
		gap.run = gap.longest_run = PK_NO_INTERVAL;
		memset(gap.idle, 0, sizeof(gap.idle));
		r = explain_piece(&gap, piece, err);
		for (size_t i = 0; i < PK_IDLE_REASONS; i++) {
			sweep->idle[i] = pk_sum(sweep->idle[i], gap.idle[i]);
			if (gap.step)
				gap.step->idle[i] = pk_sum(gap.step->idle[i], gap.idle[i]);
		}
	}
	return r;
}
