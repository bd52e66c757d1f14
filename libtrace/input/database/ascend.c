/* SPDX-License-Identifier: MIT */
/* The timeline in msprof's and torch_npu's databases. Their times are Unix times. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/input/database/database.h"
#include "libtrace/input/database/launches.h"
#include "libtrace/json/value.h"

#define STRINGS "STRING_IDS"
#define KEY_SIZE 96
#define NO_PLANE (-1)
#define NO_PEER UINT32_MAX
/* Above the ids of launches. */
#define FIRST_OPERATOR_FLOW (UINT64_C(1) << 40)

/* Every table of events is read with these columns first. */
#define TIMES "startNs endNs "
enum {
	START,
	END,
	DETAILS
};

/* The kinds of process, from top to bottom. */
enum layer {
	STEPS,
	FRAMEWORK,
	CANN,
	NPU,
	COMMUNICATION
};

struct device_rank {
	int64_t device, rank;
};

struct ascend {
	struct pk_emitter *emitter;
	int64_t base_ns;
	struct pk_launches launches;
	struct pk_id_set operators; /* that have a task */
	struct pk_names groups;	    /* by the id of the name, which holds a network address */
	struct device_rank *ranks;
	size_t rank_count, rank_capacity;
};

static void read_span(const struct ascend *ascend, struct pk_db *db, struct pk_new_event *slice)
{
	slice->start_ns = (int64_t)pk_db_time(db, START) - ascend->base_ns;
	slice->end_ns = (int64_t)pk_db_time(db, END) - ascend->base_ns;
	pk_db_set_row_error(db, pk_slice_defect(slice));
}

static struct pk_span read_name(struct pk_db *db, int column)
{
	struct pk_span name = pk_db_string(db, STRINGS, column);

	return name.len ? name : pk_span_of("(unnamed)");
}

static void copy_number(struct ascend *ascend, const char *key, struct pk_db *db, int column)
{
	if (!pk_db_is_null(db, column))
		pk_emit_arg_signed(ascend->emitter, key, pk_db_int(db, column));
}

static void copy_string(struct ascend *ascend, const char *key, struct pk_db *db, int column)
{
	struct pk_span text = pk_db_string(db, STRINGS, column);

	if (text.len && !pk_span_is_like(text, "N/A"))
		pk_emit_arg_text(ascend->emitter, key, text);
}

/* As in torch_npu's JSON, since the thread that launches a task is not its operator's. */
static void emit_operator_flow(struct ascend *ascend, char phase, int64_t op)
{
	pk_emit_flow(ascend->emitter, phase, "torch_to_npu", FIRST_OPERATOR_FLOW + op);
}

static int64_t rank_of(const struct ascend *ascend, int64_t device)
{
	for (size_t i = 0; i < ascend->rank_count; i++)
		if (ascend->ranks[i].device == device)
			return ascend->ranks[i].rank;
	return -1;
}

static void write_keys(const struct pk_track_alias *alias, char *process, char *thread)
{
	int64_t number = (int64_t)alias->process, group = (int64_t)alias->device;
	int64_t track = (int64_t)alias->thread;

	switch (alias->kind) {
	case STEPS:
		(void)snprintf(process, KEY_SIZE, "Steps");
		(void)snprintf(thread, KEY_SIZE, "steps");
		break;
	case NPU:
		(void)snprintf(process, KEY_SIZE, "NPU %" PRId64, number);
		(void)snprintf(thread, KEY_SIZE, "memory");
		break;
	case COMMUNICATION:
		(void)snprintf(process, KEY_SIZE, number < 0 ? "HCCL" : "HCCL %" PRId64, number);
		(void)snprintf(thread, KEY_SIZE,
			       track < 0 ? "group %" PRId64 " (collectives)"
					 : "group %" PRId64 " (plane %" PRId64 ")",
			       group, track);
		break;
	default:
		(void)snprintf(process, KEY_SIZE, "%s (pid %" PRId64 ")",
			       alias->kind == CANN ? "CANN" : "Python", number);
		(void)snprintf(thread, KEY_SIZE, group ? "tid %" PRId64 " (frames)" : "%" PRId64,
			       track);
	}
}

