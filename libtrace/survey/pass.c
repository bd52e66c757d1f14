/* SPDX-License-Identifier: MIT */
/* Surveys one source, and decides whether it is a trace, a damaged one, or something else. */
#include "libtrace/survey/pass.h"

#include "common/text.h"
#include "libtrace/model/file_names.h"
#include "libtrace/model/losses.h"
#include "libtrace/model/record.h"

/* A checkpoint has 87 kB, and a thread holds the text from one to the next. */
#define CHUNKS_PER_CHECKPOINT 4
#define LEAST_CHECKPOINT_SPACING ((size_t)16 * 1024)

/* So many NULs start no text, in any encoding. */
#define LOST_START 4

int pk_survey_open(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_reader *reader = &survey->reader;
	struct pk_checkpoints *checkpoints = &survey->source->checkpoints;
	int r = pk_reader_open(reader, survey->env, &survey->source->store, err);

	checkpoints->is_gzip = pk_stream_is_compressed(&reader->stream);
	checkpoints->spool = survey->env->spool;
	checkpoints->spacing = PK_MAX(CHUNKS_PER_CHECKPOINT * survey->env->tuning.chunk_size,
				      LEAST_CHECKPOINT_SPACING);
	reader->stream.checkpoints = checkpoints;
	/*
	 * Past damage, a block of gzip text ends where the threads had read to, and a compressed
	 * output's bytes would show that.
	 */
	if (checkpoints->is_gzip && pk_env_has(survey->env, PK_MERGE_SALVAGE))
		survey->threads = 1;
	/* A converted source has that of its file. */
	if (r < 0 || survey->source->fingerprint)
		return r;
	survey->fingerprint = (struct pk_fingerprint){ 0 };
	pk_fingerprint_add(&survey->fingerprint, reader->window.data, reader->window.len);
	reader->stream.fingerprint = &survey->fingerprint;
	return 0;
}

int pk_survey_progress(struct pk_survey *survey, struct pk_error *err)
{
	uint64_t done = PK_MAX(survey->reader.stream.stored_offset, survey->reported);
	uint64_t amount = done - survey->reported;

	survey->reported = done;
	return pk_env_advance(survey->env, "reading", amount, err);
}

int pk_survey_confirm(struct pk_survey *survey, struct pk_error *err)
{
	survey->is_trace = true;
	return pk_losses_check(survey->env, survey->source, err);
}

int pk_survey_lose(struct pk_survey *survey, uint64_t events, struct pk_error *err)
{
	int r = pk_loss_add_fault(survey->source, &survey->reader, events, err);

	survey->doubts++;
	return r == 0 && survey->is_trace ? pk_losses_check(survey->env, survey->source, err) : r;
}

static int finish_trace(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_spool *spool = survey->env->spool;
	struct pk_source *source = survey->source;
	int r;

	source->content = PK_CONTENT_TRACE;
	pk_repair_counts_add(&source->repairs, &survey->reader.repairs);
	if (source->frames.size || source->frames.tail.len)
		pk_buf_puts(&source->frames.tail, "}");
	r = pk_spooled_finish(&source->frames, spool, err);
	if (r == 0)
		r = pk_overlaps_find(&survey->overlaps, source, err);
	/* A converted source has its traces from the emitter. */
	if (r == 0 && !source->fingerprint)
		r = pk_stream_fingerprint(&survey->reader.stream, &source->fingerprint, err);
	source->is_merge = source->trace_count > 0 && survey->has_record;
	if (r < 0 || source->is_merge)
		return r;
	if (!source->trace_count && !pk_source_add_trace(source, strdup(source->path)))
		return pk_fail_nomem(err);
	source->traces->rank = PK_MAX(survey->trace.rank, source->traces->rank);
	source->traces->world_size = survey->trace.world_size;
	source->traces->group_count = survey->trace.group_count;
	pk_source_give_fingerprints(source, source->fingerprint);
	return pk_survey_finish_metadata(survey, err);
}

/* Whether all is sound JSON. Other formats have "samples" too, which are of no use as events. */
static bool is_other_json(const struct pk_survey *survey)
{
	const struct pk_source *source = survey->source;

	if (pk_survey_gave_up(survey))
		return true;
	for (size_t i = 0; i < source->loss_count; i++)
		if (survey->form != PK_FORM_OBJECT || !source->losses[i].events)
			return false;
	return true;
}

/*
 * A file with no events may be what a crashed rank left, which must not be skipped quietly, or any
 * other file of the folder. Content cannot tell the two apart, so here the name has a say.
 */
