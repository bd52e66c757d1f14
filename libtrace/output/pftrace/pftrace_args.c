/* SPDX-License-Identifier: MIT */
/* Interned strings, and args as debug annotations. Most of the writer's time is spent here. */
#include <math.h>

#include "libtrace/json/number.h"
#include "libtrace/output/pftrace/pftrace_writer.h"

#define PROBES 4
#define MIXER UINT64_C(0x9e3779b97f4a7c15)
#define ONES UINT64_C(0x0101010101010101)
/* No integer of this many digits overflows. */
#define SAFE_DIGITS 18

static inline uint64_t hash_of(enum pk_pfw_table table, struct pk_span text)
{
	uint64_t hash = table;
	size_t at = 0;

	for (; at + 8 <= text.len; at += 8)
		hash = ((hash >> 32 | hash << 32) ^ pk_load_word(text.at + at)) * MIXER;
	hash ^= pk_load_word(text.at + at) & ((UINT64_C(1) << 8 * (text.len - at)) - 1);
	return hash * MIXER >> 32;
}

static uint32_t add_entry(struct pk_pfw_strings *strings, struct pk_pfw_string *slot,
			  enum pk_pfw_table table, struct pk_span text)
{
	static const uint32_t fields[] = { [PK_PFW_CATEGORIES] = PF_INTERNED_CATEGORY,
					   [PK_PFW_NAMES] = PF_INTERNED_NAME,
					   [PK_PFW_KEYS] = PF_INTERNED_ARG_NAME,
					   [PK_PFW_VALUES] = PF_INTERNED_STRING };
	char *to = pk_buf_reserve(&strings->fresh, text.len + 3 * PK_WIRE_MAX_HEAD), *entry;

	*slot = (struct pk_pfw_string){ text.at, (uint32_t)text.len, ++strings->counts[table],
					strings->generation, table };
	if (!to)
		return slot->iid;
	entry = pk_wire_open(to, fields[table]);
	to = pk_wire_open(pk_wire_put_number(entry, PF_ENTRY_IID, slot->iid), PF_ENTRY_TEXT);
	to = pk_wire_close(entry, pk_wire_close(to, pk_put_unescaped(to, text)));
	strings->fresh.len = (size_t)(to - strings->fresh.data);
	return slot->iid;
}

static inline uint32_t intern(struct pk_pfw_strings *strings, enum pk_pfw_table table,
			      struct pk_span text)
{
	uint64_t hash = hash_of(table, text);
	struct pk_pfw_string *slot = NULL;

	for (unsigned i = 0; i < PROBES; i++) {
		slot = &strings->slots[(hash + i) % PK_PFW_STRING_SLOTS];
		if (slot->generation != strings->generation)
			break;
		if (slot->len == text.len && slot->table == table &&
		    memcmp(slot->text, text.at, text.len) == 0)
			return slot->iid;
	}
	return add_entry(strings, slot, table, text);
}

uint32_t pk_pfw_intern(struct pk_pfw_strings *strings, enum pk_pfw_table table, struct pk_span text)
{
	return intern(strings, table, text);
}

/* The top bit of the word's first such byte is the lowest that is set. */
static inline uint64_t find_byte(uint64_t word, char byte)
{
	word ^= ONES * (unsigned char)byte;
	return (word - ONES) & ~word & ONES << 7;
}

/* The text between the quote at p and the one that closes it. */
static inline struct pk_span string_at(const char *p)
{
	for (const char *end = ++p;;) {
		uint64_t word = pk_load_word(end);
		uint64_t found = find_byte(word, '"') | find_byte(word, '\\');

		if (!found) {
			end += 8;
			continue;
		}
		end += __builtin_ctzll(found) / 8;
		if (*end == '"')
			return pk_span_between(p, end);
		end += 2;
	}
}

/* Valid JSON has nothing else below a quote between its tokens. */
static inline const char *past_spaces(const char *p)
{
	while (*p <= ' ')
		p++;
	return p;
}

/*
 * Lists, objects and numbers out of range stay JSON, which Perfetto takes apart itself. JSON that
 * is only null would abort Perfetto v58, so null is an arg without a value.
 */
static char *put_other(char *to, struct pk_span value)
{
	uint64_t bits;
	double number;
	int64_t whole;

	if (*value.at == 'n')
		return to;
	if (*value.at == 't' || *value.at == 'f')
		return pk_wire_put_number(to, PF_ARG_BOOL, *value.at == 't');
	if (*value.at != '-' && !pk_is_digit(*value.at))
		return pk_wire_put_bytes(to, PF_ARG_JSON, value);
	if (strspn(value.at, "-0123456789") < value.len) {
		if (!pk_parse_double(value, &number) || !isfinite(number))
			return pk_wire_put_bytes(to, PF_ARG_JSON, value);
		memcpy(&bits, &number, sizeof(bits));
		return pk_wire_put_fixed64(to, PF_ARG_DOUBLE, bits);
	}
	if (pk_span_i64(value, &whole))
		return pk_wire_put_number(to, PF_ARG_SIGNED, (uint64_t)whole);
	return pk_span_u64(value, &bits) ? pk_wire_put_number(to, PF_ARG_UNSIGNED, bits)
					 : pk_wire_put_bytes(to, PF_ARG_JSON, value);
}

/* Moves *at past the value, which ends before end. */
static inline char *put_value(struct pk_pfw_strings *strings, char *to, const char **at,
			      const char *end)
{
	const char *p = *at;
	struct pk_walk walk;
	uint64_t number = 0;

	if (*p == '"') {
		struct pk_span text = string_at(p);

		*at = pk_span_end(text) + 1;
		return pk_wire_put_number(to, PF_ARG_STRING_IID,
					  intern(strings, PK_PFW_VALUES, text));
	}
	for (; pk_is_digit(*p); p++)
		number = number * 10 + (uint64_t)(*p - '0');
	if (p > *at && p - *at <= SAFE_DIGITS && *p != '.' && (*p | ' ') != 'e') {
		*at = p;
		return pk_wire_put_number(to, PF_ARG_SIGNED, number);
	}
	walk = (struct pk_walk){ .rest = pk_span_between(*at, end) };
	pk_walk_next(&walk);
	*at = walk.rest.at;
	return put_other(to, walk.value);
}

static inline char *put_arg(struct pk_pfw_strings *strings, char *to, struct pk_span key,
			    const char **value, const char *end)
{
	char *start = pk_wire_open(to, PF_EVENT_ARG);

	to = pk_wire_put_number(start, PF_ARG_NAME_IID, intern(strings, PK_PFW_KEYS, key));
	return pk_wire_close(start, put_value(strings, to, value, end));
}

char *pk_pfw_put_args(struct pk_pfw_strings *strings, char *to, struct pk_span args)
{
	static const char padded_key[16] = "args";
	const char *p = args.at, *end = pk_span_end(args);

	if (*p != '{')
		return *p == 'n' ? to : put_arg(strings, to, pk_span_of(padded_key), &p, end);
	while (*p != '}' && *(p = past_spaces(p + 1)) == '"') {
		struct pk_span key = string_at(p);

		p = past_spaces(past_spaces(pk_span_end(key) + 1) + 1);
		to = put_arg(strings, to, key, &p, end - 1);
		p = past_spaces(p);
	}
	return to;
}
