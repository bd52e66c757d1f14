/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/marking/describe.h"

#include <stdlib.h>

#include "libtrace/classify/classify.h"
#include "libtrace/model/phase.h"
#include "libtrace/survey/categories.h"

/* Keeps the kinds of id apart. */
enum {
	CATEGORY_SEED,
	BIND_SEED
};
/* No number of this many digits overflows. */
#define SAFE_DIGITS 19

static struct pk_span text_of(const struct pk_json_event *event, enum pk_field field)
{
	return pk_event_has(event, field) ? pk_unquoted(event->fields[field]) : pk_span_of("");
}

static struct pk_known_category *
category_of(const struct pk_env *env, struct pk_describer *describer, struct pk_span category)
{
	size_t slot = (category.len * 5 + (unsigned char)*category.at) % PK_COUNT(describer->known);
	struct pk_known_category *known = &describer->known[slot];

	if (known->len_plus_one == category.len + 1 &&
	    memcmp(known->text, category.at, category.len) == 0)
		return known;
	*known = (struct pk_known_category){
		.hash = pk_span_hash(CATEGORY_SEED, category),
		.rules = pk_rules_of_category(category),
		.is_dropped = pk_has_dropped_category(env, category, &describer->categories_met),
	};
	if (category.len <= sizeof(known->text)) {
		memcpy(known->text, category.at, category.len);
		known->len_plus_one = category.len + 1;
	}
	return known;
}

static bool is_described(const struct pk_json_event *flow)
{
	struct pk_span name = pk_event_get(flow, PK_NAME), category = pk_event_get(flow, PK_CAT);

	return pk_event_get(flow, PK_ARGS).len > strlen("{}") ||
	       (pk_unquoted(name).len &&
		(name.len != category.len || memcmp(name.at, category.at, name.len) != 0));
}

static unsigned flow_flags(const struct pk_json_event *event, char phase)
{
	if (phase == 's')
		return PK_EVENT_STARTS_FLOW | (is_described(event) ? PK_EVENT_DESCRIBED : 0);
	if (phase == 'f')
		return pk_span_is(pk_event_get(event, PK_BP), "e") ? 0 : PK_EVENT_TO_NEXT;
	if (pk_phase_is(phase, PK_PHASE_FLOW | PK_PHASE_ASYNC) || !pk_event_has(event, PK_BIND_ID))
		return 0;
	return pk_span_opens_with(
		       pk_span_member((struct pk_span){ event->text, event->len }, "flow_in"), 't')
		       ? PK_EVENT_BIND_ID
		       : PK_EVENT_BIND_ID | PK_EVENT_STARTS_FLOW;
}

static bool may_correlate(const struct pk_event_form *form, char phase)
{
	return (phase == 'X' || phase == 'B') && form->is.kind != PK_OPERATOR &&
	       !(form->is.traits & PK_IS_FRAME) && !(form->flags & PK_EVENT_BIND_ID);
}

static bool has_whole_id(const struct pk_json_event *flow)
{
	struct pk_span id = pk_event_get(flow, PK_ID);

	return id.len && id.len <= SAFE_DIGITS && pk_span_digits(id) == id.len;
}

struct pk_event_form pk_event_form_of(const struct pk_env *env, struct pk_describer *describer,
				      const struct pk_json_event *event)
{
	const struct pk_known_category *category =
		category_of(env, describer, text_of(event, PK_CAT));
	char phase = pk_event_phase(event);
	struct pk_event_form form = { .flags = (uint8_t)flow_flags(event, phase) };
	const char *digits;

	form.flags |= category->is_dropped ? PK_EVENT_UNWANTED : 0;
	if (pk_phase_is(phase, PK_PHASE_FLOW) && has_whole_id(event)) {
		form.number_at = (uint32_t)(event->fields[PK_ID].at - event->text);
		form.flow_kind =
			pk_flow_kind(pk_event_get(event, PK_CAT), pk_event_get(event, PK_NAME));
		form.is_enough = !pk_needs_names(env);
	}
	if (!pk_phase_is(phase, PK_PHASE_SLICE | PK_PHASE_BEGIN | PK_PHASE_END))
		return form;
	form.is = pk_classify(env, category->rules, event);
	form.name_len = (uint32_t)pk_telling_length(text_of(event, PK_NAME), form.is);
	if (pk_has_detail(env, form.is) && !pk_phase_is(phase, PK_PHASE_END | PK_PHASE_ASYNC))
		form.flags |= PK_EVENT_HAS_DETAIL;
	if (may_correlate(&form, phase) &&
	    (digits = pk_find_correlation(event, &form.has_second_kind)))
		form.number_at = (uint32_t)(digits - event->text);
	form.is_enough = pk_phase_is(phase, PK_PHASE_SLICE) && !pk_needs_names(env) &&
			 !(form.flags & (PK_EVENT_HAS_DETAIL | PK_EVENT_BIND_ID));
	return form;
}

static uint64_t async_id(const struct pk_json_event *event, uint64_t category)
{
	struct pk_span id = pk_event_get(event, PK_ID), id2 = pk_event_get(event, PK_ID2);

	if (!id.at)
		id = pk_span_member(id2, "global");
	if (id.at)
		return pk_span_hash(category, id);
	return pk_span_hash(pk_span_hash(~category, pk_plain_text(pk_event_get(event, PK_PID))),
			    pk_span_member(id2, "local"));
}

