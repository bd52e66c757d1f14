/* SPDX-License-Identifier: MIT */
/* From an encoding, in any of the forms that people have it in, back to the events. */
#include <inttypes.h>
#include <stdlib.h>

#include "libperfevents/lookup/entries.h"

#define SPACES " \t\r\n"

struct query {
	struct pk_ev_pool *pool;
	const char *pmu; /* or NULL */
	struct pk_ev_terms terms;
	uint64_t configs[2];
	bool has_config, has_config1;
};

/* The next word, or NULL. */
static const char *next_word(struct pk_ev_pool *pool, const char **text)
{
	const char *start = *text + strspn(*text, SPACES);

	*text = start + strcspn(start, SPACES);
	return *start ? pk_ev_copy(pool, start, *text - start) : NULL;
}

static bool is_config(const char *word)
{
	uint64_t unused;

	return pk_events_parse_config(word, &unused, NULL) == 0;
}

static int read_config(struct query *query, const char *word, struct pk_error *err)
{
	bool is_second = query->has_config || pk_ev_after_any_case(word, "config1=");
	uint64_t value;
	int r = pk_events_parse_config(word, &value, err);

	if (r < 0)
		return r;
	/* An event string that is "config=N" is followed by the same as its raw config. */
	if (query->has_config && pk_ev_after_any_case(word, "config=") &&
	    value == query->configs[0])
		return 0;
	if (is_second && query->has_config1)
		return pk_fail(err, -EINVAL, "'%s' is a third config; give one encoding to a line",
			       word);
	query->configs[is_second] = value;
	*(is_second ? &query->has_config1 : &query->has_config) = true;
	return 0;
}

static int read_word(struct query *query, const char *word, struct pk_error *err)
{
	const char *slash = strchr(word, '/');

	if (pk_ev_after_any_case(word, "pmu=")) {
		query->pmu = word + strlen("pmu=");
		return 0;
	}
	if (slash) {
		query->pmu = pk_ev_copy(query->pool, word, slash - word);
		word = pk_ev_copy(query->pool, slash + 1, strcspn(slash + 1, "/"));
	}
	if (!strchr(word, '=') || is_config(word))
		return read_config(query, word, err);
	if (query->terms.count)
		return pk_fail(err, -EINVAL,
			       "'%s' is a second event string; give one encoding to a line", word);
	return pk_ev_terms_add(&query->terms, word, err);
}

/* The event's name starts a line of encode, and may look like a number or hold modifiers. */
static bool starts_with_name(struct pk_ev_pool *pool, const char *text)
{
	const char *first = next_word(pool, &text), *second = next_word(pool, &text);

	if (!second || !strchr(second, '=') || pk_ev_after_any_case(second, "pmu=") ||
	    pk_ev_after_any_case(first, "0x"))
		return false;
	if (strcspn(first, ":") < strcspn(first, "=/"))
		return true;
	return !strpbrk(first, "=/") && !pk_ev_after_any_case(second, "config1=");
}

/* "config=N,config1=M" says the same as two raw configs. */
static void take_raw_terms(struct query *query)
{
	const struct pk_ev_term *config = pk_ev_terms_find(&query->terms, "config");
	const struct pk_ev_term *config1 = pk_ev_terms_find(&query->terms, "config1");

	if (!config || !config1 || query->terms.count != 2 || query->has_config)
		return;
	query->configs[0] = config->value;
	query->configs[1] = config1->value;
	query->has_config = query->has_config1 = true;
	query->terms.count = 0;
}

static int read_query(struct query *query, const char *text, struct pk_error *err)
{
	const char *rest = text, *word;
	int r = 0;

	if (starts_with_name(query->pool, text))
		next_word(query->pool, &rest);
	while (r == 0 && (word = next_word(query->pool, &rest)))
		r = read_word(query, word, err);
	take_raw_terms(query);
	if (r == 0 && !query->terms.count && !query->has_config)
		return pk_fail(err, -EINVAL,
			       "'%s' is no encoding such as 0x1b7 or event=0xb7,umask=0x1", text);
	return r;
}

/* perf's names add a box's number, and may leave "uncore_" out. */
static bool is_on_pmu(const struct query *query, const struct pk_ev_entry *entry)
{
	const char *pmu = entry->event.pmu, *box = pk_ev_after_any_case(pmu, "uncore_"), *rest;

	if (!query->pmu)
		return true;
	if (entry->vendor == PK_EV_ARM && pk_ev_is(pmu, "cpu") &&
	    pk_ev_after_any_case(query->pmu, "armv"))
		return true;
	rest = pk_ev_after_any_case(query->pmu, pmu);
	if (!rest && box)
		rest = pk_ev_after_any_case(query->pmu, box);
	return rest && !rest[strspn(rest, "_" PK_EV_DIGITS)];
}

static uint64_t value_of(const struct pk_ev_terms *list, const char *name)
{
	const struct pk_ev_term *term = pk_ev_terms_find(list, name);

	return term ? term->value : 0;
}

