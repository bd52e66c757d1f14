/* SPDX-License-Identifier: MIT */
/* The top-level members beside traceEvents: time bases, the rank, samples, frames and metadata. */
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/json/number.h"
#include "libtrace/model/job_info.h"
#include "libtrace/model/record.h"
#include "libtrace/survey/pass.h"
#include "libtrace/survey/secrets.h"

#define SAMPLES_PER_BLOCK 4096

static int note_time_base(struct pk_survey *survey, struct pk_span key, struct pk_span value)
{
	/* The first that a source has counts. */
	static const struct {
		const char *key, *inner_key;
		int scale;
	} bases[] = {
		{ "baseTimeNanoseconds", NULL, 0 },
		{ "viztracer_metadata", "baseTimeNanoseconds", 0 },
		{ "beginningOfTime", NULL, 3 },
		{ "otherData", "profile_start_ts", 6 },
	};
	struct pk_source *source = survey->source;

	for (unsigned i = 0, priority = PK_COUNT(bases); i < PK_COUNT(bases); i++, priority--) {
		struct pk_span number = value;
		int64_t ns;

		if (!pk_span_is(key, bases[i].key) || priority < source->base_priority)
			continue;
		if (bases[i].inner_key)
			number = pk_span_member(value, bases[i].inner_key);
		if (!number.at || pk_span_opens_with(number, 'n'))
			continue;
		if (!pk_parse_decimal(pk_unquoted(number), bases[i].scale, &ns))
			return pk_reader_refusal(
				&survey->reader, PK_BROKEN,
				"the time base before this place is no usable number", 0);
		if (ns) {
			source->base_ns = ns;
			source->base_priority = priority;
		}
	}
	return 0;
}

/* Horovod's timeline is a bare array, so its base is in the first process_name event. */
void pk_survey_note_start_time(struct pk_survey *survey, const struct pk_json_event *event)
{
	struct pk_span number =
		pk_span_member(pk_event_get(event, PK_ARGS), "start_time_since_epoch_in_micros");
	int64_t ns;

	if (number.at && !survey->source->base_priority &&
	    pk_parse_decimal(pk_unquoted(number), 3, &ns) && ns) {
		survey->source->base_ns = ns;
		survey->source->base_priority = 1;
	}
}

static int read_metadata(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_spooled *metadata = &survey->metadata;
	struct pk_span key = pk_reader_key(&survey->reader), value;
	uint64_t size = metadata->size + metadata->tail.len;
	int r = pk_reader_value(&survey->reader, PK_METADATA_DEPTH, &value, err);

	if (r == 0)
		r = note_time_base(survey, key, value);
	if (r < 0)
		return r;
	if (pk_span_is(key, "distributedInfo")) {
		pk_span_i64(pk_span_member(value, "rank"), &survey->trace.rank);
		if (pk_read_job_info(&survey->trace, value) < 0)
			return pk_fail_nomem(err);
	}
	survey->source->has_system_events |= pk_span_is(key, "systemTraceEvents") && value.len > 2;
	if (pk_env_has(survey->env, PK_MERGE_STRIP_METADATA))
		return 0;
	if (size + key.len + value.len > PK_MAX_METADATA_MIB * PK_MIB)
		return pk_reader_refusal(&survey->reader, PK_PAST_LIMIT,
					 "the top-level keys are larger than the limit of " PK_TEXT(
						 PK_MAX_METADATA_MIB) " MiB",
					 0);
	if (!survey->env->output || pk_env_has(survey->env, PK_MERGE_KEEP_METADATA)) {
		pk_buf_printf(&metadata->tail, "%s%s:", size ? "," : "", key.at);
		pk_buf_add(&metadata->tail, value.at, value.len);
	} else {
		pk_add_member_less_secrets(&metadata->tail, size, key, value, &survey->secret_keys);
	}
	return pk_spooled_spill(metadata, survey->env->spool, err);
}

static int note_secrets(struct pk_source *source, const struct pk_buf *keys)
{
	char *note = keys->failed ? NULL
				  : pk_format("environments and command lines are left out of its "
					      "metadata: %.*s; --keep-metadata keeps them",
					      (int)keys->len, keys->data);
	ssize_t r = note ? pk_names_add(&source->notes, note, strlen(note)) : -ENOMEM;

	free(note);
	return (int)PK_MIN(r, 0);
}

