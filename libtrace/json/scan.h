/* SPDX-License-Identifier: MIT */
/*
 * The scanner: strict validation of JSON, and the places of an event's own fields.
 *
 * It checks no bounds. The text must be followed by PK_SCAN_PADDING zero bytes, which no token
 * accepts. Besides invalid JSON it refuses \u escapes of surrogates, which Perfetto cannot read.
 * What it refuses goes to repair.h, which finds out why.
 */
#pragma once

#include "libtrace/json/key_cache.h"

#define PK_SCAN_PADDING 128

enum pk_field {
	/* The fields that a merge changes in ordinary events come first. */
	PK_PID,
	PK_TID,
	PK_TS,
	PK_ID,
	PK_ID2,
	PK_BIND_ID,
	PK_SF,
	PK_ESF,
	PK_PH,
	PK_DUR,
	PK_NAME,
	PK_CAT,
	PK_ARGS,
	PK_BP,
	PK_OTHER_FIELD,
};

struct pk_json_event {
	const char *text;
	size_t len;
	unsigned present; /* a bit for each field; of repeated keys the last counts */
	struct pk_span fields[PK_OTHER_FIELD + 1];
};

static inline bool pk_event_has(const struct pk_json_event *event, enum pk_field field)
{
	return event->present >> field & 1;
}

static inline struct pk_span pk_event_get(const struct pk_json_event *event, enum pk_field field)
{
	return pk_event_has(event, field) ? event->fields[field] : (struct pk_span){ 0 };
}

/* The letter of ph; '?' for any other value, and 0 if there is none. */
static inline char pk_event_phase(const struct pk_json_event *event)
{
	struct pk_span phase = pk_event_get(event, PK_PH);

	if (phase.len == 3 && phase.at[0] == '"')
		return phase.at[1];
	return phase.at ? '?' : '\0';
}

/* The field that a quoted key names. */
enum pk_field pk_field_of(struct pk_span key);

/* Both return the end of the text that they accepted, or NULL. */
struct pk_scanner {
	const char *name;
	/* text starts with '{'. cache speeds up a run of events, and may be NULL. */
	const char *(*event)(const char *text, struct pk_key_cache *cache,
			     struct pk_json_event *event);
	/* depth is how many containers count as being around the value. */
	const char *(*value)(const char *text, unsigned depth);
};

/* Each of these gives the same results. The last two are NULL where the CPU lacks them. */
const struct pk_scanner *pk_scanner_portable(void);
const struct pk_scanner *pk_scanner_avx2(void);
const struct pk_scanner *pk_scanner_neon(void);
const struct pk_scanner *pk_scanner_fastest(void);

/* Puts the padding after buf's text. Returns 0 or -ENOMEM. */
int pk_scan_pad(struct pk_buf *buf);
