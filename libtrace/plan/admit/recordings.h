/* SPDX-License-Identifier: MIT */
/* Numbers the traces of all sources so that two which seem to be one recording share a number. */
#pragma once

#include "libtrace/plan/plan.h"

/* A trace, as one source holds it. */
struct pk_holding {
	const struct pk_trace *trace;
	/*
	 * A trace goes by its fingerprint. One from a merge of the first release has none, and goes
	 * by its outline: its rank, file name, number of events and times.
	 */
	size_t recording, outline;
	const struct pk_trace *suspect; /* one of another number, which it may repeat */
	bool is_whole;
	bool is_sure; /* the same number can only be the same recording */
};

struct pk_recordings {
	struct pk_holding *holdings; /* the sources', one after the other */
	size_t *first;		     /* for each source, its first holding */
	size_t holding_count;
	size_t count; /* all numbers are below it */
};

/* Returns 0 or -ENOMEM. Free the result either way. */
int pk_recordings_number(const struct pk_plan *plan, struct pk_recordings *recordings);
void pk_recordings_free(struct pk_recordings *recordings);

static inline struct pk_holding *pk_holdings_of(const struct pk_recordings *recordings,
						const struct pk_source *source)
{
	return &recordings->holdings[recordings->first[source->number]];
}
