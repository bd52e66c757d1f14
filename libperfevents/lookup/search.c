/* SPDX-License-Identifier: MIT */
/* Finding events by name, glob, config or likeness. */
#include <fnmatch.h>

#include "libperfevents/bounds.h"
#include "libperfevents/lookup/entries.h"

/* User, kernel, interrupt and enable: part of x86's event select register, but not of config. */
#define CONTROL_BITS UINT64_C(0x530000)
#define MAX_SUGGESTION_DISTANCE 6

typedef bool (*fits_fn)(const struct pk_ev_entry *entry, const void *query);

static const struct pk_event *next_fit(const struct pk_events *events, const struct pk_event *after,
				       fits_fn fits, const void *query)
{
	size_t i = after ? (size_t)((const struct pk_ev_entry *)after - events->entries) + 1 : 0;

	while (i < events->count && !fits(&events->entries[i], query))
		i++;
	return pk_events_get(events, i);
}

/* False if the text does not fit. */
static bool copy_lower(char *to, size_t size, const char *text)
{
	size_t len = strlen(text);

	for (size_t i = 0; len < size && i <= len; i++)
		to[i] = pk_to_lower(text[i]);
	return len < size;
}

/* An offcore event also answers to the name that it has in Intel's file. */
static bool has_name(const struct pk_ev_entry *entry, const void *name)
{
	const struct pk_ev_record *input = entry->record->input;

	return pk_ev_is_any_case(name, entry->event.name) ||
	       (input && pk_ev_is_any_case(name, pk_ev_name(input)));
}

const struct pk_event *pk_events_find(const struct pk_events *events, const char *name,
				      const struct pk_event *after)
{
	return next_fit(events, after, has_name, name);
}

static bool fits_glob(const struct pk_ev_entry *entry, const void *glob)
{
	return fnmatch(glob, entry->lower_name, 0) == 0;
}

const struct pk_event *pk_events_match(const struct pk_events *events, const char *glob,
				       const struct pk_event *after)
{
	char lower[PK_EV_MAX_REQUEST + 1];

	return copy_lower(lower, sizeof(lower), glob) ? next_fit(events, after, fits_glob, lower)
						      : NULL;
}

struct configs {
	uint64_t config;
	const uint64_t *config1;
};

bool pk_ev_has_code_change(const struct pk_ev_entry *entry, uint64_t change)
{
	for (size_t i = 0; i < PK_EV_MAX_CODES; i++)
		if (entry->code_changes[i] == change)
			return true;
	return false;
}

bool pk_ev_has_configs(const struct pk_event *event, uint64_t config, const uint64_t *config1)
{
	const struct pk_ev_entry *entry = (const struct pk_ev_entry *)event;
	uint64_t change =
		(event->config ^ config) & ~(entry->vendor == PK_EV_ARM ? 0 : CONTROL_BITS);

	return event->has_config && pk_ev_has_code_change(entry, change) &&
	       (!config1 || event->config1 == *config1);
}

static bool has_configs(const struct pk_ev_entry *entry, const void *query)
{
	const struct configs *wanted = query;

	return pk_ev_has_configs(&entry->event, wanted->config, wanted->config1);
}

const struct pk_event *pk_events_decode(const struct pk_events *events, uint64_t config,
					const uint64_t *config1, const struct pk_event *after)
{
	return next_fit(events, after, has_configs, &(struct configs){ config, config1 });
}

int pk_events_parse_config(const char *text, uint64_t *config, struct pk_error *err)
{
	static const char *const prefixes[] = { "config=", "config1=", "r" };
	const char *digits = NULL;

	for (size_t i = 0; !digits && i < PK_COUNT(prefixes); i++)
		digits = pk_ev_after_any_case(text, prefixes[i]);
	if (!pk_ev_parse_number(digits ? digits : text, 16, config))
		return pk_fail(err, -EINVAL, "'%s' is not a hexadecimal config such as 0x1b7",
			       text);
	return 0;
}

/* How many letters must be added, removed or replaced. typed has at most PK_EV_MAX_NAME. */
static size_t edit_distance(const char *typed, const char *name)
{
	size_t len = strlen(typed), row[PK_EV_MAX_NAME + 1];

	for (size_t i = 0; i <= len; i++)
		row[i] = i;
	for (; *name; name++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= len; i++) {
			size_t replace = diagonal + (typed[i - 1] != *name);

			diagonal = row[i];
			row[i] = PK_MIN(replace, PK_MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[len];
}

/* A name that holds all that was typed is as near as one with a single slip. */
static size_t remoteness(const char *typed, const char *name, size_t limit)
{
	size_t typed_len = strlen(typed), name_len = strlen(name);

	if (strstr(name, typed))
		return 1;
	if (PK_MAX(typed_len, name_len) - PK_MIN(typed_len, name_len) > limit)
		return SIZE_MAX;
	return edit_distance(typed, name);
}

size_t pk_events_suggest(const struct pk_events *events, const char *name, const char **names,
			 size_t max)
{
	size_t limit = PK_MIN(strlen(name) / 4 + 1, MAX_SUGGESTION_DISTANCE), count = 0;
	char typed[PK_EV_MAX_NAME + 1];

	if (!copy_lower(typed, sizeof(typed), name))
		return 0;
	for (size_t distance = 1; distance <= limit; distance++) {
		for (size_t i = 0; i < events->count && count < max; i++) {
			const struct pk_ev_entry *entry = &events->entries[i];
			bool is_repeat = i && pk_ev_is(entry[-1].lower_name, entry->lower_name);

			if (!is_repeat &&
			    remoteness(typed, entry->lower_name, distance) == distance)
				names[count++] = entry->event.name;
		}
	}
	return count;
}