static bool fits_raw(const struct query *query, const struct pk_event *event)
{
	uint64_t config;

	if (event->has_config)
		return pk_ev_has_configs(event, query->configs[0],
					 query->has_config1 ? &query->configs[1] : NULL);
	/* HiSilicon's uncore events are their whole config. */
	return !query->has_config1 && pk_ev_after_any_case(event->terms, "config=") &&
	       pk_events_parse_config(event->terms, &config, NULL) == 0 &&
	       config == query->configs[0];
}

static bool sets_config1(const struct pk_ev_terms *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (pk_ev_is_config1_term(list->items[i].name))
			return true;
	return false;
}

/* Gives an event's own terms the query's code and umask, if the event has those as well. */
static void take_other_code(const struct query *query, const struct pk_ev_entry *entry,
			    struct pk_ev_terms *own)
{
	uint64_t code = value_of(own, "event") ^ value_of(&query->terms, "event");
	uint64_t umask = value_of(own, "umask") ^ value_of(&query->terms, "umask");

	if ((code | umask) > UINT8_MAX || !pk_ev_has_code_change(entry, code | umask << 8))
		return;
	for (struct pk_ev_term *term = own->items; term < own->items + own->count; term++)
		if (pk_ev_is(term->name, "event") || pk_ev_is(term->name, "umask"))
			term->value = value_of(&query->terms, term->name);
}

/*
 * How many modifiers make the event into the query's string, or SIZE_MAX if it takes more than
 * adding terms. Unless modifiers is NULL, they are added to it.
 */
static size_t distance(const struct query *query, const struct pk_ev_entry *entry,
		       struct pk_buf *modifiers)
{
	const struct pk_event *event = &entry->event;
	bool any_config1 = event->has_config && !sets_config1(&query->terms);
	struct pk_ev_terms own = { .count = 0 };
	size_t count = 0;

	if (event->flaw || pk_ev_terms_add(&own, event->terms, NULL) < 0 ||
	    !pk_ev_terms_find(&query->terms, own.items[0].name))
		return SIZE_MAX;
	take_other_code(query, entry, &own);
	for (size_t i = 0; i < own.count; i++)
		if (own.items[i].value != value_of(&query->terms, own.items[i].name) &&
		    !(any_config1 && pk_ev_is_config1_term(own.items[i].name)))
			return SIZE_MAX;
	for (size_t i = 0; i < query->terms.count; i++) {
		const struct pk_ev_term *term = &query->terms.items[i];

		if (term->value == value_of(&own, term->name) || pk_ev_is(term->name, "period"))
			continue;
		/* Another umask is another event. */
		if (pk_ev_is(term->name, "umask") || !pk_ev_term_rank(term->name))
			return SIZE_MAX;
		if (modifiers)
			pk_buf_printf(modifiers,
				      term->value > UINT8_MAX ? "%s%s=0x%" PRIx64 : "%s%s=%" PRIu64,
				      count ? ":" : "", term->name, term->value);
		count++;
	}
	return count;
}

static size_t remoteness(const struct query *query, const struct pk_ev_entry *entry)
{
	if (!is_on_pmu(query, entry))
		return SIZE_MAX;
	if (!query->terms.count)
		return fits_raw(query, &entry->event) ? 0 : SIZE_MAX;
	/* Only a core event is printed with a raw config after its string. */
	return query->has_config && !entry->event.has_config ? SIZE_MAX
							     : distance(query, entry, NULL);
}

static int add_with_modifiers(const struct query *query, const struct pk_ev_entry *entry,
			      struct pk_events *found, struct pk_error *err)
{
	struct pk_buf modifiers = { 0 };
	int r;

	distance(query, entry, &modifiers);
	r = modifiers.failed ? -ENOMEM : pk_ev_add_modified(found, entry, modifiers.data, NULL);
	pk_buf_free(&modifiers);
	/* An event whose PMU lacks a term is no answer. */
	return r == -ENOMEM ? pk_fail_nomem(err) : 0;
}

static int add_nearest(const struct query *query, const struct pk_events *events,
		       struct pk_events *found, struct pk_error *err)
{
	size_t nearest = SIZE_MAX;
	int r = 0;

	for (size_t i = 0; nearest && i < events->count; i++) {
		size_t next = remoteness(query, &events->entries[i]);

		nearest = PK_MIN(nearest, next);
	}
	for (size_t i = 0; r == 0 && nearest != SIZE_MAX && i < events->count; i++) {
		const struct pk_ev_entry *entry = &events->entries[i];
		size_t before = found->count;

		if (remoteness(query, entry) != nearest)
			continue;
		r = nearest ? add_with_modifiers(query, entry, found, err)
			    : pk_ev_add_entry(found, entry, err);
		/* A raw config beside the string must agree with it. */
		if (found->count > before && query->has_config &&
		    !fits_raw(query, &found->entries[before].event))
			found->count = before;
	}
	return r;
}

int pk_events_identify(const struct pk_events *events, const char *encoding, struct pk_events **out,
		       struct pk_error *err)
{
	struct pk_events *found = calloc(1, sizeof(*found));
	struct query query = { .pool = found ? &found->pool : NULL };
	int r = found ? read_query(&query, encoding, err) : pk_fail_nomem(err);

	if (r == 0)
		r = add_nearest(&query, events, found, err);
	return pk_ev_hand_over(found, r, out, err);
}