/* alias->process is a pid or a device. alias->device is a group, or 1 for frames and memory. */
static int find_track(struct ascend *ascend, const struct pk_track_alias *alias,
		      struct pk_error *err)
{
	struct pk_emitter *emitter = ascend->emitter;
	int track = pk_emit_find_track(emitter, alias);
	char process[KEY_SIZE], thread[KEY_SIZE];

	if (track >= 0)
		return track;
	write_keys(alias, process, thread);
	track = alias->kind == NPU && !alias->device
			? pk_emit_stream_track(emitter, process, (int64_t)alias->thread, err)
			: pk_emit_track(emitter, pk_span_of(process), pk_span_of(thread), err);
	if (track < 0)
		return track;
	pk_emit_alias_track(emitter, track, alias);
	pk_emit_process_name(emitter, track, pk_span_of(process));
	pk_emit_process_order(emitter, track,
			      (int64_t)((alias->kind << 32) + (uint32_t)alias->process));
	pk_emit_track_order(emitter, track, (int64_t)((alias->device << 32) + alias->thread));
	if (alias->kind >= NPU) {
		pk_emit_track_is_flat(emitter, track);
		pk_emit_process_rank(emitter, track, rank_of(ascend, (int64_t)alias->process));
	}
	return track;
}

/* Reads the times, and returns 1 if the slice has its track and 0 if the row is spoilt. */
static int place(struct ascend *ascend, struct pk_db *db, const struct pk_track_alias *alias,
		 struct pk_new_event *slice, struct pk_error *err)
{
	read_span(ascend, db, slice);
	if (pk_db_has_row_error(db))
		return 0;
	slice->track = find_track(ascend, alias, err);
	return slice->track < 0 ? slice->track : 1;
}

static struct pk_track_alias thread_track(enum layer layer, struct pk_db *db, int column)
{
	uint64_t id = pk_db_int(db, column);

	return (struct pk_track_alias){ layer, id >> 32, 0, (uint32_t)id };
}

/* Older files do not say on which device an operation ran, and have only one. */
static int group_track(struct ascend *ascend, int64_t device, int64_t group, int64_t plane,
		       struct pk_track_alias *alias, struct pk_error *err)
{
	ssize_t number = pk_names_add(&ascend->groups, &group, sizeof(group));

	*alias = (struct pk_track_alias){ COMMUNICATION, ascend->rank_count > 1 ? device : -1,
					  number + 1, plane };
	return number < 0 ? pk_fail_nomem(err) : 0;
}

enum {
	TASK_DEVICE = DETAILS,
	TASK_STREAM,
	TASK_CONNECTION,
	TASK_TYPE,
	KERNEL_NAME,
	KERNEL_CORE,
	KERNEL_OP,
	KERNEL_SHAPES,
	KERNEL_TYPES,
	PART_TYPE,
	PART_GROUP,
	PART_PLANE,
	PART_BYTES,
	PART_PEER,
	TASK_OPERATOR,
	COPY_BYTES,
};

static void describe_kernel(struct ascend *ascend, struct pk_db *db, struct pk_new_event *task)
{
	copy_string(ascend, "Task Type", db, KERNEL_CORE);
	copy_string(ascend, "OP Type", db, KERNEL_OP);
	copy_string(ascend, "Input Shapes", db, KERNEL_SHAPES);
	copy_string(ascend, "Input Data Types", db, KERNEL_TYPES);
	task->category = pk_span_of("kernel");
	task->name = read_name(db, KERNEL_NAME);
}

/* The peer counts within the group, and has the key that msprof's JSON gives it. */
static void describe_part(struct ascend *ascend, struct pk_db *db, struct pk_new_event *task)
{
	copy_number(ascend, "bytes", db, PART_BYTES);
	if (pk_db_int_or(db, PART_PEER, NO_PEER) != NO_PEER)
		copy_number(ascend, "dst rank", db, PART_PEER);
	task->category = pk_span_of("hccl_task");
	task->name = read_name(db, PART_TYPE);
}

