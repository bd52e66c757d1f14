/* SPDX-License-Identifier: MIT */
/* How many events each category has, and how much JSON: what --drop-cat would save. */
#include <stdlib.h>

#include "common/parallel.h"
#include "libtrace/analysis/making.h"
#include "libtrace/model/event_reader.h"
#include "libtrace/plan/kept.h"

struct counting {
	const struct pk_plan *plan;
	struct pk_summary *summary;
	pthread_mutex_t lock; /* of the summary, and what follows */
	struct pk_names names;
	size_t capacity;
};

/* For each text of a block, so that the summary is touched once a category. */
struct sizes {
	struct pk_summary_category *list;
	size_t capacity;
};

static int add_category(struct counting *all, struct pk_span escaped,
			const struct pk_summary_category *more)
{
	struct pk_summary *summary = all->summary;
	size_t count = all->names.count;
	char *name = pk_unescape(escaped);
	ssize_t place = name && PK_GROW(summary->categories, all->capacity, count + 1) == 0
				? pk_names_add(&all->names, name, strlen(name))
				: -ENOMEM;

	if (place == (ssize_t)count)
		summary->categories[summary->overview.category_count++] =
			(struct pk_summary_category){ .name = pk_texts_copy(&summary->texts,
									    name) };
	free(name);
	if (place < 0 || summary->texts.failed)
		return -ENOMEM;
	summary->categories[place].events += more->events;
	summary->categories[place].bytes += more->bytes;
	return 0;
}

static int count_block(struct counting *all, const struct pk_source_plan *source,
		       const struct pk_event_reader *events, struct sizes *sizes)
{
	int r = PK_GROW(sizes->list, sizes->capacity, events->text_count + 1);

	if (r < 0)
		return r;
	memset(sizes->list, 0, events->text_count * sizeof(*sizes->list));
	for (size_t i = 0; i < events->block->mark_count; i++) {
		const struct pk_mark *mark = &events->marks[i];

		if ((mark->flags & PK_MARK_METADATA) ||
		    !pk_track_trace(source, mark->track)->info.included ||
		    !pk_is_kept(source, events->block->first_mark + i))
			continue;
		sizes->list[events->records[i].category].events++;
		sizes->list[events->records[i].category].bytes += mark->len;
	}
	pthread_mutex_lock(&all->lock);
	for (size_t i = 0; r == 0 && i < events->text_count; i++)
		if (sizes->list[i].events)
			r = add_category(all, events->texts[i], &sizes->list[i]);
	pthread_mutex_unlock(&all->lock);
	return r;
}

static int count_source(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct counting *all = context;
	const struct pk_source *source = all->plan->written[item];
	struct pk_event_reader events = { 0 };
	struct sizes sizes = { 0 };
	int r = 0;

	(void)worker;
	for (size_t i = 0; r == 0 && i < source->block_count; i++) {
		r = pk_event_reader_load(&events, all->plan->env, source, i, err);
		if (r == 0 && count_block(all, pk_plan_of(all->plan, source), &events, &sizes) < 0)
			r = pk_fail_nomem(err);
	}
	pk_event_reader_free(&events);
	free(sizes.list);
	return r < 0 ? r : pk_env_advance(all->plan->env, "summing up", source->mark_count, err);
}

static int by_bytes(const void *a, const void *b)
{
	const struct pk_summary_category *left = a, *right = b;
	int order = PK_COMPARE(right->bytes, left->bytes);

	return order ? order : strcmp(left->name, right->name);
}

int pk_list_categories(const struct pk_plan *plan, struct pk_summary *summary, struct pk_error *err)
{
	struct counting all = { plan, summary, .lock = PTHREAD_MUTEX_INITIALIZER };
	int r;

	pk_plan_restart_progress(plan);
	r = pk_parallel_for(plan->env->opts.threads, plan->written_count, count_source, &all, err);
	if (r == 0)
		pk_sort_if_needed(summary->categories, all.names.count,
				  sizeof(*summary->categories), by_bytes);
	pk_names_free(&all.names);
	pthread_mutex_destroy(&all.lock);
	return r;
}
