/* SPDX-License-Identifier: MIT */
#include "libperfevents/read.h"

#include "common/io.h"
#include "common/json.h"
#include "common/text.h"
#include "libperfevents/bounds.h"

/* Lists that lie beside the event files and look like them, each known by a key of its entries. */
static const struct other_list {
	const char *key;
	const char *kind;
	enum pk_ev_entries allowed_from;
	bool is_kept;
} other_lists[] = {
	{ "MATRIX_REQUEST", "an offcore matrix (request and response bits)", PK_EV_IN_FOLDER,
	  false },
	{ "MATRIX_VALUE", "an offcore matrix (request and response bits)", PK_EV_IN_FOLDER, false },
	{ "BitName", "a bit-note file (the meanings of umask bits)", PK_EV_IN_FOLDER, false },
	{ "ArchStdEvent", "an Arm file that refers to standard events", PK_EV_ALSO_PERF_ENTRIES,
	  true },
	{ "MetricName", "a list of metrics", PK_EV_ALSO_PERF_ENTRIES, true },
	{ "MetricExpr", "a list of metrics", PK_EV_ALSO_PERF_ENTRIES, false },
	{ "CountersNumGeneric", "a list of counter counts", PK_EV_ALSO_PERF_ENTRIES, false },
	{ "CountersNumFixed", "a list of counter counts", PK_EV_ALSO_PERF_ENTRIES, false },
};

struct reader {
	struct pk_ev_pool *pool;
	const char *path;
	enum pk_ev_entries entries;
	struct pk_ev_list *events;
	struct pk_error *err;
};

/* json-c takes some 800 bytes for an empty object, so the file's size alone bounds too little. */
static bool has_too_many_objects(const struct pk_buf *text)
{
	const char *end = text->data + text->len;
	size_t count = 0;

	for (const char *at = text->data; (at = memchr(at, '{', end - at)); at++)
		if (++count > PK_EV_MAX_OBJECTS)
			return true;
	return false;
}

int pk_ev_load_json(const char *path, struct json_object **out, struct pk_error *err)
{
	struct pk_buf text = { 0 };
	int r = pk_read_file(path, PK_EV_MAX_JSON_BYTES, &text, err);

	*out = NULL;
	if (r == 0 && has_too_many_objects(&text))
		r = pk_fail(err, -E2BIG, "%s: more than the limit of %d JSON objects", path,
			    PK_EV_MAX_OBJECTS);
	if (r == 0)
		r = pk_json_parse(text.data, text.len, path, out, err);
	pk_buf_free(&text);
	return r;
}

/* What is wrong with a key and its value, or NULL. */
static const char *field_fault(const char *key, struct json_object *value)
{
	bool is_number = json_object_is_type(value, json_type_int) ||
			 json_object_is_type(value, json_type_double);

	if (is_number && pk_starts_with(key, "RetirementLatency"))
		return NULL;
	if (!json_object_is_type(value, json_type_string))
		return "the value must be a string, in quotes";
	if (!pk_ev_is_text(key, strlen(key)) ||
	    !pk_ev_is_text(json_object_get_string(value), json_object_get_string_len(value)))
		return "not UTF-8 text, or holds a NUL; save the file as UTF-8";
	return NULL;
}

static int copy_fields(const struct reader *reader, struct json_object *entry, const char *name,
		       struct pk_ev_record *event)
{
	struct json_object_iter field;

	json_object_object_foreachC(entry, field)
	{
		const char *fault = field_fault(field.key, field.val), *value;

		if (fault)
			return pk_fail(reader->err, -EBADMSG, "%s: event %s: %s: %s", reader->path,
				       name, field.key, fault);
		value = json_object_get_string(field.val);
		if (!value)
			return pk_fail_nomem(reader->err);
		event->fields[event->count++] = (struct pk_ev_field){
			.key = pk_ev_copy(reader->pool, field.key, strlen(field.key)),
			.value = pk_ev_copy(reader->pool, value, strlen(value)),
			.is_number = !json_object_is_type(field.val, json_type_string),
		};
	}
	return 0;
}

