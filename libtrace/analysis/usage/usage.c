/* SPDX-License-Identifier: MIT */
/* Shares the ranks among the threads, and measures each of a rank's traces in turn. */
#include "libtrace/analysis/usage/usage.h"

#include <stdlib.h>

#include "common/parallel.h"
#include "libtrace/analysis/usage/budget.h"

/* A device with so many times fewer slices than its rank's busiest is not at work in the steps. */
#define STRAY_DEVICE 100

/* What a thread keeps from one rank to the next, which may well be of the same source. */
struct worker {
	struct pk_pass pass;
	uint32_t *tracks, *first_tracks; /* the source's by trace, and where each trace's begin */
	struct pk_member_calls calls;
	uint32_t *devices; /* of the trace at hand */
	size_t device_count, device_capacity;
	struct pk_names device_names; /* of the rank at hand */
	struct pk_idle_row *idle;     /* for each of those */
	size_t told_capacity, idle_capacity;
};

struct round {
	struct pk_usage *usage;
	struct worker workers[PK_MAX_THREADS];
};

static void close_source(struct worker *worker)
{
	pk_timeline_close(worker->pass.timeline);
	free(worker->pass.cursors);
	free(worker->pass.collective_threads);
	free(worker->tracks);
	free(worker->first_tracks);
}

static size_t trace_of(const struct pk_source *source, size_t track)
{
	return source->processes[source->tracks[track].process].trace_number;
}

static int open_source(struct worker *worker, const struct pk_source *source, struct pk_error *err)
{
	struct pk_pass *pass = &worker->pass;
	size_t count = source->track_keys.count;
	uint32_t *first;

	if (pass->timeline && pass->source->found == source)
		return 0;
	close_source(worker);
	pass->timeline = NULL;
	pass->source = pk_plan_of(pass->usage->plan, source);
	pass->cursors = calloc(count + 1, sizeof(*pass->cursors));
	pass->collective_threads = calloc(count + 1, sizeof(*pass->collective_threads));
	worker->tracks = calloc(count + 1, sizeof(*worker->tracks));
	first = worker->first_tracks = calloc(source->trace_count + 2, sizeof(*first));
	if (!pass->cursors || !pass->collective_threads || !worker->tracks || !first)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < count; i++)
		first[trace_of(source, i) + 2]++;
	for (size_t i = 2; i < source->trace_count + 2; i++)
		first[i] += first[i - 1];
	for (size_t i = 0; i < count; i++)
		worker->tracks[first[trace_of(source, i) + 1]++] = (uint32_t)i;
	return pk_timeline_open(pass->usage->plan->env, source, &pass->timeline, err);
}

static const struct pk_device *working_device(const struct pk_member_trace *trace, size_t process)
{
	const struct pk_source *source = trace->plan->found->source;
	int32_t device = source->processes[trace->processes[process]].device;

	return device >= 0 && pk_device_works(&source->devices[device]) ? &source->devices[device]
									: NULL;
}

