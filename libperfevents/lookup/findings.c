/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/findings.h"

#include <stdlib.h>

#include "common/buf.h"

static const char *const kind_names[] = {
	[PK_EVENTS_DUPLICATE] = "duplicate",
	[PK_EVENTS_TOO_WIDE] = "too_wide",
	[PK_EVENTS_UNKNOWN_MSR] = "unknown_msr",
	[PK_EVENTS_BAD_TERM] = "bad_term",
	[PK_EVENTS_COLLAPSED] = "collapsed",
	[PK_EVENTS_LOST] = "lost",
	[PK_EVENTS_ADDED] = "added",
	[PK_EVENTS_REMOVED] = "removed",
	[PK_EVENTS_REENCODED] = "reencoded",
	[PK_EVENTS_AMENDED] = "amended",
	[PK_EVENTS_REWORDED] = "reworded",
	[PK_EVENTS_UNKNOWN_EVENT] = "unknown_event",
	[PK_EVENTS_METRIC_ADDED] = "metric_added",
	[PK_EVENTS_METRIC_REMOVED] = "metric_removed",
	[PK_EVENTS_METRIC_CHANGED] = "metric_changed",
};

const char *pk_events_kind_name(enum pk_events_kind kind)
{
	return (size_t)kind < PK_COUNT(kind_names) ? kind_names[kind] : NULL;
}

void pk_ev_report_add(struct pk_events_report *report, enum pk_events_kind kind,
		      const struct pk_ev_entry *entry, const struct pk_ev_entry *other,
		      const char *detail)
{
	if (PK_GROW(report->findings, report->capacity, report->count + 1) < 0)
		report->pool.failed = true;
	else
		report->findings[report->count++] =
			(struct pk_events_finding){ kind, &entry->event,
						    other ? &other->event : NULL, detail };
}

/* The events of one kind all lie in one source, and an event has a kind only once. */
static int by_kind(const void *a, const void *b)
{
	const struct pk_events_finding *first = a, *second = b;

	if (first->kind != second->kind)
		return first->kind < second->kind ? -1 : 1;
	return first->event < second->event ? -1 : first->event > second->event;
}

static void release(struct pk_events_report *report)
{
	pk_ev_pool_free(&report->pool);
	free(report->findings);
}

int pk_ev_report_finish(struct pk_events_report *report, struct pk_events_report **out,
			struct pk_error *err)
{
	*out = report->pool.failed ? NULL : malloc(sizeof(**out));
	if (!*out) {
		release(report);
		return pk_fail_nomem(err);
	}
	if (report->count)
		qsort(report->findings, report->count, sizeof(*report->findings), by_kind);
	**out = *report;
	return 0;
}

size_t pk_events_report_count(const struct pk_events_report *report)
{
	return report->count;
}

const struct pk_events_finding *pk_events_report_get(const struct pk_events_report *report,
						     size_t index)
{
	return index < report->count ? &report->findings[index] : NULL;
}

void pk_events_report_free(struct pk_events_report *report)
{
	if (report)
		release(report);
	free(report);
}
