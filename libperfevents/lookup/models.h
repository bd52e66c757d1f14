/* SPDX-License-Identifier: MIT */
/* The inside of struct pk_events_tree. */
#pragma once

#include "libperfevents/convert/mapfile.h"
#include "libperfevents/cpu_map.h"
#include "libperfevents/lookup/load.h"

struct pk_ev_model {
	const char *name;
	const char *folder;		       /* for one of Intel's, the top of the checkout */
	const struct pk_ev_platform *platform; /* NULL for one of perf's */
};

struct pk_events_tree {
	struct pk_ev_pool pool;
	const char *path;
	struct pk_ev_model *models;
	size_t count, capacity;
	/* One for each architecture. Each line's folder is the name of a model. */
	struct pk_ev_cpu_map *maps;
	size_t map_count, map_capacity;
	struct pk_ev_mapfile perfmon;
};

int pk_ev_load_model(struct pk_ev_loader *loader, const struct pk_ev_model *model);
