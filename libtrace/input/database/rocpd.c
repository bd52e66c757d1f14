/* SPDX-License-Identifier: MIT */
/* rocpd, the database of rocprofv3. Its views outlast its tables' layouts, so they are read. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/input/database/database.h"
#include "libtrace/input/database/launches.h"
#include "libtrace/input/rocprofv3.h"

/* The first columns of every query for events. */
enum {
	GUID,
	PID,
	START,
	END,
	STACK_ID, /* what the other formats call the correlation id */
	NAME,
	OWN_COLUMNS
};

/* A ROCTx range is named after the function that made it, and has the user's text here. */
#define MESSAGE_OR_NAME                                               \
	"coalesce(CASE WHEN extdata <> '{}' AND json_valid(extdata) " \
	"THEN json_extract(extdata, '$.message') END, name)"

struct rocpd {
	struct pk_emitter *emitter;
	struct pk_names guids; /* of the processes, as `rocpd merge` puts several in a file */
	int64_t *ranks;
	size_t rank_capacity;
	struct pk_launches launches;
	int64_t rows; /* that the current query gave */
};

struct row {
	struct pk_new_event event;
	size_t process;
	int64_t pid;
	int64_t launch;
};

static ssize_t find_process(struct rocpd *file, struct pk_db *db, struct pk_error *err)
{
	struct pk_span guid = pk_db_text(db, GUID);
	size_t count = file->guids.count;
	ssize_t number = pk_names_add(&file->guids, guid.at, guid.len);

	if (number < 0 || PK_GROW(file->ranks, file->rank_capacity, count + 1) < 0)
		return pk_fail_nomem(err);
	file->ranks[count] = -1;
	return number;
}

static int note_process(void *context, struct pk_db *db, struct pk_error *err)
{
	struct rocpd *file = context;
	ssize_t process = find_process(file, db, err);
	struct pk_span text = pk_db_text(db, 1);
	uint64_t rank;

	if (process >= 0 && pk_parse_u64(text.at, text.len, &rank) && rank <= INT32_MAX)
		file->ranks[process] = (int64_t)rank;
	return (int)PK_MIN(process, 0);
}

static int read_processes(struct rocpd *file, struct pk_db *db, struct pk_error *err)
{
	static const char *const variables[] = { PK_RANK_VARIABLES };
	struct pk_buf sql = { 0 };
	int r;

	pk_buf_puts(&sql, "SELECT guid, CASE WHEN json_valid(environment) THEN coalesce(");
	for (size_t i = 0; i < PK_COUNT(variables); i++)
		pk_buf_printf(&sql, "%sjson_extract(environment, '$.%s')", i ? ", " : "",
			      variables[i]);
	pk_buf_puts(&sql, ") END FROM rocpd_info_process");
	r = sql.failed ? pk_fail_nomem(err)
		       : pk_db_each(db, "rocpd_info_process", sql.data, note_process, file, err);
	pk_buf_free(&sql);
	return r;
}

static int64_t read_launch(struct pk_db *db, int column, size_t process)
{
	int64_t stack_id = pk_db_int_or(db, column, 0);

	return stack_id > 0 ? (int64_t)pk_v3_unique_id(process, stack_id) : PK_NO_LAUNCH;
}

static int note_call(void *context, struct pk_db *db, struct pk_error *err)
{
	struct rocpd *file = context;
	ssize_t process = find_process(file, db, err);

	if (process < 0)
		return (int)process;
	return pk_launches_note_call(&file->launches, read_launch(db, 1, process), err);
}

static int read_row(struct rocpd *file, struct pk_db *db, struct row *row, struct pk_error *err)
{
	ssize_t process = find_process(file, db, err);
	uint64_t start = pk_db_time(db, START), end = pk_db_time(db, END);

	*row = (struct row){ .event.name = pk_db_text(db, NAME),
			     .process = (size_t)process,
			     .pid = pk_db_int(db, PID),
			     .launch = read_launch(db, STACK_ID, process) };
	pk_db_set_row_error(db, pk_slice_set_times(&row->event, start, end));
	file->rows++;
	return (int)PK_MIN(process, 0);
}

/* Two hosts may give the same pid, so a later process has its number in the key. */
static int add_track(struct rocpd *file, const struct row *row, const struct pk_track_alias *alias,
		     const char *name, const char *thread, struct pk_error *err)
{
	char key[128];
	int track;

	snprintf(key, sizeof(key), "%s #%zu", name, row->process + 1);
	track = pk_emit_track(file->emitter, pk_span_of(row->process ? key : name),
			      pk_span_of(thread), err);
	if (track < 0)
		return track;
	pk_emit_alias_track(file->emitter, track, alias);
	pk_emit_process_name(file->emitter, track, pk_span_of(name));
	pk_emit_process_rank(file->emitter, track, file->ranks[row->process]);
	if (file->guids.count > 1)
		pk_emit_process_worker(file->emitter, track, (uint32_t)row->process);
	return track;
}

