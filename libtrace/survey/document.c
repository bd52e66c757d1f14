/* SPDX-License-Identifier: MIT */
/* Follows a document's outer shape, whichever it is, and carries on past faults. */
#include "common/text.h"
#include "libtrace/survey/pass.h"

/* What seemed a document is an event, so read it again as one. */
static int restart_as_lines(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_reader *reader = &survey->reader;
	int r;

	pk_spooled_free(&survey->metadata);
	pk_buf_free(&survey->secret_keys);
	pk_reader_close(reader);
	r = pk_survey_open(survey, err);
	if (r < 0)
		return r;
	reader->at = pk_bom_length(reader->window.data, reader->window.len);
	survey->form = PK_FORM_LINES;
	return PK_IN_EVENTS;
}

static bool may_be_lines(const struct pk_survey *survey)
{
	return survey->form == PK_FORM_OBJECT && !survey->is_trace && !survey->source->loss_count;
}

/* This and the next two functions return the place that they reached. */
static int read_member(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_reader *reader = &survey->reader;
	int r = pk_reader_next(reader, '}', err);
	struct pk_span key = pk_reader_key(reader);

	if (r <= 0)
		return r < 0 ? r : PK_AT_END;
	if (pk_span_is(key, "ph") && may_be_lines(survey))
		return restart_as_lines(survey, err);
	if (!survey->is_trace && pk_format_of_key(key)) {
		survey->source->format = pk_format_of_key(key);
		survey->source->content = PK_CONTENT_FOREIGN;
		return PK_FINISHED;
	}
	if (!pk_span_is(key, "traceEvents")) {
		r = pk_survey_member(survey, err);
		return r < 0 ? r : PK_AT_MEMBER;
	}
	r = pk_survey_confirm(survey, err);
	if (r == 0)
		r = pk_reader_enter(reader, '[', err);
	return r < 0 ? r : PK_IN_EVENTS;
}

static int read_events(struct pk_survey *survey, struct pk_error *err)
{
	int r = pk_survey_events(survey, err);

	if (r < 0)
		return r;
	if (survey->form != PK_FORM_OBJECT)
		return PK_AT_END;
	return r ? PK_AT_MEMBER : pk_reader_fault(&survey->reader, PK_TRUNCATED);
}

static int read_end(struct pk_survey *survey, struct pk_error *err)
{
	int next = pk_reader_peek(&survey->reader, err);

	if (next < 0 || next == PK_END_OF_TEXT)
		return next < 0 ? next : PK_FINISHED;
	if ((next == '{' || next == ',') && may_be_lines(survey))
		return restart_as_lines(survey, err);
	return pk_reader_fault(&survey->reader, "more text follows the end of the trace");
}

static int recover(struct pk_survey *survey, enum pk_place place, struct pk_error *err)
{
	struct pk_reader *reader = &survey->reader;
	bool in_event = place == PK_IN_EVENTS && *pk_reader_rest(reader).at == '{';
	bool is_truncated = reader->fault.is_truncated;
	int r = pk_survey_lose(survey, in_event, err);

	if (r < 0)
		return r;
	r = pk_survey_resync(survey, is_truncated, in_event, err);
	if (r == PK_IN_EVENTS && place == PK_AT_MEMBER && !survey->is_trace)
		survey->form = PK_FORM_LINES;
	return r;
}

int pk_survey_document(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_reader *reader = &survey->reader;
	char first = *pk_reader_rest(reader).at;
	int place = first == '{' ? PK_AT_MEMBER : PK_IN_EVENTS;

	survey->form = first == '{' ? PK_FORM_OBJECT : first == '[' ? PK_FORM_ARRAY : PK_FORM_LINES;
	reader->before_first = true;
	reader->at++;
	while (place >= 0 && place != PK_FINISHED && !pk_survey_gave_up(survey)) {
		int next = place == PK_AT_MEMBER   ? read_member(survey, err)
			   : place == PK_IN_EVENTS ? read_events(survey, err)
						   : read_end(survey, err);

		place = next < 0 && reader->fault.cause ? recover(survey, place, err) : next;
	}
	return place < 0 ? place : pk_survey_settle_zeros(survey, err);
}
