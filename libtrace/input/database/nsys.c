/* SPDX-License-Identifier: MIT */
/* Turns the rows of an nsys export into slices and flows. It has only the tables that it needs. */
#include "libtrace/input/database/nsys.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "libtrace/json/number.h"

#define SESSION "TARGET_INFO_SESSION_START_TIME"
#define MEMORY "CUDA_GPU_MEMORY_USAGE_EVENTS"
#define CUDA_CALLS "CUPTI_ACTIVITY_KIND_RUNTIME"
/* With backtraces on, a row of this class repeats a call. */
#define NO_REPEATS "eventClass IS NOT 67"
#define DRIVER_CLASS 1
/* Correlation ids have 32 bits, and start anew in each process. */
#define IDS_PER_PROCESS 10000000000

/* Every table of events is read with these columns first, and the GPU's with three more. */
#define HOST "start end globalTid "
#define GPU "start end globalPid correlationId deviceId streamId "
enum {
	START,
	END,
	OWNER,
	HOST_DETAILS,
	CORRELATION = HOST_DETAILS,
	DEVICE,
	STREAM,
	GPU_DETAILS
};

struct table {
	const char *name, *columns, *condition, *category;
	pk_db_row_fn convert;
};

struct reading {
	struct pk_nsys *nsys;
	struct pk_span category;
};

static void read_span(const struct pk_nsys *nsys, struct pk_db *db, struct pk_new_event *slice)
{
	slice->start_ns = pk_nsys_time(nsys, pk_db_int(db, START));
	slice->end_ns = pk_nsys_time(nsys, pk_db_int(db, END));
	pk_db_set_row_error(db, pk_slice_defect(slice));
}

static void read_moment(const struct pk_nsys *nsys, struct pk_db *db, struct pk_new_event *event)
{
	event->start_ns = event->end_ns = pk_nsys_time(nsys, pk_db_int(db, START));
}

static void copy_number(struct pk_emitter *emitter, const char *key, struct pk_db *db, int column)
{
	int64_t number = pk_db_int_or(db, column, INT64_MIN);

	if (number != INT64_MIN)
		pk_emit_arg_signed(emitter, key, number);
}

/* Gives the row's correlation id as one that is unique in the file. */
static int read_launch(struct pk_nsys *nsys, struct pk_db *db, uint64_t owner, int64_t *launch,
		       struct pk_error *err)
{
	int64_t id = pk_db_int_or(db, CORRELATION, 0);
	struct pk_nsys_process *process;

	*launch = PK_NO_LAUNCH;
	if (id <= 0 || id >= IDS_PER_PROCESS)
		return 0;
	process = pk_nsys_process(nsys, owner);
	if (!process)
		return pk_fail_nomem(err);
	if (process->first_launch < 0)
		process->first_launch = IDS_PER_PROCESS * nsys->launching_processes++;
	*launch = process->first_launch + id;
	return 0;
}

static int note_collective(struct pk_nsys *nsys, uint64_t owner)
{
	struct pk_nsys_process *process = pk_nsys_process(nsys, owner);

	if (!process)
		return -ENOMEM;
	process->has_collectives = true;
	return 0;
}

static int emit_work(const struct reading *reading, struct pk_db *db, struct pk_span name,
		     struct pk_error *err)
{
	struct pk_nsys *nsys = reading->nsys;
	struct pk_new_event work = { .category = reading->category, .name = name };
	int64_t process = pk_db_int_or(db, OWNER, 0), device = pk_db_int(db, DEVICE);
	int64_t stream = pk_db_int(db, STREAM), launch;
	int r = read_launch(nsys, db, process, &launch, err);

	read_span(nsys, db, &work);
	if (r < 0 || pk_db_has_row_error(db))
		return r;
	work.track = pk_nsys_stream_track(nsys, process, device, stream, err);
	if (work.track < 0)
		return work.track;
	if (pk_span_has_prefix(name, "nccl") && note_collective(nsys, process) < 0)
		return pk_fail_nomem(err);
	pk_emit_arg_stream(nsys->emitter, device, stream);
	return pk_launches_emit_work(&nsys->launches, nsys->emitter, &work, launch, err);
}

