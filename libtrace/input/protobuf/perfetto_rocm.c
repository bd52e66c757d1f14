/* SPDX-License-Identifier: MIT */
/* rocprofv3 writes a device's work as slices of the host's process. This gives it to the device. */
#include "libtrace/input/protobuf/perfetto.h"
#include "libtrace/input/rocprofv3.h"

const char *pk_pf_rocm_category(struct pk_span category)
{
	if (pk_span_equals(category, "kernel_dispatch"))
		return "kernel";
	return pk_span_equals(category, "memory_copy") ? "gpu_memcpy" : NULL;
}

void pk_pf_rocm_note_arg(struct pk_pf_rocm *rocm, const char *key, struct pk_span value)
{
	static const char *const keys[PK_PF_ROCM_ARGS] = {
		[PK_PF_CORRELATION] = "corr_id", [PK_PF_BEGIN] = "begin_ns",
		[PK_PF_END] = "end_ns",		 [PK_PF_AGENT] = "agent",
		[PK_PF_FROM] = "src_agent",	 [PK_PF_TO] = "dst_agent",
		[PK_PF_STREAM] = "stream_ID",	 [PK_PF_ROCM_QUEUE] = "queue",
		[PK_PF_BYTES] = "copy_bytes",
	};

	for (size_t i = 0; i < PK_COUNT(keys); i++)
		if (*key == *keys[i] && strcmp(key, keys[i]) == 0)
			rocm->args[i] = value;
}

static bool number_of(const struct pk_pf_rocm *rocm, enum pk_pf_rocm_arg arg, uint64_t *number)
{
	return rocm->args[arg].len && pk_is_plain_number(rocm->args[arg], INT64_MAX, number);
}

/* Newer releases write an agent as text, such as "Agent-2" or "GPU 0". */
static bool agent_of(const struct pk_pf_rocm *rocm, enum pk_pf_rocm_arg arg, uint64_t *number)
{
	struct pk_span text = pk_unquoted(rocm->args[arg]);

	while (text.len && !pk_is_digit(*text.at))
		text = pk_span_from(text, 1);
	return text.len && pk_is_plain_number(text, INT64_MAX, number);
}

/* The writer moves the edges of kernels that overlap to their midpoint. The args keep the truth. */
static void restore_times(const struct pk_perfetto *pf, const struct pk_pf_rocm *rocm, size_t track,
			  struct pk_new_event *event)
{
	uint64_t offset = pf->origins[pf->tracks[track].origin].clocks[PF_CLOCK_BOOT].offset_ns;
	uint64_t begin, end;
	int64_t start_ns, end_ns;

	if (!number_of(rocm, PK_PF_BEGIN, &begin) || !number_of(rocm, PK_PF_END, &end))
		return;
	start_ns = pk_pf_absolute(pf, track, (int64_t)(begin + offset));
	end_ns = pk_pf_absolute(pf, track, (int64_t)(end + offset));
	/* Args that lie elsewhere are on another clock. */
	if (start_ns <= end_ns && start_ns <= event->end_ns && end_ns >= event->start_ns) {
		event->start_ns = start_ns;
		event->end_ns = end_ns;
	}
}

int64_t pk_pf_rocm_adopt(const struct pk_perfetto *pf, const struct pk_pf_rocm *rocm, size_t track,
			 struct pk_new_event *event)
{
	const char *category = pk_pf_rocm_category(event->category);
	enum pk_pf_rocm_arg device = PK_PF_AGENT;
	uint64_t gpu, stream = 0;

	if (!rocm->args[PK_PF_CORRELATION].len || pf->starts_like_merge)
		return PK_PF_NO_GPU;
	event->category = category ? pk_span_of(category) : pk_v3_category(event->category);
	if (!category)
		return PK_PF_NO_GPU;
	restore_times(pf, rocm, track, event);
	pk_emit_arg_json(pf->emitter, "bytes", rocm->args[PK_PF_BYTES]);
	if (strcmp(category, "kernel") != 0)
		device = pk_span_find(event->name, "TO_HOST") ? PK_PF_FROM : PK_PF_TO;
	if (!agent_of(rocm, device, &gpu))
		return PK_PF_NO_GPU;
	if (!number_of(rocm, PK_PF_STREAM, &stream))
		number_of(rocm, PK_PF_ROCM_QUEUE, &stream);
	pk_emit_arg_stream(pf->emitter, (int64_t)gpu, (int64_t)stream);
	return (int64_t)gpu;
}
