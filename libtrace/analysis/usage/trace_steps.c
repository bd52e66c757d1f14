/* SPDX-License-Identifier: MIT */
/* The steps of one trace that count: those that the cuts keep, as far as they keep them. */
#include "libtrace/analysis/usage/usage.h"
#include "libtrace/classify/classify.h"

static struct pk_interval window_of(const struct pk_plan *plan, const struct pk_trace_plan *trace)
{
	struct pk_interval window = { INT64_MIN, INT64_MAX };

	if (pk_env_has(plan->env, PK_MERGE_FROM))
		window.start = pk_own_time(trace, plan->uncut.start + plan->env->opts.from_ns);
	if (pk_env_has(plan->env, PK_MERGE_TO))
		window.end = pk_own_time(trace, plan->uncut.start + plan->env->opts.to_ns);
	return window;
}

static int add_step(struct pk_pass *pass, struct pk_interval whole, int64_t number, int32_t place)
{
	struct pk_interval time =
		pk_interval_overlap(whole, window_of(pass->usage->plan, pass->trace));
	bool is_cut = pk_length(time) < pk_length(whole);

	if (!pk_interval_exists(time) || (is_cut && !pk_length(time)))
		return 0;
	pass->clues.has_cut_steps |= is_cut;
	if (PK_GROW(pass->steps, pass->step_capacity, pass->step_count + 1) < 0)
		return -ENOMEM;
	pass->steps[pass->step_count++] = (struct pk_step_usage){ time, number, .place = place };
	return 0;
}

int pk_list_counted_steps(struct pk_pass *pass, struct pk_interval extent)
{
	const struct pk_trace_plan *trace = pass->trace;
	const struct pk_step *steps = trace->found->steps;
	bool cuts_steps = pk_cuts_steps(pass->usage->plan->env);
	int r = 0;

	if (!trace->found->step_count && !cuts_steps)
		return add_step(pass, extent, -1, PK_NO_STEP);
	for (size_t i = 0; r == 0 && i < trace->found->step_count; i++) {
		if (cuts_steps && trace->kept_steps && !trace->kept_steps[i])
			continue;
		/* A cut that keeps nothing else has asked for the fragment. */
		if (steps[i].is_fragment && pass->step_count)
			pass->clues.has_fragments = true;
		else
			r = add_step(pass, steps[i].span, pk_step_number(trace, &steps[i]),
				     (int32_t)i);
	}
	return r;
}

size_t pk_counted_step_at(const struct pk_pass *pass, int64_t time)
{
	size_t low = 0, high = pass->step_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (pass->steps[middle].time.end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low < pass->step_count && pass->steps[low].time.start <= time ? low : SIZE_MAX;
}

static struct pk_job_step *job_step_of(struct pk_usage *usage, int64_t number)
{
	size_t count = usage->step_numbers.count;
	ssize_t place = PK_GROW(usage->steps, usage->step_capacity, count + 1) < 0
				? -ENOMEM
				: pk_names_add(&usage->step_numbers, &number, sizeof(number));

	if (place == (ssize_t)count)
		usage->steps[place] = (struct pk_job_step){ .number = number };
	return place < 0 ? NULL : &usage->steps[place];
}

/* Where ranks differ in what a step's marker says, the most tokens and a prefill count. */
static void note_phase(const struct pk_pass *pass, const struct pk_step_usage *own,
		       struct pk_job_step *step)
{
	const struct pk_step *marker = &pass->trace->found->steps[own->place];
	int64_t tokens;
	const char *phase = pk_step_phase(pk_timeline_text(pass->timeline, marker->name), &tokens);

	if (phase && (!step->phase || strcmp(phase, step->phase) > 0))
		step->phase = phase;
	step->tokens = PK_MAX(step->tokens, tokens);
}

/* A rank's budget is that of its mean device. What the division drops is idle time. */
static int add_part(struct pk_pass *pass, const struct pk_step_usage *own, int64_t devices)
{
	struct pk_summary *summary = pass->usage->summary;
	const struct pk_summary_budget *sum = &own->budget;
	struct pk_summary_budget budget = { sum->compute_ns / devices, sum->transfer_ns / devices,
					    sum->wait_ns / devices, sum->copy_ns / devices, 0 };

	budget.idle_ns = pk_length(own->time) - pk_budget_total(&budget);
	if (PK_GROW(summary->parts, summary->part_capacity, summary->part_count + 1) < 0)
		return -ENOMEM;
	summary->parts[summary->part_count++] =
		(struct pk_listed_part){ { pass->rank_index, pk_length(own->time), sum->compute_ns,
					   own->waited_ns, budget },
					 own->number };
	return 0;
}

/* Where numbers are skipped, so were steps, as between a profiler's cycles. */
static void note_pause(struct pk_clues *clues, const struct pk_step_usage *before,
		       const struct pk_step_usage *after)
{
	if (after->place != before->place + 1 || after->number - 1 > before->number)
		return;
	clues->pauses++;
	clues->pause_ns =
		pk_sum(clues->pause_ns,
		       pk_length((struct pk_interval){ before->time.end, after->time.start }));
}

int pk_share_steps(struct pk_pass *pass, int64_t devices)
{
	struct pk_usage *usage = pass->usage;

	for (size_t i = 0; i < pass->step_count; i++) {
		const struct pk_step_usage *own = &pass->steps[i];
		struct pk_job_step *step = job_step_of(usage, own->number);

		if (!step || add_part(pass, own, devices) < 0)
			return -ENOMEM;
		for (size_t k = 0; k < PK_FINDING_KINDS; k++)
			step->least_losses[k] =
				PK_MIN(step->ranks ? step->least_losses[k] : INT64_MAX,
				       own->losses[k] / devices);
		step->ranks++;
		if (i)
			note_pause(&pass->clues, own - 1, own);
		if (own->place != PK_NO_STEP)
			note_phase(pass, own, step);
		pk_step_sum_add(&usage->devices, i, 0, devices);
		for (size_t k = 0; k < PK_IDLE_REASONS; k++)
			pk_step_sum_add(&usage->idle[k], i, 0, own->idle[k]);
	}
	return 0;
}