static void copy_extent(struct pk_emitter *emitter, const char *key, struct pk_db *db, int x_column)
{
	char json[3 * PK_DECIMAL_ROOM], *to = json;

	for (int axis = 0; axis < 3; axis++) {
		int64_t size = pk_db_int_or(db, x_column + axis, -1);

		if (size < 0)
			return;
		*to++ = axis ? ',' : '[';
		to = pk_put_u64(to, size);
	}
	*to++ = ']';
	pk_emit_arg_json(emitter, key, pk_span_between(json, to));
}

#define KERNEL_COLUMNS                                                    \
	GPU "demangledName ~gridX ~gridY ~gridZ ~blockX ~blockY ~blockZ " \
	    "~registersPerThread ~staticSharedMemory ~dynamicSharedMemory"

static int convert_kernel(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		NAME = GPU_DETAILS,
		GRID,
		BLOCK = GRID + 3,
		REGISTERS = BLOCK + 3,
		STATIC,
		DYNAMIC
	};
	const struct reading *reading = context;
	struct pk_emitter *emitter = reading->nsys->emitter;
	int64_t fixed = pk_db_int_or(db, STATIC, -1), dynamic = pk_db_int_or(db, DYNAMIC, -1);

	copy_extent(emitter, "grid", db, GRID);
	copy_extent(emitter, "block", db, BLOCK);
	copy_number(emitter, "registers per thread", db, REGISTERS);
	if (fixed >= 0 && dynamic >= 0)
		pk_emit_arg_number(emitter, "shared memory", (uint64_t)fixed + dynamic);
	return emit_work(reading, db, pk_nsys_name(db, NAME), err);
}

static int convert_copy(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		BYTES = GPU_DETAILS,
		KIND,
		FROM,
		TO
	};
	static const char *const names[] = {
		"Memcpy",
		"Memcpy HtoD",
		"Memcpy DtoH",
		"Memcpy HtoA",
		"Memcpy AtoH",
		"Memcpy AtoA",
		"Memcpy AtoD",
		"Memcpy DtoA",
		"Memcpy DtoD",
		"Memcpy HtoH",
		"Memcpy PtoP",
		"Memcpy HtoD (unified)",
		"Memcpy DtoH (unified)",
		"Memcpy DtoD (unified)",
	};
	static const char *const memories[] = { "Pageable",	 "Pinned",  "Device",
						"Array",	 "Managed", "Device Static",
						"Managed Static" };
	const struct reading *reading = context;
	uint64_t kind = pk_db_int_or(db, KIND, 0);
	uint64_t from = pk_db_int_or(db, FROM, -1), to = pk_db_int_or(db, TO, -1);
	const char *name = names[kind < PK_COUNT(names) ? kind : 0];
	char with_memories[64];

	if (from < PK_COUNT(memories) && to < PK_COUNT(memories)) {
		(void)snprintf(with_memories, sizeof(with_memories), "%s (%s -> %s)", name,
			       memories[from], memories[to]);
		name = with_memories;
	}
	copy_number(reading->nsys->emitter, "bytes", db, BYTES);
	return emit_work(reading, db, pk_span_of(name), err);
}

static int convert_fill(void *context, struct pk_db *db, struct pk_error *err)
{
	const struct reading *reading = context;

	copy_number(reading->nsys->emitter, "bytes", db, GPU_DETAILS);
	return emit_work(reading, db, pk_span_of("Memset"), err);
}

static int convert_graph(void *context, struct pk_db *db, struct pk_error *err)
{
	char name[16 + PK_DECIMAL_ROOM];

	(void)snprintf(name, sizeof(name), "Graph %" PRId64, pk_db_int_or(db, GPU_DETAILS, 0));
	return emit_work(context, db, pk_span_of(name), err);
}

/* Returns 1 if the event has its track, and 0 if the row is spoilt. */
static int find_host_track(struct pk_nsys *nsys, struct pk_db *db, enum pk_nsys_track kind,
			   struct pk_new_event *event, struct pk_error *err)
{
	uint64_t thread = pk_db_int_or(db, OWNER, 0);