static int by_number(const void *a, const void *b)
{
	return PK_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int list_devices(struct worker *worker, const struct pk_member_trace *trace)
{
	size_t count = 0;

	if (PK_GROW(worker->devices, worker->device_capacity, trace->process_count + 1) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < trace->process_count; i++)
		if (working_device(trace, i))
			worker->devices[count++] = (uint32_t)(working_device(trace, i) -
							      trace->plan->found->source->devices);
	pk_sort_if_needed(worker->devices, count, sizeof(*worker->devices), by_number);
	worker->device_count = 0;
	for (size_t i = 0; i < count; i++)
		if (!i || worker->devices[i] != worker->devices[i - 1])
			worker->devices[worker->device_count++] = worker->devices[i];
	return 0;
}

static const struct pk_device *device_at(const struct worker *worker, size_t place)
{
	return &worker->pass.source->found->devices[worker->devices[place]];
}

/* A device that only copies, as rocprof shows its copy engines, is left out beside others. */
static uint64_t weight_of(const struct pk_device *device)
{
	const uint32_t copies = 1U << PK_COPY | 1U << PK_FILL | 1U << PK_DEVICE_NOTE;

	return device->kinds & ~copies ? device->work_count * 2 * STRAY_DEVICE : 1;
}

static struct pk_interval recorded_time(const struct pk_pass *pass)
{
	struct pk_interval time = PK_NO_INTERVAL;

	for (size_t i = 0; i < pass->track_count; i++) {
		const struct pk_track *track = &pass->source->found->tracks[pass->tracks[i]];

		if (track->kinds & ~(1U << PK_PROFILER_SPAN) && !track->is_timeless &&
		    pk_length(track->seen.time))
			time = pk_interval_hull(time, track->seen.time);
	}
	return time;
}

/* From its devices' first work to their last, or else all that its host recorded. */
static int find_extent(struct worker *worker, struct pk_interval *extent, struct pk_error *err)
{
	struct pk_pass *pass = &worker->pass;
	struct pk_interval recorded = recorded_time(pass);
	int r = 0;

	*extent = worker->device_count ? PK_NO_INTERVAL : recorded;
	for (size_t i = 0; i < worker->device_count; i++) {
		const struct pk_device *device = device_at(worker, i);

		for (uint64_t k = 0; r == 0 && k < device->work_count; k++) {
			struct pk_work work;

			r = pk_timeline_work(pass->timeline, device->first_work + k, &work, err);
			if (r == 0 && !pk_lost_its_end(&work.slice) &&
			    (pk_is_work(work.slice.is) || work.slice.is.kind == PK_STATED_COMPUTE))
				*extent = pk_interval_hull(*extent, work.slice.time);
		}
	}
	if (!pk_cuts_time(pass->usage->plan->env))
		pass->clues.outside_ns = pk_length(recorded) - pk_length(*extent);
	return r;
}

/* A rank's files are summed, so the pauses between them are no idle time. name may be NULL. */
static ssize_t place_of_device(struct worker *worker, const char *name)
{
	struct pk_listed_rank *rank = &worker->pass.usage->summary->ranks[worker->pass.rank_index];
	size_t count = worker->device_names.count;
	ssize_t place;

	if (PK_GROW(worker->idle, worker->idle_capacity, count + 1) < 0 ||
	    (name && PK_GROW(rank->devices, worker->told_capacity, count + 1) < 0))
		return -ENOMEM;
	place = pk_names_add(&worker->device_names, name ? name : "", name ? strlen(name) : 0);
	if (place == (ssize_t)count)
		worker->idle[place] =
			(struct pk_idle_row){ worker->pass.rank_index, .device = name };
	if (place == (ssize_t)count && name)
		rank->devices[rank->told.device_count++] =
			(struct pk_summary_device){ .name = name };
	return place;
}

/* Gives the number of devices that count towards the steps; a host without any is one. */
static int measure_devices(struct worker *worker, int64_t *counted, struct pk_error *err)
{
	struct pk_pass *pass = &worker->pass;
	uint64_t heaviest = 0;
	ssize_t place;
	int r = 0;

	if (!pass->usage->has_devices && pass->step_count) {
		*counted = 1;
		place = place_of_device(worker, NULL);
		return place < 0 ? pk_fail_nomem(err)
				 : pk_measure_host(pass, worker->idle[place].total_ns, err);
	}
	for (size_t i = 0; i < worker->device_count; i++)
		heaviest = PK_MAX(heaviest, weight_of(device_at(worker, i)));
	for (size_t i = 0; r == 0 && i < worker->device_count; i++) {
		bool counts = weight_of(device_at(worker, i)) * STRAY_DEVICE >= heaviest;

		*counted += counts;
		place = place_of_device(worker, device_at(worker, i)->name);
		r = place < 0
			    ? pk_fail_nomem(err)
			    : pk_measure_device(
				      pass, device_at(worker, i), counts,
				      &pass->usage->summary->ranks[pass->rank_index].devices[place],
				      worker->idle[place].total_ns, err);
	}
	return r;
}

/* The names decide a tie, so that the order of the threads does not. */
static bool is_shorter(const struct pk_bare_gap *gap, const struct pk_bare_gap *other)
{
	int order = PK_COMPARE(gap->ns, other->ns);

	order = order ? order : strcmp(gap->before.text, other->before.text);
	return (order ? order : strcmp(gap->after.text, other->after.text)) < 0;
}

static void add_clues(struct pk_clues *sum, const struct pk_clues *more)
{
	sum->kernels += more->kernels;
	sum->syncs += more->syncs;
	sum->copies += more->copies;
	sum->small_copy_ns = pk_sum(sum->small_copy_ns, more->small_copy_ns);
	sum->kernel_ns = pk_sum(sum->kernel_ns, more->kernel_ns);
	sum->copy_ns = pk_sum(sum->copy_ns, more->copy_ns);
	sum->pageable_ns = pk_sum(sum->pageable_ns, more->pageable_ns);
	sum->pageable_bytes = pk_sum(sum->pageable_bytes, more->pageable_bytes);
	sum->stalled_ns = pk_sum(sum->stalled_ns, more->stalled_ns);
	sum->unnamed_ns = pk_sum(sum->unnamed_ns, more->unnamed_ns);
	sum->scattered_ns = pk_sum(sum->scattered_ns, more->scattered_ns);
	sum->pause_ns = pk_sum(sum->pause_ns, more->pause_ns);
	sum->pauses += more->pauses;
	sum->kinds |= more->kinds;
	sum->has_launches |= more->has_launches;
	sum->has_fragments |= more->has_fragments;
	sum->lacks_totals |= more->lacks_totals;
	sum->has_cut_steps |= more->has_cut_steps;
	sum->unfinished += more->unfinished;
	sum->outside_ns = PK_MAX(sum->outside_ns, more->outside_ns);
	sum->clock_lag_ns = PK_MAX(sum->clock_lag_ns, more->clock_lag_ns);
	if (more->bare_gap.ns && (!sum->bare_gap.ns || is_shorter(&more->bare_gap, &sum->bare_gap)))
		sum->bare_gap = more->bare_gap;
}

static int share_trace(struct pk_pass *pass, int64_t devices, struct pk_error *err)
{
	struct pk_usage *usage = pass->usage;
	int r;

	pthread_mutex_lock(&usage->lock);
	r = pk_sums_share(&usage->sums, &pass->sums, pass->timeline->texts);
	if (r == 0 && devices)
		r = pk_share_steps(pass, devices);
	add_clues(&usage->clues, &pass->clues);
	pthread_mutex_unlock(&usage->lock);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

static void note_tracks(struct pk_pass *pass)
{
	pass->collective_thread_count = 0;
	for (size_t i = 0; i < pass->track_count; i++) {
		const struct pk_track *track = &pass->source->found->tracks[pass->tracks[i]];

		pass->clues.kinds |= track->kinds;
		if (!track->is_device && pk_has_kind(track->kinds, PK_COLLECTIVE))
			pass->collective_threads[pass->collective_thread_count++] = pass->tracks[i];
	}
}

static int start_trace(struct worker *worker, const struct pk_member_trace *trace,
		       struct pk_error *err)
{
	const struct pk_source *source = trace->plan->found->source;
	size_t number = (size_t)(trace->plan->found - source->traces);
	struct pk_pass *pass = &worker->pass;
	struct pk_interval extent = PK_NO_INTERVAL;
	int r = open_source(worker, source, err);

	if (r < 0 || list_devices(worker, trace) < 0)
		return r < 0 ? r : pk_fail_nomem(err);
	pass->trace = trace->plan;
	pass->tracks = worker->tracks + worker->first_tracks[number];
	pass->track_count = worker->first_tracks[number + 1] - worker->first_tracks[number];
	pass->clues = (struct pk_clues){ 0 };
	pass->step_count = 0;
	pk_sums_free(&pass->sums);
	note_tracks(pass);
	if (!pass->usage->is_worker[pass->rank_index])
		return 0;
	if (!pass->usage->has_steps)
		r = find_extent(worker, &extent, err);
	return r == 0 && pk_list_counted_steps(pass, extent) < 0 ? pk_fail_nomem(err) : r;
}

static int measure_trace(struct worker *worker, const struct pk_member *member, size_t number,
			 struct pk_error *err)
{
	struct pk_pass *pass = &worker->pass;
	int64_t devices = 0;
	int r = start_trace(worker, &member->traces[number], err);

	if (r == 0 && pk_sum_collectives(pass, &worker->calls, number) < 0)
		r = pk_fail_nomem(err);
	if (r == 0)
		r = measure_devices(worker, &devices, err);
	if (r == 0)
		r = pk_measure_memory(pass, err);
	return r < 0 ? r : share_trace(pass, devices, err);
}

/* The summary outlives the sources, so it takes copies of their devices' names. */
static int share_devices(struct worker *worker)
{
	struct pk_usage *usage = worker->pass.usage;
	struct pk_summary *summary = usage->summary;
	struct pk_listed_rank *rank = &summary->ranks[worker->pass.rank_index];
	size_t count = worker->device_names.count;
	int r;

	pthread_mutex_lock(&usage->lock);
	r = PK_GROW(summary->idle_rows, usage->idle_row_capacity,
		    summary->idle_row_count + count + 1);
	for (size_t i = 0; r == 0 && i < count; i++) {
		worker->idle[i].device = pk_texts_copy(&summary->texts, worker->idle[i].device);
		if (rank->told.device_count)
			rank->devices[i].name = worker->idle[i].device;
		summary->idle_rows[summary->idle_row_count++] = worker->idle[i];
	}
	r = summary->texts.failed ? -ENOMEM : r;
	pthread_mutex_unlock(&usage->lock);
	return r;
}

static int measure_rank(void *context, size_t item, unsigned thread, struct pk_error *err)
{
	struct round *round = context;
	struct worker *worker = &round->workers[thread];
	const struct pk_member *member = round->usage->members[item];
	int r = pk_member_load(round->usage->plan->job, member, &worker->calls, err);

	worker->pass.usage = round->usage;
	worker->pass.rank_index = item;
	worker->told_capacity = 0;
	pk_names_free(&worker->device_names);
	for (size_t i = 0; r == 0 && i < member->trace_count; i++)
		if (member->traces[i].plan->info.included)
			r = measure_trace(worker, member, i, err);
	if (r == 0 && share_devices(worker) < 0)
		r = pk_fail_nomem(err);
	return r < 0 ? r : pk_env_advance(round->usage->plan->env, "summing up", 1, err);
}

static bool has_device(const struct pk_member *member)
{
	for (size_t i = 0; i < member->trace_count; i++)
		for (size_t k = 0; k < member->traces[i].process_count; k++)
			if (working_device(&member->traces[i], k))
				return true;
	return false;
}

static bool has_steps(const struct pk_member *member)
{
	for (size_t i = 0; i < member->trace_count; i++)
		if (member->traces[i].plan->found->step_count)
			return true;
	return false;
}

/* A rank without a device, or without steps, is no worker where others have them. */
static void find_workers(struct pk_usage *usage)
{
	for (size_t i = 0; i < usage->member_count; i++)
		usage->has_devices |= usage->is_worker[i] = has_device(usage->members[i]);
	for (size_t i = 0; i < usage->member_count; i++) {
		usage->is_worker[i] |= !usage->has_devices;
		usage->has_steps |= usage->is_worker[i] && has_steps(usage->members[i]);
	}
	for (size_t i = 0; usage->has_steps && i < usage->member_count; i++)
		usage->is_worker[i] &= has_steps(usage->members[i]);
}

static void free_worker(struct worker *worker)
{
	close_source(worker);
	pk_member_calls_free(&worker->calls);
	pk_sums_free(&worker->pass.sums);
	pk_names_free(&worker->device_names);
	free(worker->pass.steps);
	free(worker->pass.transfers);
	free(worker->devices);
	free(worker->idle);
}

int pk_measure_usage(struct pk_usage *usage, struct pk_error *err)
{
	const struct pk_env *env = usage->plan->env;
	struct round *round = calloc(1, sizeof(*round));
	int r;

	usage->is_worker = calloc(usage->member_count + 1, sizeof(*usage->is_worker));
	if (!round || !usage->is_worker) {
		free(round);
		return pk_fail_nomem(err);
	}
	find_workers(usage);
	round->usage = usage;
	pk_env_restart_progress(env, usage->member_count);
	r = pk_parallel_for(env->opts.threads, usage->member_count, measure_rank, round, err);
	for (size_t i = 0; i < PK_COUNT(round->workers); i++)
		free_worker(&round->workers[i]);
	free(round);
	return r;
}

void pk_usage_free(struct pk_usage *usage)
{
	pk_sums_free(&usage->sums);
	pk_names_free(&usage->step_numbers);
	pk_collective_sums_free(usage->collectives);
	pthread_mutex_destroy(&usage->lock);
	free(usage->steps);
	free(usage->is_worker);
	free(usage->members);
}
