/* SPDX-License-Identifier: MIT */
/* Runs a profiled application, with its standard output in a pipe. */
#pragma once

#include <sys/types.h>

#include "common/error.h"

/* Returns the pipe's reading end. env holds NAME=VALUE settings on top of ours, or is NULL. */
int pk_info_application_start(const char *const *argv, const char *const *env, pid_t *pid,
			      struct pk_error *err);
/* Waits for its end, and then zeroes *pid. -ECHILD means that it failed. */
int pk_info_application_wait(pid_t *pid, const char *name, const struct pk_hooks *hooks,
			     struct pk_error *err);
/* Ends it, by force if need be. Does nothing if pid is 0. */
void pk_info_application_stop(pid_t pid);
