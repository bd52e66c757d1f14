/* SPDX-License-Identifier: MIT */
/* Finding the events that perf would refuse, or would count wrongly. */
#include <stdlib.h>

#include "libperfevents/lookup/findings.h"

static bool is_intact(const struct pk_ev_entry *entry)
{
	return pk_ev_is(entry->perf_terms, entry->meant_terms);
}

/* A system PMU may have one name for several chips, which Compat tells apart. */
static bool is_same_event(const struct pk_ev_entry *a, const struct pk_ev_entry *b)
{
	const char *chips = pk_ev_get(a->record, "Compat"), *other = pk_ev_get(b->record, "Compat");

	return pk_ev_compare_entries(a, b) == 0 && (!chips || !other || pk_ev_is(chips, other));
}

static void check_each(const struct pk_events *events, struct pk_events_report *report)
{
	const struct pk_ev_entry *first_of_name = NULL;

	for (size_t i = 0; i < events->count; i++) {
		const struct pk_ev_entry *entry = &events->entries[i];

		if (first_of_name && is_same_event(first_of_name, entry))
			pk_ev_report_add(report, PK_EVENTS_DUPLICATE, entry, first_of_name,
					 pk_ev_format(&report->pool, "the name is also in %s",
						      first_of_name->event.file));
		else
			first_of_name = entry;
		if (entry->event.flaw)
			pk_ev_report_add(report, entry->flaw_kind, entry, NULL, entry->event.flaw);
	}
}

static int compare_encodings(const struct pk_ev_entry *a, const struct pk_ev_entry *b)
{
	int order = strcmp(a->event.pmu, b->event.pmu);

	return order ? order : strcmp(a->perf_terms, b->perf_terms);
}

/* Among those that perf encodes alike, an intact event comes first: it is what they all count. */
static int by_encoding(const void *a, const void *b)
{
	const struct pk_ev_entry *first = *(const struct pk_ev_entry *const *)a;
	const struct pk_ev_entry *second = *(const struct pk_ev_entry *const *)b;
	int order = compare_encodings(first, second);

	if (!order)
		order = is_intact(second) - is_intact(first);
	return order ? order : first < second ? -1 : 1;
}

/* Events that are alike in the input too are aliases, of which Intel has many. */
static void check_against(const struct pk_ev_entry *entry, const struct pk_ev_entry *leader,
			  struct pk_events_report *report)
{
	if (!pk_ev_is(entry->meant_terms, leader->meant_terms))
		pk_ev_report_add(report, PK_EVENTS_COLLAPSED, entry, leader,
				 pk_ev_format(&report->pool, "means %s, but perf gets %s as for %s",
					      entry->meant_terms, entry->perf_terms,
					      leader->event.name));
	else if (!is_intact(entry) && !entry->event.flaw)
		pk_ev_report_add(report, PK_EVENTS_LOST, entry, NULL,
				 pk_ev_format(&report->pool, "means %s, but perf gets %s",
					      entry->meant_terms, entry->perf_terms));
}

static void check_encodings(const struct pk_events *events, struct pk_events_report *report)
{
	const struct pk_ev_entry **sorted =
		pk_ev_alloc(&report->pool, events->count * sizeof(void *));

	if (!sorted)
		return;
	for (size_t i = 0; i < events->count; i++)
		sorted[i] = &events->entries[i];
	qsort(sorted, events->count, sizeof(void *), by_encoding);
	for (size_t i = 0, leader = 0; i < events->count; i++) {
		if (compare_encodings(sorted[leader], sorted[i]) != 0)
			leader = i;
		check_against(sorted[i], sorted[leader], report);
	}
}

int pk_events_check(const struct pk_events *events, struct pk_events_report **out,
		    struct pk_error *err)
{
	struct pk_events_report report = { 0 };

	check_each(events, &report);
	check_encodings(events, &report);
	pk_ev_check_metrics(events, &report);
	return pk_ev_report_finish(&report, out, err);
}
