/* SPDX-License-Identifier: MIT */
#include "libtrace/io/sorter.h"

#include <stdlib.h>

#include "libtrace/io/row_table.h"
#include "libtrace/io/sort_items.h"

#define CHUNKS_PER_RUN 8
#define SMALL_LIST 64
/* A run needs a page of memory while it is read, so this many are made into one. */
#define RUNS_TO_JOIN 512
#define PAGES_PER_RELEASE 16

_Static_assert(PK_MAX_RECORD_SIZE <= PK_MAX_ROW_SIZE, "a record can be packed");

struct cursor {
	const struct pk_row_table *run;
	size_t page, released; /* how many were read, and given back */
	char *rows, *next, *end;
};

struct sweep {
	const struct pk_sorter *sorter;
	bool is_last;
	pk_item_fn visit;
	void *context;
	struct cursor **heap;
};

/* Leaves next at end if the run is used up. */
static int turn_page(const struct sweep *sweep, struct cursor *cursor, struct pk_error *err)
{
	const struct pk_env *env = sweep->sorter->env;
	size_t size = pk_record_size(sweep->sorter);
	bool is_used_up = cursor->page == cursor->run->page_count;
	int r = 0;

	if (is_used_up || cursor->page == cursor->released + PAGES_PER_RELEASE) {
		if (sweep->is_last)
			pk_row_table_release(cursor->run, env->spool, cursor->released,
					     cursor->page);
		cursor->released = cursor->page;
		r = pk_env_advance(env, "cutting", 0, err);
	}
	if (r == 0 && !is_used_up)
		r = pk_row_table_read_page(cursor->run, env->spool, cursor->page++, cursor->rows,
					   size, err);
	cursor->next = cursor->rows;
	cursor->end = cursor->rows + (size_t)PK_MAX(r, 0) * size;
	return PK_MIN(r, 0);
}

static inline void sift_down(const struct sweep *sweep, size_t count, size_t at)
{
	bool longest_first = sweep->sorter->longest_first;
	struct cursor **heap = sweep->heap;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct cursor *cursor = heap[at];

		child += child + 1 < count &&
			 pk_item_precedes(heap[child + 1]->next, heap[child]->next, longest_first);
		if (!pk_item_precedes(heap[child]->next, cursor->next, longest_first))
			return;
		heap[at] = heap[child];
		heap[child] = cursor;
	}
}

static int visit_in_order(const struct sweep *sweep, size_t live, struct pk_error *err)
{
	size_t size = pk_record_size(sweep->sorter);
	int r = 0;

	while (r == 0 && live) {
		struct cursor *cursor = sweep->heap[0];

		r = sweep->visit(sweep->context, (const void *)cursor->next, err);
		cursor->next += size;
		if (r == 0 && cursor->next == cursor->end)
			r = turn_page(sweep, cursor, err);
		if (cursor->next == cursor->end)
			sweep->heap[0] = sweep->heap[--live];
		if (r == 0)
			sift_down(sweep, live, 0);
	}
	return r;
}

/* Takes the runs from first on. The last sweep leaves none of them. */
static int sweep_runs(struct pk_sorter *sorter, size_t first, struct sweep sweep,
		      struct pk_error *err)
{
	size_t count = sorter->run_count - first;
	size_t page_size = PK_ROWS_PER_PAGE * pk_record_size(sorter);
	struct cursor *cursors = calloc(count, sizeof(*cursors));
	char *pages = reallocarray(NULL, count, page_size);
	int r;

	sweep.heap = calloc(count, sizeof(struct cursor *));
	r = cursors && pages && sweep.heap ? 0 : pk_fail_nomem(err);
	for (size_t i = count; r == 0 && i--;) {
		cursors[i] =
			(struct cursor){ &sorter->runs[first + i], .rows = pages + i * page_size };
		sweep.heap[i] = &cursors[i];
		r = turn_page(&sweep, &cursors[i], err);
		if (r == 0)
			sift_down(&sweep, count, i);
	}
	if (r == 0)
		r = visit_in_order(&sweep, count, err);
	while (sweep.is_last && sorter->run_count > first)
		pk_row_table_free(&sorter->runs[--sorter->run_count]);
	free(sweep.heap);
	free(pages);
	free(cursors);
	return r;
}

