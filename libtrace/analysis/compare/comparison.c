/* SPDX-License-Identifier: MIT */
/* Judges two runs by their steps, and says so in words. */
#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/analysis/compare/compare.h"
#include "libtrace/analysis/phrases.h"

/* The least changes that count, in percent: of the step, and of the mean of a kind of steps. */
#define LEAST_CHANGE 2
#define LEAST_CHANGE_OF_KIND 10

struct pace {
	int64_t median, deviation, longest;
};

static int by_value(const void *a, const void *b)
{
	return PK_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t median_of(int64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return (int64_t)(((pk_wide)values[(count - 1) / 2] + values[count / 2]) / 2);
}

/* A recording without steps is one step. */
static int measure(const struct pk_summary *summary, struct pace *pace)
{
	size_t count = summary->overview.step_count;
	int64_t *values;

	*pace = (struct pace){ summary->overview.mean_step_ns, 0, summary->overview.mean_step_ns };
	if (!count)
		return 0;
	values = calloc(count, sizeof(*values));
	if (!values)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		values[i] = summary->steps[i].told.duration_ns;
	pace->median = median_of(values, count);
	pace->longest = values[count - 1];
	for (size_t i = 0; i < count; i++)
		values[i] = llabs(values[i] - pace->median);
	pace->deviation = median_of(values, count);
	free(values);
	return 0;
}

static const char *obstacle_in(const struct pk_summary *summary, const struct pace *pace)
{
	if (pk_findings_have_doubt(&summary->findings, PK_DOUBT_WORK_MISSING))
		return "lacks some of its device's work";
	if (pk_findings_have_doubt(&summary->findings, PK_DOUBT_CUT))
		return "is a merge from which slices were cut";
	if (pk_findings_have_doubt(&summary->findings, PK_DOUBT_SEVERAL_JOBS))
		return "holds several jobs";
	if (pace->median > 0)
		return NULL;
	return summary->has_steps_alone ? "is a summary of release 1.1 without steps"
					: "has no work to measure";
}

static bool add_obstacle(struct pk_buf *text, const struct pk_summary *before,
			 const struct pk_summary *after, const struct pace paces[2])
{
	const char *of_before = obstacle_in(before, &paces[0]);
	const char *of_after = obstacle_in(after, &paces[1]);
	size_t steps_before = before->overview.step_count, steps_after = after->overview.step_count;

	if (!of_before && !of_after && !steps_before != !steps_after)
		*(steps_before ? &of_after : &of_before) = "marks no steps, while the other does";
	if (!of_before && !of_after)
		return false;
	pk_buf_puts(text, "The runs cannot be compared: ");
	if (of_before)
		pk_buf_printf(text, "the baseline %s%s", of_before, of_after ? ", and " : "");
	if (of_after)
		pk_buf_printf(text, "the new run %s", of_after);
	pk_buf_puts(text, ".");
	return true;
}

static void add_shift(struct pk_buf *text, int64_t before, int64_t after)
{
	pk_buf_printf(text, "%s%% %s: %s, from %s.",
		      pk_say_number(100 * (double)llabs(after - before) / (double)before).text,
		      after > before ? "slower" : "faster", pk_say_time(after).text,
		      pk_say_time(before).text);
}

static void judge_median(struct pk_comparison *told, const char *subject, struct pk_buf *text)
{
	int64_t before = told->step_before_ns, after = told->step_after_ns;

	told->slowdown = (double)(after - before) / (double)before;
	if (llabs(after - before) <= told->noise_ns) {
		told->verdict = PK_COMPARISON_SAME;
		pk_buf_printf(text, "%s is the same, within its noise of %s (%s): %s, from %s.",
			      subject, pk_say_time(told->noise_ns).text,
			      pk_say_share(told->noise_ns, before).text, pk_say_time(after).text,
			      pk_say_time(before).text);
		return;
	}
	told->verdict = after > before ? PK_COMPARISON_SLOWER : PK_COMPARISON_FASTER;
	pk_buf_printf(text, "%s is ", subject);
	add_shift(text, before, after);
}

/* The median of a server's steps is a decode step, and says nothing of prefill. */
static void judge_kind(struct pk_comparison *told, const struct pk_summary_step_kind *before,
		       const struct pk_summary_step_kind *after, struct pk_buf *text)
{
	double slowdown = (double)(after->mean_ns - before->mean_ns) / (double)before->mean_ns;
	double least = PK_MAX(LEAST_CHANGE_OF_KIND / 100.0,
			      (double)told->noise_ns / (double)told->step_before_ns);

	if (slowdown <= least && slowdown >= -least)
		return;
	pk_buf_printf(text, " Steps of the kind %s are ", pk_say_name(after->name).text);
	add_shift(text, before->mean_ns, after->mean_ns);
	if (slowdown > 0) {
		told->verdict = PK_COMPARISON_SLOWER;
		told->slowdown = PK_MAX(told->slowdown, slowdown);
	}
}

/* A single step of a kind may be a stall. */
static void judge_kinds(struct pk_comparison *told, const struct pk_summary *before,
			const struct pk_summary *after, struct pk_buf *text)
{
	const struct pk_summary_step_kind *old, *new;

	for (size_t i = 0; (new = pk_summary_get_step_kind(after, i)); i++)
		for (size_t k = 0; (old = pk_summary_get_step_kind(before, k)); k++)
			if (strcmp(old->name, new->name) == 0 && old->mean_ns > 0 &&
			    old->steps > 1 && new->steps > 1)
				judge_kind(told, old, new, text);
}

/* A stall is half a step long at least, and twice what the baseline's worst step lost. */
static void find_stalls(struct pk_comparison *told, const struct pk_summary *after,
			const struct pace paces[2], struct pk_buf *text)
{
	int64_t lost_before = paces[0].longest - paces[0].median, median = paces[1].median;
	int64_t least =
		PK_MAX(PK_MAX(median / 2, told->noise_ns), pk_sum(lost_before, lost_before));
	const struct pk_summary_step *step;

	for (size_t i = 0; (step = pk_summary_get_step(after, i)); i++) {
		if (step->duration_ns - median <= least)
			continue;
		told->stall_count++;
		if (step->duration_ns - median > told->stall_ns) {
			told->stall_ns = step->duration_ns - median;
			told->stall_step = step->step;
		}
	}
	if (told->stall_count)
		pk_buf_printf(text,
			      " There is a new stall in %zu of %zu steps: step %" PRId64
			      " takes %s longer than the median.",
			      told->stall_count, after->overview.step_count, told->stall_step,
			      pk_say_time(told->stall_ns).text);
}

static void judge(const struct pk_summary *before, const struct pk_summary *after,
		  const struct pace paces[2], struct pk_buf *text)
{
	struct pk_comparison *told = after->comparison;
	size_t steps = PK_MIN(before->overview.step_count, after->overview.step_count);

	if (add_obstacle(text, before, after, paces))
		return;
	judge_median(told, steps ? "The median step" : "The run", text);
	judge_kinds(told, before, after, text);
	find_stalls(told, after, paces, text);
	if (steps < PK_NOISE_FACTOR)
		pk_buf_puts(text, " It takes three steps of each run to measure their noise.");
	if (before->has_steps_alone)
		pk_buf_puts(text,
			    " The baseline is a summary of release 1.1, so only the steps are "
			    "compared; store it again to see what has changed.");
}

/* A stored summary was most likely cut as the new run is. If not, its steps give it away. */
static void warn_of_uncut_steps(const struct pk_env *env, const struct pk_summary *before,
				const struct pk_summary *after)
{
	size_t stored = before->overview.step_count, kept = after->overview.step_count;
	bool is_stored = !before->overview.headline;

	if (is_stored && stored > kept &&
	    (pk_cuts_steps(env) || pk_env_has(env, PK_MERGE_FROM | PK_MERGE_TO)))
		pk_warn(&env->hooks,
			"a stored summary cannot be cut, so its %zu steps are compared with %zu; store it with the same cut",
			stored, kept);
}

int pk_compare(const struct pk_env *env, const struct pk_summary *before, struct pk_summary *after,
	       struct pk_error *err)
{
	struct pk_comparison *told = after->comparison = calloc(1, sizeof(*told));
	struct pk_buf text = { 0 };
	struct pace paces[2];
	int r;

	if (!told || measure(before, &paces[0]) < 0 || measure(after, &paces[1]) < 0)
		return pk_fail_nomem(err);
	*told = (struct pk_comparison){
		.step_before_ns = paces[0].median,
		.step_after_ns = paces[1].median,
		.noise_ns = pk_narrow(PK_MAX(
			(pk_wide)paces[0].median * LEAST_CHANGE / 100,
			(pk_wide)PK_MAX(paces[0].deviation, paces[1].deviation) * PK_NOISE_FACTOR)),
		.budget_before = before->overview.budget,
		.budget_after = after->overview.budget,
		.by_steps_alone = before->has_steps_alone,
		.stall_step = -1,
	};
	warn_of_uncut_steps(env, before, after);
	judge(before, after, paces, &text);
	told->conclusion = pk_texts_take(&after->texts, &text);
	r = pk_list_differences(before, after);
	if (r == 0 && told->verdict != PK_COMPARISON_UNDECIDED && !told->by_steps_alone)
		r = pk_list_changes(before, after);
	return r < 0 || after->texts.failed ? pk_fail_nomem(err) : 0;
}

int pk_comparison_check(const struct pk_comparison *comparison, double max_slowdown,
			struct pk_error *err)
{
	if (!comparison || !(max_slowdown >= 0))
		return pk_fail(err, -EINVAL, "a check needs a comparison and a limit from 0");
	if (comparison->verdict == PK_COMPARISON_UNDECIDED)
		return pk_fail(err, -ENODATA, "%s", comparison->conclusion);
	if (comparison->verdict == PK_COMPARISON_SLOWER && comparison->slowdown > max_slowdown)
		return pk_fail(err, -ERANGE, "the step is %s%% slower, and the limit is %s%%",
			       pk_say_number(100 * comparison->slowdown).text,
			       pk_say_count(100 * max_slowdown).text);
	return 0;
}
