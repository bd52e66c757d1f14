/* SPDX-License-Identifier: MIT */
/* What the subcommands of prof-info share. Each returns its exit status. */
#pragma once

#include <profkit/info.h>

#include "bin/cli.h"

enum info_format {
	INFO_TABLE,
	INFO_CSV,
	INFO_JSON,
};

struct info_args {
	/* NULL ends each of the three lists. The operands exclude the subcommand's name. */
	const char **operands;
	size_t operand_count;
	const char **env;
	const char *const *command; /* of kernels, after "--"; or NULL */
	enum info_format format;
	struct pk_run_opts run;
	/* convert */
	const char *from, *to, *unit, *output;
	const char **columns;
	size_t column_count;
	struct pk_clock_opts clock;
	/* kernels */
	const char *expect, *baseline, *max_slowdown;
	uint64_t max_slowdown_ppm;
	size_t top; /* 0 for all */
	bool stats, by_type, unordered, salvage;
};

int info_show(const struct info_args *args);
int info_get(const struct info_args *args);
int info_keys(const struct info_args *args);
int info_check(const struct info_args *args);
int info_convert(const struct info_args *args);
int info_kernels(const struct info_args *args);

/* Tells why path could not be opened as a run, and what to run if it is something else. */
int info_refuse_run(const char *path, const struct pk_error *err);
/* NULL if memory runs out. */
struct json_object *info_value_json(const struct pk_run_value *value);
