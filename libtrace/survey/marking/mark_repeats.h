/* SPDX-License-Identifier: MIT */
/*
 * The quick way to mark an event that has the shape of an earlier one (see json/shapes.h): copy
 * that one's mark, and read only what depends on digits.
 */
#pragma once

#include "libtrace/json/shapes.h"
#include "libtrace/model/marks.h"

struct pk_batch;

struct pk_repeats {
	struct pk_shapes *shapes; /* NULL where they are of no use */
	bool digits_matter;	  /* to an event's class, so its shape cannot keep that */
	unsigned debt;	  /* what new shapes have lately cost beyond what known ones saved */
	unsigned resting; /* events that are yet to go by before shapes are tried again */
};

/* This and the next return 0 or -ENOMEM. */
int pk_repeats_init(struct pk_repeats *repeats, const struct pk_env *env);
/* Marks events from *text on, which is the end of one, for as long as they repeat. Moves *text. */
int pk_mark_repeats(struct pk_batch *batch, const char **text, const char *end);
/* Takes the batch's last event, which was marked the usual way. Its gap has that many commas.
 */
void pk_repeats_learn(struct pk_batch *batch, const char *gap_start, size_t commas,
		      const struct pk_json_event *event);