	if (pk_db_has_row_error(db))
		return 0;
	event->track = pk_nsys_host_track(nsys, kind, thread, err);
	return event->track < 0 ? event->track : 1;
}

static int note_cuda_call(void *context, struct pk_db *db, struct pk_error *err)
{
	struct pk_nsys *nsys = ((struct reading *)context)->nsys;
	struct pk_new_event call;
	int64_t launch;
	int r = read_launch(nsys, db, pk_db_int_or(db, OWNER, 0), &launch, err);

	read_span(nsys, db, &call);
	if (r == 0 && !pk_db_has_row_error(db))
		r = pk_launches_note_call(&nsys->launches, launch, err);
	/* The second reading reports it. */
	pk_db_forgive(db);
	return r;
}

/* "cudaMalloc_v3020" is CUPTI's name for cudaMalloc, but "cuMemAlloc_v2" is the function's own. */
static struct pk_span without_version(struct pk_span name)
{
	size_t end = name.len;

	while (end && pk_is_digit(name.at[end - 1]))
		end--;
	if (name.len - end >= 4 && end > 2 && memcmp(name.at + end - 2, "_v", 2) == 0)
		name.len = end - 2;
	return name;
}

static int convert_cuda_call(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		NAME = CORRELATION + 1,
		CLASS
	};
	const struct reading *reading = context;
	struct pk_nsys *nsys = reading->nsys;
	struct pk_new_event call = { .name = without_version(pk_nsys_name(db, NAME)) };
	int64_t launch;
	int r = read_launch(nsys, db, pk_db_int_or(db, OWNER, 0), &launch, err);

	call.category = pk_db_int_or(db, CLASS, 0) == DRIVER_CLASS ? pk_span_of("cuda_driver")
								   : reading->category;
	read_span(nsys, db, &call);
	if (r == 0)
		r = find_host_track(nsys, db, PK_NSYS_THREAD, &call, err);
	return r <= 0 ? r
		      : pk_launches_emit_call(&nsys->launches, nsys->emitter, &call, launch, err);
}

/* A call that was still running when the session ended has no end. */
static int emit_host_slice(struct pk_nsys *nsys, struct pk_db *db, enum pk_nsys_track kind,
			   struct pk_new_event *slice, struct pk_error *err)
{
	int r;

	if (pk_db_is_null(db, END)) {
		read_moment(nsys, db, slice);
		if (slice->start_ns >= 0)
			slice->end_ns = PK_MAX(slice->start_ns, nsys->duration_ns);
		pk_emit_arg_bool(nsys->emitter, "unfinished", true);
	} else {
		read_span(nsys, db, slice);
	}
	r = find_host_track(nsys, db, kind, slice, err);
	return r <= 0 ? r : pk_emit_slice(nsys->emitter, slice, err);
}

static int emit_mark(struct pk_nsys *nsys, struct pk_db *db, struct pk_new_event *mark,
		     struct pk_error *err)
{
	int r;

	read_moment(nsys, db, mark);
	r = find_host_track(nsys, db, PK_NSYS_THREAD, mark, err);
	return r <= 0 ? r : pk_emit_instant(nsys->emitter, mark, err);
}

static int convert_call(void *context, struct pk_db *db, struct pk_error *err)
{
	const struct reading *reading = context;
	struct pk_new_event call = { .category = reading->category,
				     .name = pk_nsys_name(db, HOST_DETAILS) };

	return emit_host_slice(reading->nsys, db, PK_NSYS_THREAD, &call, err);
}

#define NVTX_COLUMNS                                                                                \
	HOST "eventType ?text ?textId ?domainId ~int64Value|~uint64Value|~int32Value|~uint32Value " \
	     "?binaryData ?jsonText"
enum {
	NVTX_TYPE = HOST_DETAILS,
	NVTX_TEXT,
	NVTX_TEXT_ID,
	NVTX_DOMAIN,
	NVTX_PAYLOAD,
	NVTX_BLOB,
	NVTX_JSON
};

