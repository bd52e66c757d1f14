/* SPDX-License-Identifier: MIT */
/* Writes down the details of model/details.h. */
#pragma once

#include "libtrace/model/details.h"
#include "libtrace/model/marks.h"

/* The details of one batch, in the order of its marks. A zeroed list is empty. */
struct pk_detail_list {
	struct pk_detail *details;
	size_t capacity;
	struct pk_names words;
	/* A trace has few categories, so each is looked up once. */
	struct pk_met_category {
		char text[32];
		size_t len_plus_one;
		uint32_t word;
		enum pk_role role; /* of its slices, unless their names say more */
	} met[32];
};

/* Any thread may do this for a list of its own. Returns 0 or -ENOMEM. */
int pk_note_detail(const struct pk_env *env, struct pk_detail_list *list, size_t index,
		   const struct pk_json_event *event, const struct pk_mark *mark, int64_t duration);
int pk_commit_details(const struct pk_env *env, struct pk_detail_list *list, struct pk_block *block,
		      struct pk_error *err);
