/* SPDX-License-Identifier: MIT */
/*
 * What all profkit libraries share.
 *
 * Errors:    a call that can fail returns a negative errno and, if err is not NULL, describes the
 *            failure there. -EINVAL is a bad argument, -EBADMSG bad input, -E2BIG input past a
 *            stated limit and -ECANCELED a progress callback's request to stop.
 * Options:   an options struct starts with its own size. Zero it, set size and then the fields
 *            you need; zero is always the default, and NULL stands for all defaults.
 * Ownership: a handle is released with its _free call, which accepts NULL. Strings and structs
 *            that a handle returns are lent until then, unless the call says otherwise. Such
 *            structs may gain fields at their end, so never allocate one or step a pointer to one.
 * Threads:   there is no global state. Use each handle from one thread at a time. Callbacks may
 *            run on a worker thread, but never two at once for one call.
 */
#ifndef PROFKIT_BASE_H
#define PROFKIT_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define PK_API __attribute__((visibility("default")))
#else
#define PK_API
#endif

/* The release of these headers. Those of the first release define none of the four. */
#define PK_VERSION_MAJOR 1
#define PK_VERSION_MINOR 2
#define PK_VERSION_PATCH 0
#define PK_VERSION_AT_LEAST(major, minor, patch)                                      \
	(PK_VERSION_MAJOR * 1000000L + PK_VERSION_MINOR * 1000L + PK_VERSION_PATCH >= \
	 (major)*1000000L + (minor)*1000L + (patch))

#define PK_MESSAGE_SIZE 2048

/* A failure or a warning. */
struct pk_error {
	int code;	/* negative errno; 0 for a warning */
	uint64_t line;	/* from 1; 0 if no line applies */
	int64_t offset; /* in bytes from 0; -1 if none applies */
	/* File, place, cause and what to try. It may quote input: escape it for a terminal. */
	char message[PK_MESSAGE_SIZE];
};

struct pk_progress {
	const char *stage; /* a word such as "reading" */
	uint64_t done;
	uint64_t total; /* in the unit of done; 0 if unknown */
};

/* Told of something that the user should know but that does not stop the work. */
typedef void (*pk_warn_fn)(void *user, const struct pk_error *what);

/* Called often during long work. Return nonzero to stop it; no output is then left behind. */
typedef int (*pk_progress_fn)(void *user, const struct pk_progress *progress);

/* The release that was linked, such as "1.2.0". */
PK_API const char *pk_version(void);

#ifdef __cplusplus
}
#endif

#endif