static void describe_other_task(struct pk_db *db, struct pk_new_event *task)
{
	task->name = read_name(db, TASK_TYPE);
	task->category = pk_span_of(pk_span_starts_like(task->name, "MEMCPY")	? "gpu_memcpy"
				    : pk_span_starts_like(task->name, "MEMSET") ? "gpu_memset"
										: "npu_task");
}

/* A collective's parts share a stream and overlap there, so each goes to its plane. */
static int convert_task(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;
	int64_t device = pk_db_int(db, TASK_DEVICE);
	int64_t launch = pk_db_int_or(db, TASK_CONNECTION, PK_NO_LAUNCH);
	int64_t stream = pk_db_int(db, TASK_STREAM);
	struct pk_track_alias track = { NPU, device, 0, stream };
	int64_t op = pk_db_int_or(db, TASK_OPERATOR, -1);
	struct pk_new_event task = { 0 };
	int r = 0;

	if (!pk_db_is_null(db, KERNEL_NAME)) {
		describe_kernel(ascend, db, &task);
	} else if (!pk_db_is_null(db, PART_PLANE)) {
		r = group_track(ascend, device, pk_db_int_or(db, PART_GROUP, 0),
				pk_db_int(db, PART_PLANE), &track, err);
		describe_part(ascend, db, &task);
	} else {
		copy_number(ascend, "bytes", db, COPY_BYTES);
		describe_other_task(db, &task);
	}
	pk_emit_arg_stream(ascend->emitter, device, stream);
	if (r == 0)
		r = place(ascend, db, &track, &task, err);
	if (r <= 0)
		return r;
	r = pk_launches_emit_work(&ascend->launches, ascend->emitter, &task, launch, err);
	if (r < 0 || op < 0 || track.kind != NPU)
		return r;
	emit_operator_flow(ascend, 'f', op);
	return pk_id_set_add(&ascend->operators, 0, op) < 0 ? pk_fail_nomem(err) : 0;
}

/* Each column is NULL if the table lacks it, or is absent itself. */
static void add_columns(struct pk_db *db, const char *table, const char *const *columns,
			struct pk_buf *sql)
{
	for (; *columns; columns++) {
		if (pk_db_has_column(db, table, *columns))
			pk_buf_printf(sql, ", %s.%s", table, *columns);
		else
			pk_buf_puts(sql, ", NULL");
	}
}

/* SQLite indexes the launches only if they have a type. */
#define OPERATORS                                                                            \
	"SELECT CAST(connectionId AS INTEGER) AS launch, max(id) AS id FROM CONNECTION_IDS " \
	"WHERE id IN (SELECT connectionId FROM PYTORCH_API WHERE type = 50001) GROUP BY 1"

static int convert_tasks(struct ascend *ascend, struct pk_db *db, struct pk_error *err)
{
	static const char *const of_kernel[] = { "taskType", "opType", "inputShapes",
						 "inputDataTypes", NULL };
	static const char *const of_part[] = { "taskType", "groupName", "planeId",
					       "size",	   "dstRank",	NULL };
	bool has_kernels = pk_db_has(db, "COMPUTE_TASK_INFO");
	bool has_copies = pk_db_has_column(db, "MEMCPY_INFO", "size");
	bool has_operators = pk_db_has(db, "CONNECTION_IDS") &&
			     pk_db_has_column(db, "PYTORCH_API", "connectionId") &&
			     pk_db_has_column(db, "PYTORCH_API", "type");
	struct pk_buf sql = { 0 };
	int r;

	pk_buf_printf(
		&sql,
		"SELECT t.startNs, t.endNs, t.deviceId, t.streamId, t.connectionId, t.taskType, %s",
		has_kernels ? "COMPUTE_TASK_INFO.name" : "NULL");
	add_columns(db, "COMPUTE_TASK_INFO", of_kernel, &sql);
	add_columns(db, "COMMUNICATION_TASK_INFO", of_part, &sql);
	pk_buf_printf(&sql, ", %s, %s FROM TASK t", has_operators ? "o.id" : "NULL",
		      has_copies ? "MEMCPY_INFO.size" : "NULL");
	if (has_copies)
		pk_buf_puts(&sql, " LEFT JOIN MEMCPY_INFO USING (globalTaskId)");
	if (has_operators)
		pk_buf_puts(&sql, " LEFT JOIN (" OPERATORS ") o ON o.launch = t.connectionId");
	if (has_kernels)
		pk_buf_puts(&sql, " LEFT JOIN COMPUTE_TASK_INFO USING (globalTaskId)");
	/* That table has no key, so it might repeat a task. */
	if (pk_db_has(db, "COMMUNICATION_TASK_INFO"))
		pk_buf_puts(
			&sql,
			" LEFT JOIN (SELECT * FROM COMMUNICATION_TASK_INFO GROUP BY globalTaskId)"
			" COMMUNICATION_TASK_INFO USING (globalTaskId)");
	r = sql.failed ? pk_fail_nomem(err)
		       : pk_db_each(db, "TASK", sql.data, convert_task, ascend, err);
	pk_buf_free(&sql);
	return r;
}

