/* SPDX-License-Identifier: MIT */
/*
 * Tells a rank's own time from the time that a call blocks it. A call blocks only while nothing
 * computes, and not in the short gaps between the kernels of a host that is slow to launch them.
 */
#include <stdlib.h>

#include "libtrace/analysis/blame/graph.h"
#include "libtrace/plan/job/pairing.h"

/* A gap in the midst of a call is a wait if it takes this part of the call. */
#define LONG_GAP_SHARE 4

/* The times at which a trace computes, by their starts. */
struct work {
	struct pk_graph *graph;
	const struct pk_trace_view *view;
	struct pk_interval next; /* PK_NO_INTERVAL after the last */
	int64_t busy_until;	 /* with all before the next */

	int32_t device;
	uint64_t place;
	/* Without a device. Each is at its next piece of work, in a heap with the earliest on top.
	 */
	struct pk_track_walk *threads;
	size_t thread_count;
};

struct ending {
	int64_t end;
	struct pk_stretch *stretch;
	struct pk_stretch *oldest; /* of the calls that end no sooner, the first to start */
};

/* Where the blocked time goes. */
struct ledger {
	struct pk_stretch *stretch, *end;
	int64_t start; /* of that stretch */
};

static int note_awaited_rank(struct work *work, const struct pk_slice *wait, struct pk_error *err)
{
	struct pk_graph *graph = work->graph;
	struct pk_detail detail;
	int r;

	if (!wait->detail || pk_length(wait->time) <= graph->awaited_ns)
		return 0;
	r = pk_timeline_detail(work->view->timeline, wait->detail, &detail, err);
	if (r < 0 || detail.peer < 0 || !graph->number_count ||
	    pk_rank_is_recorded(graph, detail.peer))
		return r;
	graph->awaited = detail.peer;
	graph->awaited_ns = pk_length(wait->time);
	return 0;
}

static int next_on_device(struct work *work, struct pk_error *err)
{
	while (work->place < work->view->source->devices[work->device].work_count) {
		struct pk_work row;
		int r = pk_view_work(work->view, work->device, work->place++, &row, err);

		if (r == 0 && row.slice.is.kind == PK_DEVICE_WAIT)
			r = note_awaited_rank(work, &row.slice, err);
		if (r < 0)
			return r;
		if (pk_computes(row.slice.is) || row.slice.is.kind == PK_STATED_COMPUTE) {
			work->next = row.slice.time;
			break;
		}
	}
	return 0;
}

static bool is_at_work(const struct pk_track_walk *thread)
{
	enum pk_finding_kind activity = pk_track_walk_activity(thread);

	return activity != PK_FINDING_HOST && activity != PK_FINDING_SYNC &&
	       activity != PK_FINDING_TRANSFER;
}

/* Moves a thread on to its next work, or else drops it from the list. */
static int advance_thread(struct work *work, struct pk_track_walk *thread, struct pk_error *err)
{
	int r;

	while ((r = pk_track_walk_next(thread, err)) > 0)
		if (is_at_work(thread))
			return 0;
	pk_track_walk_free(thread);
	*thread = work->threads[--work->thread_count];
	return r;
}

static void sift_down(struct work *work, size_t at)
{
	struct pk_track_walk *heap = work->threads;

	for (size_t child; (child = 2 * at + 1) < work->thread_count; at = child) {
		struct pk_track_walk later;

		child += child + 1 < work->thread_count &&
			 heap[child + 1].piece.start < heap[child].piece.start;
		if (heap[at].piece.start <= heap[child].piece.start)
			break;
		later = heap[at];
		heap[at] = heap[child];
		heap[child] = later;
	}
}

static int next_on_host(struct work *work, struct pk_error *err)
{
	int r;

	if (!work->thread_count)
		return 0;
	work->next = work->threads->piece;
	r = advance_thread(work, work->threads, err);
	sift_down(work, 0);
	return r;
}

static int advance(struct work *work, struct pk_error *err)
{
	work->busy_until = PK_MAX(work->busy_until, work->next.end);
	work->next = PK_NO_INTERVAL;
	return work->device < 0 ? next_on_host(work, err) : next_on_device(work, err);
}

static int start_threads(struct work *work, struct pk_interval time, struct pk_error *err)
{
	const struct pk_trace_view *view = work->view;
	int r = 0;

	work->threads = calloc(view->track_count + 1, sizeof(*work->threads));
	if (!work->threads)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < view->track_count; i++) {
		struct pk_track_walk *thread = &work->threads[work->thread_count++];

		*thread = (struct pk_track_walk){ 0 };
		r = pk_track_walk_start(thread, view, view->tracks[i].number, time, err);
		if (r == 0)
			r = advance_thread(work, thread, err);
	}
	for (size_t i = work->thread_count / 2; i--;)
		sift_down(work, i);
	return r;
}

