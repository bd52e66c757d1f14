/* SPDX-License-Identifier: MIT */
/* Writes down the records of model/event_info.h. */
#pragma once

#include "libtrace/model/event_info.h"
#include "libtrace/model/marks.h"

/* What of an event's record does not depend on its digits. */
struct pk_event_form {
	struct pk_class is;
	uint32_t correlation_at; /* its digits' place in the event, or 0 */
	uint32_t name_len;	 /* of the part that tells what it is */
	uint8_t flags;
	bool has_second_kind; /* of correlation */
};

/* The records of one batch, in the order of its marks. A zeroed one is empty. */
struct pk_describer {
	struct pk_event_info *records;
	size_t capacity;
	struct pk_buf details, scratch;
	struct pk_names texts;
	uint64_t categories_met; /* by this batch and its earlier ones */
	/* A trace has few categories, so what each means is worked out once. */
	struct pk_known_category {
		char text[32];
		size_t len_plus_one;
		uint64_t hash, rules;
		uint32_t number_plus_one; /* among texts */
		bool is_dropped;
	} known[32];
};

/* Any thread may do these for a describer of its own. */
struct pk_event_form pk_event_form_of(const struct pk_env *env, struct pk_describer *describer,
				      const struct pk_json_event *event);
/* Returns 0 or -ENOMEM. */
int pk_describe(const struct pk_env *env, struct pk_describer *describer, size_t index,
		struct pk_event_form form, const struct pk_json_event *event, int64_t duration);
void pk_describer_reset(struct pk_describer *describer);
void pk_describer_free(struct pk_describer *describer);

int pk_commit_records(const struct pk_env *env, struct pk_source *source,
		      struct pk_describer *describer, struct pk_block *block, struct pk_error *err);
