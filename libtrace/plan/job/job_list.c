/* SPDX-License-Identifier: MIT */
/* Lists and names the separate jobs, and says why there are several. */
#include "libtrace/plan/job/job_list.h"

#include <stdlib.h>

#include "common/dir.h"
#include "common/duration.h"
#include "common/text.h"

#define MOST_NAMES 4

static void list_members(struct pk_job *job)
{
	uint32_t *next = job->members_by_job;

	for (size_t i = 0; i < job->member_count; i++)
		job->jobs[job->members[i].job].member_count++;
	for (struct pk_separate_job *one = job->jobs; one < job->jobs + job->job_count; one++) {
		one->members = next;
		next += one->member_count;
		one->member_count = 0;
	}
	for (uint32_t i = 0; i < job->member_count; i++) {
		struct pk_separate_job *one = &job->jobs[job->members[i].job];

		one->members[one->member_count++] = i;
	}
}

static const struct pk_merge_input *input_of(const struct pk_job *job, uint32_t member)
{
	return &job->members[member].traces->plan->info;
}

/* The innermost folder or archive that holds all these members, with its last separator. */
static struct pk_span folder_of(const struct pk_job *job, const uint32_t *members, size_t count)
{
	struct pk_span folder = pk_span_of(input_of(job, *members)->path);

	for (size_t i = 1; i < count; i++) {
		const char *path = input_of(job, members[i])->path;
		size_t len = 0;

		while (len < folder.len && path[len] == folder.at[len])
			len++;
		folder.len = len;
	}
	while (folder.len && !strchr("/:", folder.at[folder.len - 1]))
		folder.len--;
	return folder;
}

static char *name_by_label(const struct pk_job *job, const struct pk_separate_job *one)
{
	const char *label = input_of(job, *one->members)->label;

	return one->member_count > 1 ? pk_format("%s and %zu more", label, one->member_count - 1)
				     : strdup(label);
}

/* Folders name the jobs if each has one of its own. Returns whether they have, or -ENOMEM. */
static int have_own_folders(const struct pk_job *job)
{
	struct pk_names folders = { 0 };
	ssize_t r = 0;

	for (size_t i = 0; r >= 0 && i < job->job_count; i++) {
		struct pk_span folder =
			folder_of(job, job->jobs[i].members, job->jobs[i].member_count);

		r = pk_names_add(&folders, folder.at, folder.len);
	}
	r = r < 0 ? r : folders.count == job->job_count;
	pk_names_free(&folders);
	return (int)r;
}

static int name_jobs(struct pk_job *job)
{
	size_t common = folder_of(job, job->members_by_job, job->member_count).len;
	int by_folder = have_own_folders(job);

	for (size_t i = 0; by_folder >= 0 && i < job->job_count; i++) {
		struct pk_separate_job *one = &job->jobs[i];
		struct pk_span folder = folder_of(job, one->members, one->member_count);

		one->name = by_folder && folder.len > common + 1
				    ? strndup(folder.at + common, folder.len - common - 1)
				    : name_by_label(job, one);
		if (!one->name)
			return -ENOMEM;
	}
	return PK_MIN(by_folder, 0);
}

static int say_why(struct pk_job *job, const struct pk_separation *why)
{
	struct pk_buf text = { 0 };
	const char *joint = ", since ";

	pk_buf_printf(&text, "The inputs are of %zu jobs (", job->job_count);
	for (size_t i = 0; i < PK_MIN(job->job_count, MOST_NAMES); i++)
		pk_buf_printf(&text, "%s%s", i ? "; " : "", job->jobs[i].name);
	pk_buf_printf(&text, "%s)", job->job_count > MOST_NAMES ? "; and others" : "");
	if (why->by_world_size) {
		pk_buf_printf(&text, "%stheir world sizes differ", joint);
		joint = " and ";
	}
	if (why->by_rank) {
		pk_buf_printf(&text, "%sa rank comes more than once", joint);
		joint = " and ";
	}
	if (why->by_gap_ns)
		pk_buf_printf(&text, "%srecordings that share no collective are %s apart", joint,
			      pk_duration(why->by_gap_ns).text);
	pk_buf_printf(&text, ".");
	job->why_several_jobs = text.failed ? NULL : strdup(text.data);
	pk_buf_free(&text);
	return job->why_several_jobs ? 0 : -ENOMEM;
}

int pk_list_jobs(struct pk_job *job, const struct pk_separation *why)
{
	if (!job->member_count)
		return 0;
	job->jobs = calloc(job->job_count, sizeof(*job->jobs));
	job->members_by_job = calloc(job->member_count, sizeof(*job->members_by_job));
	if (!job->jobs || !job->members_by_job)
		return -ENOMEM;
	list_members(job);
	if (name_jobs(job) < 0)
		return -ENOMEM;
	return job->job_count > 1 ? say_why(job, why) : 0;
}
