/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/collectives.h"

enum library {
	NOT_A_COLLECTIVE,
	NCCL,
	GLOO,
	HCCL
};

/* All ranks leave the operations up to UNNAMED together. RCCL's generic kernels are unnamed. */
enum operation {
	ALL_REDUCE,
	ALL_GATHER,
	REDUCE_SCATTER,
	UNNAMED,
	ONE_SIDED
};

static bool contains(struct pk_span text, const char *part)
{
	return text.len && memmem(text.at, text.len, part, strlen(part));
}

static enum library library_of(const struct pk_json_event *event)
{
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));

	if (pk_span_has_prefix(name, "void "))
		name = (struct pk_span){ name.at + 5, name.len - 5 };
	/* Not "nccl:all_reduce", which ends when the work is queued. */
	if (pk_span_has_prefix(name, "nccl") || pk_span_has_prefix(name, "rccl"))
		return contains(name, "Kernel") ? NCCL : NOT_A_COLLECTIVE;
	if (pk_span_has_prefix(name, "gloo:"))
		return pk_span_is(pk_event_get(event, PK_CAT), "gpu_user_annotation")
			       ? NOT_A_COLLECTIVE
			       : GLOO;
	if (pk_span_has_prefix(name, "hcom_") || contains(name, "-op"))
		return HCCL;
	return NOT_A_COLLECTIVE;
}

bool pk_is_collective(const struct pk_json_event *event)
{
	return pk_event_phase(event) == 'X' && library_of(event) != NOT_A_COLLECTIVE;
}

static enum operation operation_of(struct pk_span name)
{
	static const char *const words[] = { [ALL_REDUCE] = "allreduce",
					     [ALL_GATHER] = "allgather",
					     [REDUCE_SCATTER] = "reducescatter",
					     [UNNAMED] = "generic" };
	char letters[256];
	size_t len = 0;
	unsigned operation = 0;

	/* Producers differ only in case and underscores. A kernel's parameters do not count. */
	for (size_t i = 0; i < name.len && name.at[i] != '(' && len < sizeof(letters); i++)
		if (name.at[i] != '_')
			letters[len++] = (char)(name.at[i] | 0x20);
	while (operation < ONE_SIDED &&
	       !contains((struct pk_span){ letters, len }, words[operation]))
		operation++;
	return operation;
}

void pk_note_collective(struct pk_source *source, const struct pk_mark *mark,
			const struct pk_json_event *event)
{
	struct pk_span args = pk_event_get(event, PK_ARGS);
	struct pk_span told = pk_span_member(args, "Collective name");
	enum operation operation = operation_of(told.at ? told : pk_event_get(event, PK_NAME));
	enum library library = library_of(event);
	struct pk_collective collective;

	/* The padding goes to the spool too. */
	memset(&collective, 0, sizeof(collective));
	collective.series = pk_span_hash(
		pk_span_hash(library << 8 | operation, pk_span_member(args, "Process Group Name")),
		pk_span_member(args, "Process Group Ranks"));
	if (!pk_span_i64(pk_span_member(args, "Seq"), &collective.seq))
		collective.seq = -1;
	collective.time = (struct pk_interval){ mark->ts, pk_event_end(event, mark->ts) };
	collective.process = source->lanes[mark->lane].process;
	collective.ends_together = operation != ONE_SIDED;
	collective.is_hccl = library == HCCL;
	pk_buf_add(&source->collectives.tail, &collective, sizeof(collective));
}

bool pk_collective_counts(const struct pk_source *source, const struct pk_collective *collective)
{
	const char *process = source->processes[collective->process].name;

	/* msprof repeats an operation's name in the host's and the device's lanes. */
	return !collective->is_hccl ||
	       (process && (strstr(process, "HCCL") || strstr(process, "Communication")));
}
