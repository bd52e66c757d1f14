/* SPDX-License-Identifier: MIT */
#include "libperfevents/convert/job.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/dir.h"
#include "libperfevents/convert/print.h"

int pk_ev_job_start(struct pk_ev_job *job, const char *outdir, const struct pk_events_opts *opts,
		    enum pk_ev_uses uses, struct pk_error *err)
{
	int r;

	*job = (struct pk_ev_job){ .outdir = outdir, .lock = PTHREAD_MUTEX_INITIALIZER };
	if (!outdir || !*outdir)
		return pk_fail(err, -EINVAL, "the output folder has no name");
	r = pk_ev_settings_read(&job->settings, opts, uses, err);
	job->settings.hooks.lock = &job->lock;
	return r;
}

static int commit(struct pk_ev_job *job, struct pk_events_summary *summary, struct pk_error *err)
{
	const struct pk_ev_settings *settings = &job->settings;
	int r = pk_progress(&settings->hooks, "writing", 0, job->outputs.count, err);

	if (r == 0)
		r = pk_output_set_folder(&job->outputs, job->outdir, strlen(job->outdir), err);
	if (r == 0)
		r = pk_output_set_commit(&job->outputs, err);
	if (r == 0 && !settings->fix)
		pk_ev_tally_warn(&job->tally, &settings->hooks);
	*summary = (struct pk_events_summary){
		.platforms = job->platforms,
		.files = job->outputs.count,
		.events = job->tally.events,
		.misencoded = settings->fix ? 0 : job->tally.defective,
		.mended = settings->fix ? job->tally.defective : 0,
	};
	return r;
}

int pk_ev_job_finish(struct pk_ev_job *job, int result, struct pk_events_summary **out,
		     struct pk_error *err)
{
	/* Allocated first, since nothing may fail once the files are in place. */
	struct pk_events_summary *summary = result == 0 ? malloc(sizeof(*summary)) : NULL;

	if (result == 0)
		result = summary ? commit(job, summary, err) : pk_fail_nomem(err);
	if (result < 0 || !out) {
		free(summary);
		summary = NULL;
	}
	if (out)
		*out = summary;
	pk_output_set_free(&job->outputs);
	free(job->inputs);
	pthread_mutex_destroy(&job->lock);
	return result;
}

void pk_events_summary_free(struct pk_events_summary *summary)
{
	free(summary);
}

int pk_ev_job_protect(struct pk_ev_job *job, const char *input, struct pk_error *err)
{
	if (PK_GROW(job->inputs, job->input_capacity, job->input_count + 1) < 0)
		return pk_fail_nomem(err);
	if (stat(input, &job->inputs[job->input_count]) == 0)
		job->input_count++;
	return 0;
}

static int write_file(struct pk_ev_job *job, const char *path, const struct pk_buf *text,
		      struct pk_error *err)
{
	struct pk_output *file;
	int r;

	if (pk_output_replaces(path, job->inputs, job->input_count))
		return pk_fail(
			err, -EEXIST,
			"%s is an input and would be overwritten; choose another output folder",
			path);
	r = text->failed ? pk_fail_nomem(err) : pk_output_set_open(&job->outputs, path, &file, err);
	if (r == 0)
		r = pk_output_write(file, text->data, text->len, err);
	return r < 0 ? r : pk_output_close(file, err);
}

int pk_ev_job_write(struct pk_ev_job *job, const char *folder, const char *name,
		    const struct pk_buf *text, struct pk_error *err)
{
	char *dir = pk_path_join(job->outdir, folder);
	char *path = dir ? pk_path_join(dir, name) : NULL;
	int r;

	pthread_mutex_lock(&job->lock);
	r = path ? pk_output_set_folder(&job->outputs, dir, strlen(dir), err) : pk_fail_nomem(err);
	if (r == 0)
		r = write_file(job, path, text, err);
	pthread_mutex_unlock(&job->lock);
	free(path);
	free(dir);
	return r;
}

static int write_topic(struct pk_ev_job *job, const char *folder,
		       struct pk_ev_record *const *events, size_t count, struct pk_error *err)
{
	struct pk_buf text = { 0 };
	char name[64];
	int r;

	snprintf(name, sizeof(name), "%s.json", events[0]->topic);
	pk_ev_print_records(&text, events, count);
	pk_buf_puts(&text, "\n");
	r = pk_ev_job_write(job, folder, name, &text, err);
	pk_buf_free(&text);
	return r;
}

int pk_ev_job_write_topics(struct pk_ev_job *job, const char *folder, struct pk_ev_list *events,
			   struct pk_error *err)
{
	int r = pk_ev_warn_unbuildable(&job->settings.hooks, *folder ? folder : job->outdir, events,
				       err);

	pk_ev_sort(events);
	for (size_t start = 0, end = 0; r == 0 && start < events->count; start = end) {
		const char *topic = events->items[start]->topic;

		while (end < events->count && pk_ev_is(events->items[end]->topic, topic))
			end++;
		r = write_topic(job, folder, events->items + start, end - start, err);
	}
	pthread_mutex_lock(&job->lock);
	pk_ev_tally_add(&job->tally, events);
	pthread_mutex_unlock(&job->lock);
	return r;
}
