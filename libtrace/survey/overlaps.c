/* SPDX-License-Identifier: MIT */
/*
 * The ranges go to the spool as sorted runs, a few for each track at a time, and only the runs'
 * heads go through the sorter. A sweep then merges the runs that share a stretch of time.
 */
#include "libtrace/survey/overlaps.h"

#include <stdlib.h>

#define FLOW_STARTS UINT32_MAX
/* After this many events, the ranges that are held become runs. */
#define MOST_HELD 16384
/* How far back a range is moved to lengthen a run. */
#define NEAR 48
/* A shorter run is not worth a read of its own. */
#define LEAST_RUN 16
#define LONGEST_RUN 2048
/* With more at one time, the sweep gives up and leaves the answer to the timeline. */
#define MOST_OPEN_RUNS 256

static inline int64_t end_of(struct pk_range range)
{
	return range.start + (range.size >> 1);
}

static inline bool precedes(struct pk_range a, struct pk_range b)
{
	return a.start < b.start || (a.start == b.start && a.size > b.size);
}

/* Some profilers write a slice when it ends, and so after all that lie inside it. */
static bool seems_by_end(const struct pk_ranges *ranges)
{
	int balance = 0;

	for (size_t i = 1; i < PK_MIN(ranges->count, 2 * NEAR); i++) {
		struct pk_range last = ranges->list[i - 1], next = ranges->list[i];

		balance += (next.start < last.start) - (end_of(next) < end_of(last));
	}
	return balance > 0;
}

/*
 * Moves each range before those inside it. Going backwards, a range is open until one comes that
 * precedes it, and its place is just after that one and the ranges that are still open.
 */
static int put_outer_first(struct pk_ranges *ranges)
{
	struct pk_range *list = ranges->list, *open = malloc(ranges->count * sizeof(*open));
	size_t depth = 0;

	if (!open)
		return -ENOMEM;
	for (size_t i = ranges->count; i--;) {
		struct pk_range range = list[i];

		for (; depth && precedes(range, open[depth - 1]); depth--)
			list[i + depth] = open[depth - 1];
		open[depth++] = range;
	}
	memcpy(list, open, depth * sizeof(*open));
	free(open);
	return 0;
}

/* Sorts as many ranges from list on as come cheaply, and returns their number. */
static size_t make_run(struct pk_range *list, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct pk_range range = list[i];
		size_t at = i;

		if (!precedes(range, list[i - 1]))
			continue;
		if (i > NEAR && precedes(range, list[i - NEAR - 1]))
			return i;
		do
			list[at] = list[at - 1];
		while (--at && precedes(range, list[at - 1]));
		list[at] = range;
	}
	return count;
}

/* An item's tag is the number of ranges that follow its own, and its mark their place. */
static int add_run(struct pk_sorter *runs, uint32_t track, const struct pk_range *list,
		   size_t count, struct pk_error *err)
{
	struct pk_item head = { track, list->start, .end = list->size, .tag = count - 1 };
	int r = head.tag ? pk_spool_write(runs->env->spool, list + 1, head.tag * sizeof(*list),
					  &head.mark, err)
			 : 0;

	return r < 0 ? r : pk_sorter_add(runs, &head, err);
}

/* Leaves the list empty. */
static int add_runs(struct pk_sorter *runs, uint32_t track, struct pk_ranges *ranges,
		    struct pk_error *err)
{
	int r = seems_by_end(ranges) && put_outer_first(ranges) < 0 ? pk_fail_nomem(err) : 0;

	for (size_t done = 0, end; r == 0 && done < ranges->count; done = end) {
		size_t count = make_run(ranges->list + done,
					PK_MIN(ranges->count - done, LONGEST_RUN)),
		       step;

		/* Disorder gives short runs that all span the same time. */
		end = done + count;
		step = count < (end < ranges->count ? 2 * NEAR : LEAST_RUN) ? 1 : count;
		for (size_t at = done; r == 0 && at < end; at += step)
			r = add_run(runs, track, ranges->list + at, step, err);
	}
	free(ranges->list);
	*ranges = (struct pk_ranges){ 0 };
	return r;
}

static int add_held(struct pk_overlap_search *search, struct pk_error *err)
{
	int r = 0;

	search->runs.longest_first = true;
	search->events_held = 0;
	for (uint32_t i = 0; r == 0 && i < search->track_count; i++)
		if (search->tracks[i].count)
			r = add_runs(&search->runs, i, &search->tracks[i], err);
	return r < 0 ? r : add_runs(&search->runs, FLOW_STARTS, &search->flow_starts, err);
}

int pk_overlaps_add(struct pk_overlap_search *search, const struct pk_source *source,
		    const struct pk_mark *marks, const int64_t *sizes, size_t count,
		    const struct pk_ranges *flow_starts, struct pk_error *err)
{
	struct pk_ranges *tracks;

	if (PK_GROW(search->tracks, search->track_capacity, source->track_keys.count) < 0)
		return pk_fail_nomem(err);
	tracks = search->tracks;
	while (search->track_count < source->track_keys.count)
		tracks[search->track_count++] = (struct pk_ranges){ 0 };
	for (size_t i = 0; i < count; i++)
		if (sizes[i] != PK_NO_RANGE &&
		    pk_ranges_add(&tracks[marks[i].track],
				  (struct pk_range){ marks[i].ts, sizes[i] }) < 0)
			return pk_fail_nomem(err);
	for (size_t i = 0; i < flow_starts->count; i++)
		if (pk_ranges_add(&search->flow_starts, flow_starts->list[i]) < 0)
			return pk_fail_nomem(err);
	search->events_held += count;
	return search->events_held < MOST_HELD ? 0 : add_held(search, err);
}

