/* SPDX-License-Identifier: MIT */
#include "libtrace/model/devices.h"

#include "common/text.h"

static const struct {
	const char *start;
	enum pk_process_kind kind;
} known[] = {
	{ "HCCL", PK_PROCESS_COLLECTIVES },
	{ "Communication", PK_PROCESS_COLLECTIVES },
	{ "Ascend Hardware", PK_PROCESS_DEVICE },
	{ "Overlap Analysis", PK_PROCESS_DEVICE },
	{ "/device:", PK_PROCESS_DEVICE },
	{ "GPU", PK_PROCESS_DEVICE },
	{ "NPU", PK_PROCESS_DEVICE },
	{ "TPU", PK_PROCESS_DEVICE },
	{ "COPY", PK_PROCESS_DEVICE },
};

static enum pk_process_kind kind_by_name(const char *name)
{
	for (size_t i = 0; i < PK_COUNT(known); i++)
		if (pk_starts_with(name, known[i].start) &&
		    !pk_is_letter(name[strlen(known[i].start)]))
			return known[i].kind;
	return PK_PROCESS_OTHER;
}

enum pk_process_kind pk_process_kind(const struct pk_source *source,
				     const struct pk_process *process)
{
	const char *label = source->traces[process->trace_number].old_label;
	const char *name = process->name ? process->name : process->key;

	if (label && pk_starts_with(name, label) && pk_starts_with(name + strlen(label), ": "))
		name += strlen(label) + strlen(": ");
	return kind_by_name(name);
}

bool pk_is_device_lane(const struct pk_source *source, const struct pk_lane *lane)
{
	const struct pk_process *process = &source->processes[lane->process];

	/* Kineto names each process after the program, and only its labels say "GPU 0". */
	return lane->has_device_work || pk_process_kind(source, process) != PK_PROCESS_OTHER ||
	       (process->labels && kind_by_name(process->labels) != PK_PROCESS_OTHER);
}
