/* SPDX-License-Identifier: MIT */
/* The summary's first two sentences: what the job is, and how it fares. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/analysis/making.h"
#include "libtrace/classify/classify.h"

/* A job is slow if its findings add up to this part of a step. */
#define SLOW_PART 10
/* And it is not healthy if, besides those, it does not compute for this part. */
#define UNCLAIMED_PART 4
/* Clocks that differ by this part of a step can move a finding. */
#define TELLING_LAG 50

static int add_fact(void *context, const char *what, struct pk_span escaped)
{
	struct pk_summary *summary = context;
	const char *value = pk_texts_adopt(&summary->texts, pk_unescape(escaped));

	if (!what)
		summary->overview.device_model = value;
	else
		summary->facts[summary->fact_count++] = (struct pk_setup_fact){ what, value };
	return value ? 0 : -ENOMEM;
}

/* The first worker that states its set-up speaks for all. */
int pk_read_setup(const struct pk_usage *usage, struct pk_error *err)
{
	struct pk_summary *summary = usage->summary;
	struct pk_buf object = { 0 };
	int r = 0;

	summary->facts = calloc(PK_MOST_SETUP_FACTS, sizeof(*summary->facts));
	if (!summary->facts)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && !object.len && i < usage->member_count; i++) {
		const struct pk_spooled *metadata =
			&usage->members[i]->traces->plan->found->metadata;

		if (!usage->is_worker[i] || !metadata->size)
			continue;
		pk_buf_puts(&object, "{");
		r = pk_spooled_append_to(metadata, usage->plan->env->spool, &object, err);
		pk_buf_puts(&object, "}");
		if (r == 0 && (pk_scan_pad(&object) < 0 ||
			       pk_find_setup((struct pk_span){ object.data, object.len }, add_fact,
					     summary) < 0))
			r = pk_fail_nomem(err);
	}
	if (!usage->has_devices)
		summary->overview.device_model = NULL;
	pk_buf_free(&object);
	return r;
}

const char *pk_device_word(const struct pk_usage *usage)
{
	const struct pk_summary *summary = usage->summary;
	const char *name = summary->idle_row_count ? summary->idle_rows->device : NULL;

	return usage->has_devices ? pk_device_kind(name ? name : "") : "job";
}

static void add_size(struct pk_buf *text, const struct pk_usage *usage)
{
	const struct pk_summary_overview *overview = &usage->summary->overview;
	size_t ranks = 0, others, devices = overview->device_count;

	for (size_t i = 0; i < overview->rank_count; i++)
		ranks += usage->summary->ranks[i].told.rank >= 0;
	others = overview->rank_count - ranks;
	if (overview->rank_count > 1 || !devices) {
		if (ranks)
			pk_buf_printf(text, "%zu rank%s%s", ranks, pk_plural(ranks),
				      others ? " and " : "");
		if (others || !ranks)
			pk_buf_printf(text, "%zu %sinput%s", others, ranks ? "other " : "",
				      pk_plural(others));
		pk_buf_puts(text, devices ? " with " : "");
	}
	if (devices)
		pk_buf_printf(text, "%zu %s%s", devices, pk_device_word(usage), pk_plural(devices));
	if (overview->device_model)
		pk_buf_printf(text, " (%s)", pk_say_name(overview->device_model).text);
}

static void add_steps(struct pk_buf *text, const struct pk_usage *usage)
{
	const struct pk_summary *summary = usage->summary;
	const char *lead = usage->clues.has_cut_steps ? ", a part of " : ", ";
	size_t count = summary->overview.step_count;
	struct pk_phrase mean = pk_say_time(summary->overview.mean_step_ns);
	int64_t first = summary->steps->told.step,
		last = summary->steps[count ? count - 1 : 0].told.step;

	if (!count)
		pk_buf_printf(text, ", no steps, %s in all.", mean.text);
	else if (count == 1)
		pk_buf_printf(text, "%sstep %" PRId64 ", %s.", lead, first, mean.text);
	else if ((uint64_t)(last - first) == count - 1)
		pk_buf_printf(text, "%ssteps %" PRId64 " to %" PRId64 ", %s a step.", lead, first,
			      last, mean.text);
	else
		pk_buf_printf(text, "%s%zu steps from %" PRId64 " to %" PRId64 ", %s a step.", lead,
			      count, first, last, mean.text);
}

