/* SPDX-License-Identifier: MIT */
/* Gives every process, track and page of ids its number in the output. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/plan/decisions.h"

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

bool pk_has_tid(const struct pk_source_plan *source, uint32_t process, uint32_t tid)
{
	return holds(&source->tids, process, tid);
}

static bool reads_as_number(const char *key, uint64_t most, uint64_t *number)
{
	return pk_is_plain_number(pk_span_of(key), most, number);
}

/* Keeps the tids that Perfetto can hold, and gives each other one the lowest that is free. */
static int number_tracks(struct pk_source_plan *source, uint32_t *last_given)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < source->found->track_keys.count; i++) {
		const char *key = pk_track_tid_key(source->found, i);
		struct pk_track_plan *track = &source->tracks[i];
		uint32_t process = source->found->tracks[i].process;
		uint64_t tid = 0;
		bool kept = reads_as_number(key, UINT32_MAX, &tid);

		track->renumbered = !kept && strcmp(key, PK_ABSENT_KEY) != 0;
		track->tid = (uint32_t)tid;
		r = kept ? add(&source->tids, process, track->tid) : 0;
	}
	for (size_t i = 0; r == 0 && i < source->found->track_keys.count; i++) {
		struct pk_track_plan *track = &source->tracks[i];
		uint32_t process = source->found->tracks[i].process;

		if (!track->renumbered)
			continue;
		do
			track->tid = ++last_given[process];
		while (holds(&source->tids, process, track->tid));
		r = add(&source->tids, process, track->tid);
	}
	return r;
}

static int number_source(struct pk_source_plan *source, uint64_t *next_page, struct pk_error *err)
{
	uint32_t *last_given = calloc(source->found->process_keys.count + 1, sizeof(*last_given));
	int r = last_given ? number_tracks(source, last_given) : -ENOMEM;

	free(last_given);
	if (r < 0)
		return pk_fail_nomem(err);
	source->first_id_page = *next_page;
	*next_page += 1 + source->found->ids.others.count;
	if (*next_page > PK_MAX_ID_PAGES)
		return pk_refuse_ids(source->found->path, err);
	return 0;
}

static int by_place(const void *a, const void *b)
{
	const struct pk_process_plan *left = *(struct pk_process_plan *const *)a;
	const struct pk_process_plan *right = *(struct pk_process_plan *const *)b;
	int order = PK_COMPARE(left->trace->position, right->trace->position);

	order = order ? order : PK_COMPARE(left->found->sort_index, right->found->sort_index);
	/* Processes of one trace are in one array, in the order of their first events. */
	return order ? order : PK_COMPARE(left, right);
}

static int list_processes(struct pk_plan *plan)
{
	size_t most = 1;

	for (size_t i = 0; i < plan->written_count; i++)
		most += plan->written[i]->process_keys.count;
	plan->processes = calloc(most, sizeof(struct pk_process_plan *));
	if (!plan->processes)
		return -ENOMEM;
	for (size_t i = 0; i < plan->written_count; i++) {
		const struct pk_source_plan *source = pk_plan_of(plan, plan->written[i]);

		for (size_t k = 0; k < source->found->process_keys.count; k++)
			if (source->processes[k].trace->info.included)
				plan->processes[plan->process_count++] = &source->processes[k];
	}
	qsort(plan->processes, plan->process_count, sizeof(struct pk_process_plan *), by_place);
	for (size_t i = plan->process_count; i--;) {
		plan->processes[i]->trace->first_process = i;
		plan->processes[i]->trace->process_count++;
	}
	return 0;
}

static void set_pid(struct pk_process_plan *process, uint32_t pid)
{
	process->pid = pid;
	process->pid_len = snprintf(process->pid_text, sizeof(process->pid_text), "%" PRIu32, pid);
}

static int give_script_pids(const struct pk_plan *plan, struct pk_names *taken)
{
	for (size_t i = 0; i < plan->process_count; i++) {
		struct pk_process_plan *process = plan->processes[i];
		uint64_t pid;

		if (!reads_as_number(process->found->key, INT32_MAX, &pid))
			continue;
		pid += SCRIPT_PID_STRIDE * process->trace->position;
		if (pid > INT32_MAX || holds(taken, 0, (uint32_t)pid))
			continue;
		set_pid(process, (uint32_t)pid);
		if (add(taken, 0, process->pid) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* Perfetto shows tid 0, and no tid, in the track whose tid is the pid. So no pid equals a tid. */
static void give_free_pids(const struct pk_plan *plan, const struct pk_names *taken)
{
	uint32_t pid = 0;

	for (size_t i = 0; i < plan->process_count; i++) {
		struct pk_process_plan *process = plan->processes[i];
		const struct pk_source_plan *source =
			pk_plan_of(plan, process->trace->found->source);

		if (process->pid_len)
			continue;
		do
			pid++;
		while (holds(taken, 0, pid) ||
		       holds(&source->tids, (uint32_t)(process - source->processes), pid));
		set_pid(process, pid);
	}
}

int pk_plan_number(struct pk_plan *plan, struct pk_error *err)
{
	struct pk_names taken = { 0 };
	uint64_t next_page = 1;
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->written_count; i++)
		r = number_source(pk_plan_of(plan, plan->written[i]), &next_page, err);
	if (r < 0)
		return r;
	r = list_processes(plan);
	if (r == 0 && pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT))
		r = give_script_pids(plan, &taken);
	if (r == 0)
		give_free_pids(plan, &taken);
	pk_names_free(&taken);
	return r < 0 ? pk_fail_nomem(err) : 0;
}
