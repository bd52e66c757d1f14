/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/entries.h"

#include <stdlib.h>

int pk_ev_add_entry(struct pk_events *events, const struct pk_ev_entry *entry, struct pk_error *err)
{
	if (PK_GROW(events->entries, events->capacity, events->count + 1) < 0)
		return pk_fail_nomem(err);
	events->entries[events->count] = *entry;
	events->entries[events->count].position = events->count;
	events->count++;
	return 0;
}

int pk_ev_compare_entries(const struct pk_ev_entry *a, const struct pk_ev_entry *b)
{
	int order = strcmp(a->lower_name, b->lower_name);

	return order ? order : strcmp(a->event.pmu, b->event.pmu);
}

static int by_identity(const void *a, const void *b)
{
	const struct pk_ev_entry *first = a, *second = b;
	int order = pk_ev_compare_entries(first, second);

	return order ? order : first->position < second->position ? -1 : 1;
}

void pk_ev_sort_entries(struct pk_events *events)
{
	if (events && events->count)
		qsort(events->entries, events->count, sizeof(*events->entries), by_identity);
}

int pk_ev_hand_over(struct pk_events *events, int result, struct pk_events **out,
		    struct pk_error *err)
{
	if (events)
		result = pk_ev_pool_result(&events->pool, result, err);
	if (result < 0)
		pk_events_free(events);
	*out = result < 0 ? NULL : events;
	return result;
}

size_t pk_events_count(const struct pk_events *events)
{
	return events->count;
}

const struct pk_event *pk_events_get(const struct pk_events *events, size_t index)
{
	return index < events->count ? &events->entries[index].event : NULL;
}

size_t pk_events_metric_count(const struct pk_events *events)
{
	return events->metrics ? events->metrics->count : 0;
}

const char *pk_events_model(const struct pk_events *events)
{
	return events->model;
}

void pk_events_free(struct pk_events *events)
{
	if (!events)
		return;
	if (events->metrics)
		free(events->metrics->entries);
	pk_names_free(&events->known);
	pk_ev_pool_free(&events->pool);
	free(events->entries);
	free(events);
}