/* Older releases record MPI calls as ranges of a domain. */
static struct pk_new_event describe_nvtx(const struct reading *reading, struct pk_db *db)
{
	struct pk_nsys *nsys = reading->nsys;
	struct pk_new_event event = { .category = reading->category,
				      .name = pk_db_text(db, NVTX_TEXT) };
	struct pk_span domain =
		pk_nsys_domain(nsys, pk_db_int_or(db, OWNER, 0), pk_db_int_or(db, NVTX_DOMAIN, 0));

	if (!event.name.len)
		event.name = pk_nsys_name(db, NVTX_TEXT_ID);
	if (domain.len == 3 && pk_span_has_prefix(domain, "MPI"))
		event.category = pk_span_of("mpi");
	else if (domain.len)
		pk_emit_arg_text(nsys->emitter, "domain", domain);
	if (pk_span_equals(domain, "NCCL") &&
	    pk_nsys_add_nccl_args(nsys, pk_db_text(db, NVTX_BLOB), pk_db_text(db, NVTX_JSON)) < 0)
		nsys->emitter->failed = true;
	copy_number(nsys->emitter, "payload", db, NVTX_PAYLOAD);
	return event;
}

static int convert_nvtx(void *context, struct pk_db *db, struct pk_error *err)
{
	/* The second of each pair is what an imported text file gives. */
	enum {
		MARK = 34,
		TEXT_MARK = 65,
		NESTED = 59,
		TEXT_NESTED = 70,
		FREE = 60,
		TEXT_FREE = 71
	};
	enum {
		NAME_CATEGORY = 33,
		NAME_THREAD = 39,
		NEW_DOMAIN = 75,
		END_DOMAIN = 76
	};
	const struct reading *reading = context;
	struct pk_new_event event;

	switch (pk_db_int(db, NVTX_TYPE)) {
	case MARK:
	case TEXT_MARK:
		event = describe_nvtx(reading, db);
		return emit_mark(reading->nsys, db, &event, err);
	case NESTED:
	case TEXT_NESTED:
		event = describe_nvtx(reading, db);
		return emit_host_slice(reading->nsys, db, PK_NSYS_THREAD, &event, err);
	case FREE:
	case TEXT_FREE:
		event = describe_nvtx(reading, db);
		return emit_host_slice(reading->nsys, db, PK_NSYS_FREE_RANGES, &event, err);
	case NAME_CATEGORY:
	case NAME_THREAD:
	case NEW_DOMAIN:
	case END_DOMAIN:
		return 0;
	default:
		pk_emit_unshown(reading->nsys->emitter, "other NVTX events", 1);
		return 0;
	}
}

/* Kinds 0 and 1 are the host's memory, and operation 0 allocates. The track is the main thread. */
#define MEMORY_TOTALS                                                                     \
	"SELECT start, memKind < 2, globalPid | (globalPid >> 24 & 0xffffff), deviceId, " \
	"sum(CASE memoryOperationType WHEN 0 THEN bytes ELSE -bytes END) OVER ("          \
	"PARTITION BY globalPid, CASE WHEN memKind >= 2 THEN deviceId END "               \
	"ORDER BY start ROWS UNBOUNDED PRECEDING) FROM " MEMORY

/* These are CUDA's allocations, so what a framework has reserved. */
static int convert_allocation(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		IS_HOST = END,
		DEVICE_ID = HOST_DETAILS,
		TOTAL
	};
	struct pk_nsys *nsys = context;
	struct pk_new_event event = { PK_MEMORY_EVENT };
	int64_t total = pk_db_int_or(db, TOTAL, 0);

	total = PK_MAX(total, 0);
	pk_emit_arg_memory(nsys->emitter,
			   pk_db_int_or(db, IS_HOST, 1) ? PK_DEVICE_CPU : PK_DEVICE_GPU,
			   pk_db_int_or(db, DEVICE_ID, 0), total, total);
	return emit_mark(nsys, db, &event, err);
}

/* In the order that launches.h asks for. Of two slices with the same times, the first is outside.
 */
