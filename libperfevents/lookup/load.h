/* SPDX-License-Identifier: MIT */
/* Loading the files of one model, Intel's and perf's alike, as a list of encoded events. */
#pragma once

#include "libperfevents/lookup/arch.h"
#include "libperfevents/lookup/entries.h"
#include "libperfevents/settings.h"

struct pk_ev_loader {
	struct pk_events *events;
	struct pk_ev_settings settings;
	struct pk_ev_arch arch;
	unsigned traits;	/* of Intel's platform, if that is known */
	const char *asked_core; /* the core PMU that the caller takes events without a unit for */
	bool has_intel_files;
	struct pk_error *err;
};

/* Call pk_ev_load_finish() whatever the result. */
int pk_ev_load_start(struct pk_ev_loader *loader, const struct pk_events_opts *opts,
		     struct pk_error *err);
/* core_unit is the PMU of the file's core events if it is one of a hybrid platform, else NULL. */
int pk_ev_load_file(struct pk_ev_loader *loader, const char *path, const char *core_unit);
/* Returns the final result, and the events in *out if that is 0. */
int pk_ev_load_finish(struct pk_ev_loader *loader, int result, struct pk_events **out);

/* folder.c: the files of a folder, and which kind of core each describes. */

/* Loads one of perf's models or of Intel's platforms. */
int pk_ev_load_folder(struct pk_ev_loader *loader, const char *path);
/* True if the name of one of Intel's files shows that it describes another core than this PMU. */
bool pk_ev_is_of_other_core(struct pk_ev_pool *pool, const char *path, const char *pmu);

/* choose.c: finding the model of a processor in a tree. */

/* Loads the model that the options choose. */
int pk_ev_load_cpu(struct pk_ev_loader *loader, const char *path);
