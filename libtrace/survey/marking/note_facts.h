/* SPDX-License-Identifier: MIT */
/* Writes down the facts of model/facts.h. */
#pragma once

#include "libtrace/model/facts.h"
#include "libtrace/model/marks.h"

/* Those facts of an event that do not depend on its digits. */
struct pk_fact_form {
	uint64_t categories_met;
	uint32_t correlation_at; /* its digits' place in the event, or 0 */
	uint8_t flags;
	bool is_kernel;
};

/* The facts of one batch, in the order of its marks. A zeroed list is empty. */
struct pk_fact_list {
	struct pk_facts *facts;
	size_t capacity;
	uint64_t categories_met;
	struct pk_fact_form last_form;
	/* A trace has few categories, so what each means is worked out once. */
	struct pk_known_category {
		char text[32];
		size_t len_plus_one;
		uint64_t hash, met;
		unsigned flags;
		bool is_kernel, may_correlate;
	} known[16];
};

/* Any thread may do these two for a list of its own. The first sets and returns its last_form. */
const struct pk_fact_form *pk_fact_form_of(const struct pk_env *env, struct pk_fact_list *list,
					   const struct pk_json_event *event);
/* Returns 0 or -ENOMEM. */
int pk_note_facts(const struct pk_env *env, struct pk_fact_list *list, size_t index,
		  const struct pk_fact_form *form, const struct pk_json_event *event,
		  int64_t duration);
int pk_commit_facts(const struct pk_env *env, struct pk_source *source, struct pk_fact_list *list,
		    struct pk_block *block, struct pk_error *err);

/* Reads args.correlation or args.correlation_id. */
bool pk_read_correlation(struct pk_span args, uint64_t *number);
