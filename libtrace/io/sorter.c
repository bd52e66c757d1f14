/* SPDX-License-Identifier: MIT */
#include "libtrace/io/sorter.h"

#include <stdlib.h>

#include "libtrace/io/sort_items.h"

#define CHUNKS_PER_RUN 8
#define SMALL_LIST 64
#define LEAST_ITEMS_PER_READ 16

struct pk_sorted_run {
	uint64_t offset; /* in the spool */
	size_t count, fetched;
	char *buffer, *next, *end;
};

static int end_run(struct pk_sorter *sorter, struct pk_error *err)
{
	struct pk_sorted_run *run;

	if (!sorter->items.count)
		return 0;
	if (PK_GROW(sorter->runs, sorter->run_capacity, sorter->run_count + 1) < 0 ||
	    pk_sort_items(sorter) < 0)
		return pk_fail_nomem(err);
	run = &sorter->runs[sorter->run_count++];
	run->count = sorter->items.count;
	sorter->items.count = 0;
	return pk_spool_write(sorter->env->spool, sorter->items.bytes,
			      run->count * pk_record_size(sorter), &run->offset, err);
}

/* A run that has outgrown a small list gets all its room at once, which saves copying it. */
__attribute__((noinline)) static int add_to_full(struct pk_sorter *sorter,
						 const struct pk_item *item, struct pk_error *err)
{
	struct pk_records *items = &sorter->items;
	size_t size = pk_record_size(sorter);
	size_t most =
		PK_MAX(CHUNKS_PER_RUN * sorter->env->tuning.chunk_size / size, 2 * SMALL_LIST);
	int r = 0;

	if (items->count >= most)
		r = end_run(sorter, err);
	else if (pk_grow(&items->bytes, &items->capacity, items->count ? most : SMALL_LIST, size) <
		 0)
		r = pk_fail_nomem(err);
	if (r == 0)
		pk_copy_record(items->bytes + items->count++ * size, item, size);
	return r;
}

int pk_sorter_add(struct pk_sorter *sorter, const struct pk_item *item, struct pk_error *err)
{
	struct pk_records *items = &sorter->items;
	size_t size = pk_record_size(sorter);

	if (items->count == items->capacity)
		return add_to_full(sorter, item, err);
	pk_copy_record(items->bytes + items->count++ * size, item, size);
	return 0;
}

/* Leaves next at end if the run is used up. */
static int fetch(struct pk_sorter *sorter, struct pk_sorted_run *run, struct pk_error *err)
{
	size_t count =
		PK_MIN(sorter->items.capacity / sorter->run_count, run->count - run->fetched);
	uint64_t offset = run->offset + run->fetched * pk_record_size(sorter);
	int r = pk_env_advance(sorter->env, "cutting", 0, err);

	run->next = run->buffer;
	run->end = run->buffer + count * pk_record_size(sorter);
	run->fetched += count;
	return r < 0 ? r
		     : pk_spool_read(sorter->env->spool, run->buffer,
				     count * pk_record_size(sorter), offset, err);
}

static void sift_down(const struct pk_sorter *sorter, size_t count, size_t at)
{
	struct pk_sorted_run **heap = sorter->heap;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct pk_sorted_run *run = heap[at];

		child += child + 1 < count &&
			 pk_item_precedes(heap[child + 1]->next, heap[child]->next,
					  sorter->longest_first);
		if (!pk_item_precedes(heap[child]->next, run->next, sorter->longest_first))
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
	    pk_grow(&sorter->items.bytes, &sorter->items.capacity,
		    sorter->run_count * LEAST_ITEMS_PER_READ, pk_record_size(sorter)) < 0)
		return pk_fail_nomem(err);
	for (size_t i = sorter->run_count; r == 0 && i--;) {
		struct pk_sorted_run *run = sorter->heap[i] = &sorter->runs[i];

		run->buffer =
			sorter->items.bytes +
			i * (sorter->items.capacity / sorter->run_count) * pk_record_size(sorter);
		run->fetched = 0;
		r = fetch(sorter, run, err);
		if (r == 0)
			sift_down(sorter, sorter->run_count, i);
	}
	return r;
}

static int sweep_runs(struct pk_sorter *sorter, pk_item_fn visit, void *context,
		      struct pk_error *err)
{
	int r = rewind_runs(sorter, err);

	for (size_t live = sorter->run_count; r == 0 && live;) {
		struct pk_sorted_run *run = sorter->heap[0];

		r = visit(context, (const void *)run->next, err);
		run->next += pk_record_size(sorter);
		if (r == 0 && run->next == run->end)
			r = fetch(sorter, run, err);
		if (run->next == run->end)
			sorter->heap[0] = sorter->heap[--live];
		if (r == 0)
			sift_down(sorter, live, 0);
	}
	return r;
}

static int sweep_memory(struct pk_sorter *sorter, pk_item_fn visit, void *context,
			struct pk_error *err)
{
	int r = 0;

	if (!sorter->is_sorted && pk_sort_items(sorter) < 0)
		return pk_fail_nomem(err);
	sorter->is_sorted = true;
	for (size_t i = 0; r == 0 && i < sorter->items.count; i++)
		r = visit(context, (const void *)(sorter->items.bytes + i * pk_record_size(sorter)),
			  err);
	return r;
}

int pk_sorter_sweep(struct pk_sorter *sorter, pk_item_fn visit, void *context, struct pk_error *err)
{
	return (sorter->run_count ? sweep_runs : sweep_memory)(sorter, visit, context, err);
}

void pk_sorter_free(struct pk_sorter *sorter)
{
	free(sorter->items.bytes);
	free(sorter->spare.bytes);
	free(sorter->runs);
	free(sorter->heap);
	*sorter = (struct pk_sorter){ .env = sorter->env,
				      .extra = sorter->extra,
				      .longest_first = sorter->longest_first };
}
