/* SPDX-License-Identifier: MIT */
/* An event as the files hold it: keys with text values. */
#pragma once

#include "common/error.h"
#include "common/names.h"
#include "libperfevents/strings.h"

struct pk_ev_field {
	const char *key;
	const char *value;
	bool is_number; /* written without quotes */
};

/* A record, and all that it points to, lasts as long as its pool. */
struct pk_ev_record {
	struct pk_ev_pool *pool;
	const char *file; /* for messages */
	struct pk_ev_field *fields;
	size_t count, capacity;
	struct pk_ev_record *input; /* what it was converted from, or NULL */
	const char *topic;
	unsigned defects; /* a bit for each enum pk_ev_defect */
	unsigned group;	  /* a topic file lists lower groups first */
	size_t position;  /* keeps a sort stable */
};

/* A zeroed list is empty. Free items when done. */
struct pk_ev_list {
	struct pk_ev_record **items;
	size_t count, capacity;
};

/* Both return NULL if memory runs out. */
struct pk_ev_record *pk_ev_new(struct pk_ev_pool *pool, const char *file, size_t capacity);
struct pk_ev_record *pk_ev_clone(const struct pk_ev_record *record);
int pk_ev_append(struct pk_ev_list *list, struct pk_ev_record *record, struct pk_error *err);

/* The value as it stands, or NULL. */
const char *pk_ev_get(const struct pk_ev_record *record, const char *key);
/* The value trimmed and cleaned, or NULL if it is one of Intel's ways to say "none". */
const char *pk_ev_get_clean(const struct pk_ev_record *record, const char *key);
/* EventName, or "". */
const char *pk_ev_name(const struct pk_ev_record *record);
/* Neither string is copied. A NULL value removes the key, and may move the last field there. */
void pk_ev_set(struct pk_ev_record *record, const char *key, const char *value);
void pk_ev_set_number(struct pk_ev_record *record, const char *key, const char *digits);

/* Parses text, a value of key, up to its first comma. NULL gives 0. */
int pk_ev_number(const struct pk_ev_record *record, const char *key, const char *text,
		 unsigned base, uint64_t *value, struct pk_error *err);

/* Fails with a message that starts with the file, the event and the key. */
#define pk_ev_refuse(record, key, err, ...)                                                   \
	(pk_error_set(err, -EBADMSG, 0, -1, __VA_ARGS__),                                     \
	 pk_error_prefix(err, "%s: event %s: %s: ", (record)->file, pk_ev_name(record), key), \
	 -EBADMSG)

/* Finds a record by a text. */

/* A zeroed index is empty. */
struct pk_ev_index {
	struct pk_names keys;
	struct pk_ev_list records; /* in the order of their keys' arrival */
};

/* Replaces the record that the key had. */
int pk_ev_index_put(struct pk_ev_index *index, const char *key, struct pk_ev_record *record,
		    struct pk_error *err);
/* NULL if there is none. */
struct pk_ev_record *pk_ev_index_get(const struct pk_ev_index *index, const char *key);
void pk_ev_index_free(struct pk_ev_index *index);
