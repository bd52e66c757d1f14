/* SPDX-License-Identifier: MIT */
/* Reading a mapfile.csv as perf's build does: a line for each pattern of processors. */
#pragma once

#include "common/error.h"
#include "libperfevents/pool.h"

#define PK_EV_MAPFILE "mapfile.csv"

struct pk_ev_cpu_line {
	const char *pattern;
	const char *folder; /* "" if the line names none */
	uint64_t number;
};

/* All of it lives in the pool. */
struct pk_ev_cpu_map {
	const char *path;
	const char *text;	      /* with LF line ends */
	struct pk_ev_cpu_line *lines; /* less the header, comments and empty lines */
	size_t count;
	bool is_intels;	      /* its lines name event files */
	bool has_perf_layout; /* commas, and the columns in perf's order */
};

/* text ends with a NUL after len bytes. */
int pk_ev_cpu_map_parse(struct pk_ev_cpu_map *map, struct pk_ev_pool *pool, const char *text,
			size_t len, const char *path, struct pk_error *err);
/* Reads the mapfile of a folder. */
int pk_ev_cpu_map_read(struct pk_ev_cpu_map *map, struct pk_ev_pool *pool, const char *folder,
		       struct pk_error *err);
/* Gives the first line that fits the ID, which is the one that perf takes; or NULL. */
int pk_ev_cpu_map_find(const struct pk_ev_cpu_map *map, const char *id,
		       const struct pk_ev_cpu_line **line, struct pk_error *err);
