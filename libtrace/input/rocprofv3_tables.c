/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/input/rocprofv3.h"
#include "libtrace/io/bounds.h"

#define AGENT_TYPE_GPU 2

typedef int (*row_fn)(struct pk_v3_tables *tables, size_t index, struct pk_span row);

uint64_t pk_v3_number(struct pk_span object, const char *key, const char *inner)
{
	struct pk_span value = pk_span_member(object, key);
	uint64_t number = 0;

	pk_span_u64(inner ? pk_span_member(value, inner) : value, &number);
	return number;
}

static uint64_t *find(const struct pk_v3_tables *tables, enum pk_v3_table table, uint64_t first,
		      uint64_t second)
{
	const uint64_t key[] = { table, first, second };
	ssize_t number = pk_names_find(&tables->keys, key, sizeof(key));

	return number < 0 ? NULL : &tables->values[number];
}

static uint64_t *find_or_add(struct pk_v3_tables *tables, enum pk_v3_table table, uint64_t first,
			     uint64_t second)
{
	const uint64_t key[] = { table, first, second };
	size_t count = tables->keys.count;
	ssize_t number;

	if (PK_GROW(tables->values, tables->capacity, count + 1) < 0)
		return NULL;
	tables->values[count] = 0;
	number = pk_names_add(&tables->keys, key, sizeof(key));
	return number < 0 ? NULL : &tables->values[number];
}

const char *pk_v3_text(const struct pk_v3_tables *tables, enum pk_v3_table table, uint64_t first,
		       uint64_t second)
{
	const uint64_t *value = find(tables, table, first, second);

	return value ? pk_names_get(&tables->texts, *value, NULL) : NULL;
}

/* Does nothing unless string is one, and not empty. */
static int set_text(struct pk_v3_tables *tables, enum pk_v3_table table, uint64_t first,
		    uint64_t second, struct pk_span string)
{
	struct pk_span text = pk_unquoted(string);
	uint64_t *value;
	ssize_t number;
	char *plain;

	if (!text.len || !pk_span_opens_with(string, '"'))
		return 0;
	plain = pk_unescape(text);
	number = plain ? pk_names_add(&tables->texts, plain, strlen(plain)) : -ENOMEM;
	free(plain);
	value = number < 0 ? NULL : find_or_add(tables, table, first, second);
	if (!value)
		return -ENOMEM;
	*value = number;
	return 0;
}

static int add_agent(struct pk_v3_tables *tables, size_t index, struct pk_span agent)
{
	bool is_gpu = pk_v3_number(agent, "type", NULL) == AGENT_TYPE_GPU;
	const char *key = "logical_node_type_id";
	char name[32];
	int len;

	(void)index;
	/* That id counts GPUs from 0, as other tools do. Early releases lack it. */
	if (!pk_span_member(agent, key).at)
		key = "node_id";
	if (is_gpu && set_text(tables, PK_V3_MODELS, pk_v3_number(agent, key, NULL), 0,
			       pk_span_member(agent, "product_name")) < 0)
		return -ENOMEM;
	len = snprintf(name, sizeof(name), "\"%s %" PRIu64 "\"", is_gpu ? "GPU" : "CPU",
		       pk_v3_number(agent, key, NULL));
	return set_text(tables, PK_V3_AGENTS, pk_v3_number(agent, "id", "handle"), 0,
			(struct pk_span){ name, len });
}

static int add_kernel(struct pk_v3_tables *tables, size_t index, struct pk_span symbol)
{
	struct pk_span name = pk_span_member(symbol, "formatted_kernel_name");

	(void)index;
	if (!pk_unquoted(name).len)
		name = pk_span_member(symbol, "kernel_name");
	return set_text(tables, PK_V3_KERNELS, pk_v3_number(symbol, "kernel_id", NULL), 0, name);
}

static int add_kind(struct pk_v3_tables *tables, size_t index, struct pk_span kind)
{
	struct pk_walk walk = pk_walk_start(pk_span_member(kind, "operations"));
	int r = 0;

	for (uint64_t operation = 0; r == 0 && pk_walk_next(&walk); operation++)
		r = set_text(tables, PK_V3_OPERATIONS, index, operation, walk.value);
	return r;
}

