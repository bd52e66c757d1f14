/* SPDX-License-Identifier: MIT */
/* What all commands share: exit statuses, messages, signals and common options. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>

#include <profkit/base.h>

#include "common/shared.h"

enum cli_status {
	CLI_CONTINUE = -1, /* not a status: the arguments are fine, so do the work */
	CLI_OK = 0,
	CLI_FAILED = 1,
	CLI_USAGE = 2,
};

void cli_set_name(const char *name);
const char *cli_name(void);
/* path is argv[0], and word is the command that followed it, or NULL. */
void cli_set_invocation(const char *path, const char *word);
/* What to type to run this command again, such as "./profkit merge". */
const char *cli_invocation(void);

/*
 * Options of every command. Start the getopt_long() string with CLI_SHORT_OPTIONS, end the table
 * with CLI_LONG_OPTIONS, number long-only options from CLI_FIRST_OPTION, and pass whatever the
 * command does not know to cli_common_option(). It returns a status, or CLI_CONTINUE.
 */
enum {
	CLI_OPTION_VERSION = 256,
	CLI_FIRST_OPTION,
};
#define CLI_SHORT_OPTIONS ":hq"
/* clang-format off */
#define CLI_LONG_OPTIONS \
	{ "help", no_argument, NULL, 'h' }, \
	{ "quiet", no_argument, NULL, 'q' }, \
	{ "version", no_argument, NULL, CLI_OPTION_VERSION }, \
	{ NULL, 0, NULL, 0 }
/* clang-format on */
int cli_common_option(int option, char **argv, const char *help);
/*
 * Call it with each value of an option that can have only one. The last counts, so that a wrapper's
 * defaults can be overridden; once -q is known, cli_warn_of_overrides() names the others.
 */
void cli_single_value(const struct option *options, int option, const char *value);
void cli_warn_of_overrides(void);
/* Read the values of -j and --max-temp. Both return CLI_CONTINUE or CLI_USAGE. */
int cli_parse_threads(const char *text, unsigned *threads);
int cli_parse_max_temp(const char *text, uint64_t *bytes);
int cli_version(void);
bool cli_quiet(void);

/* Messages go to standard error with control characters escaped. The first three return a status.
 */
PK_PRINTF(1) int cli_usage(const char *format, ...);
PK_PRINTF(1) int cli_error(const char *format, ...);
int cli_fail(const struct pk_error *err);
/* Silent under -q. */
PK_PRINTF(1) void cli_note(const char *format, ...);
void cli_warn(void *user, const struct pk_error *what);

/*
 * After this call SIGINT, SIGTERM and SIGHUP make cli_progress() stop the library, which removes
 * its unfinished files; cli_finish() then dies of the signal. Call it before writing files.
 */
void cli_catch_signals(void);
/* A pk_progress_fn that draws a bar if standard error is a terminal. */
int cli_progress(void *user, const struct pk_progress *progress);

/* Flushes standard output and returns the final status. */
int cli_finish(int status);
