/* SPDX-License-Identifier: MIT */
#include "libtrace/output/summary/wording.h"

#include <stdio.h>

int64_t pk_budget_part(const struct pk_summary_budget *budget, size_t part)
{
	const int64_t parts[PK_BUDGET_PARTS] = { budget->compute_ns, budget->transfer_ns,
						 budget->wait_ns, budget->copy_ns,
						 budget->idle_ns };

	return parts[part];
}

bool pk_idle_is_known(const struct pk_summary *summary)
{
	return !pk_findings_have_doubt(&summary->findings, PK_DOUBT_WORK_MISSING) &&
	       !pk_findings_have_doubt(&summary->findings, PK_DOUBT_CUT);
}

const char *pk_budget_part_name(const struct pk_summary *summary, size_t part)
{
	static const char *const names[PK_BUDGET_PARTS] = { "compute", "transfer", "wait", "copies",
							    "idle" };

	return part == PK_BUDGET_PARTS - 1 && !pk_idle_is_known(summary) ? "not recorded or idle"
									 : names[part];
}

const char *pk_idle_reason_words(enum pk_idle_reason reason)
{
	static const char *const words[PK_IDLE_REASONS] = {
		[PK_IDLE_GC] = "garbage collection",  [PK_IDLE_DATA_LOADER] = "data loader",
		[PK_IDLE_COMPILE] = "compiling",      [PK_IDLE_SYNC] = "syncs",
		[PK_IDLE_ALLOCATOR] = "allocator",    [PK_IDLE_OPERATORS] = "host operators",
		[PK_IDLE_PYTHON] = "other host code", [PK_IDLE_IN_LAUNCH] = "launch calls",
		[PK_IDLE_QUEUED] = "queued work",     [PK_IDLE_NO_LAUNCH] = "unknown",
	};

	return words[reason];
}

size_t pk_order_idle_reasons(const struct pk_summary *summary,
			     enum pk_idle_reason order[PK_IDLE_REASONS])
{
	size_t count = 0;

	if (!pk_idle_is_known(summary))
		return 0;
	for (enum pk_idle_reason reason = 0; reason < PK_IDLE_REASONS; reason++) {
		int64_t time = summary->idle[reason].step_ns;
		size_t at = count;

		if (time <= 0)
			continue;
		for (count++; at && summary->idle[order[at - 1]].step_ns < time; at--)
			order[at] = order[at - 1];
		order[at] = reason;
	}
	return count;
}

size_t pk_heading_length(const char *text)
{
	const char *end = strstr(text, ". ");

	/* A shortened name has an ellipsis. */
	while (end && end > text && end[-1] == '.')
		end = strstr(end + 1, ". ");
	return end ? (size_t)(end + 1 - text) : strlen(text);
}

struct pk_phrase pk_say_change(int64_t ns)
{
	struct pk_phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s%.32s", ns > 0 ? "+" : "",
		 pk_say_time(ns).text);
	return phrase;
}

int64_t pk_unlisted_change(const struct pk_summary *summary, size_t listed)
{
	pk_wide rest = (pk_wide)pk_budget_total(&summary->comparison->budget_after) -
		       pk_budget_total(&summary->comparison->budget_before);

	for (size_t i = 0; i < listed; i++)
		rest -= summary->changes[i].after_ns - summary->changes[i].before_ns;
	return pk_narrow(rest);
}
