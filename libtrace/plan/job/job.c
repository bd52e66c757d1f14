/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/job/job.h"

#include <stdlib.h>

struct pk_series pk_job_series(const struct pk_job *job, uint32_t number)
{
	struct pk_series series;

	memcpy(&series, pk_names_get(&job->series, number, NULL), sizeof(series));
	return series;
}

ssize_t pk_job_add_series(struct pk_job *job, const struct pk_series *series)
{
	return pk_names_add(&job->series, series, sizeof(*series));
}

ssize_t pk_job_add_call(struct pk_job *job, uint32_t series)
{
	if (job->call_count == PK_UNPAIRED ||
	    PK_GROW(job->calls, job->call_capacity, job->call_count + 1) < 0)
		return -ENOMEM;
	job->calls[job->call_count] = (struct pk_shared_call){ .shortest = INT64_MAX,
							       .earliest_start = INT64_MAX,
							       .last_start = INT64_MIN,
							       .first_end = INT64_MAX,
							       .step = -1,
							       .bytes = -1,
							       .series = series };
	return (ssize_t)job->call_count++;
}

void pk_job_take_part(struct pk_job *job, uint32_t member, uint32_t place, uint32_t call)
{
	uint32_t *shared = &job->members[member].shared[place];

	if (*shared != PK_UNPAIRED)
		job->calls[*shared].members--;
	*shared = call;
	job->calls[call].members++;
}

int pk_job_drop_calls(struct pk_job *job, uint32_t least_members)
{
	uint32_t *numbers = calloc(job->call_count + 1, sizeof(*numbers)), kept = 0;

	if (!numbers)
		return -ENOMEM;
	for (size_t i = 0; i < job->call_count; i++) {
		numbers[i] = job->calls[i].members < least_members ? PK_UNPAIRED : kept;
		if (numbers[i] != PK_UNPAIRED)
			job->calls[kept++] = job->calls[i];
	}
	for (size_t i = 0; kept < job->call_count && i < job->member_count; i++) {
		uint32_t *shared = job->members[i].shared;

		for (size_t k = 0; k < job->members[i].call_count; k++)
			if (shared[k] != PK_UNPAIRED)
				shared[k] = numbers[shared[k]];
	}
	job->call_count = kept;
	free(numbers);
	return 0;
}

void pk_job_free(struct pk_job *job)
{
	if (!job)
		return;
	for (size_t i = 0; i < job->member_count; i++)
		free(job->members[i].shared);
	for (size_t i = 0; job->jobs && i < job->job_count; i++)
		free(job->jobs[i].name);
	pk_names_free(&job->series);
	free(job->members);
	free(job->traces);
	free(job->processes);
	free(job->participants);
	free(job->calls);
	free(job->jobs);
	free(job->members_by_job);
	free(job->why_several_jobs);
	free(job);
}
