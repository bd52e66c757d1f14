/* SPDX-License-Identifier: MIT */
#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void describe(struct pk_error *err, int code,
							   const char *format, va_list args)
{
	err->code = code;
	err->line = 0;
	err->offset = -1;
	vsnprintf(err->message, sizeof(err->message), format, args);
}

static void append(struct pk_error *err, const char *text)
{
	strncat(err->message, text, sizeof(err->message) - strlen(err->message) - 1);
}

PK_SHARED void pk_error_set(struct pk_error *err, int code, uint64_t line, int64_t offset,
			    const char *format, ...)
{
	va_list args;

	if (!err)
		return;
	va_start(args, format);
	describe(err, code, format, args);
	va_end(args);
	err->line = line;
	err->offset = offset;
}

PK_SHARED void pk_error_set_errno(struct pk_error *err, const char *format, ...)
{
	int code = pk_errno();
	char cause[128];
	va_list args;

	if (!err)
		return;
	va_start(args, format);
	describe(err, code, format, args);
	va_end(args);
	errno = -code;
	snprintf(cause, sizeof(cause), ": %m");
	append(err, cause);
	errno = -code;
}

PK_SHARED void pk_error_prefix(struct pk_error *err, const char *format, ...)
{
	char rest[PK_MESSAGE_SIZE];
	va_list args;

	if (!err)
		return;
	memcpy(rest, err->message, sizeof(rest));
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	append(err, rest);
}

static void enter(const struct pk_hooks *hooks)
{
	if (hooks->lock)
		pthread_mutex_lock(hooks->lock);
}

static void leave(const struct pk_hooks *hooks)
{
	if (hooks->lock)
		pthread_mutex_unlock(hooks->lock);
}

PK_SHARED void pk_warn_error(const struct pk_hooks *hooks, const struct pk_error *what)
{
	struct pk_error warning;

	if (!hooks || !hooks->warn)
		return;
	warning = *what;
	warning.code = 0;
	enter(hooks);
	hooks->warn(hooks->user, &warning);
	leave(hooks);
}

PK_SHARED void pk_warn(const struct pk_hooks *hooks, const char *format, ...)
{
	struct pk_error what;
	va_list args;

	va_start(args, format);
	describe(&what, 0, format, args);
	va_end(args);
	pk_warn_error(hooks, &what);
}

PK_SHARED int pk_progress(const struct pk_hooks *hooks, const char *stage, uint64_t done,
			  uint64_t total, struct pk_error *err)
{
	const struct pk_progress progress = { stage, done, total };
	int stop;

	if (!hooks || !hooks->progress)
		return 0;
	enter(hooks);
	stop = hooks->progress(hooks->user, &progress);
	leave(hooks);
	return stop ? pk_fail(err, -ECANCELED, "interrupted") : 0;
}
