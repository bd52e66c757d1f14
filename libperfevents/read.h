/* SPDX-License-Identifier: MIT */
/* Reading JSON files of events. */
#pragma once

#include "libperfevents/record.h"

struct json_object;

struct pk_ev_file {
	struct pk_ev_list events; /* each has an EventName, unless perf's entries were asked for */
	bool is_wrapped;	  /* in an object with "Events", as only Intel's are */
};

enum pk_ev_entries {
	PK_EV_ONLY_EVENTS,
	PK_EV_ALSO_PERF_ENTRIES, /* keep metrics and ArchStdEvent, and pass over counter counts */
	PK_EV_IN_FOLDER,	 /* also pass over Intel's files that are known to hold no events */
};

/* The pool gets all the text but path, which must last as long. The caller frees the list. */
int pk_ev_read_file(struct pk_ev_pool *pool, const char *path, enum pk_ev_entries entries,
		    struct pk_ev_file *file, struct pk_error *err);
/* Loads a document within the limits. The caller releases *out with json_object_put(). */
int pk_ev_load_json(const char *path, struct json_object **out, struct pk_error *err);
