/* SPDX-License-Identifier: MIT */
/* The cuts by side, by process and by duration. They thin out what the other cuts keep. */
#include "common/duration.h"
#include "libtrace/classify/classify.h"
#include "libtrace/cut/source_cut.h"
#include "libtrace/cut/weights.h"
#include "libtrace/json/value.h"

static const char *side_name(enum pk_merge_side side)
{
	return side == PK_MERGE_SIDE_DEVICE ? "device" : "host";
}

static bool has_side(const struct pk_plan *plan, bool is_device)
{
	for (size_t i = 0; i < plan->written_count; i++) {
		const struct pk_source *source = plan->written[i];

		for (size_t k = 0; k < source->track_keys.count; k++)
			if (source->tracks[k].seen.events &&
			    source->tracks[k].is_device == is_device &&
			    pk_track_trace(pk_plan_of(plan, source), k)->info.included)
				return true;
	}
	return false;
}

/* Closes the JSON string that name has begun, matches it, and begins the next. */
static bool take_match(struct pk_buf *name, const char *glob)
{
	bool matches;

	pk_buf_puts(name, "\"");
	matches = !name->failed && pk_span_matches((struct pk_span){ name->data, name->len }, glob);
	name->len = 0;
	pk_buf_puts(name, "\"");
	return matches;
}

/* "rank 0: python (GPU 0)" also answers to "python (GPU 0)" and to "GPU 0". */
static bool answers_to(const struct pk_plan *plan, const struct pk_process_plan *process,
		       const char *glob, struct pk_buf *name)
{
	struct pk_span labels;

	pk_add_process_name(plan, process, name);
	if (take_match(name, glob))
		return true;
	pk_add_unlabelled_name(name, process);
	if (take_match(name, glob))
		return true;
	labels = pk_process_labels(process->trace->found->source, process->found);
	if (!labels.len)
		return false;
	pk_buf_add(name, labels.at, labels.len);
	return take_match(name, glob);
}

static int mark_processes(const struct pk_plan *plan, const char *glob, struct pk_error *err)
{
	struct pk_buf name = { 0 };
	bool met = false;
	int r;

	pk_buf_puts(&name, "\"");
	for (size_t i = 0; i < plan->process_count; i++)
		if (answers_to(plan, plan->processes[i], glob, &name))
			met = plan->processes[i]->is_dropped = true;
	r = name.failed ? pk_fail_nomem(err) : 0;
	if (r == 0 && !met)
		pk_warn(&plan->env->hooks, "--drop-process: no process has a name like '%s'", glob);
	pk_buf_free(&name);
	return r;
}

int pk_filter_prepare(struct pk_slice_filter *filter, const struct pk_plan *plan,
		      struct pk_error *err)
{
	const struct pk_merge_opts *opts = &plan->env->opts;
	int r = 0;

	filter->least_weight = (uint64_t)opts->min_duration_ns;
	if (opts->only && !has_side(plan, opts->only == PK_MERGE_SIDE_DEVICE))
		pk_warn(&plan->env->hooks, "--only %s is ignored: no input has events of a %s",
			side_name(opts->only), side_name(opts->only));
	else
		filter->only = opts->only;
	for (size_t i = 0; r == 0 && i < opts->drop_process_count; i++)
		r = mark_processes(plan, opts->drop_processes[i], err);
	return r;
}

static bool is_landmark(struct pk_class is)
{
	return is.kind == PK_STEP_MARKER || is.kind == PK_COLLECTIVE;
}

/* By the duration that the output shows, which a drift changes. */
static uint64_t weight_of(const struct pk_source_cut *cut, const struct pk_slice *slice)
{
	const struct pk_trace_plan *trace = pk_track_trace(cut->source, slice->track);
	pk_wide duration = (pk_wide)slice->time.end - slice->time.start;

	if (trace->drift.ppb)
		duration = pk_shared_time(trace, slice->time.end) -
			   pk_shared_time(trace, slice->time.start);
	if (pk_never_ends(slice) || duration > PK_LONGEST_DURATION)
		duration = PK_LONGEST_DURATION;
	return (uint64_t)duration + (is_landmark(slice->is) ? PK_LANDMARK_WEIGHT : 0);
}

bool pk_filter_passes_event(struct pk_source_cut *cut, uint32_t track, struct pk_class is)
{
	if (cut->source->tracks[track].process->is_dropped)
		cut->met_process = true;
	else if (pk_is_other_side(cut, track) && !is_landmark(is))
		cut->met_other_side = true;
	else
		return true;
	return false;
}

int pk_filter_slice(struct pk_source_cut *cut, const struct pk_slice *slice, struct pk_error *err)
{
	uint64_t weight = weight_of(cut, slice);
	int r;

	if (!pk_filter_passes_event(cut, slice->track, slice->is))
		return 0;
	if (weight < cut->filter->least_weight) {
		cut->met_short_slice = true;
		return 0;
	}
	r = cut->weights ? pk_weights_add(cut->env, cut->weights, weight, err) : 0;
	return r < 0 ? r : 1;
}

void pk_filter_warn_of_misses(const struct pk_slice_filter *filter, const struct pk_env *env)
{
	if (filter->only && !filter->met_other_side)
		pk_warn(&env->hooks, "--only %s: there is nothing else to drop",
			side_name(filter->only));
	if (env->opts.min_duration_ns && !filter->met_short_slice)
		pk_warn(&env->hooks, "--min-dur: there is no slice shorter than %s to drop",
			pk_duration(env->opts.min_duration_ns).text);
}
