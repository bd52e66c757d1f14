/* SPDX-License-Identifier: MIT */
/* Folds batches into their source, in order, and spools their marks. */
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/model/mark_packing.h"
#include "libtrace/survey/pass.h"

static int adopt_lanes(struct pk_source *source, struct pk_batch *batch, struct pk_error *err)
{
	uint32_t *numbers = calloc(batch->lane_keys.count + 1, sizeof(*numbers));
	int r = numbers ? 0 : pk_fail_nomem(err);

	for (size_t i = 0, len; r == 0 && i < batch->lane_keys.count; i++) {
		const char *key = pk_names_get(&batch->lane_keys, i, &len);
		ssize_t lane = pk_source_lane(source, key, len);

		if (lane < 0) {
			r = pk_fail_nomem(err);
		} else if (lane >= PK_MAX_LANES) {
			r = pk_fail(err, -E2BIG,
				    "%s: more than the limit of %d pairs of pid and tid",
				    source->path, PK_MAX_LANES);
		} else {
			pk_activity_add(&source->lanes[lane].seen, batch->tallies[i].seen);
			source->lanes[lane].slices += batch->tallies[i].slices;
			source->lanes[lane].has_overlaps |= batch->tallies[i].has_overlaps;
			numbers[i] = (uint32_t)lane;
		}
	}
	for (size_t i = 0; r == 0 && i < batch->mark_count; i++)
		batch->marks[i].lane = numbers[batch->marks[i].lane] & 0xffffff;
	free(numbers);
	return r;
}

static int collect_notable(struct pk_survey *survey, const struct pk_batch *batch,
			   struct pk_error *err)
{
	const struct pk_env *env = survey->env;

	for (size_t i = 0; i < batch->mark_count; i++) {
		const struct pk_mark *mark = &batch->marks[i];
		const char *text = mark->flags & PK_MARK_MENDED ? batch->mended.data : batch->text;
		struct pk_json_event event;
		int r;

		if (!(mark->flags & PK_MARK_NOTABLE) ||
		    !env->tuning.scanner->event(text + mark->start, batch->cache, &event))
			continue;
		if (mark->flags & PK_MARK_ABSORBED)
			pk_survey_note_start_time(survey, &event);
		r = pk_survey_collect(survey, mark, survey->source->mark_count + i, &event, err);
		if (r < 0)
			return r;
	}
	return pk_calls_spill(&survey->source->calls, env->spool, err);
}

/* One write keeps the marks and the mended text together in the spool. */
static int add_block(struct pk_survey *survey, struct pk_batch *batch, struct pk_block *block,
		     struct pk_error *err)
{
	struct pk_source *source = survey->source;
	struct pk_buf *index = &survey->index;
	int r;

	index->len = 0;
	if (PK_GROW(source->blocks, source->block_capacity, source->block_count + 1) < 0)
		return pk_fail_nomem(err);
	pk_pack_marks(batch->marks, block, index);
	pk_buf_add(index, batch->mended.data, batch->mended.len);
	r = index->failed ? pk_fail_nomem(err)
			  : pk_spool_write(survey->env->spool, index->data, index->len,
					   &block->index_offset, err);
	if (r < 0)
		return r;
	source->blocks[source->block_count++] = *block;
	source->mark_count += batch->mark_count;
	return 0;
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
	struct pk_block block = { .text_offset = offset,
				  .text_len = (uint32_t)batch->used,
				  .first_mark = source->mark_count,
				  .mark_count = (uint32_t)batch->mark_count,
				  .mended_len = (uint32_t)batch->mended.len,
				  .holds_samples = holds_samples };
	int r = batch->saw_phase ? pk_survey_confirm(survey, err) : 0;

	count_commas(survey, batch);
	survey->doubts += holds_samples ? 0 : batch->mark_count;
	if (r < 0 || !batch->mark_count)
		return r;
	pk_repair_counts_add(&source->repairs, &batch->repairs);
	source->launches += batch->launches;
	source->has_kernel |= batch->has_kernel;
	if (pk_id_pages_merge(&source->ids, &batch->ids) < 0)
		return pk_fail_nomem(err);
	r = pk_survey_count_ids(survey, err);
	if (r == 0)
		r = adopt_lanes(source, batch, err);
	if (r < 0)
		return r;
	pk_survey_count_zeros(survey, batch);
	r = collect_notable(survey, batch, err);
	if (r == 0 && batch->needs_facts)
		r = pk_commit_facts(survey->env, source, &batch->facts, batch->marks, &block, err);
	if (r == 0 && batch->needs_details)
		r = pk_commit_details(survey->env, &batch->details, &block, err);
	return r < 0 ? r : add_block(survey, batch, &block, err);
}
