/* SPDX-License-Identifier: MIT */
/*
 * Sums a rank's own time by kind and by name. On a device that is its kernels and copies, and the
 * host counts only while the device is idle: a sync that the device's work fills costs nothing.
 */
#include "libtrace/analysis/blame/contrast.h"

#include <stdlib.h>

#include "common/text.h"

/* The host is asked about a device's gaps from this part of a step on, which bounds the work. */
#define LEAST_GAP_SHARE 1024
/* Of more threads than these, only the one that launches a device's work is asked. */
#define MOST_ASKED_THREADS 64
/* So many slices before a phase are checked for reaching into it. */
#define EARLIER_WORK 32
/* As in "<built-in method item of Tensor object at 0x7f12>", which no other process shares. */
#define ADDRESS " at 0x"

/* One phase of one side. */
struct pass {
	struct pk_contrast *contrast;
	enum pk_side side;
	struct pk_contrast_side *own;
	struct pk_interval time;
	int32_t device;
	uint64_t place; /* of the device's next work */
	int64_t computes_until, busy_until;
	uint32_t launcher; /* the thread of the device's latest launch, if it has one */
	bool has_launcher;
};

struct gap {
	struct pk_interval time;
	uint32_t thread;
};

/* Returns the name's number, or -ENOMEM. */
static ssize_t name_of(const struct pass *pass, uint32_t text)
{
	struct pk_contrast *contrast = pass->contrast;
	const char *name = pk_timeline_text(pass->own->view.timeline, text);
	const char *address = pk_ends_with(name, ">") ? strstr(name, ADDRESS) : NULL;
	size_t count = contrast->names.count;
	ssize_t number;

	contrast->name.len = 0;
	pk_buf_add(&contrast->name, name, address ? (size_t)(address - name) : strlen(name));
	pk_buf_puts(&contrast->name, address ? ">" : "");
	if (contrast->name.failed ||
	    PK_GROW(contrast->times, contrast->time_capacity, count + 1) < 0)
		return -ENOMEM;
	number = pk_names_add(&contrast->names, contrast->name.data, contrast->name.len);
	if ((size_t)number == count)
		contrast->times[count] = (struct pk_named_time){ 0 };
	return number;
}

static void add_time(int64_t *sum, int64_t time)
{
	*sum = pk_job_clamp((pk_wide)*sum + time);
}

/* A call of the C library says as little by itself as one of Python's does. */
static bool is_frame(const struct pk_open_slice *open)
{
	return open->slice.is.kind == PK_PYTHON ||
	       (open->slice.is.kind == PK_OTHER && (open->slice.is.traits & PK_IS_FRAMEWORK));
}

static int credit(const struct pass *pass, size_t depth, enum pk_finding_kind kind)
{
	struct pk_contrast *contrast = pass->contrast;
	struct pk_open_slice *open = &contrast->walk.open[depth];
	bool is_new = !open->note;
	ssize_t number = is_new ? name_of(pass, open->slice.name) : (ssize_t)open->note - 1;
	struct pk_named_time *named;

	if (number < 0)
		return -ENOMEM;
	open->note = number + 1;
	named = &contrast->times[number];
	if (named->piece == contrast->pieces)
		return 0;
	named->piece = contrast->pieces;
	named->is_frame = is_frame(open);
	named->is_framework = open->slice.is.traits & PK_IS_FRAMEWORK;
	add_time(&named->time[pass->side][kind], pk_length(contrast->walk.piece));
	if (is_new && pass->side == PK_SLOW_SIDE) {
		add_time(&named->length, pk_length(open->slice.time));
		named->depth = (uint32_t)depth;
	}
	return 0;
}

static bool is_frameworks(const struct pk_open_slice *open)
{
	return is_frame(open) && (open->slice.is.traits & PK_IS_FRAMEWORK);
}

/*
 * A piece counts for its innermost slice that is no frame, for the loader or the like that it is
 * in, and for its frames. Of the framework's frames, only the one that the user's code called says
 * anything.
 */
static int credit_piece(const struct pass *pass, enum pk_finding_kind kind)
{
	const struct pk_track_walk *walk = &pass->contrast->walk;
	bool has_innermost = false;

	pass->contrast->pieces++;
	for (size_t i = walk->depth; i--;) {
		const struct pk_open_slice *open = &walk->open[i];
		unsigned is = open->slice.is.kind;
		bool counts = !has_innermost || is == PK_DATA_LOADER || is == PK_GC;

		if (is_frame(open))
			counts = !i || !is_frameworks(open) || !is_frameworks(open - 1);
		has_innermost |= !is_frame(open);
		if (counts && credit(pass, i, kind) < 0)
			return -ENOMEM;
	}
	return 0;
}

/*
 * While a device is idle, its host's operators are not the job's compute. A program that records
 * neither a device nor operators computes in its own ranges, as it does for the budget.
 */
static enum pk_finding_kind kind_of_piece(const struct pass *pass)
{
	const struct pk_track_walk *walk = &pass->contrast->walk;
	enum pk_finding_kind kind = pk_track_walk_activity(walk);

