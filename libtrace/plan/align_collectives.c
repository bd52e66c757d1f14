/* SPDX-License-Identifier: MIT */
/*
 * Estimates clock offsets from collectives. Ranks enter one at different times but leave it nearly
 * together, so the median difference of matching ends is the difference of the clocks.
 *
 * The first input that has a series of collectives sets its reference times. A later input may
 * thus be placed through any input that shares a group with it, not only through the first.
 */
#include <stdlib.h>

#include "common/duration.h"
#include "libtrace/plan/decisions.h"
#include "libtrace/survey/collectives.h"

/* Ends differ by this much on a busy node even when the clocks agree. */
#define SMALL_SPREAD_NS 1000000
/* A straggler's delay is at least this many times the noise in the clocks. */
#define STRAGGLER_MARGIN 3

/* On the aligned clock. */
struct reference {
	int64_t seq;
	pk_wide end, earliest_start;
};

struct series {
	const struct pk_trace_plan *owner;
	struct reference *references;
	size_t count;
	bool numbered;
};

/* Collectives of one trace: all of them, or those of one series. */
struct run {
	const struct pk_collective *first;
	size_t count;
};

struct skew {
	struct pk_plan *plan;
	struct pk_names keys;
	struct series *series;
	size_t series_capacity;
	const struct pk_source *source; /* whose collectives are loaded */
	struct pk_buf loaded;
	pk_wide *values; /* one for each match of the trace at hand */
	size_t value_count, value_capacity;
};

enum purpose {
	FIND_OFFSET,
	FIND_EARLIEST,
	FIND_LATENESS
};

/* The process field holds the trace's number once the collectives are loaded. */
static int by_trace_and_series(const void *a, const void *b)
{
	const struct pk_collective *left = a, *right = b;
	int order = PK_COMPARE(left->process, right->process);

	order = order ? order : PK_COMPARE(left->series, right->series);
	order = order ? order : PK_COMPARE(left->seq, right->seq);
	return order ? order : PK_COMPARE(left->time.end, right->time.end);
}

static int load(struct skew *skew, const struct pk_source *source, struct pk_error *err)
{
	struct pk_collective *all;
	size_t count = 0;
	int r;

	skew->loaded.len = 0;
	r = pk_spooled_append_to(&source->collectives, skew->plan->env->spool, &skew->loaded, err);
	if (r < 0)
		return r;
	all = (struct pk_collective *)skew->loaded.data;
	for (size_t i = 0; i < skew->loaded.len / sizeof(*all); i++) {
		if (pk_collective_counts(source, &all[i])) {
			all[count] = all[i];
			all[count++].process =
				(uint32_t)source->processes[all[i].process].trace_number;
		}
	}
	qsort(all, count, sizeof(*all), by_trace_and_series);
	skew->loaded.len = count * sizeof(*all);
	skew->source = source;
	return pk_env_advance(skew->plan->env, "aligning", 0, err);
}

static int find_collectives(struct skew *skew, const struct pk_trace_plan *trace, struct run *run,
			    struct pk_error *err)
{
	size_t number = trace->found - trace->found->source->traces;
	const struct pk_collective *end;
	int r = skew->source == trace->found->source ? 0 : load(skew, trace->found->source, err);

	if (r < 0)
		return r;
	*run = (struct run){ (const struct pk_collective *)skew->loaded.data, 0 };
	end = run->first + skew->loaded.len / sizeof(*end);
	while (run->first < end && run->first->process < number)
		run->first++;
	while (run->first + run->count < end && run->first[run->count].process == number)
		run->count++;
	return 0;
}

/* Takes the next series that can anchor a clock from the rest. */
static bool next_series(struct run *rest, struct run *series)
{
	do {
		*series = (struct run){ rest->first, 0 };
		while (series->count < rest->count &&
		       rest->first[series->count].series == rest->first->series)
			series->count++;
		*rest = (struct run){ rest->first + series->count, rest->count - series->count };
	} while (series->count && !series->first->ends_together);
	return series->count;
}

static struct series *find_series(const struct skew *skew, struct run run)
{
	ssize_t number = pk_names_find(&skew->keys, &run.first->series, sizeof(run.first->series));

	return number < 0 ? NULL : &skew->series[number];
}

