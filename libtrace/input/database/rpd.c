/* SPDX-License-Identifier: MIT */
/* RPD, the database of rocmProfileData: calls, the operations of GPUs, and links between them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/input/database/database.h"
#include "libtrace/input/database/launches.h"

/* The first columns of both queries. */
enum {
	START,
	END,
	CALL_ID,
	PID,
	OWN_COLUMNS
};

/*
 * Only its call tells an operation's process and size. SQLite indexes the links only if they have a
 * type.
 */
#define OPERATIONS                                                                               \
	"SELECT o.start, o.end, a.id, a.pid, gpuId, queueId, opType, description, %s FROM %s o " \
	"LEFT JOIN (SELECT CAST(op_id AS INTEGER) AS op_id, min(api_id) AS api_id "              \
	"FROM rocpd_api_ops GROUP BY 1) l ON l.op_id = o.id "                                    \
	"LEFT JOIN rocpd_api a ON a.id = l.api_id"
#define COPY_SIZE                             \
	"CASE WHEN opType LIKE 'Copy%' THEN " \
	"(SELECT size FROM rocpd_copyapi WHERE api_ptr_id = a.id) END"
#define CALLS "SELECT start, end, id, pid, tid, apiName, args FROM "

/* The views op and api leave out each row whose text is gone. These have just those rows. */
#define TEXT_OF(column)                                                              \
	"coalesce((SELECT string FROM rocpd_string s WHERE s.id = " #column "_id), " \
	"'string ' || " #column "_id) AS " #column
#define UNNAMED_OPERATIONS                                                       \
	"(SELECT id, start, end, gpuId, queueId, " TEXT_OF(opType) ", " TEXT_OF( \
		description) " FROM rocpd_op WHERE id NOT IN (SELECT id FROM op))"
#define UNNAMED_CALLS(args)                           \
	"(SELECT id, start, end, pid, tid, " TEXT_OF( \
		apiName) ", " args " FROM rocpd_api WHERE id NOT IN (SELECT id FROM api))"

#define NO_PID (-1)

struct rpd {
	struct pk_emitter *emitter;
	struct pk_launches launches;
	bool has_several_processes;
	int64_t rows; /* that the current query gave */
};

static void read_times(struct rpd *file, struct pk_db *db, struct pk_new_event *slice)
{
	uint64_t start = pk_db_time(db, START), end = pk_db_time(db, END);

	pk_db_set_row_error(db, pk_slice_set_times(slice, start, end));
	file->rows++;
}

static int queue_track(struct rpd *file, int64_t pid, int64_t gpu, int64_t queue,
		       struct pk_error *err)
{
	const struct pk_track_alias alias = { 'Q', pid, gpu, queue };
	int track = pk_emit_find_track(file->emitter, &alias), len;
	char process[32], thread[64];

	if (track >= 0)
		return track;
	snprintf(process, sizeof(process), "GPU %" PRId64, gpu);
	len = snprintf(thread, sizeof(thread), "queue %" PRId64, queue);
	if (file->has_several_processes && pid != NO_PID)
		snprintf(thread + len, sizeof(thread) - len, " of pid %" PRId64, pid);
	track = pk_emit_track(file->emitter, pk_span_of(process), pk_span_of(thread), err);
	if (track < 0)
		return track;
	pk_emit_alias_track(file->emitter, track, &alias);
	pk_emit_track_is_flat(file->emitter, track);
	pk_emit_track_order(file->emitter, track, queue);
	pk_emit_process_order(file->emitter, track, PK_MIN(gpu, INT32_MAX) + 1);
	return track;
}

static int thread_track(struct rpd *file, int64_t pid, int64_t tid, struct pk_error *err)
{
	const struct pk_track_alias alias = { 'T', pid, 0, tid };
	int track = pk_emit_find_track(file->emitter, &alias);
	char process[64], thread[32];

	if (track >= 0)
		return track;
	snprintf(process, sizeof(process), "CPU (pid %" PRId64 ")", pid);
	snprintf(thread, sizeof(thread), "%" PRId64, tid);
	track = pk_emit_track(file->emitter, pk_span_of(process), pk_span_of(thread), err);
	if (track >= 0)
		pk_emit_alias_track(file->emitter, track, &alias);
	return track;
}

/* A kernel of a graph has the type Task, and is told by having a name. */
static const char *category_of(struct pk_span type, struct pk_span description)
{
	if (pk_span_starts_like(type, "Copy"))
		return "gpu_memcpy";
	if (pk_span_starts_like(type, "Fill"))
		return "gpu_memset";
	return description.len || pk_span_starts_like(type, "Kernel") ? "kernel" : "gpu_op";
}

