/* SPDX-License-Identifier: MIT */
/*
 * Who is who in an nsys export: processes, ranks, threads, streams and NVTX domains. The file also
 * holds environments and command lines, of which only a rank and programs' names may leave it.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/input/database/nsys.h"

#define ID_BITS 24
#define ID_MASK ((1U << ID_BITS) - 1)
#define NVTX_NAME_THREAD 39
#define MPI_RANK_PREFIX "MPI Rank "
#define KEY_SIZE 96

struct owned_track {
	int track;
	uint32_t process;
};

static unsigned pid_of(uint64_t thread)
{
	return thread >> ID_BITS & ID_MASK;
}

struct pk_nsys_process *pk_nsys_process(struct pk_nsys *nsys, uint64_t thread)
{
	size_t count = nsys->process_ids.count;
	uint64_t id = thread >> ID_BITS;
	ssize_t number;

	if (count && nsys->processes[nsys->last_process].id == id)
		return &nsys->processes[nsys->last_process];
	if (PK_GROW(nsys->processes, nsys->process_capacity, count + 1) < 0)
		return NULL;
	nsys->processes[count] = (struct pk_nsys_process){ id, .rank = -1, .first_launch = -1 };
	number = pk_names_add(&nsys->process_ids, &id, sizeof(id));
	if (number < 0)
		return NULL;
	nsys->last_process = number;
	return &nsys->processes[number];
}

/* The emitter leaves out a track that only gets a name. */
static int track_of_thread(struct pk_nsys *nsys, enum pk_nsys_track kind, uint64_t thread,
			   struct pk_error *err)
{
	char process[KEY_SIZE], key[KEY_SIZE];
	unsigned tid = thread & ID_MASK, machine = (unsigned)(thread >> 2 * ID_BITS);

	(void)snprintf(process, sizeof(process),
		       machine != 1 ? "CPU (pid %u of machine %u)" : "CPU (pid %u)", pid_of(thread),
		       machine);
	(void)snprintf(key, sizeof(key), kind == PK_NSYS_THREAD ? "%u" : "tid %u (ranges)", tid);
	return pk_emit_track(nsys->emitter, pk_span_of(process), pk_span_of(key), err);
}

/* A process's GPUs follow it. */
static int place_track(struct pk_nsys *nsys, int track, const struct pk_track_alias *alias,
		       struct pk_error *err)
{
	struct pk_nsys_process *process = pk_nsys_process(nsys, alias->process);
	bool is_stream = alias->kind == PK_NSYS_STREAM;

	if (!process)
		return pk_fail_nomem(err);
	process->has_events = true;
	process->has_gpu_work |= is_stream;
	pk_buf_add(&nsys->tracks,
		   &(struct owned_track){ track, (uint32_t)(process - nsys->processes) },
		   sizeof(struct owned_track));
	pk_emit_alias_track(nsys->emitter, track, alias);
	pk_emit_process_rank(nsys->emitter, track, process->rank);
	pk_emit_process_order(nsys->emitter, track,
			      (int64_t)(process->id << 16) +
				      (is_stream ? 1 + (int64_t)(alias->device & 0x7fff) : 0));
	pk_emit_track_order(nsys->emitter, track,
			    (int64_t)(alias->thread << 1) + (alias->kind == PK_NSYS_FREE_RANGES));
	return track;
}

int pk_nsys_host_track(struct pk_nsys *nsys, enum pk_nsys_track kind, uint64_t thread,
		       struct pk_error *err)
{
	const struct pk_track_alias alias = { kind, thread, 0, thread & ID_MASK };
	int track = pk_emit_find_track(nsys->emitter, &alias);

	if (track >= 0)
		return track;
	track = track_of_thread(nsys, kind, thread, err);
	return track < 0 ? track : place_track(nsys, track, &alias, err);
}

/* Processes that no rank tells apart may each have a GPU 0. All but the first add their pid. */
static int name_device(struct pk_nsys *nsys, int track, uint64_t process, int64_t device)
{
	const struct pk_nsys_process *owner = pk_nsys_process(nsys, process);
	const int64_t shared[] = { owner ? owner->rank : -1, device };
	const uint64_t own[] = { process, device, 0 };
	size_t count = nsys->device_names.count;
	char name[KEY_SIZE];
	bool is_taken;

	if (pk_names_find(&nsys->device_names, own, sizeof(own)) >= 0)
		return 0;
	if (!owner || pk_names_add(&nsys->device_names, shared, sizeof(shared)) < 0)
		return -ENOMEM;
	is_taken = nsys->device_names.count == count;
	(void)snprintf(name, sizeof(name), is_taken ? "GPU %" PRId64 " (pid %u)" : "GPU %" PRId64,
		       device, pid_of(process));
	pk_emit_process_name(nsys->emitter, track, pk_span_of(name));
	return pk_names_add(&nsys->device_names, own, sizeof(own)) < 0 ? -ENOMEM : 0;
}