struct joining {
	const struct pk_sorter *sorter;
	struct pk_row_table run;
};

static int add_to_joined(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct joining *joining = context;

	return pk_row_table_add(&joining->run, joining->sorter->env->spool, item,
				pk_record_size(joining->sorter), err);
}

static int join_runs(struct pk_sorter *sorter, struct pk_error *err)
{
	struct joining joining = { .sorter = sorter };
	int r = sweep_runs(sorter, sorter->joined_count++,
			   (struct sweep){ sorter, true, add_to_joined, .context = &joining }, err);

	if (r == 0)
		r = pk_row_table_finish(&joining.run, sorter->env->spool, err);
	sorter->runs[sorter->run_count++] = joining.run;
	return r;
}

static int end_run(struct pk_sorter *sorter, struct pk_error *err)
{
	size_t size = pk_record_size(sorter), count = sorter->items.count;
	struct pk_row_table *run;
	int r = 0;

	if (!count)
		return 0;
	if (PK_GROW(sorter->runs, sorter->run_capacity, sorter->run_count + 1) < 0 ||
	    pk_sort_items(sorter) < 0)
		return pk_fail_nomem(err);
	run = memset(&sorter->runs[sorter->run_count++], 0, sizeof(*run));
	sorter->items.count = 0;
	for (size_t i = 0; r == 0 && i < count; i += PK_ROWS_PER_PAGE)
		r = pk_row_table_add_page(run, sorter->env->spool, sorter->items.bytes + i * size,
					  PK_MIN(count - i, PK_ROWS_PER_PAGE), size, err);
	if (r == 0)
		r = pk_row_table_finish(run, sorter->env->spool, err);
	return r == 0 && sorter->run_count - sorter->joined_count == RUNS_TO_JOIN
		       ? join_runs(sorter, err)
		       : r;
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

static int sweep_memory(struct pk_sorter *sorter, struct sweep sweep, struct pk_error *err)
{
	int r = 0;

	if (!sorter->is_sorted && pk_sort_items(sorter) < 0)
		return pk_fail_nomem(err);
	sorter->is_sorted = true;
	for (size_t i = 0; r == 0 && i < sorter->items.count; i++)
		r = sweep.visit(sweep.context,
				(const void *)(sorter->items.bytes + i * pk_record_size(sorter)),
				err);
	return r;
}

static void free_records(struct pk_sorter *sorter)
{
	free(sorter->items.bytes);
	free(sorter->spare.bytes);
	sorter->items = sorter->spare = (struct pk_records){ 0 };
}

static int sweep_all(struct pk_sorter *sorter, struct sweep sweep, struct pk_error *err)
{
	int r;

	if (!sorter->run_count)
		return sweep_memory(sorter, sweep, err);
	r = end_run(sorter, err);
	free_records(sorter);
	return r < 0 ? r : sweep_runs(sorter, 0, sweep, err);
}

int pk_sorter_sweep(struct pk_sorter *sorter, pk_item_fn visit, void *context, struct pk_error *err)
{
	return sweep_all(sorter, (struct sweep){ sorter, false, visit, .context = context }, err);
}

int pk_sorter_drain(struct pk_sorter *sorter, pk_item_fn visit, void *context, struct pk_error *err)
{
	int r = sweep_all(sorter, (struct sweep){ sorter, true, visit, .context = context }, err);

	pk_sorter_free(sorter);
	return r;
}

void pk_sorter_free(struct pk_sorter *sorter)
{
	for (size_t i = 0; i < sorter->run_count; i++) {
		pk_row_table_release(&sorter->runs[i], sorter->env->spool, 0,
				     sorter->runs[i].page_count);
		pk_row_table_free(&sorter->runs[i]);
	}
	free_records(sorter);
	free(sorter->runs);
	*sorter = (struct pk_sorter){ .env = sorter->env,
				      .extra = sorter->extra,
				      .longest_first = sorter->longest_first };
}