void pk_overlap_search_free(struct pk_overlap_search *search)
{
	for (size_t i = 0; i < search->track_count; i++)
		free(search->tracks[i].list);
	free(search->tracks);
	free(search->flow_starts.list);
	pk_sorter_free(&search->runs);
}

struct run {
	struct pk_range *list, *next, *end;
};

struct sweep {
	const struct pk_env *env;
	struct pk_source *source;
	uint64_t track;
	bool found;
	struct run runs[MOST_OPEN_RUNS]; /* the one whose next range comes first is the last */
	size_t run_count;
	int64_t *ends; /* of the open slices, the innermost last */
	size_t depth, capacity;
	int64_t leaf_end;
};

/* Takes the run's next range, and those after it that do not follow the bound. */
static int take_ranges(struct sweep *sweep, struct run *run, struct pk_range bound)
{
	const struct pk_range *range = run->next;
	int64_t *top, leaf_end = sweep->leaf_end;
	size_t most = sweep->depth + (size_t)(run->end - range) + 1;
	bool found = false;

	if (most > sweep->capacity && PK_GROW(sweep->ends, sweep->capacity, most) < 0)
		return -ENOMEM;
	sweep->ends[0] = INT64_MAX;
	top = sweep->ends + sweep->depth;
	do {
		int64_t end = end_of(*range);

		/* A slice of no length fits anywhere, unless it is a kernel. */
		if (range->size == 1)
			continue;
		while (*top <= range->start)
			top--;
		found |= (end > *top) | (range->start < leaf_end);
		*++top = end;
		leaf_end = range->size & 1 ? leaf_end : end;
	} while (++range < run->end && !precedes(bound, *range));
	run->next += range - run->next;
	sweep->depth = (size_t)(top - sweep->ends);
	sweep->leaf_end = leaf_end;
	sweep->found |= found;
	return 0;
}

/* Moves the last run to its place among the others, or closes it if it is used up. */
static void requeue(struct sweep *sweep)
{
	struct run *runs = sweep->runs, run = runs[sweep->run_count - 1];
	size_t at = sweep->run_count - 1;

	if (run.next == run.end) {
		free(run.list);
		sweep->run_count--;
		return;
	}
	for (; at && precedes(*runs[at - 1].next, *run.next); at--)
		runs[at] = runs[at - 1];
	runs[at] = run;
}

static int advance_to(struct sweep *sweep, struct pk_range bound)
{
	while (sweep->run_count && !sweep->found) {
		struct run *run = &sweep->runs[sweep->run_count - 1];
		bool has_rival = sweep->run_count > 1 && precedes(*run[-1].next, bound);

		if (precedes(bound, *run->next))
			break;
		if (take_ranges(sweep, run, has_rival ? *run[-1].next : bound) < 0)
			return -ENOMEM;
		requeue(sweep);
	}
	return 0;
}

static void close_runs(struct sweep *sweep)
{
	while (sweep->run_count)
		free(sweep->runs[--sweep->run_count].list);
}

static int leave_track(struct sweep *sweep)
{
	int r = advance_to(sweep, (struct pk_range){ INT64_MAX, 0 });

	sweep->source->is_tangled |= sweep->found;
	if (sweep->found && sweep->track != FLOW_STARTS)
		sweep->source->tracks[sweep->track].has_overlaps = true;
	close_runs(sweep);
	sweep->found = false;
	sweep->depth = 0;
	sweep->leaf_end = INT64_MIN;
	return r;
}

static int open_run(struct sweep *sweep, const struct pk_item *head, struct pk_error *err)
{
	size_t size = head->tag * sizeof(struct pk_range);
	struct pk_range *list = malloc(size);
	int r;

	if (!list)
		return pk_fail_nomem(err);
	sweep->runs[sweep->run_count++] = (struct run){ list, list, list + head->tag };
	r = pk_spool_read(sweep->env->spool, list, size, head->mark, err);
	if (r == 0)
		requeue(sweep);
	return r;
}

static int take_head(void *context, const struct pk_item *head, struct pk_error *err)
{
	struct sweep *sweep = context;
	struct pk_range first = { head->time, head->end };

	if (head->key != sweep->track && leave_track(sweep) < 0)
		return pk_fail_nomem(err);
	sweep->track = head->key;
	if (advance_to(sweep, first) < 0 ||
	    (!sweep->found &&
	     take_ranges(sweep, &(struct run){ NULL, &first, &first + 1 }, first) < 0))
		return pk_fail_nomem(err);
	sweep->found |= sweep->run_count == MOST_OPEN_RUNS;
	return head->tag && !sweep->found ? open_run(sweep, head, err) : 0;
}

int pk_overlaps_find(struct pk_overlap_search *search, struct pk_source *source,
		     struct pk_error *err)
{
	struct sweep sweep = { search->runs.env, source, .leaf_end = INT64_MIN };
	int r = add_held(search, err);

	if (r == 0)
		r = pk_sorter_sweep(&search->runs, take_head, &sweep, err);
	if (r == 0 && leave_track(&sweep) < 0)
		r = pk_fail_nomem(err);
	close_runs(&sweep);
	free(sweep.ends);
	return r;
}