int pk_nsys_stream_track(struct pk_nsys *nsys, uint64_t process, int64_t device, int64_t stream,
			 struct pk_error *err)
{
	const struct pk_track_alias alias = { PK_NSYS_STREAM, process, device, stream };
	int track = pk_emit_find_track(nsys->emitter, &alias);
	char gpu[KEY_SIZE];

	if (track >= 0)
		return track;
	(void)snprintf(gpu, sizeof(gpu), "GPU %" PRId64 " of %" PRIu64, device, process >> ID_BITS);
	track = pk_emit_stream_track(nsys->emitter, gpu, stream, err);
	if (track < 0)
		return track;
	if (name_device(nsys, track, process, device) < 0)
		return pk_fail_nomem(err);
	return place_track(nsys, track, &alias, err);
}

static struct pk_span before(struct pk_span text, const char *mark)
{
	const char *end = text.len ? pk_span_find(text, mark) : NULL;

	return end ? pk_span_between(text.at, end) : text;
}

/* A name may be a whole command line. */
static struct pk_span program_of(struct pk_span command)
{
	struct pk_span path = before(before(before(command, " "), "\t"), "\n");
	const char *slash;

	path.len = path.len ? strnlen(path.at, path.len) : 0;
	slash = path.len ? memrchr(path.at, '/', path.len) : NULL;
	return slash ? pk_span_between(slash + 1, pk_span_end(path)) : path;
}

static int name_process(void *context, struct pk_db *db, struct pk_error *err)
{
	struct pk_nsys *nsys = context;
	uint64_t process = pk_db_int_or(db, 0, 0);
	struct pk_span program = program_of(pk_db_text(db, 1));
	int track = track_of_thread(nsys, PK_NSYS_THREAD, process, err);
	char name[KEY_SIZE];

	if (track < 0 || !program.len)
		return track;
	(void)snprintf(name, sizeof(name), "%.*s (pid %u)", PK_QUOTED(program), pid_of(process));
	pk_emit_process_name(nsys->emitter, track, pk_span_of(name));
	return 0;
}

static int name_thread(struct pk_nsys *nsys, uint64_t thread, struct pk_span name,
		       struct pk_error *err)
{
	int track = track_of_thread(nsys, PK_NSYS_THREAD, thread, err);

	if (track >= 0)
		pk_emit_track_name(nsys->emitter, track, name);
	return track;
}

/* The system names the main thread after the command, and other threads may inherit that. */
static int take_system_name(void *context, struct pk_db *db, struct pk_error *err)
{
	uint64_t thread = pk_db_int_or(db, 0, 0);
	struct pk_span name = pk_db_string(db, PK_NSYS_STRINGS, 1);
	bool is_command = (thread & ID_MASK) == pid_of(thread) || pk_span_opens_with(name, '/');

	return name_thread(context, thread, is_command ? program_of(name) : before(name, " -"),
			   err);
}

static int set_rank(struct pk_nsys *nsys, uint64_t thread, int64_t rank, struct pk_error *err)
{
	struct pk_nsys_process *process = pk_nsys_process(nsys, thread);

	if (!process)
		return pk_fail_nomem(err);
	if (process->rank < 0)
		process->rank = rank;
	return 0;
}

static int take_mpi_rank(void *context, struct pk_db *db, struct pk_error *err)
{
	int64_t thread = pk_db_int(db, 0), rank = pk_db_int(db, 1);

	return pk_db_has_row_error(db) ? 0 : set_rank(context, thread, rank, err);
}

/* The number that follows the prefix to the end of the text, or -1. */
static int64_t rank_after(struct pk_span text, const char *prefix)
{
	size_t len = strlen(prefix);
	uint64_t rank;

	if (!pk_span_has_prefix(text, prefix) ||
	    !pk_parse_u64(text.at + len, text.len - len, &rank))
		return -1;
	return rank <= INT32_MAX ? (int64_t)rank : -1;
}

static int name_domain(struct pk_nsys *nsys, uint64_t thread, int64_t domain, struct pk_span name)
{
	const uint64_t id[] = { thread >> ID_BITS, domain };
	ssize_t named, number;

	if (!name.len)
		return 0;
	if (PK_GROW(nsys->domains, nsys->domain_capacity, nsys->domain_ids.count + 1) < 0)
		return -ENOMEM;
	named = pk_names_add(&nsys->domain_names, name.at, name.len);
	number = named < 0 ? named : pk_names_add(&nsys->domain_ids, id, sizeof(id));
	if (number < 0)
		return -ENOMEM;
	nsys->domains[number] = named;
	return 0;
}

struct pk_span pk_nsys_domain(const struct pk_nsys *nsys, uint64_t thread, int64_t domain)
{
	const uint64_t id[] = { thread >> ID_BITS, domain };
	ssize_t number = domain ? pk_names_find(&nsys->domain_ids, id, sizeof(id)) : -1;
	struct pk_span name = { 0 };

	if (number >= 0)
		name.at = pk_names_get(&nsys->domain_names, nsys->domains[number], &name.len);
	return name;
}