static void link_flow(const struct pk_json_event *event, struct pk_event_info *info)
{
	uint64_t kind =
		(uint64_t)pk_flow_kind(pk_event_get(event, PK_CAT), pk_event_get(event, PK_NAME))
		<< 32;
	char room[PK_FLOW_ID_ROOM];
	struct pk_span id =
		pk_event_has(event, PK_ID) ? event->fields[PK_ID] : pk_id_for_flow_id2(event, room);

	if (pk_is_plain_number(pk_unquoted(id), UINT64_MAX, &info->flow_number)) {
		info->link = kind + info->flow_number;
	} else {
		info->link = async_id(event, kind);
		info->flow_number = 0;
	}
}

/* The first text of each block is the empty one. Returns the number or -ENOMEM. */
static ssize_t add_text(struct pk_describer *describer, struct pk_span text)
{
	if (!describer->texts.count && pk_names_add(&describer->texts, "", 0) < 0)
		return -ENOMEM;
	return text.len ? pk_names_add(&describer->texts, text.at, text.len) : 0;
}

static int add_names(const struct pk_env *env, struct pk_describer *describer, struct pk_span name,
		     struct pk_span category, struct pk_event_info *info)
{
	struct pk_known_category *known = category_of(env, describer, category);
	ssize_t number;

	if (!known->number_plus_one) {
		number = add_text(describer, category);
		if (number < 0)
			return -ENOMEM;
		known->number_plus_one = (uint32_t)number + 1;
	}
	info->category = known->number_plus_one - 1;
	number = add_text(describer, name);
	info->name = (uint32_t)number;
	return number < 0 ? -ENOMEM : 0;
}

static int add_detail(struct pk_describer *describer, const struct pk_json_event *event,
		      struct pk_class is)
{
	struct pk_buf *text = &describer->scratch;
	struct pk_detail detail;
	ssize_t number;

	text->len = 0;
	pk_read_detail(event, is, &detail, text);
	/* What tells one of the user's collectives from another is its name. */
	if (is.kind == PK_COLLECTIVE && is.library == PK_USERS_OWN)
		pk_buf_add(text, text_of(event, PK_NAME).at, text_of(event, PK_NAME).len);
	number = text->failed ? -ENOMEM
			      : add_text(describer, (struct pk_span){ text->data, text->len });
	detail.text = (uint32_t)number;
	pk_buf_add(&describer->details, &detail, sizeof(detail));
	return number < 0 || describer->details.failed ? -ENOMEM : 0;
}

int pk_describe(const struct pk_env *env, struct pk_describer *describer, size_t index,
		struct pk_event_form form, const struct pk_json_event *event, int64_t duration)
{
	struct pk_span name = text_of(event, PK_NAME), category = text_of(event, PK_CAT);
	char phase = pk_event_phase(event);
	struct pk_event_info *info =
		pk_start_record(describer, index, &form, phase, event->text, duration);

	if (!info)
		return -ENOMEM;
	if (pk_phase_is(phase, PK_PHASE_BEGIN | PK_PHASE_END))
		info->name_hash = name.len ? pk_span_hash(0, event->fields[PK_NAME]) : 0;
	if (pk_phase_is(phase, PK_PHASE_FLOW) && !form.number_at)
		link_flow(event, info);
	else if (pk_phase_is(phase, PK_PHASE_ASYNC))
		info->link = async_id(event, category_of(env, describer, category)->hash);
	else if (form.flags & PK_EVENT_BIND_ID)
		info->link = pk_span_hash(BIND_SEED, event->fields[PK_BIND_ID]);
	name.len = pk_phase_is(phase, PK_PHASE_FLOW) ? 0 : form.name_len;
	if (pk_needs_names(env) && add_names(env, describer, name, category, info) < 0)
		return -ENOMEM;
	return form.flags & PK_EVENT_HAS_DETAIL ? add_detail(describer, event, form.is) : 0;
}

void pk_describer_reset(struct pk_describer *describer)
{
	for (size_t i = 0; describer->texts.count && i < PK_COUNT(describer->known); i++)
		describer->known[i].number_plus_one = 0;
	pk_names_free(&describer->texts);
	describer->details.len = 0;
}

void pk_describer_free(struct pk_describer *describer)
{
	free(describer->records);
	pk_buf_free(&describer->details);
	pk_buf_free(&describer->scratch);
	pk_names_free(&describer->texts);
}

/* One write keeps the three parts together in the spool. */
int pk_commit_records(const struct pk_env *env, struct pk_source *source,
		      struct pk_describer *describer, struct pk_block *block, struct pk_error *err)
{
	const struct pk_buf *details = &describer->details, *texts = &describer->texts.text;
	size_t size = sizeof(*describer->records), len = block->mark_count * size;
	char *bytes;

	if (PK_GROW(describer->records, describer->capacity,
		    (len + details->len + texts->len) / size + 1) < 0)
		return pk_fail_nomem(err);
	bytes = (char *)describer->records;
	if (details->len)
		memcpy(bytes + len, details->data, details->len);
	if (texts->len)
		memcpy(bytes + len + details->len, texts->data, texts->len);
	block->detail_count = (uint32_t)(details->len / sizeof(struct pk_detail));
	block->texts_len = (uint32_t)texts->len;
	source->categories_met |= describer->categories_met;
	return pk_store_block_part(
		env, (struct pk_block_part){ block, bytes, size, details->len + texts->len },
		&block->records_offset, err);
}
