/* SPDX-License-Identifier: MIT */
/* The summary's sentences, which the terminal and the page share. */
#include <inttypes.h>

#include "common/duration.h"
#include "common/text.h"
#include "libtrace/summary/making.h"

/* A kernel's name may run to thousands of characters. */
#define LONGEST_NAME 72
/* A delay is that of one step if that has all but this part of it. */
#define REST_SHARE 5

static void add_name(struct pk_buf *text, const char *name)
{
	size_t len = strnlen(name, LONGEST_NAME);

	while (len && (name[len] & 0xc0) == 0x80)
		len--;
	pk_buf_add(text, name, len);
	pk_buf_puts(text, name[len] ? "..." : *name ? "" : "a slice without a name");
}

/* A rank's files have a label each, if it has several. */
void pk_add_member_label(struct pk_buf *text, const struct pk_member *member)
{
	const struct pk_merge_input *first = &member->traces->plan->info;

	if (member->trace_count > 1)
		pk_buf_printf(text, "rank %" PRId64, first->rank);
	else
		pk_buf_puts(text, first->label);
}

static void add_share(struct pk_buf *text, int64_t part, int64_t whole)
{
	if (whole > 0 && part <= whole)
		pk_buf_printf(text, " (%d%%)", (int)(((pk_wide)part * 200 / whole + 1) / 2));
}

static void add_cost(struct pk_buf *text, const struct pk_summary *summary,
		     const struct pk_member *member, const struct pk_summary_straggler *straggler)
{
	int64_t caused = member->caused_ns, all_steps = 0;

	for (size_t i = 0; i < summary->overview.step_count; i++)
		all_steps = pk_sum(all_steps, summary->steps[i].told.duration_ns);
	if (pk_starts_with(straggler->label, "rank "))
		pk_buf_printf(text, "R%s", straggler->label + 1);
	else
		add_name(text, straggler->label);
	pk_buf_puts(text, " holds the job up by ");
	if (straggler->worst_step >= 0 && member->worst_ns >= caused - caused / REST_SHARE) {
		pk_buf_printf(text, "%s in step %" PRId64, pk_duration(member->worst_ns).text,
			      straggler->worst_step);
	} else if (member->compared_steps && summary->overview.step_count) {
		int64_t each = caused / (int64_t)member->compared_steps;

		pk_buf_printf(text, "%s a step", pk_duration(each).text);
		add_share(text, each, all_steps / (int64_t)summary->overview.step_count);
	} else {
		pk_buf_printf(text, "%s in all", pk_duration(caused).text);
	}
	pk_buf_puts(text, ". ");
}

static const char *cause_in_words(const struct pk_case *found)
{
	bool shown = found->slice;

	if (found->cause == PK_SUMMARY_CAUSE_COMPUTE)
		return shown ? "Its kernels run longer, above all" : "Its kernels run longer";
	if (found->cause == PK_SUMMARY_CAUSE_UNKNOWN)
		return shown ? "Its copies take longer, above all" : "The traces do not show why";
	if (found->has_device)
		return shown ? "Its device is idle while the host is in"
			     : "Its device is idle while it waits for the host";
	return shown ? "The host spends that time in"
		     : "The host spends that time between collectives";
}

static void add_cause(struct pk_buf *text, const struct pk_case *found)
{
	pk_buf_puts(text, cause_in_words(found));
	if (found->slice) {
		pk_buf_puts(text, " \"");
		add_name(text, found->slice);
		pk_buf_puts(text, "\"");
	}
	pk_buf_puts(text, ".");
}

static void add_evidence(struct pk_buf *text, const struct pk_case *found)
{
	if (!found->peer) {
		pk_buf_puts(text, "there is no sound rank to compare its slices with");
		return;
	}
	if (found->slice) {
		add_name(text, found->slice);
		pk_buf_printf(text, " took %s in all, and %s on ",
			      pk_duration(found->slice_ns).text,
			      found->peers_slice_ns ? pk_duration(found->peers_slice_ns).text
						    : "next to nothing");
	} else if (found->cause == PK_SUMMARY_CAUSE_UNKNOWN) {
		pk_buf_puts(text, "kernels were recorded on only one of this rank and ");
	} else {
		pk_buf_puts(text, "no one slice accounts for the difference from ");
	}
	pk_add_member_label(text, found->peer);
}

int pk_describe_straggler(struct pk_summary *summary, const struct pk_case *found,
			  struct pk_summary_straggler *straggler)
{
	struct pk_buf finding = { 0 }, evidence = { 0 };

	add_cost(&finding, summary, found->member, straggler);
	add_cause(&finding, found);
	add_evidence(&evidence, found);
	straggler->finding = pk_texts_take(&summary->texts, &finding);
	straggler->evidence = pk_texts_take(&summary->texts, &evidence);
	return straggler->finding && straggler->evidence ? 0 : -ENOMEM;
}

