/* SPDX-License-Identifier: MIT */
/* What a sequence of packets carries from one to the next: interned texts and defaults. */
#include <stdlib.h>

#include "libtrace/input/protobuf/perfetto.h"
#include "libtrace/io/bounds.h"

int pk_pf_enter_sequence(struct pk_perfetto *pf, uint64_t machine, uint64_t id)
{
	const uint64_t key[] = { pf->recording, machine, id };
	size_t origins = pf->origin_keys.count, sequences = pf->sequence_keys.count;
	ssize_t origin, sequence;

	if (PK_GROW(pf->origins, pf->origin_capacity, origins + 1) < 0 ||
	    PK_GROW(pf->sequences, pf->sequence_capacity, sequences + 1) < 0)
		return -ENOMEM;
	pf->sequences[sequences] = (struct pk_pf_sequence){ 0 };
	origin = pk_names_add(&pf->origin_keys, key, 2 * sizeof(*key));
	sequence = pk_names_add(&pf->sequence_keys, key, sizeof(key));
	if (origin < 0 || sequence < 0)
		return -ENOMEM;
	if ((size_t)origin == origins)
		pf->origins[origin] =
			(struct pk_pf_origin){ .recording = pf->recording, .last_time = INT64_MIN };
	pf->origin = (uint32_t)origin;
	pf->sequence = &pf->sequences[sequence];
	return 0;
}

static void free_state(struct pk_pf_sequence *sequence)
{
	pk_names_free(&sequence->iids);
	free(sequence->texts);
	pk_buf_free(&sequence->text);
	pk_buf_free(&sequence->event_defaults);
}

/* Clocks stay: some writers send their snapshot just before the packet that clears. */
void pk_pf_clear_sequence(struct pk_perfetto *pf)
{
	struct pk_pf_sequence *sequence = pf->sequence;

	free_state(sequence);
	*sequence = (struct pk_pf_sequence){ .generation = ++pf->generations,
					     .has_state = true,
					     .clocks = sequence->clocks,
					     .clock_count = sequence->clock_count,
					     .clock_capacity = sequence->clock_capacity };
}

static int intern_entry(struct pk_perfetto *pf, uint32_t table, struct pk_span entry)
{
	struct pk_pf_sequence *sequence = pf->sequence;
	const uint64_t key[] = { table, pk_pf_find(pf, entry, PF_ENTRY_IID).value };
	struct pk_span text = { 0 };
	ssize_t number = pk_names_add(&sequence->iids, key, sizeof(key));

	if (table == PF_INTERNED_KERNEL)
		text = pk_pf_find(pf, entry, PF_ENTRY_DEMANGLED).bytes;
	if (!text.len)
		text = pk_pf_find(pf, entry, PF_ENTRY_TEXT).bytes;
	if (number < 0 || PK_GROW(sequence->texts, sequence->text_capacity, number + 1) < 0)
		return -ENOMEM;
	sequence->texts[number] = (struct pk_pf_text){ sequence->text.len, text.len };
	pk_buf_add(&sequence->text, text.at, text.len);
	return sequence->text.failed ? -ENOMEM : 0;
}

/* The others hold stacks, source places and the bodies of log messages. */
static bool is_wanted(uint32_t table)
{
	return table == PF_INTERNED_CATEGORY || table == PF_INTERNED_NAME ||
	       table == PF_INTERNED_ARG_NAME || table == PF_INTERNED_STRING ||
	       table == PF_INTERNED_GPU_NAME || table == PF_INTERNED_KERNEL;
}

int pk_pf_intern(struct pk_perfetto *pf, struct pk_span interned_data)
{
	int r = 0;

	for (struct pk_wire walk = pk_pf_walk(pf, interned_data); r == 0 && pk_wire_next(&walk);)
		if (is_wanted(walk.field.number))
			r = intern_entry(pf, walk.field.number, walk.field.bytes);
	return r;
}

struct pk_span pk_pf_interned(struct pk_perfetto *pf, uint32_t table, uint64_t iid)
{
	const struct pk_pf_sequence *sequence = pf->sequence;
	const uint64_t key[] = { table, iid };
	ssize_t number = pk_names_find(&sequence->iids, key, sizeof(key));

	if (number >= 0)
		pf->expanded += sequence->texts[number].len;
	if (number < 0 || pf->expanded > PK_MAX_VALUE_MIB * PK_MIB)
		return (struct pk_span){ 0 };
	return (struct pk_span){ sequence->text.data + sequence->texts[number].start,
				 sequence->texts[number].len };
}

int pk_pf_set_defaults(struct pk_perfetto *pf, struct pk_span defaults)
{
	struct pk_pf_sequence *sequence = pf->sequence;
	struct pk_span event = pk_pf_find(pf, defaults, PF_DEFAULTS_EVENT).bytes;

	sequence->default_clock = pk_pf_find(pf, defaults, PF_DEFAULTS_CLOCK).value;
	sequence->event_defaults.len = 0;
	pk_buf_add(&sequence->event_defaults, event.at, event.len);
	return sequence->event_defaults.failed ? -ENOMEM : 0;
}

void pk_pf_free_sequences(struct pk_perfetto *pf)
{
	for (size_t i = 0; i < pf->sequence_keys.count; i++) {
		free_state(&pf->sequences[i]);
		free(pf->sequences[i].clocks);
	}
	free(pf->sequences);
	pk_names_free(&pf->sequence_keys);
	pf->sequences = pf->sequence = NULL;
	pf->sequence_capacity = 0;
}
