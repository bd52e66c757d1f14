/* SPDX-License-Identifier: MIT */
/* Converting single files, by the classic rules. */
#include <stdlib.h>

#include "libperfevents/convert/job.h"
#include "libperfevents/read.h"
#include "libperfevents/rules/rules.h"

struct input {
	const char *path;
	const char *unit;
};

static int add_input(struct pk_ev_job *job, struct pk_ev_pool *pool, const struct input *input,
		     unsigned group, struct pk_ev_list *events, struct pk_error *err)
{
	const struct pk_ev_classic rules = { input->unit, job->settings.fix, &job->settings.hooks };
	struct pk_ev_file file;
	int r = pk_ev_read_file(pool, input->path, PK_EV_ONLY_EVENTS, &file, err);

	if (r == 0 && !file.events.count)
		pk_warn(rules.hooks, "%s: holds no events", input->path);
	if (r == 0)
		r = pk_ev_job_protect(job, input->path, err);
	if (r == 0)
		r = pk_ev_apply_classic(&rules, &file.events, err);
	for (size_t i = 0; r == 0 && i < file.events.count; i++) {
		file.events.items[i]->group = group;
		r = pk_ev_append(events, file.events.items[i], err);
	}
	free(file.events.items);
	return pk_ev_pool_result(pool, r, err);
}

static int convert_inputs(struct pk_ev_job *job, const struct input *inputs, unsigned count,
			  struct pk_error *err)
{
	struct pk_ev_list events = { 0 };
	struct pk_ev_pool pool = { 0 };
	int r = 0;

	for (unsigned i = 0; r == 0 && i < count; i++) {
		r = pk_progress(&job->settings.hooks, "converting", i, count, err);
		if (r == 0)
			r = add_input(job, &pool, &inputs[i], i, &events, err);
	}
	if (r == 0)
		r = pk_ev_job_write_topics(job, "", &events, err);
	free(events.items);
	pk_ev_pool_free(&pool);
	return r;
}

int pk_events_convert(const char *path, const char *outdir, const struct pk_events_opts *opts,
		      struct pk_events_summary **out, struct pk_error *err)
{
	struct pk_ev_job job;
	int r = pk_ev_job_start(&job, outdir, opts, PK_EV_USES_UNIT, err);

	if (r == 0)
		r = convert_inputs(&job, &(struct input){ path, job.settings.opts.unit }, 1, err);
	return pk_ev_job_finish(&job, r, out, err);
}

int pk_events_convert_hybrid(const char *atom_path, const char *core_path, const char *outdir,
			     const struct pk_events_opts *opts, struct pk_events_summary **out,
			     struct pk_error *err)
{
	const struct input inputs[] = { { atom_path, "cpu_atom" }, { core_path, "cpu_core" } };
	struct pk_ev_job job;
	int r = pk_ev_job_start(&job, outdir, opts, PK_EV_USES_NO_MORE, err);

	if (r == 0)
		r = convert_inputs(&job, inputs, PK_COUNT(inputs), err);
	return pk_ev_job_finish(&job, r, out, err);
}
