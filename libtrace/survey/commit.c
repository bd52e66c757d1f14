/* SPDX-License-Identifier: MIT */
/* Folds batches into their source, in order, and spools their marks. */
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/survey/collect.h"
#include "libtrace/survey/pass.h"

static void add_tally(struct pk_track *track, const struct pk_track_tally *tally)
{
	pk_activity_add(&track->seen, tally->seen);
	track->slices += tally->slices;
	track->end_of_zeros = PK_MAX(track->end_of_zeros, tally->end_of_zeros);
	track->has_device_work |= tally->has_device_work;
}

/* Gives tracks the source's number for each of the batch's. */
static int adopt_tracks(struct pk_source *source, const struct pk_batch *batch, uint32_t *tracks,
			struct pk_error *err)
{
	for (size_t i = 0, len; i < batch->track_keys.count; i++) {
		const char *key = pk_names_get(&batch->track_keys, i, &len);
		ssize_t track = pk_source_track(source, key, len);

		if (track < 0)
			return pk_fail_nomem(err);
		if (track >= PK_MAX_TRACKS)
			return pk_fail(err, -E2BIG,
				       "%s: more than the limit of %d pairs of pid and tid",
				       source->path, PK_MAX_TRACKS);
		add_tally(&source->tracks[track], &batch->tallies[i]);
		tracks[i] = (uint32_t)track;
	}
	return 0;
}

static int collect_notable(struct pk_survey *survey, struct pk_batch *batch, struct pk_error *err)
{
	const struct pk_env *env = survey->env;

	for (size_t i = 0; batch->has_notable && i < batch->mark_count; i++) {
		const struct pk_mark *mark = &batch->marks[i];
		const char *text = mark->flags & PK_MARK_MENDED ? batch->mended.data : batch->text;
		struct pk_json_event event;

		if (!(mark->flags & PK_MARK_NOTABLE) ||
		    !env->tuning.scanner->event(text + mark->start, batch->cache, &event))
			continue;
		if (mark->flags & PK_MARK_ABSORBED)
			pk_survey_note_start_time(survey, &event);
		if (pk_note_metadata(survey->source, mark->track, &event) < 0)
			return pk_fail_nomem(err);
	}
	return 0;
}

static int spool_block(struct pk_survey *survey, struct pk_batch *batch, struct pk_error *err)
{
	struct pk_source *source = survey->source;
	struct pk_block *block = &batch->block;
	int r = PK_GROW(source->blocks, source->block_capacity, source->block_count + 1) < 0
			? pk_fail_nomem(err)
			: 0;

	if (r == 0 && batch->describes)
		r = pk_commit_records(survey->env, source, &batch->describer, block, err);
	if (r == 0)
		r = pk_store_block_part(survey->env,
					(struct pk_block_part){ block, batch->marks,
								sizeof(*batch->marks),
								block->mended_len },
					&block->index_offset, err);
	if (r < 0)
		return r;
	source->blocks[source->block_count++] = *block;
	source->mark_count += batch->mark_count;
	return 0;
}

/* Protobuf gets a timeline in any case. */
static int note_ranges(struct pk_survey *survey, const struct pk_batch *batch, struct pk_error *err)
{
	if (!survey->env->output || pk_writes_protobuf(survey->env))
		return 0;
	return pk_overlaps_add(&survey->overlaps, survey->source, batch->marks, batch->sizes,
			       batch->mark_count, &batch->flow_starts, err);
}

static int add_block(struct pk_survey *survey, struct pk_batch *batch, struct pk_error *err)
{
	uint32_t *tracks = calloc(batch->track_keys.count + 1, sizeof(*tracks));
	int r = tracks ? adopt_tracks(survey->source, batch, tracks, err) : pk_fail_nomem(err);

	if (r == 0) {
		for (struct pk_mark *mark = batch->marks, *end = mark + batch->mark_count;
		     mark < end; mark++)
			mark->track = tracks[mark->track] & 0xffffff;
		pk_survey_count_zeros(survey, batch);
		r = collect_notable(survey, batch, err);
	}
	if (r == 0)
		r = note_ranges(survey, batch, err);
	free(tracks);
	return r < 0 ? r : spool_block(survey, batch, err);
}

static void count_commas(struct pk_survey *survey, const struct pk_batch *batch)
{
	size_t odd_gaps = batch->odd_gaps;

	if (batch->objects) {
		odd_gaps += survey->after_event && survey->commas + batch->leading_commas != 1;
		survey->after_event = true;
		survey->commas = 0;
	}
	survey->commas += batch->trailing_commas;
	if (survey->form != PK_FORM_LINES)
		survey->source->repairs.of[PK_MERGE_REPAIR_COMMA] += odd_gaps;
}

int pk_survey_count_ids(struct pk_survey *survey, struct pk_error *err)
{
	size_t gained = survey->source->ids.others.count - survey->id_pages;

	survey->id_pages += gained;
	if (gained &&
	    atomic_fetch_add(&survey->env->meter->id_pages, gained) + gained > PK_MAX_ID_PAGES)
		return pk_refuse_ids(survey->source->path, err);
	return 0;
}

int pk_survey_commit(struct pk_survey *survey, struct pk_batch *batch, uint64_t offset,
		     bool holds_samples, struct pk_error *err)
{
	struct pk_source *source = survey->source;
	int r = batch->saw_phase ? pk_survey_confirm(survey, err) : 0;

	count_commas(survey, batch);
	survey->doubts += holds_samples ? 0 : batch->mark_count;
	if (r < 0 || !batch->mark_count)
		return r;
	pk_repair_counts_add(&source->repairs, &batch->repairs);
	source->launches += batch->launches;
	source->has_kernel |= batch->has_kernel;
	if (pk_id_pages_merge(&source->ids, &batch->ids) < 0 || pk_batch_pack(batch) < 0)
		return pk_fail_nomem(err);
	batch->block.text_offset = offset;
	batch->block.text_len = (uint32_t)batch->used;
	batch->block.first_mark = source->mark_count;
	batch->block.holds_samples = holds_samples;
	r = pk_survey_count_ids(survey, err);
	return r < 0 ? r : add_block(survey, batch, err);
}
