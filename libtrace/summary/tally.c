/* SPDX-License-Identifier: MIT */
/* One pass over the events, a source to a thread: it counts kernels, categories and device time. */
#include <stdlib.h>

#include "common/parallel.h"
#include "libtrace/summary/device_time.h"

struct tally {
	const struct pk_plan *plan;
	struct pk_trace_work *work;
	pthread_mutex_t lock; /* of the summary's totals */
	struct pk_summary *summary;
	uint64_t *untimed; /* kernels, for each source */
};

struct source_tally {
	struct pk_recall events;
	struct pk_device_clock clock;
	/* For each word of the block, so that the shared totals are touched once a name. */
	struct word_sums {
		struct pk_total as_kernel, as_category;
	} * sums;
	size_t sum_capacity;
	uint64_t untimed;
};

static int count_event(struct source_tally *own, size_t index, struct pk_error *err)
{
	const struct pk_event_info *detail = &own->events.details[index];
	struct pk_total *total = &own->sums[detail->category].as_category;
	enum pk_role role = pk_event_role(&own->events, index);

	total->count++;
	total->amount += own->events.marks[index].len;
	if (role <= PK_ROLE_PYTHON)
		return 0;
	own->untimed += role == PK_ROLE_UNTIMED_KERNEL;
	if (pk_is_kernel(role)) {
		total = &own->sums[detail->name].as_kernel;
		total->count++;
		total->amount = pk_sum(total->amount, detail->duration);
	}
	return pk_device_clock_add(&own->clock, &own->events, index, role, err);
}

static int share_sums(struct tally *tally, const struct source_tally *own)
{
	struct pk_summary *summary = tally->summary;
	ssize_t r = 0;

	pthread_mutex_lock(&tally->lock);
	for (size_t i = 0; r >= 0 && i < own->events.word_count; i++) {
		const struct word_sums *sums = &own->sums[i];
		const char *word = own->events.words[i].at;

		if (sums->as_kernel.count)
			r = pk_totals_add(&summary->kernel_totals, word, sums->as_kernel);
		if (r >= 0 && sums->as_category.count)
			r = pk_totals_add(&summary->category_totals, word, sums->as_category);
	}
	pthread_mutex_unlock(&tally->lock);
	return r < 0 ? -ENOMEM : 0;
}

static int count_block(struct tally *tally, struct source_tally *own, struct pk_error *err)
{
	int r = 0;

	if (PK_GROW(own->sums, own->sum_capacity, own->events.word_count) < 0)
		return pk_fail_nomem(err);
	memset(own->sums, 0, own->events.word_count * sizeof(*own->sums));
	for (size_t i = 0; r == 0 && i < own->events.block->mark_count; i++)
		if (pk_event_counts(&own->events, i))
			r = count_event(own, i, err);
	return r == 0 && share_sums(tally, own) < 0 ? pk_fail_nomem(err) : r;
}

static int count_source(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct tally *tally = context;
	const struct pk_plan *plan = tally->plan;
	const struct pk_source_plan *source = pk_plan_of(plan, plan->written[item]);
	struct source_tally own = { .clock = { source, tally->work, .job = plan->job } };
	int r = pk_device_clock_open(&own.clock, err);

	(void)worker;
	for (size_t i = 0; r == 0 && i < source->found->block_count; i++) {
		r = pk_recall_load(&own.events, plan->env, source, i, err);
		if (r == 0)
			r = count_block(tally, &own, err);
	}
	if (r == 0)
		r = pk_device_clock_finish(&own.clock, err);
	tally->untimed[item] = own.untimed;
	pk_device_clock_close(&own.clock);
	pk_recall_free(&own.events);
	free(own.sums);
	return r;
}

int pk_tally(const struct pk_plan *plan, struct pk_summary *summary, struct pk_trace_work *work,
	     struct pk_error *err)
{
	struct tally tally = { plan, work, PTHREAD_MUTEX_INITIALIZER, summary,
			       calloc(plan->written_count + 1, sizeof(*tally.untimed)) };
	int r;

	if (!tally.untimed)
		return pk_fail_nomem(err);
	pk_plan_restart_progress(plan);
	r = pk_parallel_for(plan->env->opts.threads, plan->written_count, count_source, &tally,
			    err);
	for (size_t i = 0; r == 0 && !plan->env->opts.each_kernel && i < plan->written_count; i++)
		pk_warn_of_untimed_kernels(plan->env, plan->written[i], tally.untimed[i]);
	free(tally.untimed);
	pthread_mutex_destroy(&tally.lock);
	return r;
}