static const char *make_headline(const struct pk_usage *usage, bool lacks_work)
{
	struct pk_summary *summary = usage->summary;
	const struct pk_summary_overview *overview = &summary->overview;
	struct pk_buf text = { 0 };

	if (overview->job_count)
		pk_buf_printf(&text, "%zu jobs: ", overview->job_count);
	add_size(&text, usage);
	if (overview->job_count)
		pk_buf_puts(&text, ".");
	else
		add_steps(&text, usage);
	if (overview->budget.compute_ns && !summary->shows_no_compute && !lacks_work &&
	    !overview->job_count)
		pk_buf_printf(
			&text, " %s for %s of that.",
			PK_MAX(overview->device_count, overview->rank_count) > 1 ? "They compute"
										 : "It computes",
			pk_say_share(overview->budget.compute_ns, overview->mean_step_ns).text);
	return pk_texts_take(&summary->texts, &text);
}

/* An input with neither a rank nor a call, such as a server's front end, has no peers. */
struct census {
	size_t peers, compared, with_calls;
	bool has_untold_groups;
};

static struct census take_census(const struct pk_usage *usage)
{
	struct census census = { 0 };

	for (size_t i = 0; i < usage->member_count; i++) {
		const struct pk_member *member = usage->members[i];

		census.peers += member->call_count || member->traces->plan->info.rank >= 0;
		census.compared += member->was_compared;
		census.with_calls += member->call_count > 0;
		census.has_untold_groups |= member->obstacle == PK_GROUPS_UNTOLD;
	}
	return census;
}

static const char *why_none_was_compared(struct census census)
{
	if (!census.with_calls)
		return "the traces have no collectives; --collective names those of other libraries";
	if (census.with_calls < 2)
		return "only one input has collectives";
	if (census.has_untold_groups)
		return "the collectives do not name their groups, and no steps are alike";
	return "no two ranks were seen to do the same work between the same collectives";
}

/* Returns whether any of several ranks could not be compared. */
static bool tell_of_uncompared(struct pk_buf *text, const struct pk_usage *usage)
{
	struct census census = take_census(usage);
	size_t left = census.peers - PK_MIN(census.compared, census.peers);

	if (census.peers < 2 || !left)
		return false;
	if (census.compared)
		pk_buf_printf(text, " %zu rank%s could not be compared with any other.", left,
			      pk_plural(left));
	else
		pk_buf_printf(text, " Whether a rank holds the job up cannot be told: %s.",
			      why_none_was_compared(census));
	return true;
}

/* Returns whether so much of the time is unexplained that the job cannot be called healthy. */
static bool tell_of_unexplained(struct pk_buf *text, const struct pk_usage *usage, int64_t gain)
{
	const struct pk_summary *summary = usage->summary;
	int64_t mean = summary->overview.mean_step_ns;
	int64_t idle = pk_sum(summary->idle[PK_IDLE_NO_LAUNCH].step_ns,
			      summary->idle[PK_IDLE_QUEUED].step_ns);
	int64_t unclaimed = mean - summary->overview.budget.compute_ns - gain;

	if (summary->shows_no_compute)
		pk_buf_puts(text,
			    " There is no device work, and there are no operators or collectives.");
	else if (idle && idle >= mean / SLOW_PART)
		pk_buf_printf(text,
			      " The %s is idle for %s of a step for no reason that the host shows.",
			      pk_device_word(usage), pk_say_share(idle, mean).text);
	else if (unclaimed && unclaimed >= mean / UNCLAIMED_PART)
		pk_buf_printf(text, " Nothing computes for %s of a step, for no one cause.",
			      pk_say_share(unclaimed, mean).text);
	else if (usage->clues.outside_ns > mean / UNCLAIMED_PART)
		pk_buf_printf(
			text,
			" Another %s pass before the %s's first work and after its last, and no figure counts them.",
			pk_say_time(usage->clues.outside_ns).text, pk_device_word(usage));
	else
		return !mean;
	return true;
}

