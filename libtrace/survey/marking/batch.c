/* SPDX-License-Identifier: MIT */
/* What happens to a batch after its scan: it is packed for the spool, and then used again. */
#include <stdlib.h>

#include "libtrace/survey/marking/mark_events.h"

static void tally_records(struct pk_batch *batch)
{
	for (size_t i = 0; i < batch->mark_count; i++)
		if (batch->describer.records[i].is.traits & PK_ON_DEVICE)
			batch->tallies[batch->marks[i].track].has_device_work = true;
}

/* One write keeps the marks and the mended text together in the spool. */
int pk_batch_pack(struct pk_batch *batch)
{
	if (batch->block.mark_count || !batch->mark_count)
		return 0;
	batch->block.mark_count = (uint32_t)batch->mark_count;
	batch->block.mended_len = (uint32_t)batch->mended.len;
	if (PK_GROW(batch->marks, batch->mark_capacity,
		    batch->mark_count + batch->mended.len / sizeof(*batch->marks) + 1) < 0)
		return -ENOMEM;
	if (batch->mended.len)
		memcpy(batch->marks + batch->mark_count, batch->mended.data, batch->mended.len);
	if (batch->describes)
		tally_records(batch);
	return 0;
}

void pk_batch_reset(struct pk_batch *batch)
{
	pk_names_free(&batch->track_keys);
	pk_describer_reset(&batch->describer);
	pk_id_pages_free(&batch->ids);
	*batch = (struct pk_batch){
		.env = batch->env,
		.marks = batch->marks,
		.mark_capacity = batch->mark_capacity,
		.sizes = batch->sizes,
		.size_capacity = batch->size_capacity,
		.flow_starts = { batch->flow_starts.list, 0, batch->flow_starts.capacity },
		.describer = batch->describer,
		.describes = batch->describes || pk_needs_event_info(batch->env),
		.mended = batch->mended,
		.tallies = batch->tallies,
		.tally_capacity = batch->tally_capacity,
		.repair.text = batch->repair.text,
		.key = batch->key,
		.cache = batch->cache,
		.repeats = batch->repeats,
		.has_kernel = batch->has_kernel,
	};
	batch->mended.len = 0;
}

void pk_batch_free(struct pk_batch *batch)
{
	pk_batch_reset(batch);
	free(batch->marks);
	free(batch->sizes);
	free(batch->flow_starts.list);
	pk_describer_free(&batch->describer);
	free(batch->tallies);
	free(batch->cache);
	free(batch->repeats.shapes);
	pk_buf_free(&batch->mended);
	pk_buf_free(&batch->repair.text);
	pk_buf_free(&batch->key);
}