static const struct table tables[] = {
	{ CUDA_CALLS, HOST "correlationId", NO_REPEATS, NULL, note_cuda_call },
	{ "CUPTI_ACTIVITY_KIND_KERNEL", KERNEL_COLUMNS, NULL, "kernel", convert_kernel },
	{ "CUPTI_ACTIVITY_KIND_MEMCPY", GPU "?bytes ?copyKind ?srcKind ?dstKind", NULL,
	  "gpu_memcpy", convert_copy },
	{ "CUPTI_ACTIVITY_KIND_MEMSET", GPU "?bytes", NULL, "gpu_memset", convert_fill },
	{ "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", GPU "?graphId", NULL, "gpu_graph", convert_graph },
	{ "NVTX_EVENTS", NVTX_COLUMNS, NULL, "user_annotation", convert_nvtx },
	{ "CUDNN_EVENTS", HOST "nameId", NULL, "cudnn", convert_call },
	{ "CUBLAS_EVENTS", HOST "nameId", NULL, "cublas", convert_call },
	{ CUDA_CALLS, HOST "correlationId nameId eventClass", NO_REPEATS, "cuda_runtime",
	  convert_cuda_call },
	{ "OSRT_API", HOST "nameId", NULL, "os_runtime", convert_call },
};

static bool is_shown(const char *table)
{
	for (size_t i = 0; i < PK_COUNT(tables); i++)
		if (strcmp(table, tables[i].name) == 0)
			return true;
	return pk_nsys_is_mpi_table(table) || strcmp(table, MEMORY) == 0;
}

static int take_time(void *time, struct pk_db *db, struct pk_error *err)
{
	int64_t ns = pk_db_int_or(db, 0, 0);

	(void)err;
	*(int64_t *)time = PK_MAX(ns, 0);
	return 0;
}

static int read_session(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err)
{
	int r = pk_db_scan(db, SESSION, "utcEpochNs", NULL, take_time, &nsys->epoch_ns, err);

	if (r == 0 && nsys->epoch_ns)
		pk_emit_time_base(nsys->emitter, nsys->epoch_ns);
	else if (r == 0)
		pk_emit_note(nsys->emitter,
			     "it lacks the session's start, so its times count from 0");
	if (r == 0)
		r = pk_db_scan(db, "ANALYSIS_DETAILS", "?duration", NULL, take_time,
			       &nsys->duration_ns, err);
	return r;
}

static int convert(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err)
{
	static const char *const time_columns[] = { "start", "timestamp", NULL };
	struct pk_nsys nsys = { .emitter = emitter };
	int r = read_session(&nsys, db, err);

	if (r == 0)
		r = pk_nsys_read_names(&nsys, db, err);
	if (r == 0)
		r = pk_nsys_read_nccl_schemas(&nsys, db, err);
	for (const struct table *table = tables; r == 0 && table < tables + PK_COUNT(tables);
	     table++)
		r = pk_db_scan(db, table->name, table->columns, table->condition, table->convert,
			       &(struct reading){ &nsys, pk_span_of(table->category) }, err);
	if (r == 0)
		r = pk_nsys_convert_mpi(&nsys, db, err);
	if (r == 0)
		r = pk_db_each(db, MEMORY, MEMORY_TOTALS, convert_allocation, &nsys, err);
	if (r == 0)
		r = pk_nsys_read_launcher_rank(&nsys, db, err);
	if (r == 0)
		r = pk_nsys_part_workers(&nsys, err);
	if (r == 0)
		r = pk_db_count_unshown(db, time_columns, is_shown, err);
	pk_nsys_free(&nsys);
	return r;
}

/* The oldest exports, and those of chosen tables only, lack the session's. */
static bool recognise(const struct pk_db *db)
{
	bool has_known_table = pk_db_has(db, SESSION);

	for (size_t i = 0; pk_db_table_name(db, i); i++)
		has_known_table |= is_shown(pk_db_table_name(db, i));
	return has_known_table && pk_db_has(db, PK_NSYS_STRINGS);
}

const struct pk_db_kind pk_nsys_kind = { recognise, convert };
