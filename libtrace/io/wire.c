/* SPDX-License-Identifier: MIT */
#include "libtrace/io/wire.h"

#define MAX_FIELD_NUMBER ((1U << 29) - 1)

static inline enum pk_wire_result read_varint(struct pk_span *rest, uint64_t *value)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < PK_WIRE_MAX_VARINT; i++) {
		if (i == rest->len)
			return PK_WIRE_SHORT;
		sum |= (uint64_t)(rest->at[i] & 0x7f) << 7 * i;
		if (!(rest->at[i] & 0x80)) {
			*value = sum;
			*rest = pk_span_from(*rest, i + 1);
			return PK_WIRE_OK;
		}
	}
	return PK_WIRE_MALFORMED;
}

enum pk_wire_result pk_wire_read_varint(struct pk_span *rest, uint64_t *value)
{
	return read_varint(rest, value);
}

static enum pk_wire_result read_fixed(struct pk_span *rest, size_t size, uint64_t *value)
{
	uint64_t bytes = 0;

	if (rest->len < size)
		return PK_WIRE_SHORT;
	memcpy(&bytes, rest->at, size);
	*value = le64toh(bytes);
	*rest = pk_span_from(*rest, size);
	return PK_WIRE_OK;
}

static inline enum pk_wire_result read_number(struct pk_span *rest, unsigned type, uint64_t *value)
{
	if (type == PK_WIRE_VARINT || type == PK_WIRE_BYTES)
		return read_varint(rest, value);
	if (type == PK_WIRE_FIXED64 || type == PK_WIRE_FIXED32)
		return read_fixed(rest, type == PK_WIRE_FIXED64 ? 8 : 4, value);
	return PK_WIRE_MALFORMED;
}

static inline enum pk_wire_result read_head(struct pk_span *rest, struct pk_wire_field *field)
{
	struct pk_span left = *rest;
	uint64_t key, value;
	enum pk_wire_result result = read_varint(&left, &key);

	if (result != PK_WIRE_OK)
		return result;
	if (!(key >> 3) || key >> 3 > MAX_FIELD_NUMBER)
		return PK_WIRE_MALFORMED;
	result = read_number(&left, key & 7, &value);
	if (result != PK_WIRE_OK)
		return result;
	field->number = (uint32_t)(key >> 3);
	field->type = (enum pk_wire_type)(key & 7);
	field->value = field->type == PK_WIRE_BYTES ? 0 : value;
	field->bytes = (struct pk_span){ left.at, field->type == PK_WIRE_BYTES ? value : 0 };
	*rest = left;
	return PK_WIRE_OK;
}

enum pk_wire_result pk_wire_read_head(struct pk_span *rest, struct pk_wire_field *field)
{
	return read_head(rest, field);
}

bool pk_wire_next(struct pk_wire *walk)
{
	if (!walk->rest.len)
		return false;
	if (read_head(&walk->rest, &walk->field) != PK_WIRE_OK ||
	    walk->field.bytes.len > walk->rest.len) {
		*walk->malformed = true;
		walk->rest.len = 0;
		return false;
	}
	walk->rest = pk_span_from(walk->rest, walk->field.bytes.len);
	return true;
}

struct pk_wire_field pk_wire_find(struct pk_span message, uint32_t number, bool *malformed)
{
	struct pk_wire_field found = { 0 };

	for (struct pk_wire walk = pk_wire_walk(message, malformed); pk_wire_next(&walk);)
		if (walk.field.number == number)
			found = walk.field;
	return found;
}

bool pk_wire_take_number(struct pk_wire_field *field, enum pk_wire_type type, uint64_t *value,
			 bool *malformed)
{
	if (field->type == type) {
		*value = field->value;
		field->type = PK_WIRE_BYTES; /* and empty */
		return true;
	}
	if (!field->bytes.len)
		return false;
	if (read_number(&field->bytes, type, value) == PK_WIRE_OK)
		return true;
	*malformed = true;
	return false;
}

static void add_head(struct pk_buf *buf, uint32_t number, size_t len)
{
	char head[PK_WIRE_MAX_HEAD];
	const char *end = pk_wire_put_varint(pk_wire_put_key(head, number, PK_WIRE_BYTES), len);

	pk_buf_add(buf, head, (size_t)(end - head));
}

void pk_wire_add_fixed64(struct pk_buf *buf, uint32_t number, uint64_t value)
{
	char field[PK_WIRE_MAX_HEAD];

	pk_buf_add(buf, field, (size_t)(pk_wire_put_fixed64(field, number, value) - field));
}

void pk_wire_add_double(struct pk_buf *buf, uint32_t number, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	pk_wire_add_fixed64(buf, number, bits);
}

void pk_wire_add_bytes(struct pk_buf *buf, uint32_t number, struct pk_span bytes)
{
	add_head(buf, number, bytes.len);
	pk_buf_add(buf, bytes.at, bytes.len);
}

size_t pk_wire_begin(struct pk_buf *buf, uint32_t number)
{
	add_head(buf, number, 0);
	return buf->len;
}

char *pk_wire_close_long(char *start, size_t len)
{
	char length[PK_WIRE_MAX_VARINT];
	size_t extra = (size_t)(pk_wire_put_varint(length, len) - length) - 1;

	memmove(start + extra, start, len);
	memcpy(start - 1, length, extra + 1);
	return start + extra + len;
}

void pk_wire_end(struct pk_buf *buf, size_t start)
{
	if (pk_buf_reserve(buf, PK_WIRE_MAX_VARINT))
		buf->len = (size_t)(pk_wire_close(buf->data + start, buf->data + buf->len) -
				    buf->data);
}