static int add_marker(struct pk_v3_tables *tables, size_t index, struct pk_span marker)
{
	(void)index;
	return set_text(tables, PK_V3_MARKERS, pk_v3_number(marker, "key", NULL), 0,
			pk_span_member(marker, "value"));
}

static int add_new_name(struct pk_v3_tables *tables, size_t index, struct pk_span name)
{
	(void)index;
	return set_text(tables, PK_V3_NEW_NAMES, pk_v3_number(name, "key", NULL), 0,
			pk_span_member(name, "value"));
}

static int add_counter(struct pk_v3_tables *tables, size_t index, struct pk_span counter)
{
	(void)index;
	return set_text(tables, PK_V3_COUNTERS, pk_v3_number(counter, "id", "handle"), 0,
			pk_span_member(counter, "name"));
}

static int read_rows(struct pk_v3_tables *tables, struct pk_reader *reader, row_fn add,
		     struct pk_error *err)
{
	int r = pk_reader_enter(reader, '[', err);
	struct pk_span row;

	for (size_t index = 0; r == 0 && (r = pk_reader_next(reader, ']', err)) > 0; index++)
		if ((r = pk_reader_value(reader, 0, &row, err)) == 0 && add(tables, index, row) < 0)
			r = pk_fail_nomem(err);
	return r;
}

static int read_new_names(struct pk_v3_tables *tables, struct pk_reader *reader,
			  struct pk_error *err)
{
	int r = pk_reader_enter(reader, '{', err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0)
		r = pk_span_is(pk_reader_key(reader), "external")
			    ? read_rows(tables, reader, add_new_name, err)
			    : pk_reader_skip(reader, 1, err);
	return r;
}

static int read_strings(struct pk_v3_tables *tables, struct pk_reader *reader, struct pk_error *err)
{
	int r = pk_reader_enter(reader, '{', err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0) {
		if (pk_span_is(pk_reader_key(reader), "buffer_records"))
			r = read_rows(tables, reader, add_kind, err);
		else if (pk_span_is(pk_reader_key(reader), "marker_api"))
			r = read_rows(tables, reader, add_marker, err);
		else if (pk_span_is(pk_reader_key(reader), "correlation_id"))
			r = read_new_names(tables, reader, err);
		else
			r = pk_reader_skip(reader, 2, err);
	}
	return r;
}

const char *pk_v3_array_name(size_t array)
{
	static const char *const names[] = {
		"counter_collection", "kernel_dispatch", "memory_copy",
		"marker_api",	      "hip_api",	 "hsa_api",
		"rccl_api",	      "rocdecode_api",	 "rocjpeg_api"
	};

	return array < PK_COUNT(names) ? names[array] : NULL;
}

struct pk_span pk_v3_category(struct pk_span array_name)
{
	static const char *const names[][2] = { { "hip_api", "cuda_runtime" },
						{ "hsa_api", "cuda_driver" },
						{ "marker_api", "user_annotation" } };

	for (size_t i = 0; i < PK_COUNT(names); i++)
		if (pk_span_equals(array_name, names[i][0]))
			return pk_span_of(names[i][1]);
	return array_name;
}

static int read_array(struct pk_reader *reader, size_t array, pk_v3_record_fn use, void *context,
		      struct pk_error *err)
{
	int r = pk_reader_enter(reader, '[', err);
	struct pk_span record;

	while (r == 0 && (r = pk_reader_next(reader, ']', err)) > 0)
		if ((r = pk_reader_value(reader, 0, &record, err)) == 0)
			r = use(context, array, record, err);
	return r;
}

static int count_record(void *count, size_t array, struct pk_span record, struct pk_error *err)
{
	(void)array, (void)record, (void)err;
	++*(uint64_t *)count;
	return 0;
}

static int pass_over(struct pk_reader *reader, struct pk_emitter *emitter, struct pk_error *err)
{
	int r = pk_reader_peek(reader, err);
	uint64_t count = 0;
	char kind[64];

	if (r != '[' || !emitter)
		return r < 0 ? r : pk_reader_skip(reader, 1, err);
	snprintf(kind, sizeof(kind), "%.*s", PK_QUOTED(pk_unquoted(pk_reader_key(reader))));
	r = read_array(reader, 0, count_record, &count, err);
	pk_emit_unshown(emitter, kind, count);
	return r;
}

