/* SPDX-License-Identifier: MIT */
/* How a library speaks to its caller: errors, warnings and progress. */
#pragma once

#include <errno.h>
#include <pthread.h>

#include <profkit/base.h>

#include "common/shared.h"

/* Describes a failure in err, which may be NULL. Use the macros below, which also yield its code.
 */
PK_PRINTF(5)
void pk_error_set(struct pk_error *err, int code, uint64_t line, int64_t offset, const char *format,
		  ...);
/* Appends ": " and the system's text for errno, which it leaves as it was. */
PK_PRINTF(2) void pk_error_set_errno(struct pk_error *err, const char *format, ...);
/* Puts text, such as a file name and ": ", before the message that err already holds. */
PK_PRINTF(2) void pk_error_prefix(struct pk_error *err, const char *format, ...);

/* errno as a return code that is negative whatever happened. */
static inline int pk_errno(void)
{
	int code = -errno;

	return code < 0 ? code : -EIO;
}

/* Macros, so that compilers and analysers see that the result is a failure. */
#define pk_fail(err, code, ...) (pk_error_set(err, code, 0, -1, __VA_ARGS__), (code))
#define pk_fail_line(err, code, line, ...) (pk_error_set(err, code, line, -1, __VA_ARGS__), (code))
#define pk_fail_at(err, code, offset, ...) (pk_error_set(err, code, 0, offset, __VA_ARGS__), (code))
#define pk_fail_errno(err, ...) (pk_error_set_errno(err, __VA_ARGS__), pk_errno())
#define pk_fail_nomem(err) pk_fail(err, -ENOMEM, "out of memory")

/* The caller's callbacks, any of which may be NULL. */
struct pk_hooks {
	pk_warn_fn warn;
	pk_progress_fn progress;
	void *user;
	pthread_mutex_t *lock; /* set by work that has threads, to keep callbacks apart */
};

/* hooks may be NULL in all three. pk_progress() returns 0, or -ECANCELED with err set. */
PK_PRINTF(2) void pk_warn(const struct pk_hooks *hooks, const char *format, ...);
void pk_warn_error(const struct pk_hooks *hooks, const struct pk_error *what);
int pk_progress(const struct pk_hooks *hooks, const char *stage, uint64_t done, uint64_t total,
		struct pk_error *err);
