/* SPDX-License-Identifier: MIT */
#include "tests/trace/generator.h"

#include <inttypes.h>

#include "tests/support/harness.h"

#define PICK(seed, array) ((array)[next_random(seed) % PK_COUNT(array)])

static void add_space(struct pk_buf *text, uint64_t *seed)
{
	static const char *const spaces[] = {
		"", "", "", " ", "\n", "\r\n\t", "                                        "
	};

	pk_buf_puts(text, PICK(seed, spaces));
}

static void add_token(struct pk_buf *text, uint64_t *seed, const char *token)
{
	pk_buf_puts(text, token);
	add_space(text, seed);
}

static void add_string(struct pk_buf *text, uint64_t *seed)
{
	static const char *const pieces[] = {
		"a",
		"\\\"",
		"\\\\",
		"\\n",
		"\\u00e9",
		"\xc3\xa9",
		"\xf0\x9f\x98\x80",
		"]",
		"}",
		" ",
		"\\\"pid\\\": 7,",
		"},{\\\"ph\\\":\\\"X\\\"}",
		"0123456789012345678901234567890",
	};

	pk_buf_puts(text, "\"");
	for (uint64_t count = next_random(seed) % 6; count--;)
		pk_buf_puts(text, PICK(seed, pieces));
	add_token(text, seed, "\"");
}

static void add_container(struct pk_buf *text, uint64_t *seed, unsigned depth, bool is_object)
{
	static const char *const keys[] = { "\"pid\"", "\"ts\"", "\"id\"", "\"name\"",
					    "\"traceEvents\"" };
	uint64_t count = next_random(seed) % 4, first = next_random(seed);

	add_token(text, seed, is_object ? "{" : "[");
	for (uint64_t i = 0; i < count; i++) {
		add_token(text, seed, i ? "," : "");
		if (is_object) {
			add_token(text, seed, keys[(first % PK_COUNT(keys) + i) % PK_COUNT(keys)]);
			add_token(text, seed, ":");
		}
		generate_value(text, seed, depth + 1);
	}
	add_token(text, seed, is_object ? "}" : "]");
}

void generate_value(struct pk_buf *text, uint64_t *seed, unsigned depth)
{
	static const char *const words[] = {
		"0",	 "-12",	 "1.50",
		"1e-06", "2E+3", "true",
		"false", "null", "0.1234567890123456789012345678901234567890"
	};
	uint64_t kind = next_random(seed) % (depth < 3 ? 5 : 2);

	if (kind == 0)
		add_token(text, seed, PICK(seed, words));
	else if (kind == 1)
		add_string(text, seed);
	else
		add_container(text, seed, depth, kind > 2);
}

static void add_field(struct generated *trace, uint64_t *seed, unsigned field)
{
	static const char *const keys[] = { "\"ph\"", "\"pid\"",  "\"tid\"", "\"ts\"",
					    "\"n\"",  "\"name\"", "\"args\"" };
	const struct generated_event *event = &trace->events[trace->count];
	const char *quote = next_random(seed) % 4 ? "" : "\"";
	struct pk_buf *text = &trace->text;

	add_token(text, seed,
		  field == 1 && next_random(seed) % 8 == 0 ? "\"\\u0070id\"" : keys[field]);
	add_token(text, seed, ":");
	if (field == 0)
		pk_buf_puts(text, "\"i\"");
	else if (field <= 2)
		pk_buf_printf(text, "%s%u%s", quote, field == 1 ? event->pid : event->tid, quote);
	else if (field == 3)
		pk_buf_printf(text, "%s%" PRId64 ".%03d%s", quote, event->ts_ns / 1000,
			      (int)(event->ts_ns % 1000), quote);
	else if (field == 4)
		pk_buf_printf(text, "%zu", trace->count);
	else if (field == 5)
		add_string(text, seed);
	else
		add_container(text, seed, 0, true);
	add_space(text, seed);
}

static void add_event(struct generated *trace, uint64_t *seed)
{
	struct generated_event *event = &trace->events[trace->count];
	/* 7 is prime, so every stride visits each field once. */
	unsigned field = (unsigned)(next_random(seed) % 7),
		 stride = 1 + (unsigned)(next_random(seed) % 6);

	event->pid = (unsigned)(next_random(seed) % 3);
	event->tid = 100 + (unsigned)(next_random(seed) % 3);
	event->ts_ns = 1700000000000000000 + (int64_t)(next_random(seed) % 100000000000);
	event->start = trace->text.len;
	for (unsigned i = 0; i < 7; i++, field = (field + stride) % 7) {
		add_token(&trace->text, seed, i ? "," : "{");
		add_field(trace, seed, field);
	}
	pk_buf_puts(&trace->text, "}");
	event->end = trace->text.len;
	trace->count++;
}

void generate_trace(struct generated *trace, uint64_t seed, size_t count, bool as_array)
{
	trace->text = (struct pk_buf){ 0 };
	trace->count = 0;
	add_token(&trace->text, &seed, as_array ? "[" : "{\"traceEvents\": [");
	while (trace->count < count) {
		add_token(&trace->text, &seed, trace->count ? "," : "");
		add_event(trace, &seed);
		add_space(&trace->text, &seed);
	}
	pk_buf_puts(&trace->text, as_array ? "]" : "], \"note\": \"last\"}");
	REQUIRE(!trace->text.failed);
}
