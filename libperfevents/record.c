/* SPDX-License-Identifier: MIT */
#include "libperfevents/record.h"

#include <stdlib.h>

#include "common/buf.h"

#define SPARE_FIELDS 4

static bool make_room(struct pk_ev_record *record, size_t capacity)
{
	struct pk_ev_field *fields = pk_ev_alloc(record->pool, capacity * sizeof(*fields));

	if (!fields)
		return false;
	if (record->count)
		memcpy(fields, record->fields, record->count * sizeof(*fields));
	record->fields = fields;
	record->capacity = capacity;
	return true;
}

struct pk_ev_record *pk_ev_new(struct pk_ev_pool *pool, const char *file, size_t capacity)
{
	struct pk_ev_record *record = pk_ev_alloc(pool, sizeof(*record));

	if (!record)
		return NULL;
	*record = (struct pk_ev_record){ .pool = pool, .file = file };
	return make_room(record, capacity) ? record : NULL;
}

struct pk_ev_record *pk_ev_clone(const struct pk_ev_record *record)
{
	struct pk_ev_record *clone = pk_ev_alloc(record->pool, sizeof(*clone));

	if (!clone)
		return NULL;
	*clone = *record;
	return make_room(clone, record->count + SPARE_FIELDS) ? clone : NULL;
}

int pk_ev_append(struct pk_ev_list *list, struct pk_ev_record *record, struct pk_error *err)
{
	if (pk_grow(&list->items, &list->capacity, list->count + 1, sizeof(void *)) < 0)
		return pk_fail_nomem(err);
	list->items[list->count++] = record;
	return 0;
}

static struct pk_ev_field *find_field(const struct pk_ev_record *record, const char *key)
{
	for (size_t i = 0; i < record->count; i++)
		if (pk_ev_is(record->fields[i].key, key))
			return &record->fields[i];
	return NULL;
}

const char *pk_ev_get(const struct pk_ev_record *record, const char *key)
{
	const struct pk_ev_field *field = find_field(record, key);

	return field ? field->value : NULL;
}

const char *pk_ev_get_clean(const struct pk_ev_record *record, const char *key)
{
	static const char *const blanks[] = { "0", "0x0", "0x00", "na", "null", "tbd", NULL };
	static const char *const respellings[][2] = {
		{ u8"\u00ae", "(R)" },
		{ u8"\u2122", "(TM)" },
		{ u8"\ufeff", "" },
		{ "???", "?" },
	};
	const char *value = pk_ev_get(record, key);

	if (!value || pk_ev_is_one_of(value, blanks))
		return NULL;
	value = pk_ev_trim(record->pool, value);
	for (size_t i = 0; i < PK_COUNT(respellings); i++)
		value = pk_ev_replace(record->pool, value, respellings[i][0], respellings[i][1]);
	return *value ? value : NULL;
}

const char *pk_ev_name(const struct pk_ev_record *record)
{
	const char *name = pk_ev_get(record, "EventName");

	return name ? name : "";
}

static void put_field(struct pk_ev_record *record, struct pk_ev_field wanted)
{
	struct pk_ev_field *field = find_field(record, wanted.key);

	if (field)
		*field = wanted.value ? wanted : record->fields[--record->count];
	else if (wanted.value && (record->count < record->capacity ||
				  make_room(record, record->count + SPARE_FIELDS)))
		record->fields[record->count++] = wanted;
}

void pk_ev_set(struct pk_ev_record *record, const char *key, const char *value)
{
	put_field(record, (struct pk_ev_field){ key, value, false });
}

void pk_ev_set_number(struct pk_ev_record *record, const char *key, const char *digits)
{
	put_field(record, (struct pk_ev_field){ key, digits, true });
}

int pk_ev_number(const struct pk_ev_record *record, const char *key, const char *text,
		 unsigned base, uint64_t *value, struct pk_error *err)
{
	*value = 0;
	if (!text || pk_ev_parse_number(pk_ev_before_comma(record->pool, text), base, value))
		return 0;
	return pk_ev_refuse(record, key, err, "\"%.80s\" is not a %snumber of up to 64 bits", text,
			    base == 16 ? "hexadecimal " : "");
}

int pk_ev_index_put(struct pk_ev_index *index, const char *key, struct pk_ev_record *record,
		    struct pk_error *err)
{
	ssize_t number = pk_names_add(&index->keys, key, strlen(key));

	if (number < 0)
		return pk_fail_nomem(err);
	if ((size_t)number == index->records.count)
		return pk_ev_append(&index->records, record, err);
	index->records.items[number] = record;
	return 0;
}

struct pk_ev_record *pk_ev_index_get(const struct pk_ev_index *index, const char *key)
{
	ssize_t number = pk_names_find(&index->keys, key, strlen(key));

	return number < 0 ? NULL : index->records.items[number];
}

void pk_ev_index_free(struct pk_ev_index *index)
{
	pk_names_free(&index->keys);
	free(index->records.items);
	*index = (struct pk_ev_index){ 0 };
}
