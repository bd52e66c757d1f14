/* SPDX-License-Identifier: MIT */
/* Whatever fields can be read must read the same after they are written again. */
#include <stdlib.h>

#include "libtrace/io/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void write_field(struct pk_buf *copy, const struct pk_wire_field *field)
{
	if (field->type == PK_WIRE_VARINT) {
		pk_wire_add_varint(copy, field->number, field->value);
	} else if (field->type != PK_WIRE_BYTES) {
		pk_wire_add_fixed64(copy, field->number, field->value);
	} else if (field->number % 2) {
		pk_wire_add_bytes(copy, field->number, field->bytes);
	} else {
		size_t start = pk_wire_begin(copy, field->number);

		pk_buf_add(copy, field->bytes.at, field->bytes.len);
		pk_wire_end(copy, start);
	}
}

static void require_numbers_to_end(struct pk_wire_field field, enum pk_wire_type type)
{
	size_t most = field.bytes.len + 1;
	bool malformed = false;
	uint64_t value;

	while (pk_wire_take_number(&field, type, &value, &malformed))
		require(most-- > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct pk_span message = { (const char *)data, size };
	bool malformed = false, copy_malformed = false;
	struct pk_buf copy = { 0 };
	struct pk_wire again;

	for (struct pk_wire walk = pk_wire_walk(message, &malformed); pk_wire_next(&walk);) {
		write_field(&copy, &walk.field);
		require_numbers_to_end(walk.field, PK_WIRE_VARINT);
		require_numbers_to_end(walk.field, PK_WIRE_FIXED64);
	}
	again = pk_wire_walk((struct pk_span){ copy.data, copy.len }, &copy_malformed);
	for (struct pk_wire walk = pk_wire_walk(message, &malformed); pk_wire_next(&walk);) {
		require(pk_wire_next(&again));
		require(again.field.number == walk.field.number);
		require(again.field.value == walk.field.value);
		require(again.field.bytes.len == walk.field.bytes.len);
		require(!memcmp(again.field.bytes.at, walk.field.bytes.at, walk.field.bytes.len));
	}
	require(!pk_wire_next(&again) && !copy_malformed);
	pk_buf_free(&copy);
	return 0;
}