bool pk_v3_holds_records(struct pk_span key)
{
	return pk_span_is(key, "buffer_records") || pk_span_is(key, "callback_records");
}

int pk_v3_read_records(struct pk_reader *reader, pk_v3_record_fn use, void *context,
		       struct pk_emitter *emitter, struct pk_error *err)
{
	int r = pk_reader_enter(reader, '{', err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0) {
		size_t array = 0;

		while (pk_v3_array_name(array) &&
		       !pk_span_is(pk_reader_key(reader), pk_v3_array_name(array)))
			array++;
		r = pk_v3_array_name(array) ? read_array(reader, array, use, context, err)
					    : pass_over(reader, emitter, err);
	}
	return r;
}

struct pk_span pk_v3_timed_part(size_t array, struct pk_span record)
{
	if (array != PK_V3_COUNTED_DISPATCHES)
		return record;
	record = pk_span_member(record, "dispatch_data");
	return pk_v3_number(record, "end_timestamp", NULL) ? record : (struct pk_span){ 0 };
}

/* A flow is drawn only where both of its ends exist, so they are collected first. */
static int note_ids(void *context, size_t array, struct pk_span record, struct pk_error *err)
{
	struct pk_id_set *ids = &((struct pk_v3_tables *)context)->ids;
	struct pk_span timed = pk_v3_timed_part(array, record);
	uint64_t id = pk_v3_number(timed, "correlation_id", "internal");
	int r = 0;

	if (timed.at && array == PK_V3_COUNTED_DISPATCHES)
		r = pk_id_set_add(ids, PK_V3_COUNTED,
				  pk_v3_number(timed, "dispatch_info", "dispatch_id"));
	if (r == 0 && id && array != PK_V3_MARKER_CALLS)
		r = pk_id_set_add(ids, array >= PK_V3_FIRST_API ? PK_V3_CALLED : PK_V3_LAUNCHED,
				  id);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

/* The rest is the application's command line and the profiler's, which may hold secrets. */
static void keep_metadata(struct pk_buf *metadata, struct pk_span value)
{
	static const char *const kept[] = { "node", "pid", "init_time", "fini_time" };

	metadata->len = 0;
	for (size_t i = 0; i < PK_COUNT(kept); i++) {
		struct pk_span member = pk_span_member(value, kept[i]);

		if (!member.at)
			continue;
		pk_buf_printf(metadata, "%c\"%s\":", metadata->len ? ',' : '{', kept[i]);
		pk_buf_add(metadata, member.at, member.len);
	}
	if (metadata->len)
		pk_buf_puts(metadata, "}");
}

static int read_metadata(struct pk_v3_tables *tables, struct pk_reader *reader,
			 struct pk_buf *metadata, struct pk_error *err)
{
	struct pk_span value;
	int r = pk_reader_value(reader, PK_METADATA_DEPTH, &value, err);

	if (r < 0)
		return r;
	tables->pid = pk_v3_number(value, "pid", NULL);
	keep_metadata(metadata, value);
	return 0;
}

int pk_v3_read_tables(struct pk_v3_tables *tables, struct pk_reader *reader,
		      struct pk_buf *metadata, struct pk_error *err)
{
	int r = pk_reader_enter(reader, '{', err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0) {
		struct pk_span key = pk_reader_key(reader);

		if (pk_span_is(key, "metadata"))
			r = read_metadata(tables, reader, metadata, err);
		else if (pk_span_is(key, "agents"))
			r = read_rows(tables, reader, add_agent, err);
		else if (pk_span_is(key, "kernel_symbols"))
			r = read_rows(tables, reader, add_kernel, err);
		else if (pk_span_is(key, "strings"))
			r = read_strings(tables, reader, err);
		else if (pk_span_is(key, "counters"))
			r = read_rows(tables, reader, add_counter, err);
		else if (pk_v3_holds_records(key))
			r = pk_v3_read_records(reader, note_ids, tables, NULL, err);
		else
			r = pk_reader_skip(reader, 2, err);
	}
	return r;
}

void pk_v3_tables_free(struct pk_v3_tables *tables)
{
	pk_names_free(&tables->keys);
	pk_names_free(&tables->texts);
	pk_id_set_free(&tables->ids);
	free(tables->values);
	*tables = (struct pk_v3_tables){ 0 };
}