#define COLLECTIVE_COLUMNS \
	TIMES "opName ?groupName ?deviceId ?connectionId ?count ?algType ?dataType ?rankSize"

/* HCCL's types, by their numbers, under PyTorch's names. */
static void copy_type(struct ascend *ascend, struct pk_db *db, int column)
{
	static const char *const names[] = { "Char",   "Short",	 "Int",	   "Half",
					     "Float",  "Long",	 "UInt64", "Byte",
					     "UInt16", "UInt32", "Double", "BFloat16" };
	uint64_t type = pk_db_int_or(db, column, -1);

	if (type < PK_COUNT(names))
		pk_emit_arg_text(ascend->emitter, "dtype", pk_span_of(names[type]));
}

/* A group's name holds a network address, so only its hash is shown. */
static void copy_group(struct ascend *ascend, struct pk_db *db, int column, int64_t size)
{
	struct pk_span name = pk_db_string(db, STRINGS, column);

	if (name.len)
		pk_emit_arg_group(ascend->emitter, pk_hash_bytes(0, name), size);
}

static int convert_collective(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		NAME = DETAILS,
		GROUP,
		DEVICE,
		CONNECTION,
		COUNT,
		ALGORITHM,
		TYPE,
		GROUP_SIZE
	};
	struct ascend *ascend = context;
	struct pk_new_event operation = { .category = pk_span_of("hccl") };
	struct pk_track_alias track;
	int64_t device =
		pk_db_int_or(db, DEVICE, ascend->rank_count == 1 ? ascend->ranks->device : -1);
	int r = group_track(ascend, device, pk_db_int_or(db, GROUP, 0), NO_PLANE, &track, err);

	copy_group(ascend, db, GROUP, pk_db_int_or(db, GROUP_SIZE, 0));
	copy_type(ascend, db, TYPE);
	copy_string(ascend, "alg_type", db, ALGORITHM);
	copy_number(ascend, "correlation", db, CONNECTION);
	if (device >= 0)
		pk_emit_arg_signed(ascend->emitter, "device", device);
	operation.name = read_name(db, NAME);
	/* HCCL counts one rank's share, which here is the output. */
	copy_number(ascend,
		    pk_span_starts_like(operation.name, "hcom_reduceScatter") ? "Out msg nelems"
									      : "In msg nelems",
		    db, COUNT);
	if (r == 0)
		r = place(ascend, db, &track, &operation, err);
	return r <= 0 ? r : pk_emit_slice(ascend->emitter, &operation, err);
}

#define CALL_COLUMNS TIMES "globalTid name ?connectionId"
enum {
	CALL_THREAD = DETAILS,
	CALL_NAME,
	CALL_CONNECTION,
	CALL_TYPE
};

static int note_cann_call(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;
	int64_t launch = pk_db_int_or(db, CALL_CONNECTION, PK_NO_LAUNCH);
	struct pk_new_event call;
	int r;

	read_span(ascend, db, &call);
	r = pk_db_has_row_error(db) ? 0 : pk_launches_note_call(&ascend->launches, launch, err);
	/* The second reading reports it. */
	pk_db_forgive(db);
	return r;
}