static void add_size(struct pk_buf *text, const struct pk_summary *summary)
{
	size_t ranks = 0, others, steps = summary->overview.step_count;

	for (size_t i = 0; i < summary->overview.rank_count; i++)
		ranks += summary->ranks[i].told.rank >= 0;
	others = summary->overview.rank_count - ranks;
	if (ranks)
		pk_buf_printf(text, "%zu rank%s%s", ranks, pk_plural(ranks), others ? " and " : "");
	if (others || !ranks)
		pk_buf_printf(text, "%zu %sinput%s", others, ranks ? "other " : "",
			      pk_plural(others));
	if (!steps) {
		pk_buf_puts(text, ", no steps.");
	} else if (steps == 1) {
		pk_buf_printf(text, ", step %" PRId64 ", %s.", summary->steps->told.step,
			      pk_duration(summary->overview.step_ns).text);
	} else {
		int64_t first = summary->steps->told.step,
			last = summary->steps[steps - 1].told.step;

		if ((uint64_t)(last - first) == steps - 1)
			pk_buf_puts(text, ", steps ");
		else
			pk_buf_printf(text, ", %zu steps from ", steps);
		pk_buf_printf(text, "%" PRId64 " to %" PRId64 ", %s a step.", first, last,
			      pk_duration(summary->overview.step_ns).text);
	}
}

/* An input with neither a rank nor a call, such as a server's front end, is no worker. */
struct census {
	size_t workers, compared, with_calls;
	bool has_untold_groups;
};

static struct census take_census(const struct pk_job *job)
{
	struct census census = { 0 };

	for (size_t i = 0; i < job->member_count; i++) {
		const struct pk_member *member = &job->members[i];

		census.workers += member->call_count || member->traces->plan->info.rank >= 0;
		census.compared += member->was_compared;
		census.with_calls += member->call_count > 0;
		census.has_untold_groups |= member->obstacle == PK_GROUPS_UNTOLD;
	}
	return census;
}

static const char *why_none_was_compared(const struct pk_job *job, struct census census)
{
	if (job->member_count < 2)
		return "that takes the traces of two or more ranks";
	if (!census.with_calls)
		return "the traces have no collectives; --collective names those of other libraries";
	if (census.with_calls < 2)
		return "only one input has collectives";
	if (census.has_untold_groups)
		return "the collectives do not name their groups, and no steps are alike";
	return "no two ranks were seen to do the same work between the same collectives";
}

static enum pk_summary_verdict conclude(struct pk_buf *text, const struct pk_plan *plan,
					size_t stragglers)
{
	struct census census = take_census(plan->job);
	size_t uncompared = census.workers - census.compared;

	if (!census.compared) {
		pk_buf_printf(text, "Whether a rank holds the job up cannot be told: %s.",
			      why_none_was_compared(plan->job, census));
		return PK_SUMMARY_UNDECIDED;
	}
	if (stragglers == 1)
		pk_buf_puts(text, "One rank holds the job up.");
	else if (stragglers)
		pk_buf_printf(text, "%zu ranks hold the job up.", stragglers);
	else if (uncompared || plan->absent.count)
		pk_buf_printf(text, "None of the %zu ranks that were compared holds the job up.",
			      census.compared);
	else
		pk_buf_puts(text, "The job is healthy: no rank holds the others up.");
	if (uncompared)
		pk_buf_printf(text, " %zu rank%s could not be compared with any other.", uncompared,
			      pk_plural(uncompared));
	if (stragglers)
		return PK_SUMMARY_HELD_UP;
	return uncompared || plan->absent.count ? PK_SUMMARY_UNDECIDED : PK_SUMMARY_HEALTHY;
}

int pk_describe_job(const struct pk_plan *plan, struct pk_summary *summary)
{
	struct pk_summary_overview *overview = &summary->overview;
	struct pk_buf headline = { 0 }, conclusion = { 0 };

	add_size(&headline, summary);
	if (plan->absent.count) {
		pk_buf_printf(&headline, " Rank%s ", pk_plural((uint64_t)plan->absent.count));
		pk_add_absent_ranks(&plan->absent, &headline);
		pk_buf_printf(&headline, " of %" PRId64 " %s absent.", plan->absent.world_size,
			      plan->absent.count == 1 ? "is" : "are");
	}
	overview->verdict = conclude(&conclusion, plan, overview->straggler_count);
	overview->headline = pk_texts_take(&summary->texts, &headline);
	overview->conclusion = pk_texts_take(&summary->texts, &conclusion);
	return overview->headline && overview->conclusion ? 0 : -ENOMEM;
}