static int add_series(struct skew *skew, const struct pk_trace_plan *trace, struct run run)
{
	struct reference *references = calloc(run.count, sizeof(*references));
	size_t number = skew->keys.count;

	if (!references || PK_GROW(skew->series, skew->series_capacity, number + 1) < 0 ||
	    pk_names_add(&skew->keys, &run.first->series, sizeof(run.first->series)) < 0) {
		free(references);
		return -ENOMEM;
	}
	for (size_t i = 0; i < run.count; i++)
		references[i] =
			(struct reference){ run.first[i].seq,
					    pk_shared_time(trace, run.first[i].time.end),
					    pk_shared_time(trace, run.first[i].time.start) };
	skew->series[number] = (struct series){ trace, references, run.count, run.first->seq >= 0 };
	return 0;
}

static int adopt_series(struct skew *skew, const struct pk_trace_plan *trace, struct run rest,
			struct pk_error *err)
{
	for (struct run run; next_series(&rest, &run);)
		if (!find_series(skew, run) && add_series(skew, trace, run) < 0)
			return pk_fail_nomem(err);
	return 0;
}

static void use_match(struct skew *skew, const struct pk_trace_plan *trace, struct pk_interval time,
		      struct reference *reference, enum purpose purpose)
{
	pk_wide start = pk_shared_time(trace, time.start);

	if (purpose == FIND_EARLIEST)
		reference->earliest_start = PK_MIN(reference->earliest_start, start);
	skew->values[skew->value_count++] =
		purpose == FIND_OFFSET ? reference->end - pk_shared_time(trace, time.end)
				       : start - reference->earliest_start;
}

/* What a cut file has left need not be its first calls, so those cannot be matched in order. */
static int refuse_counts(const struct series *series, const struct pk_trace_plan *trace,
			 size_t count, struct pk_error *err)
{
	const struct pk_trace_plan *shorter = count < series->count ? trace : series->owner;

	return pk_fail(err, -ENODATA,
		       "%s: cannot be aligned: the counts of matching collectives disagree "
		       "(%zu here, %zu in %s); %s, or use --offset",
		       trace->info.path, count, series->count, series->owner->info.path,
		       shorter->found->source->is_truncated
			       ? "the file with fewer is cut short, so leave it out"
			       : "record the same steps");
}

static int match_series(struct skew *skew, const struct pk_trace_plan *trace, struct run run,
			enum purpose purpose, struct pk_error *err)
{
	const struct series *series = find_series(skew, run);
	bool by_seq = series && series->numbered && run.first->seq >= 0;

	if (!series)
		return 0;
	if (!by_seq && series->count != run.count)
		return refuse_counts(series, trace, run.count, err);
	if (PK_GROW(skew->values, skew->value_capacity, skew->value_count + run.count) < 0)
		return pk_fail_nomem(err);
	for (size_t ours = 0, theirs = 0; ours < run.count && theirs < series->count;) {
		struct reference *reference = &series->references[theirs];
		int order = by_seq ? PK_COMPARE(run.first[ours].seq, reference->seq) : 0;

		if (order == 0)
			use_match(skew, trace, run.first[ours].time, reference, purpose);
		ours += order <= 0;
		theirs += order >= 0;
	}
	return 0;
}

/* Fills skew->values, and leaves the trace's collectives in *all. */
static int match(struct skew *skew, const struct pk_trace_plan *trace, enum purpose purpose,
		 struct run *all, struct pk_error *err)
{
	int r = find_collectives(skew, trace, all, err);

	skew->value_count = 0;
	if (r < 0)
		return r;
	for (struct run rest = *all, run; r == 0 && next_series(&rest, &run);)
		r = match_series(skew, trace, run, purpose, err);
	return r;
}

static int by_value(const void *a, const void *b)
{
	return PK_COMPARE(*(const pk_wide *)a, *(const pk_wide *)b);
}

static pk_wide median(struct skew *skew)
{
	size_t count = skew->value_count;

	if (!count)
		return 0;
	qsort(skew->values, count, sizeof(*skew->values), by_value);
	return (skew->values[(count - 1) / 2] + skew->values[count / 2]) / 2;
}

static pk_wide magnitude(pk_wide value)
{
	return value < 0 ? -value : value;
}