static int convert_cann_call(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;
	struct pk_track_alias track = thread_track(CANN, db, CALL_THREAD);
	struct pk_new_event call = { .category = pk_span_of("cuda_runtime"),
				     .name = read_name(db, CALL_NAME) };
	int64_t launch = pk_db_int_or(db, CALL_CONNECTION, PK_NO_LAUNCH);
	int r = place(ascend, db, &track, &call, err);

	return r <= 0 ? r
		      : pk_launches_emit_call(&ascend->launches, ascend->emitter, &call, launch,
					      err);
}

enum {
	OPERATOR = 50001,
	QUEUE = 50002,
	PYTHON = 50003,
	MSTX = 50004
};

static const char *framework_category(int64_t type, struct pk_span name)
{
	if (type == MSTX || pk_span_has_prefix(name, "ProfilerStep#"))
		return "user_annotation";
	return type == QUEUE ? "task_queue" : type == PYTHON ? "python_function" : "cpu_op";
}

static int convert_framework_call(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;
	struct pk_track_alias track = thread_track(FRAMEWORK, db, CALL_THREAD);
	struct pk_new_event call = { .name = read_name(db, CALL_NAME) };
	int64_t type = pk_db_int_or(db, CALL_TYPE, 0);
	int64_t op = type == OPERATOR ? pk_db_int_or(db, CALL_CONNECTION, -1) : -1;
	int r;

	/* A range starts in one Python frame and ends in another, so the two do not nest. */
	track.device = type == PYTHON;
	call.category = pk_span_of(framework_category(type, call.name));
	r = place(ascend, db, &track, &call, err);
	if (r <= 0)
		return r;
	r = pk_emit_slice(ascend->emitter, &call, err);
	if (r == 0 && pk_id_set_has(&ascend->operators, 0, op))
		emit_operator_flow(ascend, 's', op);
	return r;
}

static int convert_step(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;
	struct pk_new_event step = { .category = pk_span_of("step") };
	int64_t number = pk_db_int(db, DETAILS);
	char name[KEY_SIZE];
	int r;

	if (pk_db_is_null(db, END)) {
		pk_emit_unshown(ascend->emitter, "unfinished steps", 1);
		return 0;
	}
	(void)snprintf(name, sizeof(name), "Step %" PRId64, number);
	step.name = pk_span_of(name);
	pk_emit_arg_signed(ascend->emitter, "step_num", number);
	r = place(ascend, db, &(struct pk_track_alias){ .kind = STEPS }, &step, err);
	return r <= 0 ? r : pk_emit_slice(ascend->emitter, &step, err);
}

static int convert_collection(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;
	struct pk_track_alias track = thread_track(FRAMEWORK, db, DETAILS);
	struct pk_new_event collection = { .category = pk_span_of("GC"), .name = pk_span_of("GC") };
	int r = place(ascend, db, &track, &collection, err);

	return r <= 0 ? r : pk_emit_slice(ascend->emitter, &collection, err);
}

#define MEMORY_COLUMNS "?timestamp ?timestamp ?component ?deviceId ?totalAllocated ?totalReserved"

/* Each change has a row for its allocator, and one such as "PTA+GE" for the sum of all. */
static int convert_memory(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		ALLOCATOR = DETAILS,
		DEVICE,
		ALLOCATED,
		RESERVED
	};
	struct ascend *ascend = context;
	struct pk_new_event event = { PK_MEMORY_EVENT };
	int64_t device = pk_db_int_or(db, DEVICE, 0);
	int r;

	if (pk_db_is_null(db, START) || !pk_span_find(read_name(db, ALLOCATOR), "+")) {
		pk_emit_unshown(ascend->emitter, "memory records of single allocators", 1);
		return 0;
	}
	pk_emit_arg_memory(ascend->emitter, PK_DEVICE_NPU, device, pk_db_int_or(db, ALLOCATED, 0),
			   pk_db_int_or(db, RESERVED, -1));
	r = place(ascend, db, &(struct pk_track_alias){ NPU, device, true, 0 }, &event, err);
	return r <= 0 ? r : pk_emit_instant(ascend->emitter, &event, err);
}