static int visit_operation(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		GPU = OWN_COLUMNS,
		QUEUE,
		TYPE,
		DESCRIPTION,
		BYTES
	};
	struct rpd *file = context;
	int64_t call = pk_db_int_or(db, CALL_ID, PK_NO_LAUNCH), pid = pk_db_int_or(db, PID, NO_PID);
	int64_t gpu = pk_db_int(db, GPU), queue = pk_db_int(db, QUEUE);
	int64_t bytes = pk_db_int_or(db, BYTES, -1);
	struct pk_span type = pk_db_text(db, TYPE), description = pk_db_text(db, DESCRIPTION);
	struct pk_new_event slice = { .category = pk_span_of(category_of(type, description)),
				      .name = description.len ? description : type };
	int r;

	read_times(file, db, &slice);
	if (pk_db_has_row_error(db))
		return 0;
	pk_emit_arg_stream(file->emitter, gpu, queue);
	if (bytes >= 0)
		pk_emit_arg_signed(file->emitter, "bytes", bytes);
	slice.track = queue_track(file, pid, gpu, queue, err);
	r = slice.track < 0 ? slice.track : pk_launches_note_call(&file->launches, call, err);
	return r < 0 ? r : pk_launches_emit_work(&file->launches, file->emitter, &slice, call, err);
}

/* The tracer also logs its own work. */
static const char *category_of_call(struct pk_span name)
{
	return pk_span_has_prefix(name, "hip") || pk_span_has_prefix(name, "cu") ? "cuda_runtime"
										 : "api";
}

static int visit_call(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		TID = OWN_COLUMNS,
		NAME,
		ARGUMENTS
	};
	struct rpd *file = context;
	int64_t id = pk_db_int(db, CALL_ID), pid = pk_db_int(db, PID), tid = pk_db_int(db, TID);
	struct pk_span name = pk_db_text(db, NAME), arguments = pk_db_text(db, ARGUMENTS);
	bool is_range = pk_span_is_like(name, "UserMarker");
	struct pk_new_event slice = { .category = pk_span_of(is_range ? "user_annotation"
								      : category_of_call(name)),
				      .name = is_range && arguments.len ? arguments : name };

	read_times(file, db, &slice);
	if (pk_db_has_row_error(db))
		return 0;
	if (!is_range && arguments.len)
		pk_emit_arg_text(file->emitter, "arguments", arguments);
	slice.track = thread_track(file, pid, tid, err);
	if (slice.track < 0)
		return slice.track;
	return pk_launches_emit_call(&file->launches, file->emitter, &slice, id, err);
}

static int note_processes(void *context, struct pk_db *db, struct pk_error *err)
{
	(void)err;
	((struct rpd *)context)->has_several_processes = pk_db_int_or(db, 0, false);
	return 0;
}

/* The queries are for the rows in the table's view, and for the others. */
static int convert_table(struct rpd *file, struct pk_db *db, const char *table,
			 const char *const sql[2], pk_db_row_fn visit, struct pk_error *err)
{
	size_t losses = file->emitter->source->loss_count;
	int64_t count;
	int r;

	file->rows = 0;
	r = pk_db_each(db, table, sql[0], visit, file, err);
	if (r < 0 || file->emitter->source->loss_count > losses)
		return r;
	count = pk_db_count(db, table, NULL, err);
	if (count <= file->rows)
		return (int)PK_MIN(count, 0);
	pk_emit_note(file->emitter, PK_DB_NAMES_MISSING);
	return pk_db_each(db, table, sql[1], visit, file, err);
}

static int convert_operations(struct rpd *file, struct pk_db *db, struct pk_error *err)
{
	const char *size = pk_db_has_column(db, "rocpd_copyapi", "size") ? COPY_SIZE : "NULL";
	char *named = pk_format(OPERATIONS, size, "op");
	char *unnamed = pk_format(OPERATIONS, size, UNNAMED_OPERATIONS);
	int r = named && unnamed
			? convert_table(file, db, "rocpd_op", (const char *[]){ named, unnamed },
					visit_operation, err)
			: pk_fail_nomem(err);

	free(named);
	free(unnamed);
	return r;
}

static int convert_calls(struct rpd *file, struct pk_db *db, struct pk_error *err)
{
	/* From schema 3 on, arguments have a table of their own. */
	const char *const sql[] = { CALLS "api", pk_db_has(db, "rocpd_ustring")
							 ? CALLS UNNAMED_CALLS("NULL AS args")
							 : CALLS UNNAMED_CALLS(TEXT_OF(args)) };

	return convert_table(file, db, "rocpd_api", sql, visit_call, err);
}

static int convert(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err)
{
	struct rpd file = { .emitter = emitter };
	int r = pk_db_each(db, "rocpd_api", "SELECT min(pid) <> max(pid) FROM rocpd_api",
			   note_processes, &file, err);

	if (r == 0)
		r = convert_operations(&file, db, err);
	if (r == 0)
		r = convert_calls(&file, db, err);
	if (r == 0)
		r = pk_db_count_unshown_in(db, "rocpd_monitor", "monitor samples", err);
	if (r == 0)
		r = pk_db_count_unshown_in(db, "rocpd_stackframe", "stack frames", err);
	pk_launches_free(&file.launches);
	return r;
}

static bool recognise(const struct pk_db *db)
{
	return pk_db_has(db, "rocpd_op") && pk_db_has(db, "rocpd_api");
}

const struct pk_db_kind pk_rpd_kind = { recognise, convert };
