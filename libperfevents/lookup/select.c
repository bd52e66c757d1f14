/* SPDX-License-Identifier: MIT */
/* The events that a name or glob asks for, with the modifiers that follow it. */
#include <stdlib.h>

#include "libperfevents/lookup/entries.h"

/* An event string leaves out the fields of config that are zero, other than its code. */
static void drop_zeros(struct pk_ev_terms *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct pk_ev_term *term = &list->items[i];

		if (term->value || !pk_ev_term_rank(term->name) ||
		    pk_ev_is_config1_term(term->name))
			list->items[kept++] = *term;
	}
	list->count = kept;
}

int pk_ev_add_modified(struct pk_events *events, const struct pk_ev_entry *entry,
		       const char *modifiers, struct pk_error *err)
{
	struct pk_ev_terms list = { .count = 0 };
	struct pk_ev_entry modified = *entry;
	struct pk_event *event = &modified.event;
	int r;

	/* No modifier mends a flaw, and the caller is to see it. */
	if (event->flaw)
		return pk_ev_add_entry(events, entry, err);
	event->name = pk_ev_format(&events->pool, "%s:%s", event->name, modifiers);
	r = pk_ev_terms_add(&list, event->terms_with_period, err);
	if (r == 0)
		r = pk_ev_terms_add(&list, modifiers, err);
	if (r < 0) {
		pk_error_prefix(err, "%s: ", event->name);
		return r;
	}
	drop_zeros(&list);
	pk_ev_encode_terms(&events->pool, &list, entry->vendor, event);
	if (event->flaw)
		return pk_fail(err, -EINVAL, "%s: %s", event->name, event->flaw);
	modified.meant_terms = modified.perf_terms = event->terms;
	return pk_ev_add_entry(events, &modified, err);
}

static int add_matches(const struct pk_events *events, const char *name, const char *modifiers,
		       struct pk_events *found, struct pk_error *err)
{
	bool is_name = pk_events_find(events, name, NULL);
	const struct pk_event *event = NULL;
	int r = 0;

	while (r == 0 &&
	       (event = (is_name ? pk_events_find : pk_events_match)(events, name, event))) {
		const struct pk_ev_entry *entry = (const struct pk_ev_entry *)event;

		r = modifiers ? pk_ev_add_modified(found, entry, modifiers, err)
			      : pk_ev_add_entry(found, entry, err);
	}
	return r;
}

int pk_events_select(const struct pk_events *events, const char *request, struct pk_events **out,
		     struct pk_error *err)
{
	struct pk_events *found = calloc(1, sizeof(*found));
	const char *colon = request + strnlen(request, PK_EV_MAX_REQUEST);
	int r = found ? add_matches(events, request, NULL, found, err) : pk_fail_nomem(err);

	/* Some of Intel's names hold colons, so the longest name that fits counts. */
	while (r == 0 && !found->count && (colon = memrchr(request, ':', colon - request)))
		r = add_matches(events, pk_ev_copy(&found->pool, request, colon - request),
				colon + 1, found, err);
	return pk_ev_hand_over(found, r, out, err);
}