static int take_nvtx_name(void *context, struct pk_db *db, struct pk_error *err)
{
	enum {
		TYPE,
		THREAD,
		DOMAIN,
		TEXT,
		TEXT_ID
	};
	struct pk_nsys *nsys = context;
	uint64_t thread = pk_db_int_or(db, THREAD, 0);
	struct pk_span name = pk_db_text(db, TEXT);
	int r;

	if (!name.at)
		name = pk_db_string(db, PK_NSYS_STRINGS, TEXT_ID);
	if (pk_db_int(db, TYPE) != NVTX_NAME_THREAD)
		return name_domain(nsys, thread, pk_db_int_or(db, DOMAIN, 0), name) < 0
			       ? pk_fail_nomem(err)
			       : 0;
	r = set_rank(nsys, thread, rank_after(name, MPI_RANK_PREFIX), err);
	return r < 0 ? r : name_thread(nsys, thread, name, err);
}

static int take_model(void *context, struct pk_db *db, struct pk_error *err)
{
	const struct pk_nsys *nsys = context;

	(void)err;
	pk_emit_device(nsys->emitter, pk_db_int_or(db, 0, 0), pk_db_text(db, 1));
	return 0;
}

int pk_nsys_read_names(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err)
{
	static const struct {
		const char *table, *columns, *condition;
		pk_db_row_fn take;
	} sources[] = {
		{ "PROCESSES", "?globalPid ?name", NULL, name_process },
		{ "ThreadNames", "?globalTid ?nameId", NULL, take_system_name },
		{ "TARGET_INFO_GPU", "?cuDevice|?id ?name", NULL, take_model },
		{ "MPI_RANKS", "globalTid rank", NULL, take_mpi_rank },
		{ "NVTX_EVENTS", "eventType globalTid ?domainId ?text ?textId",
		  "eventType = 39 OR eventType = 75", take_nvtx_name },
	};
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(sources); i++)
		r = pk_db_scan(db, sources[i].table, sources[i].columns, sources[i].condition,
			       sources[i].take, nsys, err);
	return r;
}

/* Entries are parted by NUL in older exports, and by a semicolon in newer ones. */
static int64_t variable_as_rank(struct pk_span environment, const char *variable)
{
	char prefix[KEY_SIZE];
	int64_t rank = -1;

	(void)snprintf(prefix, sizeof(prefix), "%s=", variable);
	for (size_t start = 0, end = 0; rank < 0 && start < environment.len; start = ++end) {
		while (end < environment.len && environment.at[end] && environment.at[end] != ';')
			end++;
		rank = rank_after((struct pk_span){ environment.at + start, end - start }, prefix);
	}
	return rank;
}

static int take_launcher_rank(void *emitter, struct pk_db *db, struct pk_error *err)
{
	static const char *const variables[] = { PK_RANK_VARIABLES };
	struct pk_span environment = pk_db_text(db, 0);
	int64_t rank = -1;

	(void)err;
	for (size_t i = 0; rank < 0 && i < PK_COUNT(variables); i++)
		rank = variable_as_rank(environment, variables[i]);
	if (rank >= 0)
		pk_emit_rank(emitter, rank);
	return 0;
}

/*
 * Workers that torchrun starts inside nsys have no rank. Only collectives tell them from one worker
 * with helpers, whose file is one trace and may have its rank in its name.
 */
int pk_nsys_part_workers(struct pk_nsys *nsys, struct pk_error *err)
{
	const struct owned_track *tracks = (const struct owned_track *)nsys->tracks.data;
	size_t workers = 0;

	if (nsys->tracks.failed)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < nsys->process_ids.count; i++)
		workers += nsys->processes[i].has_collectives;
	for (size_t i = 0; workers > 1 && i < nsys->tracks.len / sizeof(*tracks); i++)
		if (nsys->processes[tracks[i].process].has_gpu_work)
			pk_emit_process_worker(nsys->emitter, tracks[i].track, tracks[i].process);
	return 0;
}

/* The environment is that of nsys itself, so it speaks for no more than one worker. */
int pk_nsys_read_launcher_rank(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err)
{
	size_t with_events = 0, with_gpu_work = 0;

	for (size_t i = 0; i < nsys->process_ids.count; i++) {
		if (nsys->processes[i].rank >= 0)
			return 0;
		with_events += nsys->processes[i].has_events;
		with_gpu_work += nsys->processes[i].has_gpu_work;
	}
	if ((with_gpu_work ? with_gpu_work : with_events) > 1)
		return 0;
	return pk_db_scan(db, "TARGET_INFO_SYSTEM_ENV", "value", "name = 'DeviceEnvironment'",
			  take_launcher_rank, nsys->emitter, err);
}

void pk_nsys_free(struct pk_nsys *nsys)
{
	pk_launches_free(&nsys->launches);
	pk_names_free(&nsys->process_ids);
	pk_names_free(&nsys->device_names);
	pk_names_free(&nsys->domain_ids);
	pk_names_free(&nsys->domain_names);
	pk_id_map_free(&nsys->nccl_layouts);
	pk_id_map_free(&nsys->nccl_sizes);
	pk_buf_free(&nsys->tracks);
	free(nsys->processes);
	free(nsys->domains);
}