static int accept_offset(struct skew *skew, struct pk_trace_plan *trace, struct pk_error *err)
{
	const struct pk_hooks *hooks = &skew->plan->env->hooks;
	pk_wide offset = median(skew);
	int64_t spread;

	for (size_t i = 0; i < skew->value_count; i++)
		skew->values[i] = magnitude(skew->values[i] - offset);
	spread = pk_narrow(median(skew));
	if (spread > SMALL_SPREAD_NS && spread >= magnitude(offset))
		return pk_fail(
			err, -ENODATA,
			"%s: cannot be aligned: its %zu matching collectives give an offset of "
			"%s but a spread of %s; are these traces of one run?",
			trace->info.path, skew->value_count, pk_duration(pk_narrow(offset)).text,
			pk_duration(spread).text);
	if (skew->value_count == 1)
		pk_warn(hooks, "%s: aligned on a single collective, so the spread is unknown",
			trace->info.path);
	else if (spread > SMALL_SPREAD_NS)
		pk_warn(hooks, "%s: aligned only to within a spread of %s", trace->info.path,
			pk_duration(spread).text);
	trace->correction += offset;
	trace->info.matches = skew->value_count;
	trace->info.spread_ns = skew->value_count > 1 ? spread : -1;
	return 0;
}

/* A trace is placed once it has matches. Returns 1 if this call placed it. */
static int try_to_place(struct skew *skew, struct pk_trace_plan *trace, struct pk_error *err)
{
	bool is_first = trace == skew->plan->traces[0];
	struct run all;
	int r = match(skew, trace, FIND_OFFSET, &all, err);

	if (r < 0 || (!is_first && !skew->value_count))
		return r;
	r = is_first ? 0 : accept_offset(skew, trace, err);
	if (r == 0)
		r = adopt_series(skew, trace, all, err);
	if (is_first) {
		for (size_t i = 0; i < skew->keys.count; i++)
			trace->info.matches += skew->series[i].count;
		trace->info.spread_ns = 0;
	}
	return r < 0 ? r : trace->info.matches > 0;
}

static int explain_unplaced(struct skew *skew, const struct pk_trace_plan *trace,
			    struct pk_error *err)
{
	struct run all, rest, run;
	int r = find_collectives(skew, trace, &all, err);

	if (r < 0)
		return r;
	rest = all;
	return pk_fail(
		err, -ENODATA, "%s: cannot be aligned: %s; try --align event=NAME or --offset",
		trace->info.path,
		next_series(&rest, &run) ? "none of its collectives matches one of another input"
		: all.count ? "it has only point-to-point calls or broadcasts, which end apart"
			    : "it has no NCCL, RCCL, gloo or HCCL collectives");
}

static int place_all(struct skew *skew, struct pk_error *err)
{
	struct pk_plan *plan = skew->plan;

	for (int placed = 1; placed;) {
		placed = 0;
		for (size_t i = 0; i < plan->included_count; i++) {
			int r = plan->traces[i]->info.matches
					? 0
					: try_to_place(skew, plan->traces[i], err);

			if (r < 0)
				return r;
			placed += r;
		}
	}
	for (size_t i = 0; i < plan->included_count; i++)
		if (!plan->traces[i]->info.matches)
			return explain_unplaced(skew, plan->traces[i], err);
	return 0;
}

static int measure_lateness(struct skew *skew, struct pk_error *err)
{
	struct pk_plan *plan = skew->plan;
	struct run all;
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->included_count; i++)
		r = match(skew, plan->traces[i], FIND_EARLIEST, &all, err);
	for (size_t i = 0; r == 0 && i < plan->included_count; i++) {
		r = match(skew, plan->traces[i], FIND_LATENESS, &all, err);
		plan->traces[i]->info.late_ns = pk_narrow(median(skew));
	}
	return r;
}

static void name_straggler(struct pk_plan *plan)
{
	const struct pk_merge_input *latest = &plan->traces[0]->info;
	int64_t noise = 0;

	for (size_t i = 0; i < plan->included_count; i++) {
		const struct pk_merge_input *input = &plan->traces[i]->info;

		noise = PK_MAX(noise, input->spread_ns);
		if (input->late_ns > latest->late_ns)
			latest = input;
	}
	if (latest->late_ns / STRAGGLER_MARGIN > noise)
		plan->straggler = latest;
}

int pk_plan_align_collectives(struct pk_plan *plan, struct pk_error *err)
{
	struct skew skew = { .plan = plan };
	int r = place_all(&skew, err);

	if (r == 0)
		r = measure_lateness(&skew, err);
	if (r == 0)
		name_straggler(plan);
	for (size_t i = 0; i < skew.keys.count; i++)
		free(skew.series[i].references);
	free(skew.series);
	free(skew.values);
	pk_names_free(&skew.keys);
	pk_buf_free(&skew.loaded);
	return r;
}