static int take_model(void *emitter, struct pk_db *db, struct pk_error *err)
{
	(void)err;
	pk_emit_device(emitter, pk_db_int_or(db, 0, 0), pk_db_text(db, 1));
	return 0;
}

static int take_base(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;
	int64_t start = pk_db_int_or(db, 0, 0);

	(void)err;
	ascend->base_ns = PK_MAX(start, 0);
	return 0;
}

static int take_rank(void *context, struct pk_db *db, struct pk_error *err)
{
	struct ascend *ascend = context;

	if (PK_GROW(ascend->ranks, ascend->rank_capacity, ascend->rank_count + 1) < 0)
		return pk_fail_nomem(err);
	ascend->ranks[ascend->rank_count++] =
		(struct device_rank){ pk_db_int_or(db, 0, -1), pk_db_int_or(db, 1, -1) };
	return 0;
}

static int read_session(struct ascend *ascend, struct pk_db *db, struct pk_error *err)
{
	int r = pk_db_scan(db, "SESSION_TIME_INFO", "?startTimeNs", NULL, take_base, ascend, err);

	if (r == 0)
		r = pk_db_scan(db, "RANK_DEVICE_MAP", "?deviceId ?rankId", NULL, take_rank, ascend,
			       err);
	if (r == 0)
		r = pk_db_scan(db, "NPU_INFO", "?id ?name", NULL, take_model, ascend->emitter, err);
	if (ascend->base_ns)
		pk_emit_time_base(ascend->emitter, ascend->base_ns);
	if (ascend->rank_count == 1)
		pk_emit_rank(ascend->emitter, ascend->ranks->rank);
	return r;
}

/* The tasks come before these. */
static const struct {
	const char *name, *columns;
	pk_db_row_fn convert;
} tables[] = {
	{ "COMMUNICATION_OP", COLLECTIVE_COLUMNS, convert_collective },
	{ "CANN_API", CALL_COLUMNS, convert_cann_call },
	{ "PYTORCH_API", CALL_COLUMNS " ?type", convert_framework_call },
	{ "GC_RECORD", TIMES "globalTid", convert_collection },
	{ "MEMORY_RECORD", MEMORY_COLUMNS, convert_memory },
	{ "STEP_TIME", TIMES "id", convert_step },
};

static bool is_shown(const char *table)
{
	for (size_t i = 0; i < PK_COUNT(tables); i++)
		if (strcmp(table, tables[i].name) == 0)
			return true;
	return strcmp(table, "TASK") == 0;
}

static int convert(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err)
{
	static const char *const time_columns[] = { "startNs", "timestampNs", "timestamp",
						    "allocationTime", NULL };
	struct ascend ascend = { .emitter = emitter };
	int r = read_session(&ascend, db, err);

	if (r == 0)
		r = pk_db_scan(db, "CANN_API", CALL_COLUMNS, NULL, note_cann_call, &ascend, err);
	if (r == 0)
		r = convert_tasks(&ascend, db, err);
	for (size_t i = 0; r == 0 && i < PK_COUNT(tables); i++)
		r = pk_db_scan(db, tables[i].name, tables[i].columns, NULL, tables[i].convert,
			       &ascend, err);
	if (r == 0)
		r = pk_db_count_unshown(db, time_columns, is_shown, err);
	pk_launches_free(&ascend.launches);
	pk_id_set_free(&ascend.operators);
	pk_names_free(&ascend.groups);
	free(ascend.ranks);
	return r;
}

static bool recognise(const struct pk_db *db)
{
	return pk_db_has(db, STRINGS) &&
	       (pk_db_has(db, "TASK") || pk_db_has(db, "CANN_API") || pk_db_has(db, "PYTORCH_API"));
}

const struct pk_db_kind pk_ascend_kind = { recognise, convert };
