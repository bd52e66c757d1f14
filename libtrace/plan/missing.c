/* SPDX-License-Identifier: MIT */
/* Tells what the inputs lack, in one line for each kind of lack, however many inputs have it. */
#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/plan/decisions.h"

#define MOST_RUNS 8
#define MOST_NAMED 3
/* Where XLA stops when it writes a profile as JSON. */
#define XLA_MOST_EVENTS 1000000

static const char *plural(uint64_t count, const char *one, const char *more)
{
	return count == 1 ? one : more;
}

static const char *separator(size_t index, size_t count)
{
	return !index ? "" : index + 1 < count ? ", " : " and ";
}

static int by_number(const void *a, const void *b)
{
	return PK_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Of several jobs the largest counts, and the others' ranks do not stand in for its own. */
static size_t list_present(const struct pk_plan *plan, int64_t *world_size, int64_t *ranks)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->trace_count; i++)
		if (plan->traces[i]->info.rank >= 0)
			*world_size = PK_MAX(*world_size, plan->traces[i]->found->world_size);
	for (size_t i = 0; i < plan->trace_count; i++) {
		int64_t rank = plan->traces[i]->info.rank,
			size = plan->traces[i]->found->world_size;

		if (rank >= 0 && rank < *world_size && (size <= 0 || size == *world_size))
			ranks[count++] = rank;
	}
	qsort(ranks, count, sizeof(*ranks), by_number);
	return count;
}

static int find_absent(struct pk_plan *plan)
{
	struct pk_absent_ranks *absent = &plan->absent;
	int64_t *ranks = calloc(plan->trace_count + 1, sizeof(*ranks)), last = -1;
	size_t count;

	absent->runs = calloc(plan->trace_count + 1, sizeof(*absent->runs));
	if (!ranks || !absent->runs) {
		free(ranks);
		return -ENOMEM;
	}
	count = list_present(plan, &absent->world_size, ranks);
	ranks[count] = absent->world_size;
	for (size_t i = 0; i <= count; last = ranks[i++]) {
		if (ranks[i] <= last + 1)
			continue;
		absent->runs[absent->run_count++] = (struct pk_rank_run){ last + 1, ranks[i] - 1 };
		absent->count += ranks[i] - 1 - last;
	}
	free(ranks);
	return 0;
}

void pk_add_absent_ranks(const struct pk_absent_ranks *absent, struct pk_buf *text)
{
	int64_t left = absent->count;

	for (size_t i = 0; i < PK_MIN(absent->run_count, MOST_RUNS); i++) {
		const struct pk_rank_run *run = &absent->runs[i];

		pk_buf_printf(text, "%s%" PRId64, separator(i, absent->run_count), run->first);
		if (run->last > run->first)
			pk_buf_printf(text, "-%" PRId64, run->last);
		left -= run->last - run->first + 1;
	}
	if (left)
		pk_buf_printf(text, " and %" PRId64 " more", left);
}

static void describe_absent(const struct pk_absent_ranks *absent, struct pk_buf *text)
{
	if (!absent->count)
		return;
	pk_buf_puts(text, plural(absent->count, "rank ", "ranks "));
	pk_add_absent_ranks(absent, text);
	pk_buf_printf(text, " of %" PRId64 " %s absent", absent->world_size,
		      plural(absent->count, "is", "are"));
}

/* XLA names its host process so. Read from an XPlane, the same profile lacks nothing. */
static bool is_xla_json(const struct pk_source *source)
{
	for (size_t i = 0; !source->format && i < source->process_keys.count; i++)
		if (source->processes[i].name &&
		    strcmp(source->processes[i].name, "/host:CPU") == 0)
			return true;
	return false;
}

/* Each of these counts what a trace lacks, or gives 1 for a lack that has no size. */
typedef uint64_t lack_fn(const struct pk_env *env, const struct pk_trace *trace);

