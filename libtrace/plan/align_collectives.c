/* SPDX-License-Identifier: MIT */
/* Moves the clocks as the job's matched calls say, and tells the user where they say too little. */
#include "common/duration.h"
#include "common/text.h"
#include "libtrace/plan/decisions.h"
#include "libtrace/plan/job/job.h"

/* An input that is placed less well than this gets a warning. */
#define LOOSE_SPREAD_NS 1000000
#define MOST_NAMES 3

static const char *const obstacles[PK_OBSTACLE_COUNT] = {
	[PK_NO_CALLS] = "it has no collectives that profkit knows (--collective names others)",
	[PK_ONLY_ONE_SIDED] =
		"it has only broadcasts, unpaired sends and the like, which end apart",
	[PK_GROUPS_UNTOLD] =
		"it is in several process groups, and its collectives do not say of which they are",
	[PK_NO_SHARED_CALLS] = "none of its collectives matches one of the inputs that are aligned",
	[PK_UNCLEAR_PAIRING] =
		"its collectives have no Seq, and no pairing with another input's is clearly right",
	[PK_ENDS_DISAGREE] =
		"its matching collectives do not end together; are these traces of one run?",
	[PK_OTHER_JOB] = "it is of another job than the inputs that are aligned",
};

static bool is_auto(const struct pk_plan *plan)
{
	return plan->env->opts.align == PK_MERGE_ALIGN_AUTO;
}

static void place(const struct pk_plan *plan, struct pk_trace_plan *trace)
{
	const struct pk_clock_estimate *clock = &trace->in_job->clock;
	pk_wide move = trace->in_job->move, unsure = (pk_wide)clock->noise + clock->doubt;
	bool drifts = clock->drift.ppb && is_auto(plan) &&
		      pk_is_worth_moving(trace->in_job, clock->swing);
	struct pk_merge_input *info = &trace->info;

	if (drifts) {
		trace->drift.pivot = pk_own_time(trace, trace->member->origin + clock->drift.pivot);
		trace->drift.ppb = clock->drift.ppb;
		pk_plan_of(plan, trace->found->source)->has_drift = true;
	}
	if (drifts || pk_is_worth_moving(trace->in_job, -clock->swing))
		trace->correction += move;
	else
		unsure += move < 0 ? -move : move;
	info->placed = 1;
	info->matches = clock->matches;
	info->spread_ns = clock->matches == 1 && trace->member != plan->job->reference ? -1
			  : drifts ? clock->spread
				   : clock->flat_spread;
	info->uncertainty_ns = pk_narrow(unsure + (drifts ? 0 : clock->swing));
}

int pk_plan_align_collectives(struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_member *reference = plan->job->reference;

	for (size_t i = 0; i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		if (reference && trace->member->island == 1)
			place(plan, trace);
		else
			trace->info.reason = obstacles[trace->member->obstacle];
		if (trace->info.reason && !is_auto(plan))
			return pk_fail(
				err, -ENODATA,
				"%s: cannot be aligned: %s%s; --align auto places the inputs that it can, "
				"or try --align event=NAME or --offset",
				trace->info.path,
				trace->found->source->is_truncated ? "the file is cut short, and "
								   : "",
				trace->info.reason);
	}
	return 0;
}

/* What deserves a warning, beyond the obstacles. */
enum {
	ON_ONE_CALL = PK_OBSTACLE_COUNT,
	BY_ORDER,
	LOOSE,
	NO_CONCERN
};

static unsigned concern_of(const struct pk_plan *plan, const struct pk_trace_plan *trace)
{
	if (!trace->info.placed)
		return trace->member->obstacle;
	if (trace->member == plan->job->reference)
		return NO_CONCERN;
	if (trace->info.matches == 1)
		return ON_ONE_CALL;
	if (trace->in_job->clock.by_order)
		return BY_ORDER;
	return trace->info.spread_ns > LOOSE_SPREAD_NS ? LOOSE : NO_CONCERN;
}

static void warn_of(const struct pk_plan *plan, unsigned concern, const char *who,
		    int64_t uncertainty)
{
	static const char *const weaknesses[] = {
		"aligned on a single collective, so the spread is unknown",
		"aligned on the order of the collectives, which nothing confirms",
		"the matching collectives end far apart",
	};

	if (concern < PK_OBSTACLE_COUNT)
		pk_warn(&plan->env->hooks, "%s: not aligned: %s", who, obstacles[concern]);
	else
		pk_warn(&plan->env->hooks, "%s: %s; it may be %s off", who,
			weaknesses[concern - ON_ONE_CALL], pk_duration(uncertainty).text);
}

/* Lists the first few inputs that have the concern, and returns the largest uncertainty of all. */
static int64_t list_concerned(const struct pk_plan *plan, unsigned concern, struct pk_buf *who)
{
	int64_t uncertainty = 0;
	size_t count = 0;

	for (size_t i = 0; i < plan->included_count; i++) {
		if (concern_of(plan, plan->traces[i]) != concern)
			continue;
		uncertainty = PK_MAX(uncertainty, plan->traces[i]->info.uncertainty_ns);
		if (count++ < MOST_NAMES)
			pk_buf_printf(who, "%s%s", who->len ? ", " : "",
				      plan->traces[i]->info.label);
	}
	if (count > MOST_NAMES)
		pk_buf_printf(who, " and %zu more (see --report)", count - MOST_NAMES);
	return uncertainty;
}

int pk_warn_of_weak_alignment(const struct pk_plan *plan, struct pk_error *err)
{
	struct pk_buf who = { 0 };
	int r;

	if (plan->job->member_count == 1 && plan->job->trace_count > 1)
		pk_warn(&plan->env->hooks,
			"nothing is aligned, as all inputs are of one rank; "
			"--align collectives or --align start lays runs over each other");
	if (plan->job->why_several_jobs)
		pk_warn(&plan->env->hooks, "%s", plan->job->why_several_jobs);
	for (unsigned concern = 0; concern < NO_CONCERN; concern++, who.len = 0) {
		int64_t uncertainty = list_concerned(plan, concern, &who);

		if (who.len && !who.failed)
			warn_of(plan, concern, who.data, uncertainty);
	}
	r = who.failed ? pk_fail_nomem(err) : 0;
	pk_buf_free(&who);
	return r;
}
