/* SPDX-License-Identifier: MIT */
/* mapfile.csv: perfmon's lists each platform's files, and perf's maps processors to folders. */
#pragma once

#include "common/buf.h"
#include "common/error.h"
#include "common/names.h"
#include "libperfevents/pool.h"

/* The event files come first, in the order that they are converted in. */
enum pk_ev_role {
	PK_EV_ATOM,
	PK_EV_CORE,
	PK_EV_LOWPOWER,
	PK_EV_UNCORE,
	PK_EV_EXPERIMENTAL,
	PK_EV_LATENCY,
	PK_EV_MATRIX,
	PK_EV_BIT_NOTES,
	PK_EV_ROLES,
};

struct pk_ev_platform {
	const char *name;  /* "SKL" */
	const char *model; /* "skylake" */
	const char *version;
	const char *files[PK_EV_ROLES]; /* "SKL/events/skylake_core.json"; or NULL */
	struct pk_names processors;	/* "GenuineIntel-6-4E" */
	bool is_left_out;
};

/* A zeroed mapfile is empty. */
struct pk_ev_mapfile {
	struct pk_ev_pool pool;
	struct pk_ev_platform *platforms; /* ordered by model */
	size_t count, capacity;
};

/* text ends with a NUL after len bytes. Free the mapfile whatever the result. */
int pk_ev_mapfile_parse(struct pk_ev_mapfile *map, const char *text, size_t len, const char *name,
			const struct pk_hooks *hooks, struct pk_error *err);
/* The same for the mapfile at the top of a checkout. */
int pk_ev_mapfile_read(struct pk_ev_mapfile *map, const char *perfmon, const struct pk_hooks *hooks,
		       struct pk_error *err);
/* Adds perf's line for a platform. */
void pk_ev_mapfile_print(const struct pk_ev_platform *platform, struct pk_buf *out);
void pk_ev_mapfile_free(struct pk_ev_mapfile *map);

/* The core PMU of the events in one of a hybrid platform's files; else NULL. */
const char *pk_ev_hybrid_unit(const struct pk_ev_platform *platform, enum pk_ev_role role);
/* The role's word in the EventType column. */
const char *pk_ev_role_name(enum pk_ev_role role);