/* A loss has been told already. */
static uint64_t lacks_events(const struct pk_env *env, const struct pk_trace *trace)
{
	(void)env;
	return !trace->seen.events && !trace->source->loss_count;
}

/* The survey counts these two for a file, and an earlier merge may have been cut on purpose. */
static uint64_t lacks_kernels(const struct pk_env *env, const struct pk_trace *trace)
{
	(void)env;
	return trace->source->has_kernel || trace->source->is_merge ? 0 : trace->source->launches;
}

static uint64_t lacks_times(const struct pk_env *env, const struct pk_trace *trace)
{
	(void)env;
	return trace->source->trace_count > 1 ? trace->timeless_events
					      : trace->source->timeless_count;
}

static uint64_t lacks_its_end(const struct pk_env *env, const struct pk_trace *trace)
{
	(void)env;
	return trace->seen.events == XLA_MOST_EVENTS && is_xla_json(trace->source);
}

static uint64_t lacks_a_base(const struct pk_env *env, const struct pk_trace *trace)
{
	return env->opts.align == PK_MERGE_ALIGN_CLOCK && !env->opts.offset_count &&
	       !trace->source->base_priority && is_xla_json(trace->source);
}

static const struct lack {
	lack_fn *count;
	const char *one, *more; /* what is counted, or NULL */
	const char *text;
} lacks[] = {
	{ lacks_events, NULL, NULL, "no events" },
	{ lacks_kernels, "launch", "launches",
	  " and no kernel: the device's work was not recorded" },
	{ lacks_times, "event", "events",
	  " without a time, put at the start on the track '" PK_TIMELESS_TRACK "'" },
	{ lacks_its_end, NULL, NULL,
	  "exactly 1,000,000 events, where JAX cuts its JSON; the profile's .xplane.pb has them all" },
	{ lacks_a_base, NULL, NULL,
	  "no absolute time, since JAX's JSON counts from its own start; to line up ranks, merge "
	  "their .xplane.pb files or use --align" },
};

static void describe_lack(const struct pk_plan *plan, const struct lack *lack, struct pk_buf *text)
{
	const struct pk_merge_input *named[MOST_NAMED];
	uint64_t total = 0;
	size_t traces = 0;

	for (size_t i = 0; i < plan->included_count; i++) {
		uint64_t count = lack->count(plan->env, plan->traces[i]->found);

		if (count && traces < MOST_NAMED)
			named[traces] = &plan->traces[i]->info;
		traces += count > 0;
		total += count;
	}
	if (!traces)
		return;
	for (size_t i = 0; i < PK_MIN(traces, MOST_NAMED); i++)
		pk_buf_printf(text, "%s%s", separator(i, traces),
			      named[i]->rank >= 0 ? named[i]->label : named[i]->path);
	if (traces > MOST_NAMED)
		pk_buf_printf(text, " and %zu more", traces - MOST_NAMED);
	pk_buf_puts(text, plural(traces, " has ", " have "));
	if (lack->one)
		pk_buf_printf(text, "%" PRIu64 " %s", total, plural(total, lack->one, lack->more));
	pk_buf_puts(text, lack->text);
}

static void tell(const struct pk_plan *plan, struct pk_buf *text)
{
	if (text->len && !text->failed)
		pk_warn(&plan->env->hooks, "%.*s", (int)text->len, text->data);
	text->len = 0;
}

int pk_plan_tell_missing(struct pk_plan *plan, struct pk_error *err)
{
	struct pk_buf text = { 0 };
	bool failed;

	if (find_absent(plan) < 0)
		return pk_fail_nomem(err);
	describe_absent(&plan->absent, &text);
	tell(plan, &text);
	for (size_t i = 0; i < PK_COUNT(lacks); i++) {
		describe_lack(plan, &lacks[i], &text);
		tell(plan, &text);
	}
	failed = text.failed;
	pk_buf_free(&text);
	return failed ? pk_fail_nomem(err) : 0;
}
