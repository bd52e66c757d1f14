/* SPDX-License-Identifier: MIT */
/*
 * The reader of Nsight Systems' SQLite exports. A thread's id there has 16 bits of machine, 24 of
 * pid and 24 of tid; a process's is the same with tid 0.
 */
#pragma once

#include "libtrace/input/database/database.h"
#include "libtrace/input/database/launches.h"
#include "libtrace/input/id_map.h"

#define PK_NSYS_STRINGS "StringIds"

struct pk_nsys_process {
	uint64_t id;
	int64_t rank;	      /* -1 if unknown */
	int64_t first_launch; /* what is added to its correlation ids; -1 until it has one */
	bool has_events, has_gpu_work, has_collectives;
};

struct pk_nsys {
	struct pk_emitter *emitter;
	int64_t epoch_ns, duration_ns; /* of the session; 0 if unknown */
	struct pk_launches launches;

	struct pk_names process_ids;
	struct pk_nsys_process *processes;
	size_t process_capacity, last_process;
	int64_t launching_processes;
	struct pk_buf tracks;	      /* each with its process */
	struct pk_names device_names; /* that are taken, each with its rank */

	struct pk_names domain_ids, domain_names;
	size_t *domains; /* for each of the ids, the number of its name */
	size_t domain_capacity;

	struct pk_id_map nccl_layouts, nccl_sizes; /* by schema and field, and by group */
};

/* After --ts-normalize a time is a Unix time. No session lasts half as long as Unix has. */
static inline int64_t pk_nsys_time(const struct pk_nsys *nsys, int64_t time)
{
	return time > nsys->epoch_ns / 2 ? time - nsys->epoch_ns : time;
}

static inline struct pk_span pk_nsys_name(struct pk_db *db, int column)
{
	struct pk_span name = pk_db_string(db, PK_NSYS_STRINGS, column);

	return name.len ? name : pk_span_of("(unnamed)");
}

enum pk_nsys_track {
	PK_NSYS_THREAD,
	PK_NSYS_FREE_RANGES, /* those that a thread starts, and that need not nest */
	PK_NSYS_STREAM,
};

/* nsys_tracks.c: the first comes before any event. The next two return a track. */
int pk_nsys_read_names(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err);
int pk_nsys_host_track(struct pk_nsys *nsys, enum pk_nsys_track kind, uint64_t thread,
		       struct pk_error *err);
int pk_nsys_stream_track(struct pk_nsys *nsys, uint64_t process, int64_t device, int64_t stream,
			 struct pk_error *err);
/* Finds or adds the process of a thread. It is lent until the next call; or NULL. */
struct pk_nsys_process *pk_nsys_process(struct pk_nsys *nsys, uint64_t thread);
/* Empty if the thread's process gave that NVTX domain no name. */
struct pk_span pk_nsys_domain(const struct pk_nsys *nsys, uint64_t thread, int64_t domain);
/* Once the events are known: gives the file the launcher's rank, if that can be trusted. */
int pk_nsys_read_launcher_rank(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err);
/* Likewise: gives each of several workers without a rank a trace of its own. */
int pk_nsys_part_workers(struct pk_nsys *nsys, struct pk_error *err);
void pk_nsys_free(struct pk_nsys *nsys);

/* nsys_mpi.c */
int pk_nsys_convert_mpi(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err);
bool pk_nsys_is_mpi_table(const char *table);

/* nsys_nccl.c: the second gives the next event the args in a payload. It returns 0 or -ENOMEM. */
int pk_nsys_read_nccl_schemas(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err);
int pk_nsys_add_nccl_args(struct pk_nsys *nsys, struct pk_span blob, struct pk_span json);
