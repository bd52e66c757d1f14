/* SPDX-License-Identifier: MIT */
/* Whose processor a source describes, and the standard events of that architecture. */
#pragma once

#include "libperfevents/lookup/encoding.h"
#include "libperfevents/read.h"

/* A zeroed one is x86, which has no standard events. The user frees standard. */
struct pk_ev_arch {
	struct pk_ev_pool *pool;
	const char *top;	     /* such as arch/arm64; NULL for x86 and if none was found */
	enum pk_ev_vendor vendor;    /* if there is a top */
	struct pk_ev_index standard; /* by name in lower case */
	bool has_read_standard;
};

/* Looks for the architecture's top folder at a file or folder, and above it. */
void pk_ev_arch_find(struct pk_ev_arch *arch, struct pk_ev_pool *pool, const char *path);
enum pk_ev_vendor pk_ev_arch_vendor(const struct pk_ev_arch *arch, const struct pk_ev_file *file);
/* Fills standard from the files in the top folder, unless that is done. */
int pk_ev_arch_read_standard(struct pk_ev_arch *arch, struct pk_error *err);
/* Gives a record with ArchStdEvent the code of that event, and the fields that it lacks. */
int pk_ev_arch_resolve(struct pk_ev_arch *arch, struct pk_ev_record *record, struct pk_error *err);