/* Nothing is encoded from such an entry's own fields, so one that is no text does no harm. */
static int keep_texts(const struct reader *reader, struct json_object *entry, size_t number)
{
	struct json_object_iter field;
	struct pk_ev_record *record;

	if (json_object_object_length(entry) > PK_EV_MAX_KEYS)
		return pk_fail(reader->err, -E2BIG, "%s: entry %zu is past the limit of %d keys",
			       reader->path, number, PK_EV_MAX_KEYS);
	record = pk_ev_new(reader->pool, reader->path, json_object_object_length(entry));
	if (!record)
		return pk_fail_nomem(reader->err);
	json_object_object_foreachC(entry, field)
	{
		if (json_object_is_type(field.val, json_type_string))
			pk_ev_set(record, pk_ev_copy(reader->pool, field.key, strlen(field.key)),
				  pk_ev_copy(reader->pool, json_object_get_string(field.val),
					     json_object_get_string_len(field.val)));
	}
	return pk_ev_append(reader->events, record, reader->err);
}

static int read_nameless(const struct reader *reader, struct json_object *entry, size_t number)
{
	for (size_t i = 0; i < PK_COUNT(other_lists); i++) {
		const struct other_list *list = &other_lists[i];
		struct json_object *value;

		if (!json_object_object_get_ex(entry, list->key, &value))
			continue;
		if (reader->entries < list->allowed_from)
			return pk_fail(
				reader->err, -EBADMSG,
				"%s: this is %s, not a list of x86 events; try a file such as *_core.json",
				reader->path, list->kind);
		if (list->is_kept && !json_object_get_string_len(value))
			return pk_fail(reader->err, -EBADMSG,
				       "%s: entry %zu: %s: the value must be a name, in quotes",
				       reader->path, number, list->key);
		return list->is_kept ? keep_texts(reader, entry, number) : 0;
	}
	return pk_fail(reader->err, -EBADMSG, "%s: entry %zu is no event: it has no EventName",
		       reader->path, number);
}

static int read_entry(const struct reader *reader, struct json_object *entry, size_t number)
{
	struct pk_ev_record *event;
	struct json_object *name;
	int r;

	if (!json_object_object_get_ex(entry, "EventName", &name))
		return read_nameless(reader, entry, number);
	if (!json_object_get_string_len(name) ||
	    !*pk_ev_trim(reader->pool, json_object_get_string(name)))
		return pk_fail(reader->err, -EBADMSG,
			       "%s: entry %zu: EventName: the value must be a name, in quotes",
			       reader->path, number);
	if (json_object_get_string_len(name) > PK_EV_MAX_NAME ||
	    json_object_object_length(entry) > PK_EV_MAX_KEYS)
		return pk_fail(reader->err, -E2BIG,
			       "%s: entry %zu is past the limit of %d bytes in a name or %d keys",
			       reader->path, number, PK_EV_MAX_NAME, PK_EV_MAX_KEYS);
	event = pk_ev_new(reader->pool, reader->path, json_object_object_length(entry));
	if (!event)
		return pk_fail_nomem(reader->err);
	r = copy_fields(reader, entry, json_object_get_string(name), event);
	return r < 0 ? r : pk_ev_append(reader->events, event, reader->err);
}

int pk_ev_read_file(struct pk_ev_pool *pool, const char *path, enum pk_ev_entries entries,
		    struct pk_ev_file *file, struct pk_error *err)
{
	const struct reader reader = { pool, path, entries, &file->events, err };
	struct json_object *document, *list;
	int r = pk_ev_load_json(path, &document, err);

	*file = (struct pk_ev_file){ 0 };
	if (r < 0)
		return r;
	file->is_wrapped = json_object_object_get_ex(document, "Events", &list);
	if (!file->is_wrapped)
		list = document;
	if (!json_object_is_type(list, json_type_array))
		r = pk_fail(err, -EBADMSG,
			    "%s: not an event file, which is an array or has one under \"Events\"",
			    path);
	for (size_t i = 0; r == 0 && i < json_object_array_length(list); i++)
		r = read_entry(&reader, json_object_array_get_idx(list, i), i + 1);
	json_object_put(document);
	return pk_ev_pool_result(pool, r, err);
}
