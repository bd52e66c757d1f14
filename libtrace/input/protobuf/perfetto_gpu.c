/* SPDX-License-Identifier: MIT */
/* GPU stage packets, in which PyTorch's exporter writes kernels, copies and fills. */
#include <inttypes.h>

#include "libtrace/input/protobuf/perfetto.h"
#include "libtrace/input/protobuf/values.h"

static struct pk_span interned_by(struct pk_perfetto *pf, struct pk_span stage, uint32_t field,
				  uint32_t table)
{
	return pk_pf_interned(pf, table, pk_pf_find(pf, stage, field).value);
}

static struct pk_span name_of(struct pk_perfetto *pf, struct pk_span stage, struct pk_span kind)
{
	const struct pk_span names[] = {
		interned_by(pf, stage, PF_STAGE_KERNEL_IID, PF_INTERNED_KERNEL),
		pk_pf_find(pf, stage, PF_STAGE_NAME).bytes,
		interned_by(pf, stage, PF_STAGE_NAME_IID, PF_INTERNED_NAME),
		kind,
	};

	for (size_t i = 0; i < PK_COUNT(names); i++)
		if (names[i].len)
			return names[i];
	return pk_span_of("GPU stage");
}

static const char *category_of(struct pk_perfetto *pf, struct pk_span stage, struct pk_span kind)
{
	if (pk_pf_find(pf, stage, PF_STAGE_KERNEL_IID).number ||
	    pk_pf_find(pf, stage, PF_STAGE_LAUNCH).number || pk_span_starts_like(kind, "kernel"))
		return "kernel";
	if (pk_span_starts_like(kind, "memcpy"))
		return "gpu_memcpy";
	return pk_span_starts_like(kind, "memset") ? "gpu_memset" : "gpu_stage";
}

static void add_size(struct pk_perfetto *pf, struct pk_span launch, uint32_t field, const char *key)
{
	struct pk_span size = pk_pf_find(pf, launch, field).bytes;

	if (!size.len)
		return;
	pk_buf_printf(&pf->scratch, "[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]",
		      pk_pf_find(pf, size, PF_SIZE_X).value, pk_pf_find(pf, size, PF_SIZE_Y).value,
		      pk_pf_find(pf, size, PF_SIZE_Z).value);
	pk_pf_add_arg(pf, pk_span_of(key));
}

/* Every value is text here, numbers too. */
static void add_extra(struct pk_perfetto *pf, struct pk_span extra)
{
	struct pk_span value = pk_pf_find(pf, extra, PF_EXTRA_VALUE).bytes;
	uint64_t number;

	if (value.len && pk_is_plain_number(value, INT64_MAX, &number))
		pk_add_json_unsigned(&pf->scratch, number);
	else
		pk_add_json_string(&pf->scratch, value);
	pk_pf_add_arg(pf, pk_pf_find(pf, extra, PF_EXTRA_KEY).bytes);
}

/* The producer's own arg of that name is better. */
static void add_fallback(struct pk_perfetto *pf, struct pk_span stage, const char *key,
			 uint32_t field)
{
	for (struct pk_wire walk = pk_pf_walk(pf, stage); pk_wire_next(&walk);)
		if (walk.field.number == PF_STAGE_EXTRA &&
		    pk_span_equals(pk_pf_find(pf, walk.field.bytes, PF_EXTRA_KEY).bytes, key))
			return;
	pk_add_json_unsigned(&pf->scratch, pk_pf_find(pf, stage, field).value);
	pk_pf_add_arg(pf, pk_span_of(key));
}

static void add_details(struct pk_perfetto *pf, struct pk_span stage)
{
	add_fallback(pf, stage, "device", PF_STAGE_GPU);
	add_fallback(pf, stage, "stream", PF_STAGE_QUEUE_IID);
	for (struct pk_wire walk = pk_pf_walk(pf, stage); pk_wire_next(&walk);) {
		if (walk.field.number == PF_STAGE_ID)
			pk_pf_add_link(pf, PK_PF_LAUNCHED, walk.field.value);
		if (walk.field.number == PF_STAGE_EXTRA)
			add_extra(pf, walk.field.bytes);
		if (walk.field.number == PF_STAGE_LAUNCH) {
			add_size(pf, walk.field.bytes, PF_LAUNCH_GRID, "grid");
			add_size(pf, walk.field.bytes, PF_LAUNCH_BLOCK, "block");
		}
	}
}

static ssize_t find_queue(struct pk_perfetto *pf, struct pk_span stage, struct pk_error *err)
{
	struct pk_span name = interned_by(pf, stage, PF_STAGE_QUEUE_IID, PF_INTERNED_GPU_NAME);
	uint32_t gpu = (uint32_t)pk_pf_find(pf, stage, PF_STAGE_GPU).value;
	ssize_t text = pk_names_add(&pf->texts, name.at, name.len), track;

	if (text < 0)
		return pk_fail_nomem(err);
	track = pk_pf_track(pf,
			    &(struct pk_pf_track_key){
				    PK_PF_QUEUE, (uint64_t)pf->origin << 32 | gpu, (uint64_t)text },
			    err);
	if (track >= 0) {
		pf->tracks[track].pid = (int32_t)gpu;
		pf->tracks[track].name = (uint32_t)text + 1;
	}
	return track;
}

int pk_pf_read_stage(struct pk_perfetto *pf, struct pk_span stage, int64_t time,
		     struct pk_error *err)
{
	struct pk_span kind = interned_by(pf, stage, PF_STAGE_KIND_IID, PF_INTERNED_GPU_NAME);
	ssize_t track;

	pk_wire_add_bytes(&pf->record, PK_PF_CATEGORY, pk_span_of(category_of(pf, stage, kind)));
	pk_wire_add_bytes(&pf->record, PK_PF_NAME, name_of(pf, stage, kind));
	add_details(pf, stage);
	if (pf->malformed)
		return 0;
	track = find_queue(pf, stage, err);
	if (track < 0)
		return (int)track;
	return pk_pf_keep(pf, 'X', (size_t)track, time,
			  pk_pf_find(pf, stage, PF_STAGE_DURATION).value, err);
}
