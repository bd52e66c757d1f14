/* SPDX-License-Identifier: MIT */
/* Protobuf's wire format, without any schema. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "common/buf.h"
#include "common/span.h"

enum pk_wire_type {
	PK_WIRE_VARINT = 0, /* a negative number is its 64-bit two's complement */
	PK_WIRE_FIXED64 = 1,
	PK_WIRE_BYTES = 2, /* text, a message, or packed numbers */
	PK_WIRE_FIXED32 = 5,
};

#define PK_WIRE_MAX_VARINT 10
/* The most that a field takes, apart from the bytes that follow a length. */
#define PK_WIRE_MAX_HEAD (2 * PK_WIRE_MAX_VARINT)

/* A field of the wrong type reads as 0 or as empty, so its users need not test the type. */
struct pk_wire_field {
	uint32_t number;
	enum pk_wire_type type;
	uint64_t value;	      /* of all but PK_WIRE_BYTES */
	struct pk_span bytes; /* of PK_WIRE_BYTES */
};

enum pk_wire_result {
	PK_WIRE_OK,
	PK_WIRE_SHORT,
	PK_WIRE_MALFORMED
};

/* These advance rest if they succeed. */
enum pk_wire_result pk_wire_read_varint(struct pk_span *rest, uint64_t *value);
/* Stops after a length, for readers of streams: bytes.len may reach past the end of rest. */
enum pk_wire_result pk_wire_read_head(struct pk_span *rest, struct pk_wire_field *field);

/* A walk over a message in memory. Walks of nested messages can share one flag. */
struct pk_wire {
	struct pk_span rest;
	bool *malformed; /* set when the walk ends early, and never cleared */
	struct pk_wire_field field;
};

static inline struct pk_wire pk_wire_walk(struct pk_span message, bool *malformed)
{
	return (struct pk_wire){ .rest = message, .malformed = malformed };
}

bool pk_wire_next(struct pk_wire *walk);
/* The last field of that number, or a zeroed one. */
struct pk_wire_field pk_wire_find(struct pk_span message, uint32_t number, bool *malformed);
/* Takes the next number from a field of repeated numbers of that type, be it packed or not. */
bool pk_wire_take_number(struct pk_wire_field *field, enum pk_wire_type type, uint64_t *value,
			 bool *malformed);

static inline double pk_wire_double(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* These write to memory that the caller has reserved, and return the end. */
static inline char *pk_wire_put_varint(char *to, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	return to;
}

static inline char *pk_wire_put_key(char *to, uint32_t number, enum pk_wire_type type)
{
	return pk_wire_put_varint(to, (uint64_t)number << 3 | type);
}

static inline char *pk_wire_put_number(char *to, uint32_t number, uint64_t value)
{
	return pk_wire_put_varint(pk_wire_put_key(to, number, PK_WIRE_VARINT), value);
}

static inline char *pk_wire_put_fixed64(char *to, uint32_t number, uint64_t value)
{
	value = htole64(value);
	return mempcpy(pk_wire_put_key(to, number, PK_WIRE_FIXED64), &value, sizeof(value));
}

static inline char *pk_wire_put_bytes(char *to, uint32_t number, struct pk_span bytes)
{
	to = pk_wire_put_varint(pk_wire_put_key(to, number, PK_WIRE_BYTES), bytes.len);
	return mempcpy(to, bytes.at, bytes.len);
}

/* Most messages are short, so one byte is kept for the length, and the others are moved. */
static inline char *pk_wire_open(char *to, uint32_t number)
{
	return pk_wire_put_key(to, number, PK_WIRE_BYTES) + 1;
}

char *pk_wire_close_long(char *start, size_t len);

/* start is what pk_wire_open() returned, and end is past the message. */
static inline char *pk_wire_close(char *start, char *end)
{
	if (end - start > 0x7f)
		return pk_wire_close_long(start, (size_t)(end - start));
	start[-1] = (char)(end - start);
	return end;
}

/* These add a field. A failure shows in buf->failed. */
static inline void pk_wire_add_varint(struct pk_buf *buf, uint32_t number, uint64_t value)
{
	bool has_room = !buf->failed && buf->capacity - buf->len > PK_WIRE_MAX_HEAD;
	char *to = has_room ? buf->data + buf->len : pk_buf_reserve(buf, PK_WIRE_MAX_HEAD);

	if (!to)
		return;
	buf->len = (size_t)(pk_wire_put_number(to, number, value) - buf->data);
}

void pk_wire_add_fixed64(struct pk_buf *buf, uint32_t number, uint64_t value);
void pk_wire_add_double(struct pk_buf *buf, uint32_t number, double value);
void pk_wire_add_bytes(struct pk_buf *buf, uint32_t number, struct pk_span bytes);
/* What is added between these two is a nested message. Give the second what the first returned. */
size_t pk_wire_begin(struct pk_buf *buf, uint32_t number);
void pk_wire_end(struct pk_buf *buf, size_t start);
