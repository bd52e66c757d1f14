/* SPDX-License-Identifier: MIT */
/* Scans a run of events and marks them. It touches nothing shared, so threads do it side by side.
 */
#pragma once

#include "libtrace/input/input.h"
#include "libtrace/survey/marking/describe.h"
#include "libtrace/survey/marking/mark_repeats.h"
#include "libtrace/survey/overlaps.h"

#define PK_TRACK_CACHE_SIZE 64
/* Events at ts 0 have no time if all others come this much later. */
#define PK_TIMELESS_GAP_NS (3600LL * PK_BILLION)

enum pk_batch_stop {
	PK_STOP_NONE,	  /* the text ran out between events */
	PK_STOP_BRACKET,  /* at ']' */
	PK_STOP_REFUSED,  /* at something that cannot be parsed; see verdict */
	PK_STOP_UNUSABLE, /* at valid JSON that cannot be put on a timeline */
};

/* What a batch has seen of one track. */
struct pk_track_tally {
	struct pk_activity seen;
	uint64_t slices;
	int64_t end_of_zeros; /* of the events at ts 0 that seen leaves out */
	bool has_device_work; /* if it describes */
};

/* A zeroed batch with its env set is ready, and may be used again and again. */
struct pk_batch {
	const struct pk_env *env;
	const char *text;

	struct pk_mark *marks; /* their tracks are numbers in track_keys, until the commit */
	int64_t *sizes;	       /* for each mark; see overlaps.h */
	size_t mark_count, mark_capacity, size_capacity;
	struct pk_block block; /* what pk_batch_pack() has set of it */
	struct pk_describer describer;
	struct pk_event_form last_form;
	bool describes;
	struct pk_buf mended;
	struct pk_names track_keys;
	struct pk_track_tally *tallies; /* for each track */
	size_t tally_capacity;
	struct pk_id_pages ids;
	struct pk_ranges flow_starts;
	struct pk_repair_counts repairs;
	bool saw_phase, has_kernel, has_notable;
	size_t launches;		    /* before the first kernel */
	size_t zero_slices, zero_flow_ends; /* whose times are left out of activity */

	/* Commas before the first object and after the last, and wrong numbers of them between. */
	size_t objects, leading_commas, trailing_commas, odd_gaps;

	size_t used; /* bytes of text before the stop */
	enum pk_batch_stop stop;
	enum pk_verdict verdict;
	const char *cause;
	size_t place; /* from the stop: the fault, or the end of the unusable event */

	struct pk_key_cache *cache;
	struct pk_repeats repeats;
	struct pk_repair repair;
	struct pk_buf key;
	struct pk_cached_track {
		uint64_t words[4]; /* pid and tid as written, padded with zeros */
		uint32_t track_plus_one;
		bool tid_is_plain;
	} track_cache[PK_TRACK_CACHE_SIZE], long_track;
};

/* These return 0 or -ENOMEM. The text starts between events and is followed by scan padding. */
int pk_batch_scan(struct pk_batch *batch, struct pk_span text);
/* Adds one element of "samples", as mended text, unless it sets stop. */
int pk_batch_add_sample(struct pk_batch *batch, struct pk_span sample);
/* Marks an event at the end of the mended text. The caller describes it, and counts the mark. */
int pk_batch_add_emitted(struct pk_batch *batch, const struct pk_emitted *emitted, uint32_t track);
/* batch.c: readies the marks for the spool, unless that is done. */
int pk_batch_pack(struct pk_batch *batch);
void pk_batch_reset(struct pk_batch *batch);
void pk_batch_free(struct pk_batch *batch);