int pk_survey_finish_metadata(struct pk_survey *survey, struct pk_error *err)
{
	const struct pk_buf *keys = &survey->secret_keys;
	struct pk_trace *trace = survey->source->traces;

	if ((keys->len || keys->failed) && note_secrets(survey->source, keys) < 0)
		return pk_fail_nomem(err);
	trace->metadata = survey->metadata;
	survey->metadata = (struct pk_spooled){ 0 };
	return pk_spooled_finish(&trace->metadata, survey->env->spool, err);
}

static int commit_samples(struct pk_survey *survey, struct pk_error *err)
{
	int r = pk_survey_commit(survey, &survey->batch, 0, true, err);

	pk_batch_reset(&survey->batch);
	return r < 0 ? r : pk_survey_progress(survey, err);
}

static int read_sample(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_batch *batch = &survey->batch;
	uint64_t start = pk_reader_offset(&survey->reader);
	struct pk_span sample;
	int r = pk_reader_value(&survey->reader, 0, &sample, err);

	if (r < 0)
		return r;
	if (pk_batch_add_sample(batch, sample) < 0)
		return pk_fail_nomem(err);
	if (batch->stop == PK_STOP_UNUSABLE) {
		batch->stop = PK_STOP_NONE;
		survey->reader.fault =
			(struct pk_fault){ batch->cause, -EBADMSG, start, start, false };
		return pk_survey_lose(survey, 1, err);
	}
	return batch->mark_count < SAMPLES_PER_BLOCK ? 0 : commit_samples(survey, err);
}

static int read_samples(struct pk_survey *survey, struct pk_error *err)
{
	int r = pk_reader_enter(&survey->reader, '[', err), committed;

	pk_batch_reset(&survey->batch);
	while (r == 0 && !pk_survey_gave_up(survey) &&
	       (r = pk_reader_next(&survey->reader, ']', err)) > 0)
		r = read_sample(survey, err);
	if (r < 0 && !survey->reader.fault.cause)
		return r;
	/* The samples before a fault are whole. */
	committed = commit_samples(survey, err);
	if (committed < 0)
		survey->reader.fault.cause = NULL;
	return committed < 0 ? committed : r;
}

static int read_frame(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_source *source = survey->source;
	struct pk_span key = pk_reader_key(&survey->reader), frame, parent;
	struct pk_buf *tail = &source->frames.tail;
	int r = pk_reader_value(&survey->reader, 0, &frame, err);

	if (r < 0)
		return r;
	parent = pk_span_member(frame, "parent");
	if (pk_id_pages_add(&source->ids, key) < 0 ||
	    (parent.at && pk_id_pages_add(&source->ids, parent) < 0))
		return pk_fail_nomem(err);
	pk_buf_printf(tail, "%c%s:", source->frames.size + tail->len ? ',' : '{', key.at);
	pk_buf_add(tail, frame.at, frame.len);
	r = pk_survey_count_ids(survey, err);
	return r < 0 ? r : pk_spooled_spill(&source->frames, survey->env->spool, err);
}

static int read_frames(struct pk_survey *survey, struct pk_error *err)
{
	int r = pk_reader_enter(&survey->reader, '{', err);

	while (r == 0 && (r = pk_reader_next(&survey->reader, '}', err)) > 0)
		r = read_frame(survey, err);
	return r;
}

/* In a converted merge, the record's traces take the place of the emitter's. */
static int read_record(struct pk_survey *survey, struct pk_error *err)
{
	if (!survey->has_record)
		pk_source_drop_traces(survey->source);
	survey->has_record = true;
	return pk_record_read(survey->env, survey->source, &survey->reader, err);
}

int pk_survey_member(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_span key = pk_reader_key(&survey->reader);
	int opener = pk_reader_peek(&survey->reader, err);

	if (opener < 0)
		return opener;
	if (opener == '[' && pk_span_is(key, "samples"))
		return read_samples(survey, err);
	if (opener == '{' && pk_span_is(key, "stackFrames"))
		return read_frames(survey, err);
	if (opener == '{' && pk_span_is(key, "profkit") &&
	    !pk_env_has(survey->env, PK_MERGE_ROCM_SCRIPT))
		return read_record(survey, err);
	return read_metadata(survey, err);
}
