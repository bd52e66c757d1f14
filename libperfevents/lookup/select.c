/* SPDX-License-Identifier: MIT */
/* The events that a name or glob asks for, with the modifiers that follow it. */
#include <inttypes.h>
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

/* The code of an event named FAMILY.X, or 0. The events of fixed counters have none. */
static uint64_t code_in_family(const struct pk_event *event, const char *family)
{
	const char *rest = pk_ev_after_any_case(event->name, family);
	struct pk_ev_terms list = { .count = 0 };
	const struct pk_ev_term *code;

	if (!rest || *rest != '.' || event->flaw || pk_ev_terms_add(&list, event->terms, NULL) < 0)
		return 0;
	code = pk_ev_terms_find(&list, "event");
	return code ? code->value : 0;
}

/* The family itself, as an event that has nothing but the member's code. */
static struct pk_ev_entry family_of(struct pk_ev_pool *pool, const struct pk_ev_entry *member,
				    const char *family)
{
	const char *terms =
		pk_ev_format(pool, "event=0x%" PRIx64, code_in_family(&member->event, family));

	return (struct pk_ev_entry){
		.event = { .name = pk_ev_copy(pool, member->event.name, strlen(family)),
			   .pmu = member->event.pmu,
			   .file = member->event.file,
			   .brief_description = "",
			   .long_description = "",
			   .terms = terms,
			   .terms_with_period = terms },
		.record = member->record,
		.lower_name = pk_ev_lower(pool, family),
		.vendor = member->vendor,
	};
}

/* Adds FAMILY:umask=N once for each PMU, on which all events of the family must have one code. */
static int add_family(const struct pk_events *events, const char *family, const char *modifiers,
		      struct pk_events *found, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < events->count; i++) {
		const struct pk_ev_entry *member = &events->entries[i];
		struct pk_ev_entry bare;
		size_t known = 0;

		if (!code_in_family(&member->event, family))
			continue;
		bare = family_of(&found->pool, member, family);
		while (known < found->count &&
		       !pk_ev_is(found->entries[known].event.pmu, bare.event.pmu))
			known++;
		if (known == found->count)
			r = pk_ev_add_modified(found, &bare, modifiers, err);
		else if (!pk_ev_is(pk_ev_before_comma(&found->pool,
						      found->entries[known].event.terms),
				   bare.event.terms))
			r = pk_fail(
				err, -EINVAL,
				"the events of %s have several codes; name one of them, as in %s:%s",
				bare.event.name, member->event.name, modifiers);
	}
	return r;
}

static bool sets_umask(const char *modifiers)
{
	struct pk_ev_terms list = { .count = 0 };

	return pk_ev_terms_add(&list, modifiers, NULL) == 0 && pk_ev_terms_find(&list, "umask") &&
	       !pk_ev_terms_find(&list, "event");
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
	colon = strchr(request, ':');
	if (r == 0 && !found->count && colon && sets_umask(colon + 1))
		r = add_family(events, pk_ev_copy(&found->pool, request, colon - request),
			       colon + 1, found, err);
	return pk_ev_hand_over(found, r, out, err);
}
