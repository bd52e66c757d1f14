/* SPDX-License-Identifier: MIT */
/*
 * After a fault nothing is known about what is inside a string, so the search is for shapes: an
 * event, or a top-level key that producers write. A wrong find only leads to another fault.
 */
#include "common/text.h"
#include "libtrace/json/landmarks.h"
#include "libtrace/survey/pass.h"

/* Room to see a whole key and its colon. */
#define LOOKAHEAD 64

bool pk_opens_like_event(const char *p)
{
	return pk_is_event_key(pk_past_spaces(p + 1));
}

/* What is known as the search goes on. */
struct search {
	struct pk_survey *survey;
	bool after_truncation; /* what failed ran to the end of the text, or an odd quote made it
				* seem so
				*/
	bool in_event;
	char previous; /* the last byte that was no comma or space */
};

/* Inside an event that was cut, all is its args, so a find must stand exactly where it belongs. */
static bool is_wary(const struct search *search)
{
	return search->after_truncation && search->in_event;
}

/* A damaged event counts if it stands where one would, so that each is reported. */
static int is_event(const struct search *search, struct pk_error *err)
{
	struct pk_reader *reader = &search->survey->reader;
	bool after_object = search->previous == '}';
	struct pk_span value;
	int r;

	if (search->previous == ':' || (is_wary(search) && !after_object))
		return 0;
	r = pk_reader_preview(reader, 0, &value, err);
	if (r == 0)
		return pk_span_member(value, "ph").at != NULL;
	if (!reader->fault.cause)
		return r;
	reader->fault.cause = NULL;
	return after_object && pk_opens_like_event(pk_reader_rest(reader).at) &&
	       !(search->after_truncation && reader->fault.is_truncated);
}

static bool is_member(const struct search *search)
{
	const char *p = pk_reader_rest(&search->survey->reader).at;

	if (is_wary(search) && (search->previous != ']' || pk_starts_with(p, "\"traceEvents\"")))
		return false;
	return search->survey->form == PK_FORM_OBJECT && pk_is_top_level_key(p);
}

int pk_survey_resync(struct pk_survey *survey, bool after_truncation, bool in_event,
		     struct pk_error *err)
{
	struct search search = { survey, after_truncation, in_event, '\0' };
	struct pk_reader *reader = &survey->reader;
	int r = 0;

	for (reader->at += in_event;; reader->at++) {
		char c;

		while (r == 0 && pk_reader_rest(reader).len < LOOKAHEAD && !reader->stream.ended)
			if ((r = pk_reader_fill(reader, err)) == 0)
				r = pk_survey_progress(survey, err);
		if (r < 0 || !pk_reader_rest(reader).len)
			return r < 0 ? r : PK_FINISHED;
		c = *pk_reader_rest(reader).at;
		if (c == '{' && (r = is_event(&search, err)) != 0)
			return r < 0 ? r : PK_IN_EVENTS;
		if (c == '"' && is_member(&search)) {
			reader->before_first = true;
			return PK_AT_MEMBER;
		}
		if (c != ',' && !pk_is_space(c))
			search.previous = c;
	}
}