	for (size_t i = 0; pass->device < 0 && !pass->own->has_operators && i < walk->depth; i++)
		if (kind == PK_FINDING_HOST && !is_frame(&walk->open[i]))
			return PK_FINDING_COMPUTE;
	return kind == PK_FINDING_TRANSFER || (kind == PK_FINDING_COMPUTE && pass->device >= 0)
		       ? PK_FINDING_HOST
		       : kind;
}

static int add_thread(const struct pass *pass, struct pk_interval time, struct gap *longest,
		      struct pk_error *err)
{
	struct pk_track_walk *walk = &pass->contrast->walk;
	int r = pk_track_walk_start(walk, &pass->own->view, longest->thread, time, err);

	while (r >= 0 && (r = pk_track_walk_next(walk, err)) > 0) {
		enum pk_finding_kind kind = kind_of_piece(pass);

		if (kind != PK_FINDING_HOST) {
			add_time(&pass->own->time[kind], pk_length(walk->piece));
			add_time(&pass->own->time[PK_FINDING_HOST], -pk_length(walk->piece));
		} else if (pk_length(walk->piece) > pk_length(longest->time)) {
			longest->time = walk->piece;
		}
		if (credit_piece(pass, kind) < 0)
			return pk_fail_nomem(err);
	}
	return r;
}

static int note_gap(const struct pass *pass, struct gap gap, struct pk_error *err)
{
	struct pk_contrast *contrast = pass->contrast;
	uint32_t names[2];
	int r = pk_view_neighbours(&pass->own->view, gap.thread,
				   gap.time.start + pk_length(gap.time) / 2, names, err);

	contrast->longest_gap = pk_length(gap.time);
	for (size_t i = 0; r == 0 && i < 2; i++) {
		ssize_t number = names[i] ? name_of(pass, names[i]) : -1;

		if (number == -ENOMEM)
			return pk_fail_nomem(err);
		contrast->between[i] = number + 1;
	}
	return r;
}

/* A thread with nothing to do is one long gap, so the thread with the shortest tells most. */
static int add_host(const struct pass *pass, struct pk_interval time, struct pk_error *err)
{
	bool asks_one = pass->has_launcher && pass->own->thread_count > MOST_ASKED_THREADS;
	struct gap best = { 0 };

	for (size_t i = 0; i < (asks_one ? 1 : pass->own->thread_count); i++) {
		struct gap gap = { .thread = asks_one ? pass->launcher : pass->own->threads[i] };
		int r = add_thread(pass, time, &gap, err);

		if (r < 0)
			return r;
		if (!i || pk_length(gap.time) < pk_length(best.time))
			best = gap;
	}
	if (pass->side != PK_SLOW_SIDE || pk_length(best.time) <= pass->contrast->longest_gap)
		return 0;
	return note_gap(pass, best, err);
}

static int add_idle(const struct pass *pass, struct pk_interval time, struct pk_error *err)
{
	time.start = PK_MAX(time.start, pass->busy_until);
	if (pk_length(time) <= pass->contrast->graph->usual_step / LEAST_GAP_SHARE)
		return 0;
	return add_host(pass, time, err);
}

/* Work that overlaps counts once for its kind, and in full for its name. */
static int add_work(struct pass *pass, const struct pk_slice *slice, int64_t from)
{
	enum pk_finding_kind kind = pk_computes(slice->is) ? PK_FINDING_COMPUTE : PK_FINDING_COPY;
	int64_t start = PK_MAX(slice->time.start, from),
		end = PK_MIN(slice->time.end, pass->time.end);
	int64_t busy = PK_MAX(end - PK_MAX(start, pass->busy_until), 0), computes = 0;
	ssize_t number;

	if (end <= start)
		return 0;
	if (kind == PK_FINDING_COMPUTE) {
		computes = PK_MAX(end - PK_MAX(start, pass->computes_until), 0);
		pass->computes_until = PK_MAX(pass->computes_until, end);
	}
	pass->busy_until = PK_MAX(pass->busy_until, end);
	add_time(&pass->own->time[PK_FINDING_COMPUTE], computes);
	add_time(&pass->own->time[PK_FINDING_COPY], busy - computes);
	add_time(&pass->own->time[PK_FINDING_HOST], -busy);
	number = name_of(pass, slice->name);
	if (number < 0)
		return -ENOMEM;
	add_time(&pass->contrast->times[number].time[pass->side][kind], end - start);
	return 0;
}

static int add_device(struct pass *pass, struct pk_interval time, struct pk_error *err)
{
	const struct pk_trace_view *view = &pass->own->view;

	for (; pass->place < view->source->devices[pass->device].work_count; pass->place++) {
		struct pk_work work;
		int r = pk_view_work(view, pass->device, pass->place, &work, err);

		if (r < 0)
			return r;
		if (work.launch != PK_NO_SLICE) {
			pass->launcher = work.launch_track;
			pass->has_launcher = true;
		}
		if (work.slice.time.start >= time.end)
			break;
		if (!pk_is_work(work.slice.is) || work.slice.is.kind == PK_COLLECTIVE)
			continue;
		r = add_idle(pass, (struct pk_interval){ time.start, work.slice.time.start }, err);
		if (r < 0)
			return r;
		if (add_work(pass, &work.slice,
			     pk_computes(work.slice.is) ? pass->time.start : time.start) < 0)
			return pk_fail_nomem(err);
	}
	return add_idle(pass, time, err);
}

