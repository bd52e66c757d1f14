/* SPDX-License-Identifier: MIT */
/* What all conversions share: from their options to the commit of their files. */
#pragma once

#include "common/output_set.h"
#include "libperfevents/convert/mapfile.h"
#include "libperfevents/rules/defects.h"
#include "libperfevents/settings.h"

struct pk_ev_job {
	struct pk_ev_settings settings;
	const char *outdir;
	size_t platforms;
	pthread_mutex_t lock; /* for the callbacks, and for what follows */
	struct stat *inputs;
	size_t input_count, input_capacity;
	struct pk_output_set outputs;
	struct pk_ev_tally tally;
};

/* Call pk_ev_job_finish() whatever the result. */
int pk_ev_job_start(struct pk_ev_job *job, const char *outdir, const struct pk_events_opts *opts,
		    enum pk_ev_uses uses, struct pk_error *err);
/* Commits the files if result is 0 and removes them otherwise. Returns the final result. */
int pk_ev_job_finish(struct pk_ev_job *job, int result, struct pk_events_summary **out,
		     struct pk_error *err);

/* No output may replace this file. It need not exist. */
int pk_ev_job_protect(struct pk_ev_job *job, const char *input, struct pk_error *err);

/* Threads may call these two at once. folder lies in outdir, or is "". */
int pk_ev_job_write(struct pk_ev_job *job, const char *folder, const char *name,
		    const struct pk_buf *text, struct pk_error *err);
/* Sorts the events and writes a file for each topic. */
int pk_ev_job_write_topics(struct pk_ev_job *job, const char *folder, struct pk_ev_list *events,
			   struct pk_error *err);

/* model.c: converting one platform of a perfmon checkout into perf's folder for that model. */

/* Threads may convert different platforms at once. */
int pk_ev_convert_platform(struct pk_ev_job *job, const char *perfmon,
			   const struct pk_ev_platform *platform, struct pk_error *err);

/* update.c: writing perf's mapfile.csv, of which there may be one already. */

/* Puts in a line for each platform that is not left out, and keeps the lines of other models. */
int pk_ev_update_mapfile(struct pk_ev_job *job, const struct pk_ev_mapfile *map,
			 struct pk_error *err);

/* buildable.c: what Intel's rules let through, but stops the build of perf. */

/* Warns once of each such unit and MSR among the events, which go into folder. */
int pk_ev_warn_unbuildable(const struct pk_hooks *hooks, const char *folder,
			   const struct pk_ev_list *events, struct pk_error *err);
