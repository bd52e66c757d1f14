/* SPDX-License-Identifier: MIT */
/* Writes down the records of model/event_info.h. */
#pragma once

#include "common/digits.h"
#include "libtrace/model/event_info.h"
#include "libtrace/model/marks.h"

/* What of an event's record does not depend on its digits. */
struct pk_event_form {
	struct pk_class is;
	uint32_t number_at; /* where the digits of its correlation or its flow's id are, or 0 */
	union {
		uint32_t name_len;  /* of the part that tells what a slice is */
		uint32_t flow_kind; /* which does depend on digits; see pk_flow_kind() */
	};
	bool is_enough; /* for pk_start_record() to write all of the record */
	uint8_t flags;
	bool has_second_kind; /* of correlation */
};

/* The records of one batch, in the order of its marks. A zeroed one is empty. */
struct pk_describer {
	struct pk_event_info *records;
	size_t capacity;
	struct pk_buf details, scratch;
	struct pk_names texts;
	uint64_t categories_met; /* by this batch and its earlier ones */
	/* A trace has few categories, so what each means is worked out once. */
	struct pk_known_category {
		char text[32];
		size_t len_plus_one;
		uint64_t hash, rules;
		uint32_t number_plus_one; /* among texts */
		bool is_dropped;
	} known[32];
};

#define PK_SECOND_KIND (UINT64_C(1) << 62)

static inline uint64_t pk_mix_words(uint64_t hash, struct pk_span text)
{
	for (size_t at = 0; at < text.len; at += 8) {
		uint64_t word = pk_load_word(text.at + at) << 8 * (8 - PK_MIN(text.len - at, 8));

		hash = ((hash >> 32 | hash << 32) ^ word) * 0x9e3779b97f4a7c15;
	}
	return hash;
}

/* Both are an event's fields, with their quotes, or else empty. */
static inline uint32_t pk_flow_kind(struct pk_span category, struct pk_span name)
{
	return (uint32_t)(pk_mix_words(pk_mix_words(category.len, category), name) >> 32);
}

/* Writes what the form tells. The record is lent until the next; NULL without memory. */
static inline struct pk_event_info *pk_start_record(struct pk_describer *describer, size_t index,
						    const struct pk_event_form *form, char phase,
						    const char *text, int64_t duration)
{
	struct pk_event_info *info;
	uint64_t number = 0;

	if (index >= describer->capacity &&
	    PK_GROW(describer->records, describer->capacity, index + 1) < 0)
		return NULL;
	info = memset(&describer->records[index], 0, sizeof(*info));
	info->duration = duration;
	info->is = form->is;
	info->flags = form->flags;
	info->phase = phase;
	if (!form->number_at)
		return info;
	for (text += form->number_at; pk_is_digit(*text); text++)
		number = number * 10 + (uint64_t)(*text - '0');
	if (pk_phase_is(phase, PK_PHASE_FLOW)) {
		/* Ids that count upwards stay in order, which makes them quick to sort. */
		info->flow_number = number;
		info->link = ((uint64_t)form->flow_kind << 32) + number;
	} else {
		/* A correlation of 0 is none, unless it is of the second kind. */
		info->link = number ^ (form->has_second_kind ? PK_SECOND_KIND : 0);
		info->flags |= info->link ? PK_EVENT_CORRELATED : 0;
	}
	return info;
}

/* Any thread may do these for a describer of its own. */
struct pk_event_form pk_event_form_of(const struct pk_env *env, struct pk_describer *describer,
				      const struct pk_json_event *event);
/* Returns 0 or -ENOMEM. */
int pk_describe(const struct pk_env *env, struct pk_describer *describer, size_t index,
		struct pk_event_form form, const struct pk_json_event *event, int64_t duration);
void pk_describer_reset(struct pk_describer *describer);
void pk_describer_free(struct pk_describer *describer);

int pk_commit_records(const struct pk_env *env, struct pk_source *source,
		      struct pk_describer *describer, struct pk_block *block, struct pk_error *err);