static int add_own_time(struct pass *pass, struct pk_interval time, struct pk_error *err)
{
	if (time.start >= time.end)
		return 0;
	return pass->device < 0 ? add_host(pass, time, err) : add_device(pass, time, err);
}

/* How many of the rank's calls have ended by that time. */
static size_t calls_ended(const struct pk_stretch *all, size_t count, int64_t time)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (all[all[middle].by_end].call.end <= time)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* A call is taken to block its rank just before it ends. */
static int add_unblocked(struct pass *pass, const struct pk_chain *rank, struct pk_error *err)
{
	const struct pk_stretch *all = pass->contrast->graph->stretches + rank->first_stretch;
	int64_t now = pass->time.start;
	int r = 0;

	for (size_t i = calls_ended(all, rank->stretch_count, now);
	     r == 0 && i < rank->stretch_count && now < pass->time.end; i++) {
		const struct pk_stretch *stretch = &all[all[i].by_end];
		int64_t stop = PK_MIN(stretch->call.end - stretch->blocked, pass->time.end);

		if (!stretch->blocked && stop < pass->time.end)
			continue;
		r = add_own_time(pass, (struct pk_interval){ now, stop }, err);
		now = stretch->call.end;
	}
	return r < 0 ? r : add_own_time(pass, (struct pk_interval){ now, pass->time.end }, err);
}

/* A thread that shows only Python's frames waits in the background, unless it is the only one. */
static bool does_work(const struct pk_trace_view *view, uint32_t track)
{
	uint32_t idle = 1U << PK_COLLECTIVE | 1U << PK_PROFILER_SPAN | 1U << PK_MEMORY_SAMPLE;

	if (view->track_count > 1)
		idle |= 1U << PK_PYTHON;
	return view->source->tracks[track].kinds & ~idle;
}

static int turn_to(struct pk_contrast_side *side, const struct pk_member *member, size_t trace,
		   struct pk_error *err)
{
	int r;

	if (side->trace == &member->traces[trace])
		return 0;
	side->trace = &member->traces[trace];
	side->thread_count = 0;
	side->has_operators = false;
	r = pk_view_trace(&side->view, member, trace, err);
	if (r == 0 && PK_GROW(side->threads, side->thread_capacity, side->view.track_count) < 0)
		r = pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < side->view.track_count; i++) {
		uint32_t track = side->view.tracks[i].number;

		side->has_operators |=
			(side->view.source->tracks[track].kinds & 1U << PK_OPERATOR) != 0;
		if (does_work(&side->view, track))
			side->threads[side->thread_count++] = track;
	}
	return r;
}

int pk_contrast_add(struct pk_contrast *contrast, enum pk_side side, struct pk_phase phase,
		    struct pk_error *err)
{
	const struct pk_chain *rank = &contrast->graph->ranks[phase.round->rank];
	const struct pk_stretch *stretches = pk_stretches_of(contrast->graph, phase.round);
	int64_t start =
		phase.first ? stretches[phase.first - 1].call.start : phase.round->time.start;
	struct pass pass = { contrast,
			     side,
			     &contrast->sides[side],
			     { start, stretches[phase.end - 1].call.start },
			     phase.round->device,
			     .computes_until = start,
			     .busy_until = start };
	int r;

	pass.own->view.env = contrast->graph->job->plan->env;
	pass.own->has_device |= pass.device >= 0;
	for (size_t i = phase.first; i < phase.end; i++)
		add_time(&pass.own->time[PK_FINDING_HOST], stretches[i].own);
	r = turn_to(pass.own, rank->member, phase.round->trace, err);
	if (r == 0 && pass.device >= 0)
		r = pk_view_seek_work(&pass.own->view, pass.device, start, &pass.place, err);
	pass.place -= PK_MIN(pass.place, EARLIER_WORK);
	return r < 0 ? r : add_unblocked(&pass, rank, err);
}

void pk_contrast_clear(struct pk_contrast *contrast)
{
	pk_names_free(&contrast->names);
	contrast->names = (struct pk_names){ 0 };
	contrast->longest_gap = 0;
	contrast->between[0] = contrast->between[1] = 0;
	for (size_t i = 0; i < PK_SIDE_COUNT; i++) {
		memset(contrast->sides[i].time, 0, sizeof(contrast->sides[i].time));
		contrast->sides[i].has_device = false;
	}
}

void pk_contrast_free(struct pk_contrast *contrast)
{
	for (size_t i = 0; i < PK_SIDE_COUNT; i++) {
		pk_view_free(&contrast->sides[i].view);
		free(contrast->sides[i].threads);
	}
	pk_track_walk_free(&contrast->walk);
	pk_names_free(&contrast->names);
	pk_buf_free(&contrast->name);
	free(contrast->times);
}