static int thread_track(struct rocpd *file, const struct row *row, int64_t tid,
			struct pk_error *err)
{
	const struct pk_track_alias alias = { 'T', row->process, row->pid, tid };
	int track = pk_emit_find_track(file->emitter, &alias);
	char process[64], thread[32];

	if (track >= 0)
		return track;
	snprintf(process, sizeof(process), "CPU (pid %" PRId64 ")", row->pid);
	snprintf(thread, sizeof(thread), "%" PRId64, tid);
	return add_track(file, row, &alias, process, thread, err);
}

static int stream_track(struct rocpd *file, const struct row *row, int64_t gpu, int64_t stream,
			struct pk_error *err)
{
	const struct pk_track_alias alias = { 'S', row->process, gpu, stream };
	int track = pk_emit_find_track(file->emitter, &alias);
	char process[64], thread[32];

	if (track >= 0)
		return track;
	snprintf(process, sizeof(process), "GPU %" PRId64, gpu);
	snprintf(thread, sizeof(thread), "stream %" PRId64, stream);
	track = add_track(file, row, &alias, process, thread, err);
	if (track < 0)
		return track;
	pk_emit_track_is_flat(file->emitter, track);
	pk_emit_track_order(file->emitter, track, stream);
	pk_emit_process_order(file->emitter, track, PK_MIN(gpu, INT32_MAX) + 1);
	return track;
}

static int emit_device_work(struct rocpd *file, struct row *row, int64_t gpu, int64_t stream,
			    struct pk_error *err)
{
	row->event.track = stream_track(file, row, gpu, stream, err);
	if (row->event.track < 0)
		return row->event.track;
	pk_emit_arg_stream(file->emitter, gpu, stream);
	return pk_launches_emit_work(&file->launches, file->emitter, &row->event, row->launch, err);
}

static int visit_kernel(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		GPU = OWN_COLUMNS,
		STREAM,
		NEW_NAME,
		FIRST_ARG
	};
	static const char *const args[] = { "dispatch_id",	"queue_id",
					    "grid_size_x",	"grid_size_y",
					    "grid_size_z",	"workgroup_size_x",
					    "workgroup_size_y", "workgroup_size_z" };
	struct rocpd *file = context;
	int64_t gpu = pk_db_int(db, GPU), stream = pk_db_int_or(db, STREAM, 0);
	int64_t values[PK_COUNT(args)];
	struct pk_span new_name = pk_db_text(db, NEW_NAME);
	struct row row;
	int r = read_row(file, db, &row, err);

	for (size_t i = 0; i < PK_COUNT(args); i++)
		values[i] = pk_db_int_or(db, FIRST_ARG + (int)i, -1);
	if (r < 0 || pk_db_has_row_error(db))
		return r;
	for (size_t i = 0; i < PK_COUNT(args); i++)
		if (values[i] >= 0)
			pk_emit_arg_signed(file->emitter, args[i], values[i]);
	if (new_name.len) {
		pk_emit_arg_text(file->emitter, "kernel_name", row.event.name);
		row.event.name = new_name;
	}
	row.event.category = pk_span_of("kernel");
	return emit_device_work(file, &row, gpu, stream, err);
}

static int visit_copy(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		GPU = OWN_COLUMNS,
		STREAM,
		BYTES
	};
	struct rocpd *file = context;
	int64_t gpu = pk_db_int(db, GPU), stream = pk_db_int_or(db, STREAM, 0);
	int64_t bytes = pk_db_int_or(db, BYTES, 0);
	struct row row;
	int r = read_row(file, db, &row, err);

	if (r < 0 || pk_db_has_row_error(db))
		return r;
	pk_emit_arg_signed(file->emitter, "bytes", bytes);
	row.event.category = pk_span_of("gpu_memcpy");
	return emit_device_work(file, &row, gpu, stream, err);
}

/* As for rocprofv3's JSON, where HIP_RUNTIME_API_EXT is hip_api. */
static struct pk_span short_category(struct pk_span category)
{
	for (size_t array = PK_V3_MARKER_CALLS; pk_v3_array_name(array); array++) {
		struct pk_span name = pk_span_of(pk_v3_array_name(array));
		char family[16];

		snprintf(family, sizeof(family), "%.*s", (int)(name.len - strlen("api")), name.at);
		if (pk_span_starts_like(category, family))
			return pk_v3_category(name);
	}
	return category;
}

/* Returns 1, or 0 if the row is spoilt. */
static int read_host_row(struct rocpd *file, struct pk_db *db, struct row *row,
			 struct pk_error *err)
{
	enum {
		TID = OWN_COLUMNS,
		CATEGORY
	};
	int64_t tid = pk_db_int(db, TID);
	int r = read_row(file, db, row, err);

	if (r < 0 || pk_db_has_row_error(db))
		return r;
	row->event.category = short_category(pk_db_text(db, CATEGORY));
	row->event.track = thread_track(file, row, tid, err);
	return row->event.track < 0 ? row->event.track : 1;
}

