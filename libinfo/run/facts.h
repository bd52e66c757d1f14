/* SPDX-License-Identifier: MIT */
/* A named fact of a run, and the ways in which one sets run->value. */
#pragma once

#include "libinfo/run/run.h"

/* Sets run->value. source is the fact's own argument: mostly the key of a stored value. */
typedef int pk_run_fact_fn(struct pk_run *run, const char *source, struct pk_error *err);

struct pk_run_fact {
	struct pk_run_key key;
	pk_run_fact_fn *get;
	const char *source;
};

const struct pk_run_fact *pk_run_setup_facts(size_t *count);
const struct pk_run_fact *pk_run_time_facts(size_t *count);

/* Publishes what run->text holds. */
int pk_run_give(struct pk_run *run, enum pk_run_type type, int64_t integer, struct pk_error *err);
int pk_run_give_text(struct pk_run *run, const char *text, struct pk_error *err);
int pk_run_give_integer(struct pk_run *run, int128 value, struct pk_error *err);
int pk_run_give_boolean(struct pk_run *run, bool value, struct pk_error *err);

/* Facts as they are stored: as text, as an integer, or with the type that the file gives them. */
pk_run_fact_fn pk_run_stored_text, pk_run_stored_integer, pk_run_stored_value;