static int64_t overlap(struct pk_interval a, int64_t start, int64_t end)
{
	return PK_MAX(PK_MIN(a.end, end) - PK_MAX(a.start, start), 0);
}

/* Gaps come in the order of time. */
static void block(struct ledger *ledger, const struct ending *ending, struct pk_interval gap)
{
	int64_t in_call = overlap(gap, ending->stretch->call.start, gap.end);

	ending->stretch->blocked += in_call;
	ending->oldest->blocked += pk_length(gap) - in_call;
	for (; ledger->stretch < ledger->end; ledger->start = ledger->stretch++->call.start) {
		struct pk_stretch *stretch = ledger->stretch;

		stretch->own -=
			PK_MIN(overlap(gap, ledger->start, stretch->call.start), stretch->own);
		if (stretch->call.start >= gap.end)
			break;
	}
}

/*
 * window is the time since the call before ended. A thread may go on just before its call's slice
 * ends, so the gap that the call's end closes need not reach that end.
 */
static int find_gaps(struct work *work, struct ledger *ledger, const struct ending *ending,
		     struct pk_interval window, struct pk_error *err)
{
	int r = 0;

	for (; r == 0; r = advance(work, err)) {
		struct pk_interval gap = { PK_MAX(window.start, work->busy_until),
					   PK_MIN(window.end, work->next.start) };

		if (gap.start < gap.end &&
		    pk_length(gap) >=
			    PK_MIN(window.end - gap.end, pk_length(window) / LONG_GAP_SHARE))
			block(ledger, ending, gap);
		if (work->next.start >= window.end)
			break;
	}
	return r;
}

static int by_end(const void *a, const void *b)
{
	const struct ending *left = a, *right = b;
	int order = PK_COMPARE(left->end, right->end);

	return order ? order : PK_COMPARE(left->stretch, right->stretch);
}

static void order_endings(struct ending *endings, struct pk_stretch *stretches, size_t count,
			  const struct pk_stretch *ranks_first)
{
	struct pk_stretch *oldest = stretches + count - 1;

	for (size_t i = 0; i < count; i++)
		endings[i] = (struct ending){ stretches[i].call.end, &stretches[i], NULL };
	pk_sort_if_needed(endings, count, sizeof(*endings), by_end);
	for (size_t i = count; i--;) {
		if (endings[i].stretch->meeting != PK_NO_MEETING)
			oldest = PK_MIN(oldest, endings[i].stretch);
		endings[i].oldest = oldest;
		endings[i].stretch->is_alone =
			oldest == endings[i].stretch &&
			(oldest == stretches + count - 1 ||
			 oldest[1].call.start >= oldest->call.end - PK_SAME_END_NS);
		stretches[i].by_end =
			(uint32_t)(endings[i].stretch - ranks_first) & (PK_MOST_STRETCHES - 1);
	}
}

static int block_all(struct work *work, struct ledger *ledger, const struct ending *endings,
		     size_t count, struct pk_error *err)
{
	int64_t done = ledger->start;
	int r = 0;

	if (work->device < 0)
		r = start_threads(work, (struct pk_interval){ done, endings[count - 1].end }, err);
	if (r == 0)
		r = advance(work, err);
	for (const struct ending *ending = endings; r == 0 && ending < endings + count; ending++) {
		struct pk_interval window = { PK_MAX(done, ending->oldest->call.start),
					      ending->end };

		if (ending->stretch->meeting == PK_NO_MEETING)
			continue;
		r = find_gaps(work, ledger, ending, window, err);
		done = window.end;
	}
	return r;
}

static void add_up(struct pk_graph *graph, struct pk_round *round)
{
	struct pk_stretch *stretches = pk_stretches_of(graph, round);

	for (size_t i = 0; i < round->count; i++) {
		stretches[i].usual = stretches[i].own;
		round->own += stretches[i].own;
	}
	round->usual = round->own;
}

int pk_find_blocked_time(struct pk_graph *graph, uint32_t first_round, struct pk_trace_view *view,
			 struct pk_error *err)
{
	const struct pk_round *first = &graph->rounds[first_round];
	struct pk_stretch *stretches = pk_stretches_of(graph, first);
	size_t count = graph->stretch_count - first->first;
	struct ending *endings = calloc(count, sizeof(*endings));
	struct ledger ledger = { stretches, stretches + count, first->time.start };
	struct work work = { graph, view, PK_NO_INTERVAL, INT64_MIN, .device = first->device };
	int r;

	if (!endings)
		return pk_fail_nomem(err);
	order_endings(endings, stretches, count,
		      graph->stretches + graph->ranks[first->rank].first_stretch);
	r = block_all(&work, &ledger, endings, count, err);
	for (size_t i = first_round; i < graph->round_count; i++)
		add_up(graph, &graph->rounds[i]);
	while (work.thread_count)
		pk_track_walk_free(&work.threads[--work.thread_count]);
	free(work.threads);
	free(endings);
	return r;
}
