/* SPDX-License-Identifier: MIT */
#include "libtrace/io/sorter.h"

#include <stdlib.h>

#define CHUNKS_PER_RUN 8
#define LEAST_ITEMS_PER_READ 16

struct pk_sorted_run {
	uint64_t offset; /* in the spool */
	size_t count, fetched;
	struct pk_item *buffer, *next, *end;
};

static int compare(const void *a, const void *b)
{
	const struct pk_item *left = a, *right = b;
	int order = PK_COMPARE(left->key, right->key);

	order = order ? order : PK_COMPARE(left->time, right->time);
	order = order ? order : PK_COMPARE(left->precedence, right->precedence);
	return order ? order : PK_COMPARE(left->mark, right->mark);
}

static int end_run(struct pk_sorter *sorter, struct pk_error *err)
{
	struct pk_sorted_run *run;

	if (!sorter->count)
		return 0;
	if (PK_GROW(sorter->runs, sorter->run_capacity, sorter->run_count + 1) < 0)
		return pk_fail_nomem(err);
	run = &sorter->runs[sorter->run_count++];
	run->count = sorter->count;
	sorter->count = 0;
	qsort(sorter->items, run->count, sizeof(*sorter->items), compare);
	return pk_spool_write(sorter->env->spool, sorter->items,
			      run->count * sizeof(*sorter->items), &run->offset, err);
}

int pk_sorter_add(struct pk_sorter *sorter, const struct pk_item *item, struct pk_error *err)
{
	if (PK_GROW(sorter->items, sorter->capacity, sorter->count + 1) < 0)
		return pk_fail_nomem(err);
	sorter->items[sorter->count++] = *item;
	if (sorter->count * sizeof(*item) < CHUNKS_PER_RUN * sorter->env->tuning.chunk_size)
		return 0;
	return end_run(sorter, err);
}

/* Leaves next at end if the run is used up. */
static int fetch(struct pk_sorter *sorter, struct pk_sorted_run *run, struct pk_error *err)
{
	size_t count = PK_MIN(sorter->capacity / sorter->run_count, run->count - run->fetched);
	uint64_t offset = run->offset + run->fetched * sizeof(*run->buffer);
	int r = pk_env_advance(sorter->env, "cutting", 0, err);

	run->next = run->buffer;
	run->end = run->buffer + count;
	run->fetched += count;
	return r < 0 ? r
		     : pk_spool_read(sorter->env->spool, run->buffer, count * sizeof(*run->buffer),
				     offset, err);
}

static void sift_down(struct pk_sorted_run **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct pk_sorted_run *run = heap[at];

		child += child + 1 < count && compare(heap[child + 1]->next, heap[child]->next) < 0;
		if (compare(run->next, heap[child]->next) <= 0)
			return;
		heap[at] = heap[child];
		heap[child] = run;
	}
}

static int rewind_runs(struct pk_sorter *sorter, struct pk_error *err)
{
	int r = end_run(sorter, err);

	if (r < 0 || !sorter->run_count)
		return r;
	if (!sorter->heap)
		sorter->heap = calloc(sorter->run_count, sizeof(struct pk_sorted_run *));
	if (!sorter->heap ||
	    PK_GROW(sorter->items, sorter->capacity, sorter->run_count * LEAST_ITEMS_PER_READ) < 0)
		return pk_fail_nomem(err);
	for (size_t i = sorter->run_count; r == 0 && i--;) {
		struct pk_sorted_run *run = sorter->heap[i] = &sorter->runs[i];

		run->buffer = sorter->items + i * (sorter->capacity / sorter->run_count);
		run->fetched = 0;
		r = fetch(sorter, run, err);
		if (r == 0)
			sift_down(sorter->heap, sorter->run_count, i);
	}
	return r;
}

int pk_sorter_sweep(struct pk_sorter *sorter, pk_item_fn visit, void *context, struct pk_error *err)
{
	int r = rewind_runs(sorter, err);

	for (size_t live = sorter->run_count; r == 0 && live;) {
		struct pk_sorted_run *run = sorter->heap[0];

		r = visit(context, run->next++, err);
		if (r == 0 && run->next == run->end)
			r = fetch(sorter, run, err);
		if (run->next == run->end)
			sorter->heap[0] = sorter->heap[--live];
		if (r == 0)
			sift_down(sorter->heap, live, 0);
	}
	return r;
}

void pk_sorter_free(struct pk_sorter *sorter)
{
	free(sorter->items);
	free(sorter->runs);
	free(sorter->heap);
	*sorter = (struct pk_sorter){ .env = sorter->env };
}