/* Returns whether the markers leave out a large part of the job's time. */
static bool tell_of_pauses(struct pk_buf *text, const struct pk_usage *usage)
{
	int64_t pause = usage->clues.pause_ns / PK_MAX(usage->clues.pauses, 1);

	if (!pause || pause < usage->summary->overview.mean_step_ns / SLOW_PART)
		return false;
	pk_buf_printf(text, " Another %s pass between two steps, and no figure counts them.",
		      pk_say_time(pause).text);
	return true;
}

/* Returns whether the host's slices may have been held against the wrong gaps. */
static bool tell_of_clocks(struct pk_buf *text, const struct pk_usage *usage)
{
	const struct pk_summary_overview *overview = &usage->summary->overview;
	int64_t lag = usage->clues.clock_lag_ns;

	if (PK_MIN(lag, overview->budget.idle_ns) <= overview->mean_step_ns / TELLING_LAG)
		return false;
	pk_buf_printf(
		text,
		" The %s's clock is %s or more behind the host's, so idle time may have the wrong reasons.",
		pk_device_word(usage), pk_say_time(lag).text);
	return true;
}

static enum pk_summary_verdict judge_jobs(struct pk_buf *text, const struct pk_summary *summary)
{
	enum pk_summary_verdict verdict = PK_SUMMARY_UNDECIDED;

	for (size_t i = 0; i < summary->overview.job_count; i++)
		if (summary->jobs[i]->overview.verdict == PK_SUMMARY_SLOW)
			verdict = PK_SUMMARY_SLOW;
	pk_buf_puts(text, "Each job is summed up by itself.");
	return summary->overview.straggler_count ? PK_SUMMARY_HELD_UP : verdict;
}

static enum pk_summary_verdict judge(struct pk_buf *text, const struct pk_usage *usage,
				     bool lacks_work)
{
	const struct pk_summary *summary = usage->summary;
	size_t stragglers = summary->overview.straggler_count;
	int64_t mean = summary->overview.mean_step_ns, gain = 0;
	enum pk_summary_verdict verdict = PK_SUMMARY_UNDECIDED;
	struct pk_buf caveat = { 0 };
	bool is_unsure = tell_of_uncompared(&caveat, usage) || summary->findings.doubt_count;

	is_unsure |= tell_of_pauses(&caveat, usage);
	is_unsure |= tell_of_clocks(&caveat, usage);
	for (size_t i = 0; i < summary->findings.count; i++)
		gain = pk_sum(gain, summary->findings.list[i].gain_ns);
	if (stragglers) {
		verdict = PK_SUMMARY_HELD_UP;
		pk_buf_printf(text, "%zu rank%s hold%s the job up.", stragglers,
			      pk_plural(stragglers), stragglers == 1 ? "s" : "");
	} else if (gain && gain >= mean / SLOW_PART) {
		verdict = PK_SUMMARY_SLOW;
		pk_buf_printf(text, "The job is slow: fixes could gain %s.",
			      pk_say_gain(gain, mean, usage->has_steps).text);
	} else if (lacks_work) {
		pk_buf_puts(
			text,
			"The traces lack work, so what looks idle may not be, and no gain can be promised.");
	} else if (tell_of_unexplained(&caveat, usage, gain) || is_unsure) {
		pk_buf_puts(
			text,
			"Little was found to fix, but the traces do not show that the job is healthy.");
	} else {
		verdict = PK_SUMMARY_HEALTHY;
		pk_buf_puts(
			text,
			gain ? "The job is healthy: fixes would gain less than a tenth."
			     : "The job is healthy: little time is lost. To go faster, it must compute less.");
	}
	pk_buf_add(text, caveat.data, caveat.len);
	text->failed |= caveat.failed;
	pk_buf_free(&caveat);
	return verdict;
}

void pk_conclude(const struct pk_usage *usage, bool lacks_work)
{
	struct pk_summary *summary = usage->summary;
	struct pk_buf text = { 0 };

	summary->shows_no_compute =
		!usage->has_devices &&
		!(usage->clues.kinds & (1U << PK_OPERATOR | 1U << PK_COLLECTIVE));
	summary->overview.headline = make_headline(usage, lacks_work);
	summary->overview.verdict = summary->overview.job_count ? judge_jobs(&text, summary)
								: judge(&text, usage, lacks_work);
	summary->overview.conclusion = pk_texts_take(&summary->texts, &text);
}
