/* SPDX-License-Identifier: MIT */
/* Gives every process, lane and page of ids its number in the output. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/job.h"

#define SCRIPT_PID_STRIDE 100

/* Sets of numbers are tables of their bytes. */
static bool holds(const struct pk_names *set, uint32_t process, uint32_t number)
{
	const uint32_t key[] = { process, number };

	return pk_names_find(set, key, sizeof(key)) >= 0;
}

static int add(struct pk_names *set, uint32_t process, uint32_t number)
{
	const uint32_t key[] = { process, number };

	return pk_names_add(set, key, sizeof(key)) < 0 ? -ENOMEM : 0;
}

static bool reads_as_number(const char *key, uint64_t most, uint64_t *number)
{
	return pk_is_plain_number((struct pk_span){ key, strlen(key) }, most, number);
}

/* Keeps the tids that Perfetto can hold, and gives each other one the lowest that is free. */
static int number_lanes(struct pk_source *source, uint32_t *last_given)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < source->lane_keys.count; i++) {
		const char *key = pk_lane_tid_key(source, i);
		struct pk_lane *lane = &source->lanes[i];
		uint64_t tid = 0;
		bool kept = reads_as_number(key, UINT32_MAX, &tid);

		lane->renumbered = !kept && strcmp(key, PK_ABSENT_KEY) != 0;
		lane->tid = (uint32_t)tid;
		r = kept ? add(&source->tids, lane->process, lane->tid) : 0;
	}
	for (size_t i = 0; r == 0 && i < source->lane_keys.count; i++) {
		struct pk_lane *lane = &source->lanes[i];

		if (!lane->renumbered)
			continue;
		do
			lane->tid = ++last_given[lane->process];
		while (holds(&source->tids, lane->process, lane->tid));
		r = add(&source->tids, lane->process, lane->tid);
	}
	return r;
}

static int number_source(struct pk_source *source, uint64_t *next_page, struct pk_error *err)
{
	uint32_t *last_given = calloc(source->process_keys.count + 1, sizeof(*last_given));
	int r = last_given ? number_lanes(source, last_given) : -ENOMEM;

	free(last_given);
	if (r < 0)
		return pk_fail_nomem(err);
	source->ids.first = *next_page;
	*next_page += 1 + source->ids.others.count;
	if (*next_page > PK_MAX_ID_PAGES)
		return pk_fail(err, -E2BIG,
			       "%s: more than the limit of %d unrelated ids in one merge",
			       source->path, PK_MAX_ID_PAGES);
	return 0;
}

static int by_place(const void *a, const void *b)
{
	const struct pk_process *left = *(struct pk_process *const *)a;
	const struct pk_process *right = *(struct pk_process *const *)b;
	int order = PK_COMPARE(pk_process_trace(left)->position, pk_process_trace(right)->position);

	order = order ? order : PK_COMPARE(left->sort_index, right->sort_index);
	/* Processes of one trace are in one array, in the order of their first events. */
	return order ? order : PK_COMPARE(left, right);
}

static int list_processes(struct pk_merge *job)
{
	size_t most = 1;

	for (size_t i = 0; i < job->written_source_count; i++)
		most += job->written_sources[i]->process_keys.count;
	job->processes = calloc(most, sizeof(struct pk_process *));
	if (!job->processes)
		return -ENOMEM;
	for (size_t i = 0; i < job->written_source_count; i++) {
		const struct pk_source *source = job->written_sources[i];

		for (size_t k = 0; k < source->process_keys.count; k++)
			if (pk_process_trace(&source->processes[k])->info.included)
				job->processes[job->process_count++] = &source->processes[k];
	}
	qsort(job->processes, job->process_count, sizeof(struct pk_process *), by_place);
	for (size_t i = job->process_count; i--;) {
		pk_process_trace(job->processes[i])->first_process = i;
		pk_process_trace(job->processes[i])->process_count++;
	}
	return 0;
}

static void set_pid(struct pk_process *process, uint32_t pid)
{
	process->pid = pid;
	process->pid_len = snprintf(process->pid_text, sizeof(process->pid_text), "%" PRIu32, pid);
}

static int give_script_pids(const struct pk_merge *job, struct pk_names *taken)
{
	for (size_t i = 0; i < job->process_count; i++) {
		struct pk_process *process = job->processes[i];
		uint64_t pid;

		if (!reads_as_number(pk_process_key(process), INT32_MAX, &pid))
			continue;
		pid += SCRIPT_PID_STRIDE * pk_process_trace(process)->position;
		if (pid > INT32_MAX || holds(taken, 0, (uint32_t)pid))
			continue;
		set_pid(process, (uint32_t)pid);
		if (add(taken, 0, process->pid) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* Perfetto shows tid 0, and no tid, in the lane whose tid is the pid. So no pid equals a tid. */
static void give_free_pids(const struct pk_merge *job, const struct pk_names *taken)
{
	uint32_t pid = 0;

	for (size_t i = 0; i < job->process_count; i++) {
		struct pk_process *process = job->processes[i];
		const struct pk_source *source = process->source;

		if (process->pid_len)
			continue;
		do
			pid++;
		while (holds(taken, 0, pid) ||
		       holds(&source->tids, (uint32_t)(process - source->processes), pid));
		set_pid(process, pid);
	}
}

/*
 * Not every reader of a merge knows that esf names a frame. So the first input that uses it keeps
 * its frame ids, unless they reach the range of the new ones.
 */
static void spare_end_frames(const struct pk_merge *job)
{
	for (size_t i = 0; i < job->written_source_count; i++) {
		struct pk_source *source = job->written_sources[i];

		source->keeps_frame_ids = source->has_end_frames && !source->has_large_frame_ids;
		if (source->keeps_frame_ids)
			return;
	}
}

int pk_job_number(struct pk_merge *job, struct pk_error *err)
{
	struct pk_names taken = { 0 };
	uint64_t next_page = 1;
	int r = 0;

	for (size_t i = 0; r == 0 && i < job->written_source_count; i++)
		r = number_source(job->written_sources[i], &next_page, err);
	if (r < 0)
		return r;
	spare_end_frames(job);
	r = list_processes(job);
	if (r == 0 && pk_job_has(job, PK_MERGE_ROCM_SCRIPT))
		r = give_script_pids(job, &taken);
	if (r == 0)
		give_free_pids(job, &taken);
	pk_names_free(&taken);
	return r < 0 ? pk_fail_nomem(err) : 0;
}
