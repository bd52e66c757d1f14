/* SPDX-License-Identifier: MIT */
#include "libtrace/lanes/intent.h"

#include "common/duration.h"
#include "libtrace/classify/classify.h"
#include "libtrace/json/value.h"
#include "libtrace/lanes/cut.h"
#include "libtrace/lanes/weights.h"

static const char *side_name(enum pk_merge_side side)
{
	return side == PK_MERGE_SIDE_DEVICE ? "device" : "host";
}

static bool has_side(const struct pk_plan *plan, bool is_device)
{
	for (size_t i = 0; i < plan->written_count; i++) {
		const struct pk_source *source = plan->written[i];

		for (size_t lane = 0; lane < source->lane_keys.count; lane++)
			if (source->lanes[lane].seen.events &&
			    pk_lane_trace(pk_plan_of(plan, source), lane)->info.included &&
			    pk_is_device_lane(source, &source->lanes[lane]) == is_device)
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
	pk_add_process_name(plan, process, name);
	if (take_match(name, glob))
		return true;
	pk_add_unlabelled_name(name, process);
	if (take_match(name, glob))
		return true;
	if (!process->found->labels)
		return false;
	pk_buf_puts(name, process->found->labels);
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

int pk_intent_prepare(struct pk_intent *intent, const struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_merge_opts *opts = &plan->env->opts;
	int r = 0;

	intent->least_weight = (uint64_t)opts->min_duration_ns;
	if (opts->only && !has_side(plan, opts->only == PK_MERGE_SIDE_DEVICE))
		pk_warn(&plan->env->hooks, "--only %s is ignored: no input has events of a %s",
			side_name(opts->only), side_name(opts->only));
	else
		intent->only = opts->only;
	for (size_t i = 0; r == 0 && i < opts->drop_process_count; i++)
		r = mark_processes(plan, opts->drop_processes[i], err);
	return r;
}

/* By the duration that the output shows, which a drift changes. */
static uint64_t weight_of(const struct pk_cut *cut, const struct pk_item *slice)
{
	const struct pk_trace_plan *trace = pk_lane_trace(cut->source, slice->lane);
	pk_wide duration = pk_shared_time(trace, slice->end) - pk_shared_time(trace, slice->time);

	if (slice->end == INT64_MAX || duration > PK_LONGEST_DURATION)
		duration = PK_LONGEST_DURATION;
	return (uint64_t)duration + (slice->flags & PK_FACT_LANDMARK ? PK_LANDMARK_WEIGHT : 0);
}

static bool is_in_dropped_process(const struct pk_cut *cut, const struct pk_item *item)
{
	return item && cut->source->lanes[item->lane].process->is_dropped;
}

static bool is_on_other_side(const struct pk_cut *cut, const struct pk_item *item)
{
	bool is_device = cut->lanes[item->lane].is_device || (item->flags & PK_FACT_DEVICE_WORK);

	return pk_is_other_side(cut->thinning.intent, is_device) &&
	       !(item->flags & PK_FACT_LANDMARK);
}

int pk_intent_judge(struct pk_cut *cut, const struct pk_item *item, const struct pk_item *end,
		    struct pk_error *err)
{
	struct pk_thinning *thinning = &cut->thinning;
	bool is_slice = pk_shows_as_slice(item);
	uint64_t weight = is_slice ? weight_of(cut, item) : UINT64_MAX;

	if (!pk_is_kept(cut->source, item->mark))
		return 0;
	if (is_in_dropped_process(cut, item) || is_in_dropped_process(cut, end))
		thinning->met_process = true;
	else if (is_on_other_side(cut, item))
		thinning->met_other_side = true;
	else if (weight < thinning->intent->least_weight)
		thinning->met_short_slice = true;
	else
		return is_slice && thinning->weights
			       ? pk_weights_add(cut->env, thinning->weights, weight, err)
			       : 0;
	pk_set_keep_state(cut->source, item->mark, PK_BANNED);
	return 0;
}

void pk_intent_warn_of_misses(const struct pk_intent *intent, const struct pk_env *env)
{
	if (intent->only && !intent->met_other_side)
		pk_warn(&env->hooks, "--only %s: there is nothing else to drop",
			side_name(intent->only));
	if (env->opts.min_duration_ns && !intent->met_short_slice)
		pk_warn(&env->hooks, "--min-dur: there is no slice shorter than %s to drop",
			pk_duration(env->opts.min_duration_ns).text);
}
