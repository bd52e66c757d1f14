/* SPDX-License-Identifier: MIT */
/* The first pass over one source, which several files share. */
#pragma once

#include "libtrace/input/input.h"
#include "libtrace/json/reader.h"
#include "libtrace/survey/marking/mark_events.h"

enum pk_form {
	PK_FORM_OBJECT,
	PK_FORM_ARRAY,
	PK_FORM_LINES, /* events with nothing around them */
};

/* Where in a document the reader is. */
enum pk_place {
	PK_AT_MEMBER,
	PK_IN_EVENTS,
	PK_AT_END,
	PK_FINISHED,
};

struct pk_survey {
	const struct pk_env *env;
	struct pk_source *source;
	unsigned threads;
	struct pk_reader reader;
	struct pk_fingerprint fingerprint;
	struct pk_batch batch;
	uint64_t reported; /* stored bytes that progress was told of */

	enum pk_form form;
	/* Until the source is known to be a trace, a loss may only mean that it is something else.
	 */
	bool is_trace;
	size_t doubts;
	bool after_event, has_record;
	size_t commas;
	struct pk_overlap_search overlaps;
	size_t id_pages; /* that the meter was told of */

	struct pk_spooled metadata;
	struct pk_buf secret_keys; /* that were left out of it */
	struct pk_trace trace;	   /* what the top-level keys say of it */
};

/* So many objects without a ph, or faults, before the first event: this is some other JSON. */
static inline bool pk_survey_gave_up(const struct pk_survey *survey)
{
	return !survey->is_trace && survey->doubts > 1000;
}

/* pass.c: surveys one source and sets its content. */
int pk_survey_source(const struct pk_env *env, struct pk_source *source, unsigned threads,
		     struct pk_error *err);
/* Opens the reader at the first byte. Close it whether or not this succeeds. */
int pk_survey_open(struct pk_survey *survey, struct pk_error *err);
int pk_survey_progress(struct pk_survey *survey, struct pk_error *err);
/* Notes that the source is a trace, which makes any loss so far count. */
int pk_survey_confirm(struct pk_survey *survey, struct pk_error *err);
/* Turns the reader's fault into a loss, and fails if that is the end of the merge. */
int pk_survey_lose(struct pk_survey *survey, uint64_t events, struct pk_error *err);

/* convert.c: marks the events of a foreign source, and leaves its content unknown if it is a trace.
 */
int pk_survey_foreign(const struct pk_env *env, struct pk_source *source, struct pk_error *err);

/* document.c: reads the JSON, from its first byte. */
int pk_survey_document(struct pk_survey *survey, struct pk_error *err);

/* top_level.c: reads the value of a top-level member other than traceEvents. */
int pk_survey_member(struct pk_survey *survey, struct pk_error *err);
/* Gives the source's first trace the metadata. */
int pk_survey_finish_metadata(struct pk_survey *survey, struct pk_error *err);

/* chunks.c: reads events up to a ']', a fault or the end. Returns 1 if it took the ']'. */
int pk_survey_events(struct pk_survey *survey, struct pk_error *err);

/* commit.c: adds what a batch found at this offset of the text to the source. */
int pk_survey_commit(struct pk_survey *survey, struct pk_batch *batch, uint64_t offset,
		     bool holds_samples, struct pk_error *err);

/* Counts the id pages that the source has gained, and refuses too many before they fill memory. */
int pk_survey_count_ids(struct pk_survey *survey, struct pk_error *err);

/* timeless.c: the first counts a batch's events at ts 0, and the last decides what they are. */
void pk_survey_count_zeros(struct pk_survey *survey, const struct pk_batch *batch);
int pk_survey_settle_zeros(struct pk_survey *survey, struct pk_error *err);

/* top_level.c: takes the time base that a metadata event may state. */
void pk_survey_note_start_time(struct pk_survey *survey, const struct pk_json_event *event);

/* resync.c: after a fault, finds the next thing that can be read, and returns the place. */
int pk_survey_resync(struct pk_survey *survey, bool after_truncation, bool in_event,
		     struct pk_error *err);
/* Whether the '{' at p is followed by a key that events have. */
bool pk_opens_like_event(const char *p);
