/* SPDX-License-Identifier: MIT */
#include "libperfevents/convert/job.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/text.h"
#include "libperfevents/bounds.h"
#include "libperfevents/convert/print.h"
#include "libperfevents/paths.h"
#include "libperfevents/read.h"
#include "libperfevents/rules/rules.h"

struct model {
	struct pk_ev_job *job;
	const char *perfmon;
	const struct pk_ev_platform *platform;
	unsigned traits;
	struct pk_ev_pool pool;
	struct pk_ev_list events;
	struct pk_ev_index by_name; /* in upper case */
	struct pk_ev_index units;   /* the entries of counter.json */
	struct pk_error *err;
};

static const char *path_of(struct model *model, const char *file)
{
	return pk_ev_path(&model->pool, model->perfmon, file);
}

/* in_file has the events that were kept from the same file. */
static int keep_event(struct model *model, enum pk_ev_role role, struct pk_ev_index *in_file,
		      struct pk_ev_record *event)
{
	const char *name = pk_ev_name(event);
	int r;

	if (pk_ev_index_get(in_file, name)) {
		pk_warn(&model->job->settings.hooks, "%s: left out a duplicate of %s", event->file,
			name);
		return 0;
	}
	if (role == PK_EV_UNCORE || role == PK_EV_EXPERIMENTAL)
		pk_ev_set(event, "PerPkg", "1");
	if (role == PK_EV_EXPERIMENTAL)
		pk_ev_set(event, "Experimental", "1");
	r = pk_ev_index_put(in_file, name, event, model->err);
	if (r == 0)
		r = pk_ev_index_put(&model->by_name, pk_ev_upper(&model->pool, name), event,
				    model->err);
	return r < 0 ? r : pk_ev_append(&model->events, event, model->err);
}

static int add_event(struct model *model, enum pk_ev_role role, struct pk_ev_index *in_file,
		     struct pk_ev_record *input)
{
	const struct pk_ev_current rules = { model->traits,
					     pk_ev_hybrid_unit(model->platform, role),
					     model->job->settings.fix };
	struct pk_ev_record *event;
	int r;

	if (!(model->traits & PK_EV_IIO_BANDWIDTH_OUT) &&
	    pk_starts_with(pk_ev_name(input), "UNC_IIO_BANDWIDTH_OUT."))
		return 0;
	r = pk_ev_apply_current(&rules, input, &event, model->err);
	if (r == 0)
		r = pk_ev_admit(event, model->err);
	if (r == 0)
		r = pk_ev_count_counters(&model->units, event, pk_ev_role_name(role), model->err);
	if (r < 0 || pk_ev_needs_unknown_filter(event))
		return r;
	return keep_event(model, role, in_file, event);
}

static int add_file(struct model *model, enum pk_ev_role role)
{
	const char *path = path_of(model, model->platform->files[role]);
	struct pk_ev_index in_file = { 0 };
	struct pk_ev_file file;
	int r = pk_ev_read_file(&model->pool, path, PK_EV_ONLY_EVENTS, &file, model->err);

	for (size_t i = 0; r == 0 && i < file.events.count; i++)
		r = add_event(model, role, &in_file, file.events.items[i]);
	pk_ev_index_free(&in_file);
	free(file.events.items);
	return r;
}

static int add_overlay(struct model *model)
{
	const struct pk_ev_overlay overlay = { &model->pool, &model->by_name, &model->events };
	const char *file = pk_ev_format(&model->pool, "scripts/config/perf-uncore-events-%s.csv",
					pk_ev_lower(&model->pool, model->platform->name));
	const char *path = path_of(model, file);
	struct pk_buf text = { 0 };
	int r;

	if (access(path, F_OK) < 0 && errno == ENOENT)
		return 0;
	r = pk_read_file(path, PK_EV_MAX_CSV_BYTES, &text, model->err);
	if (r == 0)
		r = pk_ev_apply_overlay(&overlay, text.data, text.len, path, model->err);
	pk_buf_free(&text);
	return r;
}

static int gather_events(struct model *model)
{
	const char *const *files = model->platform->files;
	int r = 0;

	for (enum pk_ev_role role = 0; r == 0 && role <= PK_EV_EXPERIMENTAL; role++)
		if (files[role])
			r = add_file(model, role);
	if (r == 0 && files[PK_EV_LATENCY])
		r = pk_ev_add_latencies(&model->by_name, path_of(model, files[PK_EV_LATENCY]),
					model->err);
	if (r == 0)
		r = add_overlay(model);
	return pk_ev_pool_result(&model->pool, r, model->err);
}

static int write_counters(const struct model *model)
{
	struct pk_buf text = { 0 };
	int r;

	pk_ev_print_records(&text, model->units.records.items, model->units.records.count);
	r = pk_ev_job_write(model->job, model->platform->model, "counter.json", &text, model->err);
	pk_buf_free(&text);
	return r;
}

int pk_ev_convert_platform(struct pk_ev_job *job, const char *perfmon,
			   const struct pk_ev_platform *platform, struct pk_error *err)
{
	struct model model = { job, perfmon, platform, pk_ev_traits(platform->name), .err = err };
	int r = gather_events(&model);

	if (r == 0)
		r = pk_ev_job_write_topics(job, platform->model, &model.events, err);
	if (r == 0 && !(model.traits & PK_EV_NO_COUNTER_FILE))
		r = write_counters(&model);
	pk_ev_index_free(&model.units);
	pk_ev_index_free(&model.by_name);
	free(model.events.items);
	pk_ev_pool_free(&model.pool);
	return r;
}
