/* SPDX-License-Identifier: MIT */
/* Debug annotations, as JSON. */
#include <inttypes.h>

#include "libtrace/input/protobuf/perfetto.h"
#include "libtrace/input/protobuf/values.h"
#include "libtrace/io/bounds.h"

/* The document, its list of events, an event and its args lie around a value. */
#define DEPTH_OF_ARGS 4

static void add_value(struct pk_perfetto *pf, struct pk_span annotation, unsigned depth);

static struct pk_span name_of(struct pk_perfetto *pf, struct pk_span annotation)
{
	for (struct pk_wire walk = pk_pf_walk(pf, annotation); pk_wire_next(&walk);) {
		if (walk.field.number == PF_ARG_NAME)
			return walk.field.bytes;
		if (walk.field.number == PF_ARG_NAME_IID)
			return pk_pf_interned(pf, PF_INTERNED_ARG_NAME, walk.field.value);
	}
	return (struct pk_span){ 0 };
}

static void add_container(struct pk_perfetto *pf, struct pk_span annotation, uint32_t part,
			  unsigned depth)
{
	const char *before = part == PF_ARG_MEMBER ? "{" : "[";
	struct pk_buf *json = &pf->scratch;

	for (struct pk_wire walk = pk_pf_walk(pf, annotation); pk_wire_next(&walk);) {
		if (walk.field.number != part)
			continue;
		pk_buf_puts(json, before);
		before = ",";
		if (part == PF_ARG_MEMBER) {
			pk_add_json_string(json, name_of(pf, walk.field.bytes));
			pk_buf_puts(json, ":");
		}
		add_value(pf, walk.field.bytes, depth + 1);
	}
	pk_buf_puts(json, part == PF_ARG_MEMBER ? "}" : "]");
}

/* False if the field is no such value. */
static bool add_scalar(struct pk_perfetto *pf, const struct pk_wire_field *field, unsigned depth)
{
	struct pk_buf *json = &pf->scratch;

	switch (field->number) {
	case PF_ARG_BOOL:
		pk_buf_puts(json, field->value ? "true" : "false");
		return true;
	case PF_ARG_UNSIGNED:
		pk_add_json_unsigned(json, field->value);
		return true;
	case PF_ARG_SIGNED:
		pk_add_json_signed(json, (int64_t)field->value);
		return true;
	case PF_ARG_DOUBLE:
		pk_buf_add_double(json, pk_wire_double(field->value));
		return true;
	case PF_ARG_POINTER:
		pk_buf_printf(json, "\"0x%" PRIx64 "\"", field->value);
		return true;
	case PF_ARG_STRING:
		pk_add_json_string(json, field->bytes);
		return true;
	case PF_ARG_STRING_IID:
		pk_add_json_string(json, pk_pf_interned(pf, PF_INTERNED_STRING, field->value));
		return true;
	case PF_ARG_JSON:
		if (!pk_add_json_checked(json, field->bytes, depth))
			pk_add_json_string(json, field->bytes);
		return true;
	default:
		return false;
	}
}

static void add_value(struct pk_perfetto *pf, struct pk_span annotation, unsigned depth)
{
	for (struct pk_wire walk = pk_pf_walk(pf, annotation); pk_wire_next(&walk);) {
		uint32_t number = walk.field.number;
		bool is_container = number == PF_ARG_MEMBER || number == PF_ARG_ITEM;

		if (add_scalar(pf, &walk.field, depth))
			return;
		if (is_container && depth < PK_MAX_DEPTH) {
			add_container(pf, annotation, number, depth);
			return;
		}
		if (is_container || number == PF_ARG_OLD_NESTED || number == PF_ARG_MESSAGE) {
			pf->omitted[PK_PF_OTHER_ARGS]++;
			break;
		}
	}
	pk_buf_puts(&pf->scratch, "null");
}

void pk_pf_add_arg(struct pk_perfetto *pf, struct pk_span key)
{
	size_t start = pk_wire_begin(&pf->record, PK_PF_KEY);

	pk_buf_add(&pf->record, key.at, key.len);
	pk_buf_add(&pf->record, "", 1);
	pk_wire_end(&pf->record, start);
	pk_wire_add_bytes(&pf->record, PK_PF_VALUE,
			  (struct pk_span){ pf->scratch.data, pf->scratch.len });
	pf->record.failed |= pf->scratch.failed;
	pf->scratch.len = 0;
}

void pk_pf_add_annotation(struct pk_perfetto *pf, struct pk_span annotation)
{
	add_value(pf, annotation, DEPTH_OF_ARGS);
	pk_pf_add_arg(pf, name_of(pf, annotation));
}