static int judge_eventless(struct pk_survey *survey, enum pk_look look, struct pk_error *err)
{
	struct pk_source *source = survey->source;
	bool expected = source->named || pk_has_trace_name(source->path);
	bool unreadable = source->loss_count && source->losses->code != -EBADMSG &&
			  source->losses->code != -E2BIG;
	const char *void_cause = look == PK_LOOKS_EMPTY ? "the file is empty"
				 : look == PK_LOOKS_ZEROED
					 ? "the file has zero bytes in place of its text"
					 : NULL;

	if (void_cause && expected && !source->loss_count) {
		survey->reader.fault =
			(struct pk_fault){ void_cause, -EBADMSG, .is_truncated = true };
		if (pk_loss_add_fault(source, &survey->reader, 0, err) < 0)
			return -ENOMEM;
	}
	source->is_other_json = look == PK_LOOKS_JSON && is_other_json(survey);
	if (source->loss_count && !source->is_other_json &&
	    (unreadable || source->named || (expected && source->is_truncated))) {
		source->content = PK_CONTENT_LOST;
		return 0;
	}
	pk_losses_clear(source);
	source->content = PK_CONTENT_OTHER;
	return 0;
}

/* Returns the look of what follows the byte-order mark and white space, and moves to it. */
static int sniff(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_reader *reader = &survey->reader;
	const char **description = &survey->source->looks_like;
	enum pk_look look = pk_sniff(pk_reader_rest(reader), description);
	int r;

	if (look != PK_LOOKS_JSON && look != PK_LOOKS_EMPTY)
		return (int)look;
	reader->at = pk_bom_length(reader->window.data, reader->window.len);
	r = pk_reader_peek(reader, err);
	if (r < 0)
		return r;
	return (int)(look == PK_LOOKS_JSON ? look : pk_sniff(pk_reader_rest(reader), description));
}

/* It does not start as JSON does, but has a trace's name, and either its keys or zeros. */
static bool has_damaged_head(const struct pk_survey *survey, int look)
{
	struct pk_span head = pk_reader_rest(&survey->reader);

	return (look == PK_LOOKS_TEXT || look == PK_LOOKS_BINARY) &&
	       pk_has_trace_name(survey->source->path) &&
	       (pk_span_find(head, "\"ph\":") || pk_span_find(head, "\"traceEvents\":") ||
		(head.len > LOST_START && !memcmp(head.at, (char[LOST_START]){ 0 }, LOST_START)));
}

static int read_past_head(struct pk_survey *survey, struct pk_error *err)
{
	int r = pk_survey_confirm(survey, err);

	return r < 0 ? r : pk_survey_document(survey, err);
}

static int read_source(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_source *source = survey->source;
	const struct pk_buf *window = &survey->reader.window;
	bool is_converted = source->format;
	int look = sniff(survey, err), r = PK_MIN(look, 0);
	bool is_damaged = !is_converted && has_damaged_head(survey, look);

	source->starts_like_merge |=
		pk_span_has_prefix(pk_reader_rest(&survey->reader), PK_OUTPUT_HEAD);
	if (look >= 0 && !source->format && !is_damaged)
		source->format = pk_format_of_head(
			survey->env, (struct pk_span){ window->data, window->len }, look);
	if (source->format && !is_converted)
		source->content = PK_CONTENT_FOREIGN;
	else if (is_damaged)
		r = read_past_head(survey, err);
	else if (look == PK_LOOKS_JSON)
		r = pk_survey_document(survey, err);
	if (r < 0 || source->content == PK_CONTENT_FOREIGN)
		return r;
	/* Only the user can say that "[]" is meant as a trace. */
	survey->is_trace |= look == PK_LOOKS_JSON && survey->form == PK_FORM_ARRAY &&
			    source->named && !survey->doubts;
	r = pk_loss_add_damage(source, &survey->reader.stream, err);
	/* Not every merge has a second pass to notice it. Other files, such as logs, may change. */
	if (r == 0 && survey->is_trace)
		r = pk_stream_check_unchanged(&survey->reader.stream, err);
	if (r == 0)
		r = survey->is_trace ? finish_trace(survey, err)
				     : judge_eventless(survey, look, err);
	return r < 0 ? r : pk_losses_check(survey->env, source, err);
}

int pk_survey_source(const struct pk_env *env, struct pk_source *source, unsigned threads,
		     struct pk_error *err)
{
	struct pk_survey survey = { env,
				    source,
				    threads,
				    .batch.env = env,
				    .trace.rank = -1,
				    .id_pages = source->ids.others.count,
				    .overlaps.runs.env = env };
	int r = pk_survey_open(&survey, err);

	if (r == 0)
		r = read_source(&survey, err);
	if (r == 0)
		r = pk_survey_progress(&survey, err);
	source->checkpoints.has_one_member = survey.reader.stream.inflater &&
					     !survey.reader.stream.inflater->is_past_first_member;
	pk_reader_close(&survey.reader);
	pk_batch_free(&survey.batch);
	pk_overlap_search_free(&survey.overlaps);
	pk_spooled_free(&survey.metadata);
	pk_buf_free(&survey.secret_keys);
	return r;
}