static int visit_region(void *context, struct pk_db *db, struct pk_error *err)
{
	struct rocpd *file = context;
	struct row row;
	int r = read_host_row(file, db, &row, err);

	if (r <= 0)
		return r;
	if (pk_span_is_like(row.event.category, "user_annotation"))
		row.launch = PK_NO_LAUNCH;
	return pk_launches_emit_call(&file->launches, file->emitter, &row.event, row.launch, err);
}

static int visit_sample(void *context, struct pk_db *db, struct pk_error *err)
{
	struct rocpd *file = context;
	struct row row;
	int r = read_host_row(file, db, &row, err);

	return r <= 0 ? r : pk_emit_instant(file->emitter, &row.event, err);
}

/* A view leaves out the rows of its table that refer to something absent. */
static int convert_view(struct rocpd *file, struct pk_db *db, const char *table, const char *sql,
			pk_db_row_fn visit, struct pk_error *err)
{
	size_t losses = file->emitter->source->loss_count;
	char kind[128];
	int64_t count;
	int r;

	file->rows = 0;
	r = pk_db_each(db, table, sql, visit, file, err);
	if (r < 0 || file->emitter->source->loss_count > losses)
		return r;
	count = pk_db_count(db, table, NULL, err);
	if (count <= file->rows)
		return (int)PK_MIN(count, 0);
	(void)snprintf(kind, sizeof(kind), "rows of %s that lack a thread, a device or a name",
		       table);
	/* Without its kernels a run would seem faster than it was. */
	if (visit == visit_kernel)
		return pk_emit_loss(file->emitter, count - file->rows, -1, err,
				    "cannot read %s (%" PRId64 ")", kind, count - file->rows);
	pk_emit_unshown(file->emitter, kind, count - file->rows);
	return 0;
}

static int convert_kernels(struct rocpd *file, struct pk_db *db, struct pk_error *err)
{
	/* region is the ROCTx range after which --kernel-rename calls a kernel. */
	char *sql = pk_format(
		"SELECT guid, pid, start, end, stack_id, name, agent_type_index, stream_id, %s, %s, "
		"queue_id, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z FROM kernels",
		pk_db_has_column(db, "kernels", "region") ? "nullif(region, name)" : "NULL",
		pk_db_has_column(db, "kernels", "dispatch_id") ? "dispatch_id" : "NULL");
	int r = sql ? convert_view(file, db, "rocpd_kernel_dispatch", sql, visit_kernel, err)
		    : pk_fail_nomem(err);

	free(sql);
	return r;
}

static int convert_events(struct rocpd *file, struct pk_db *db, struct pk_error *err)
{
	static const struct {
		const char *table, *sql;
		pk_db_row_fn visit;
	} views[] = {
		/* A copy is shown under the GPU that it writes to, or else the one that it reads.
		 */
		{ "rocpd_memory_copy",
		  "SELECT guid, pid, start, end, stack_id, name, CASE dst_agent_type WHEN 'GPU' THEN "
		  "dst_agent_type_index ELSE src_agent_type_index END AS gpu, stream_id, size "
		  "FROM memory_copies",
		  visit_copy },
		{ "rocpd_region",
		  "SELECT guid, pid, start, end, stack_id, " MESSAGE_OR_NAME
		  ", tid, category FROM regions",
		  visit_region },
		{ "rocpd_sample",
		  "SELECT guid, pid, timestamp, timestamp, stack_id, " MESSAGE_OR_NAME
		  ", tid, category FROM samples",
		  visit_sample },
	};
	int r = convert_kernels(file, db, err);

	for (size_t i = 0; r == 0 && i < PK_COUNT(views); i++)
		r = convert_view(file, db, views[i].table, views[i].sql, views[i].visit, err);
	return r;
}

static int take_model(void *emitter, struct pk_db *db, struct pk_error *err)
{
	(void)err;
	if (pk_span_equals(pk_db_text(db, 0), "GPU"))
		pk_emit_device(emitter, pk_db_int_or(db, 1, 0), pk_db_text(db, 2));
	return 0;
}

static int convert(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err)
{
	struct rocpd file = { .emitter = emitter };
	int r = read_processes(&file, db, err);

	if (r == 0)
		r = pk_db_scan(db, "rocpd_info_agent", "?type ?type_index ?product_name|?name",
			       NULL, take_model, emitter, err);
	if (r == 0)
		r = pk_db_each(
			db, "regions",
			"SELECT guid, stack_id FROM regions WHERE category NOT LIKE 'MARKER%'",
			note_call, &file, err);
	if (r == 0)
		r = convert_events(&file, db, err);
	if (r == 0)
		r = pk_db_count_unshown_in(db, "rocpd_memory_allocate", "memory allocations", err);
	if (r == 0)
		r = pk_db_count_unshown_in(db, "rocpd_pmc_event", "counter values", err);
	pk_names_free(&file.guids);
	pk_launches_free(&file.launches);
	free(file.ranks);
	return r;
}

static bool recognise(const struct pk_db *db)
{
	return pk_db_has(db, "rocpd_kernel_dispatch");
}

const struct pk_db_kind pk_rocpd_kind = { recognise, convert };
