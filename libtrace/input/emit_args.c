/* SPDX-License-Identifier: MIT */
/* The members of an event's args, and of the trace's top level. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/input/emit.h"
#include "libtrace/io/bounds.h"
#include "libtrace/json/number.h"

/* Up to here a double holds every integer. */
#define EXACT_INTEGERS 0x1p53

static void add_key(struct pk_buf *members, const char *key)
{
	pk_buf_add(members, ",\"", 2);
	pk_buf_add_escaped(members, key);
	pk_buf_add(members, "\":", 2);
}

static void add_integer(struct pk_buf *json, bool is_negative, uint64_t size)
{
	char *to = pk_buf_reserve(json, PK_DECIMAL_ROOM);

	if (!to)
		return;
	*to = '-';
	to = pk_put_u64(to + is_negative, size);
	*to = '\0';
	json->len = to - json->data;
}

static void add_signed(struct pk_buf *json, int64_t number)
{
	add_integer(json, number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static void add_fraction(struct pk_buf *json, double number)
{
	char text[64];
	size_t whole;

	snprintf(text, sizeof(text), "%.15g", number);
	if (strtod(text, NULL) != number)
		snprintf(text, sizeof(text), "%.17g", number);
	/* The host's locale chose the decimal point. */
	whole = strspn(text, "0123456789+-e");
	pk_buf_add(json, text, whole);
	if (text[whole])
		pk_buf_printf(json, ".%s", text + whole + strcspn(text + whole, "0123456789"));
}

void pk_buf_add_double(struct pk_buf *json, double number)
{
	if (!isfinite(number))
		pk_buf_puts(json, isnan(number) ? "\"NaN\""
				  : number < 0	? "\"-Infinity\""
						: "\"Infinity\"");
	else if (fabs(number) < EXACT_INTEGERS && number == (double)(int64_t)number)
		add_signed(json, (int64_t)number);
	else
		add_fraction(json, number);
}

void pk_emit_arg_text(struct pk_emitter *emitter, const char *key, struct pk_span text)
{
	add_key(&emitter->args, key);
	pk_buf_add(&emitter->args, "\"", 1);
	pk_buf_add_escaped_bytes(&emitter->args, text.at, text.len);
	pk_buf_add(&emitter->args, "\"", 1);
}

void pk_emit_arg_number(struct pk_emitter *emitter, const char *key, uint64_t number)
{
	add_key(&emitter->args, key);
	add_integer(&emitter->args, false, number);
}

void pk_emit_arg_signed(struct pk_emitter *emitter, const char *key, int64_t number)
{
	add_key(&emitter->args, key);
	add_signed(&emitter->args, number);
}

void pk_emit_arg_double(struct pk_emitter *emitter, const char *key, double number)
{
	add_key(&emitter->args, key);
	pk_buf_add_double(&emitter->args, number);
}

void pk_emit_arg_bool(struct pk_emitter *emitter, const char *key, bool value)
{
	add_key(&emitter->args, key);
	pk_buf_puts(&emitter->args, value ? "true" : "false");
}

/* An event is one line of the output. Valid JSON has line ends only as spaces. */
void pk_emit_arg_json(struct pk_emitter *emitter, const char *key, struct pk_span value)
{
	if (value.len)
		add_key(&emitter->args, key);
	while (value.len) {
		const char *end = memchr(value.at, '\n', value.len);
		size_t len = end ? (size_t)(end - value.at) : value.len;

		pk_buf_add(&emitter->args, value.at, len);
		value = pk_span_from(value, len + (end != NULL));
	}
}

void pk_emit_arg_stream(struct pk_emitter *emitter, int64_t device, int64_t stream)
{
	pk_buf_puts(&emitter->args, ",\"device\":");
	add_signed(&emitter->args, device);
	pk_buf_puts(&emitter->args, ",\"stream\":");
	add_signed(&emitter->args, stream);
}

void pk_emit_arg_group(struct pk_emitter *emitter, uint64_t id, int64_t size)
{
	pk_buf_printf(&emitter->args, ",\"Process Group Name\":\"%" PRIu64 "\"", id);
	if (size > 0)
		pk_emit_arg_signed(emitter, "Group size", size);
}

void pk_emit_arg_memory(struct pk_emitter *emitter, enum pk_device_type type, int64_t device,
			int64_t allocated, int64_t reserved)
{
	pk_emit_arg_number(emitter, "Device Type", type);
	pk_emit_arg_signed(emitter, "Device Id", type == PK_DEVICE_CPU ? -1 : device);
	pk_emit_arg_signed(emitter, "Total Allocated", allocated);
	if (reserved >= 0)
		pk_emit_arg_signed(emitter, "Total Reserved", reserved);
}

int pk_emit_check_size(const struct pk_emitter *emitter, size_t len, struct pk_error *err)
{
	if (len <= PK_MAX_VALUE_MIB * PK_MIB)
		return 0;
	return pk_fail(err, -E2BIG, "%s: an event is larger than the limit of %d MiB",
		       emitter->source->path, PK_MAX_VALUE_MIB);
}

void pk_emit_drop_args(struct pk_emitter *emitter)
{
	emitter->args.len = 0;
}

void pk_emit_member(struct pk_emitter *emitter, const char *key, struct pk_span value)
{
	if (!value.len)
		return;
	add_key(&emitter->members, key);
	pk_buf_add(&emitter->members, value.at, value.len);
}

void pk_emit_device(struct pk_emitter *emitter, int64_t device, struct pk_span model)
{
	struct pk_buf *list = &emitter->devices;

	if (!model.len)
		return;
	pk_buf_printf(list, "%s{\"id\":%" PRId64 ",\"name\":\"", list->len ? "," : "", device);
	pk_buf_add_escaped_bytes(list, model.at, model.len);
	pk_buf_puts(list, "\"}");
}

void pk_emit_time_base(struct pk_emitter *emitter, int64_t unix_ns)
{
	add_key(&emitter->members, "baseTimeNanoseconds");
	add_signed(&emitter->members, unix_ns);
}
