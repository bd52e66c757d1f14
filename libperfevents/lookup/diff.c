/* SPDX-License-Identifier: MIT */
/* Comparing two sources. */
#include "libperfevents/lookup/findings.h"

/* What changes the use of an event, though not its encoding. */
static const char *const event_attributes[] = {
	"Counter", "Data_LA", "Deprecated", "Errata", "PEBS", "SampleAfterValue", "ScaleUnit", NULL,
};
static const char *const metric_attributes[] = {
	"MetricConstraint", "MetricGroup", "MetricThreshold", "ScaleUnit", "Unit", NULL,
};

/* The changed attributes, as in "Counter 0,1 -> 0,1,2,3"; or "". */
static const char *amendments(struct pk_ev_pool *pool, const char *const *attributes,
			      const struct pk_ev_entry *old, const struct pk_ev_entry *new)
{
	const char *text = "";

	for (size_t i = 0; attributes[i]; i++) {
		const char *before = pk_ev_get(old->record, attributes[i]);
		const char *after = pk_ev_get(new->record, attributes[i]);

		if (after ? !pk_ev_is(before, after) : before != NULL)
			text = pk_ev_format(pool, "%s%s%s %s -> %s", text, *text ? "; " : "",
					    attributes[i], before ? before : "none",
					    after ? after : "none");
	}
	return text;
}

/* The description that changed, or "". */
static const char *rewording(const struct pk_event *before, const struct pk_event *after)
{
	if (!pk_ev_is(before->brief_description, after->brief_description))
		return "BriefDescription";
	return pk_ev_is(before->long_description, after->long_description) ? ""
									   : "PublicDescription";
}

static void compare_events(const struct pk_ev_entry *old, const struct pk_ev_entry *new,
			   struct pk_events_report *report)
{
	const struct pk_event *before = &old->event, *after = &new->event;
	struct pk_ev_pool *pool = &report->pool;
	const char *amended = amendments(pool, event_attributes, old, new);

	if (!pk_ev_is(before->pmu, after->pmu))
		pk_ev_report_add(report, PK_EVENTS_REENCODED, new, old,
				 pk_ev_format(pool, "%s/%s/ -> %s/%s/", before->pmu, before->terms,
					      after->pmu, after->terms));
	else if (!pk_ev_is(before->terms, after->terms))
		pk_ev_report_add(report, PK_EVENTS_REENCODED, new, old,
				 pk_ev_format(pool, "%s -> %s", before->terms, after->terms));
	else if (*amended)
		pk_ev_report_add(report, PK_EVENTS_AMENDED, new, old, amended);
	else if (*rewording(before, after))
		pk_ev_report_add(report, PK_EVENTS_REWORDED, new, old, rewording(before, after));
}

static void compare_metrics(const struct pk_ev_entry *old, const struct pk_ev_entry *new,
			    struct pk_events_report *report)
{
	const struct pk_event *before = &old->event, *after = &new->event;
	struct pk_ev_pool *pool = &report->pool;
	const char *change = amendments(pool, metric_attributes, old, new);

	if (!pk_ev_is(pk_ev_replace(pool, before->terms, " ", ""),
		      pk_ev_replace(pool, after->terms, " ", "")))
		change = pk_ev_format(pool, "%s -> %s", before->terms, after->terms);
	else if (!*change)
		change = rewording(before, after);
	if (*change)
		pk_ev_report_add(report, PK_EVENTS_METRIC_CHANGED, new, old, change);
}

static bool is_only_one_of_its_name(const struct pk_events *events, size_t i)
{
	const struct pk_ev_entry *entry = &events->entries[i];

	return !(i > 0 && pk_ev_is(entry[-1].lower_name, entry->lower_name)) &&
	       !(i + 1 < events->count && pk_ev_is(entry[1].lower_name, entry->lower_name));
}

/* 0 for one event in two versions, which may have moved to another PMU. */
static int order_of(const struct pk_events *old, size_t i, const struct pk_events *new, size_t j)
{
	if (i == old->count || j == new->count)
		return i == old->count ? 1 : -1;
	if (is_only_one_of_its_name(old, i) && is_only_one_of_its_name(new, j))
		return strcmp(old->entries[i].lower_name, new->entries[j].lower_name);
	return pk_ev_compare_entries(&old->entries[i], &new->entries[j]);
}

struct comparison {
	enum pk_events_kind added, removed;
	void (*compare)(const struct pk_ev_entry *old, const struct pk_ev_entry *new,
			struct pk_events_report *report);
};

static void compare_lists(const struct pk_events *old, const struct pk_events *new,
			  const struct comparison *how, struct pk_events_report *report)
{
	for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
		int order = order_of(old, i, new, j);

		if (order < 0)
			pk_ev_report_add(report, how->removed, &old->entries[i], NULL,
					 old->entries[i].event.terms);
		else if (order > 0)
			pk_ev_report_add(report, how->added, &new->entries[j], NULL,
					 new->entries[j].event.terms);
		else
			how->compare(&old->entries[i], &new->entries[j], report);
		i += order <= 0;
		j += order >= 0;
	}
}

int pk_events_diff(const struct pk_events *old_events, const struct pk_events *new_events,
		   struct pk_events_report **out, struct pk_error *err)
{
	static const struct comparison events = { PK_EVENTS_ADDED, PK_EVENTS_REMOVED,
						  compare_events };
	static const struct comparison metrics = { PK_EVENTS_METRIC_ADDED, PK_EVENTS_METRIC_REMOVED,
						   compare_metrics };
	struct pk_events_report report = { 0 };

	compare_lists(old_events, new_events, &events, &report);
	if (old_events->metrics && new_events->metrics)
		compare_lists(old_events->metrics, new_events->metrics, &metrics, &report);
	return pk_ev_report_finish(&report, out, err);
}
