/* SPDX-License-Identifier: MIT */
/* What the terminal and the page both say, or both leave out. */
#pragma once

#include "libtrace/analysis/phrases.h"
#include "libtrace/analysis/summary.h"

#define PK_BUDGET_PARTS 5

/* A budget's parts, in the order of struct pk_summary_budget. */
int64_t pk_budget_part(const struct pk_summary_budget *budget, size_t part);
const char *pk_budget_part_name(const struct pk_summary *summary, size_t part);
/* False if work is missing from the traces, so that a device which seems idle may not be. */
bool pk_idle_is_known(const struct pk_summary *summary);

/* Such as "data loader". */
const char *pk_idle_reason_words(enum pk_idle_reason reason);
/* Lists the known reasons that take any time, the longest first, and returns their number. */
size_t pk_order_idle_reasons(const struct pk_summary *summary,
			     enum pk_idle_reason order[PK_IDLE_REASONS]);

/* How many bytes of a finding's text are its first sentence, which serves as its heading. */
size_t pk_heading_length(const char *text);

/* A time with its sign, such as "+1.20 ms". */
struct pk_phrase pk_say_change(int64_t ns);
/* What the mean step has changed by, besides the comparison's first so many changes. */
int64_t pk_unlisted_change(const struct pk_summary *summary, size_t listed);
