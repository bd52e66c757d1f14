/* SPDX-License-Identifier: MIT */
/*
 * Marks and describes the events that a format's reader emits, with no scan. Only at the end is it
 * known whether the file is a trace, and in which order its tracks come. So the events go to a
 * draft of the source, which the source then takes over.
 */
#include <stdlib.h>

#include "libtrace/survey/marking/batch_tracks.h"
#include "libtrace/survey/pass.h"

struct conversion {
	struct pk_survey survey; /* of the draft */
	struct known_track {
		size_t block_plus_one;
		uint32_t track; /* in the batch of that block */
	} * tracks;
	size_t track_capacity;
};

/* Returns its number in the batch, or -ENOMEM. */
static int find_track(struct conversion *conversion, const struct pk_emitted *event)
{
	size_t block = conversion->survey.source->block_count, old = conversion->track_capacity;
	struct known_track *known;
	struct pk_cached_track found;

	if (event->track >= old) {
		if (PK_GROW(conversion->tracks, conversion->track_capacity, event->track + 1) < 0)
			return -ENOMEM;
		memset(conversion->tracks + old, 0,
		       (conversion->track_capacity - old) * sizeof(*known));
	}
	known = &conversion->tracks[event->track];
	if (known->block_plus_one != block + 1) {
		if (pk_batch_add_track(&conversion->survey.batch, event->pid, event->tid, &found) <
		    0)
			return -ENOMEM;
		*known = (struct known_track){ block + 1, found.track_plus_one - 1 };
	}
	return (int)known->track;
}

/* As for JSON, the classifier's rules run once for events that differ only in digits. */
static struct pk_event_form form_of(struct pk_batch *batch, const struct pk_json_event *event)
{
	struct pk_shapes *shapes = batch->repeats.digits_matter ? NULL : batch->repeats.shapes;
	const struct pk_shape *known;
	struct pk_event_form form;
	struct pk_shape *added;

	if (shapes &&
	    pk_shapes_match(shapes, (struct pk_span){ event->text, event->len }, &known, 1)) {
		memcpy(&form, known->note, sizeof(form));
		return form;
	}
	form = pk_event_form_of(batch->env, &batch->describer, event);
	if (shapes && (added = pk_shapes_add(shapes, event->text, event)))
		memcpy(added->note, &form, sizeof(form));
	return form;
}

static int take(void *context, const struct pk_emitted *event)
{
	struct conversion *conversion = context;
	struct pk_batch *batch = &conversion->survey.batch;
	int track = find_track(conversion, event);

	if (track < 0 || pk_batch_add_emitted(batch, event, (uint32_t)track) < 0 ||
	    (batch->describes &&
	     pk_describe(batch->env, &batch->describer, batch->mark_count,
			 form_of(batch, &event->json), &event->json, event->duration) < 0))
		return -ENOMEM;
	batch->mark_count++;
	if (!pk_keeps_converted_text(batch->env))
		batch->mended.len = 0;
	return 0;
}

static int commit(struct conversion *conversion, struct pk_error *err)
{
	struct pk_batch *batch = &conversion->survey.batch;
	int r;

	batch->block.is_emitted = true;
	r = pk_survey_commit(&conversion->survey, batch, 0, false, err);
	pk_batch_reset(batch);
	return r < 0 ? r : pk_progress(&batch->env->hooks, "converting", 0, 0, err);
}

static int spill(void *context, struct pk_error *err)
{
	struct conversion *conversion = context;
	const struct pk_batch *batch = &conversion->survey.batch;
	size_t size = batch->mark_count * sizeof(*batch->marks) + batch->mended.len +
		      batch->describer.texts.text.len;

	return size < batch->env->tuning.chunk_size ? 0 : commit(conversion, err);
}

static int take_over(struct pk_source *source, struct pk_source *draft)
{
	source->emitted_tracks = calloc(draft->track_keys.count + 1, sizeof(uint32_t));
	if (!source->emitted_tracks)
		return -ENOMEM;
	for (size_t i = 0, len; i < draft->track_keys.count; i++) {
		const char *key = pk_names_get(&draft->track_keys, i, &len);
		ssize_t number = pk_source_track(source, key, len);
		struct pk_track *track = &draft->tracks[i];

		if (number < 0)
			return -ENOMEM;
		track->process = source->tracks[number].process;
		track->is_flat = source->tracks[number].is_flat;
		track->first_track = source->emitted_tracks[i] = (uint32_t)number;
		source->tracks[number] = *track;
	}
	source->blocks = draft->blocks;
	source->block_count = source->block_capacity = draft->block_count;
	source->mark_count = draft->mark_count;
	source->ids = draft->ids;
	source->is_tangled = draft->is_tangled;
	source->categories_met = draft->categories_met;
	source->zero_slices = draft->zero_slices;
	source->zero_flow_ends = draft->zero_flow_ends;
	source->launches = draft->launches;
	source->has_kernel = draft->has_kernel;
	draft->blocks = NULL;
	draft->ids = (struct pk_id_pages){ 0 };
	return 0;
}

static int convert(struct conversion *conversion, struct pk_source *source, struct pk_error *err)
{
	struct pk_survey *survey = &conversion->survey;
	const struct pk_event_sink sink = { &survey->batch.mended, take, spill, conversion };
	int r;

	pk_batch_reset(&survey->batch);
	if (survey->batch.describes && pk_repeats_init(&survey->batch.repeats, survey->env) < 0)
		return pk_fail_nomem(err);
	r = pk_convert(survey->env, source, &sink, err);
	if (r < 0 || source->content != PK_CONTENT_UNKNOWN)
		return r;
	r = commit(conversion, err);
	if (r == 0)
		r = pk_overlaps_find(&survey->overlaps, survey->source, err);
	return r == 0 && take_over(source, survey->source) < 0 ? pk_fail_nomem(err) : r;
}

int pk_survey_foreign(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	struct pk_sources drafts = { 0 };
	struct conversion conversion = {
		.survey = { env, pk_sources_add(&drafts, strdup(source->path), false),
			    .batch.env = env, .overlaps.runs.env = env }
	};
	int r = conversion.survey.source ? convert(&conversion, source, err) : pk_fail_nomem(err);

	pk_batch_free(&conversion.survey.batch);
	pk_overlap_search_free(&conversion.survey.overlaps);
	pk_sources_free(&drafts);
	free(conversion.tracks);
	return r;
}
