/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/encoding.h"

#include <inttypes.h>

#include "common/buf.h"
#include "libperfevents/rules/rules.h"

#define BITS(low, high) (UINT64_MAX >> (63 - (high) + (low)) << (low))
#define BIT(number) BITS(number, number)
#define ARCHITECTURAL_PERIOD 2000003

enum layout {
	INTEL_CORE,
	AMD_CORE,
	INTEL_UNCORE,
	ARM_CORE,
	UNKNOWN_LAYOUT,
	LAYOUTS
};

/*
 * A value fills its term's bits from the lowest up, as under /sys/bus/event_source/devices. Uncore
 * boxes differ, so their bits stand only for the widest that any box has. 0 is unknown.
 */
static const struct term {
	const char *name;
	bool is_hex;
	bool in_config1;
	uint64_t bits[LAYOUTS];
} terms[] = {
	{ "event",
	  true,
	  false,
	  { BITS(0, 7), BITS(0, 7) | BITS(32, 35), BITS(0, 7) | BIT(21), BITS(0, 15) } },
	{ "eventid", true, false, { 0 } },
	{ "umask",
	  true,
	  false,
	  { BITS(8, 15) | BITS(40, 47), BITS(8, 15), BITS(8, 15) | BITS(32, 63) } },
	{ "edge", false, false, { BIT(18), BIT(18), BIT(18) } },
	{ "pc", false, false, { BIT(19) } },
	{ "any", false, false, { BIT(21) } },
	{ "inv", false, false, { BIT(23), BIT(23), BIT(23) } },
	{ "cmask", false, false, { BITS(24, 31), BITS(24, 31) } },
	{ "in_tx", false, false, { BIT(32) } },
	{ "in_tx_cp", false, false, { BIT(33) } },
	{ "eq", false, false, { BIT(36) } },
	{ "ch_mask", true, false, { [INTEL_UNCORE] = BITS(36, 47) } },
	{ "fc_mask", true, false, { [INTEL_UNCORE] = BITS(48, 50) } },
	{ "rdwrmask", true, false, { 0 } },
	{ "sliceid", true, false, { 0 } },
	{ "threadmask", true, false, { 0 } },
	{ "config", true, false, { BITS(0, 63), BITS(0, 63), [ARM_CORE] = BITS(0, 63) } },
	{ "config1", true, true, { BITS(0, 63), BITS(0, 63), [ARM_CORE] = BITS(0, 63) } },
	{ "long", false, true, { [ARM_CORE] = BIT(0) } },
	{ "offcore_rsp", true, true, { BITS(0, 63) } },
	{ "ldlat", true, true, { BITS(0, 15) } },
	{ "frontend", true, true, { BITS(0, 23) } },
};

/* In the order of the event string. */
static const struct {
	const char *key;
	const char *term;
} keyed_terms[] = {
	{ "AnyThread", "any" },		  { "PortMask", "ch_mask" },
	{ "CounterMask", "cmask" },	  { "EdgeDetect", "edge" },
	{ "FCMask", "fc_mask" },	  { "Invert", "inv" },
	{ "SampleAfterValue", "period" }, { "UMask", "umask" },
	{ "NodeType", "type" },		  { "RdWrMask", "rdwrmask" },
	{ "EnAllCores", "enallcores" },	  { "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },	  { "ThreadMask", "threadmask" },
};

/* The first of these that an event has is its code. EventCode need not be there. */
static const struct {
	const char *key;
	const char *term;
} code_terms[] = {
	{ "ConfigCode", "config" },
	{ "EventidCode", "eventid" },
	{ "EventCode", "event" },
};

/* perf encodes these by name, whatever the file says, so that any counter can take them. */
static const struct architectural_event {
	const char *name;
	uint64_t event, any, umask;
} architectural_events[] = {
	{ "inst_retired.any", 0xc0, 0, 0 },
	{ "inst_retired.any_p", 0xc0, 0, 0 },
	{ "cpu_clk_unhalted.thread", 0x3c, 0, 0 },
	{ "cpu_clk_unhalted.core", 0x3c, 0, 0 },
	{ "cpu_clk_unhalted.thread_any", 0x3c, 1, 0 },
	{ "cpu_clk_unhalted.ref", 0, 0, 3 },
};

struct encoder {
	const struct pk_ev_record *record;
	struct pk_ev_pool *pool;
	enum layout layout;
	struct pk_buf terms, terms_with_period;
	struct pk_event *event;
	enum pk_events_kind flaw_kind;
	struct pk_error *err;
};

static void note_flaw(struct encoder *encoder, enum pk_events_kind kind, const char *flaw)
{
	if (encoder->event->flaw)
		return;
	encoder->event->flaw = flaw;
	encoder->flaw_kind = kind;
}

static const struct term *find_term(const char *name)
{
	for (size_t i = 0; i < PK_COUNT(terms); i++)
		if (pk_ev_is(name, terms[i].name))
			return &terms[i];
	return NULL;
}

static void set_bits(struct encoder *encoder, const char *key, const char *name, uint64_t value)
{
	const struct term *term = find_term(name);
	uint64_t bits = term ? term->bits[encoder->layout] : 0, rest = value;
	struct pk_event *event = encoder->event;

	if (!bits) {
		event->has_config = false;
		return;
	}
	for (uint64_t left = bits; left && rest; left &= left - 1, rest >>= 1)
		if (rest & 1)
			*(term->in_config1 ? &event->config1 : &event->config) |= left & -left;
	if (rest)
		note_flaw(encoder, PK_EVENTS_TOO_WIDE,
			  pk_ev_format(encoder->pool,
				       "%s: 0x%" PRIx64 " is too wide for the %d-bit field %s", key,
				       value, __builtin_popcountll(bits), name));
}

static void add_text(struct encoder *encoder, const char *text)
{
	const char *comma = encoder->terms.len ? "," : "";

	pk_buf_printf(&encoder->terms, "%s%s", comma, text);
	pk_buf_printf(&encoder->terms_with_period, "%s%s", comma, text);
}

static void add_term(struct encoder *encoder, const char *key, const char *name, uint64_t value)
{
	const struct term *term = find_term(name);

	if (pk_ev_is(name, "period")) {
		encoder->event->period = value;
		pk_buf_printf(&encoder->terms_with_period, ",period=%" PRIu64, value);
		return;
	}
	add_text(encoder,
		 pk_ev_format(encoder->pool, term && term->is_hex ? "%s=0x%" PRIx64 : "%s=%" PRIu64,
			      name, value));
	set_bits(encoder, key, name, value);
}

/* perf reads a number as decimal unless it starts with 0x. */
static int read_key(const struct encoder *encoder, const char *key, uint64_t *value)
{
	const char *text = pk_ev_get(encoder->record, key);

	return pk_ev_number(encoder->record, key, pk_ev_is(text, "") ? NULL : text, 10, value,
			    encoder->err);
}

static int add_event_code(struct encoder *encoder)
{
	uint64_t code, extension = 0;
	size_t i = 0;
	int r;

	while (i + 1 < PK_COUNT(code_terms) && !pk_ev_get(encoder->record, code_terms[i].key))
		i++;
	r = read_key(encoder, code_terms[i].key, &code);
	if (r == 0 && pk_ev_is(code_terms[i].term, "event"))
		r = read_key(encoder, "ExtSel", &extension);
	if (r == 0)
		add_term(encoder, code_terms[i].key, code_terms[i].term, code | extension << 8);
	return r;
}

static int add_keyed_terms(struct encoder *encoder)
{
	for (size_t i = 0; i < PK_COUNT(keyed_terms); i++) {
		uint64_t value;
		int r = read_key(encoder, keyed_terms[i].key, &value);

		if (r < 0)
			return r;
		if (value)
			add_term(encoder, keyed_terms[i].key, keyed_terms[i].term, value);
	}
	return 0;
}

/* perf pastes the filter into the string as it stands. */
static void add_filter(struct encoder *encoder)
{
	const char *filter = pk_ev_get(encoder->record, "Filter");

	if (!filter || !*filter)
		return;
	add_text(encoder, filter);
	for (const char *at = filter; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
		const char *piece = pk_ev_before_comma(encoder->pool, at);
		size_t len = strspn(piece, "abcdefghijklmnopqrstuvwxyz_" PK_EV_DIGITS);
		uint64_t value;

		if (!len || piece[len] != '=' || !pk_ev_parse_number(piece + len + 1, 10, &value)) {
			note_flaw(encoder, PK_EVENTS_BAD_TERM,
				  pk_ev_format(encoder->pool,
					       "Filter: \"%.80s\" is not a list of term=number",
					       filter));
			return;
		}
		set_bits(encoder, "Filter", pk_ev_copy(encoder->pool, piece, len), value);
	}
}

static int add_msr(struct encoder *encoder)
{
	uint64_t index, value = 0;
	const struct pk_ev_msr *msr;
	int r = read_key(encoder, "MSRIndex", &index);

	if (r == 0)
		r = read_key(encoder, "MSRValue", &value);
	if (r != 0 || (!index && !value))
		return r;
	msr = pk_ev_find_msr(index);
	if (!index) {
		note_flaw(encoder, PK_EVENTS_BAD_TERM,
			  "MSRValue: perf ignores it without MSRIndex");
	} else if (!msr) {
		note_flaw(encoder, PK_EVENTS_UNKNOWN_MSR,
			  pk_ev_format(encoder->pool, "MSRIndex: unknown MSR 0x%" PRIx64, index));
	} else if (!pk_ev_get(encoder->record, "MSRValue")) {
		add_text(encoder, pk_ev_format(encoder->pool, "%s=None", msr->term));
		note_flaw(encoder, PK_EVENTS_BAD_TERM, "MSRIndex: it has no MSRValue");
	} else {
		add_term(encoder, "MSRValue", msr->term, value);
	}
	return 0;
}

static bool add_architectural_terms(struct encoder *encoder)
{
	for (size_t i = 0; i < PK_COUNT(architectural_events); i++) {
		const struct architectural_event *known = &architectural_events[i];

		if (!pk_ev_is_any_case(pk_ev_name(encoder->record), known->name))
			continue;
		add_term(encoder, "EventName", "event", known->event);
		if (known->any)
			add_term(encoder, "EventName", "any", known->any);
		if (known->umask)
			add_term(encoder, "EventName", "umask", known->umask);
		add_term(encoder, "EventName", "period", ARCHITECTURAL_PERIOD);
		return true;
	}
	return false;
}

static int add_terms(struct encoder *encoder)
{
	int r;

	if (add_architectural_terms(encoder))
		return 0;
	r = add_event_code(encoder);
	if (r == 0)
		r = add_keyed_terms(encoder);
	if (r < 0)
		return r;
	add_filter(encoder);
	return add_msr(encoder);
}

static const char *move_to_pool(struct pk_ev_pool *pool, struct pk_buf *buf)
{
	const char *text = buf->len ? pk_ev_copy(pool, buf->data, buf->len) : "";

	pool->failed |= buf->failed;
	pk_buf_free(buf);
	return text;
}

static void start(struct encoder *encoder, enum pk_ev_vendor vendor, bool is_core)
{
	static const enum layout layouts[][2] = {
		[PK_EV_INTEL] = { INTEL_UNCORE, INTEL_CORE },
		[PK_EV_AMD] = { UNKNOWN_LAYOUT, AMD_CORE },
		[PK_EV_ARM] = { UNKNOWN_LAYOUT, ARM_CORE },
		[PK_EV_OTHER_VENDOR] = { UNKNOWN_LAYOUT, UNKNOWN_LAYOUT },
	};
	struct pk_event *event = encoder->event;

	encoder->layout = layouts[vendor][is_core];
	event->has_config = is_core && encoder->layout != UNKNOWN_LAYOUT;
	event->config = event->config1 = event->period = 0;
	event->flaw = NULL;
}

static void finish(struct encoder *encoder)
{
	struct pk_event *event = encoder->event;

	event->terms = move_to_pool(encoder->pool, &encoder->terms);
	event->terms_with_period = move_to_pool(encoder->pool, &encoder->terms_with_period);
	if (event->flaw || !event->has_config)
		event->config = event->config1 = event->has_config = 0;
}

int pk_ev_encode(const struct pk_ev_record *record, enum pk_ev_vendor vendor,
		 struct pk_event *event, enum pk_events_kind *flaw_kind, struct pk_error *err)
{
	struct encoder encoder = { record, record->pool, .event = event, .err = err };
	int r;

	start(&encoder, vendor, pk_ev_is_core_unit(pk_ev_get(record, "Unit")));
	r = add_terms(&encoder);
	finish(&encoder);
	*flaw_kind = encoder.flaw_kind;
	return r;
}

static void note_unknown_term(struct encoder *encoder, const char *name)
{
	const char *known = "period";

	for (size_t i = 0; i < PK_COUNT(terms); i++)
		if (terms[i].bits[encoder->layout])
			known = pk_ev_format(encoder->pool, "%s %s", known, terms[i].name);
	note_flaw(encoder, PK_EVENTS_BAD_TERM,
		  pk_ev_format(encoder->pool, "the PMU has no term %s; it has %s", name, known));
}

void pk_ev_encode_terms(struct pk_ev_pool *pool, const struct pk_ev_terms *list,
			enum pk_ev_vendor vendor, struct pk_event *event)
{
	struct encoder encoder = { .pool = pool, .event = event };

	start(&encoder, vendor, pk_ev_is_core_unit(event->pmu));
	for (size_t i = 0; i < list->count; i++) {
		const struct pk_ev_term *term = &list->items[i];
		bool had_config = event->has_config;

		add_term(&encoder, term->name, term->name, term->value);
		if (had_config && !event->has_config)
			note_unknown_term(&encoder, term->name);
	}
	finish(&encoder);
}

size_t pk_ev_term_rank(const char *name)
{
	size_t rank = 0;

	for (size_t i = 0; i < PK_COUNT(code_terms); i++)
		if (pk_ev_is(name, code_terms[i].term))
			return 0;
	while (rank < PK_COUNT(keyed_terms) && !pk_ev_is(name, keyed_terms[rank].term))
		rank++;
	return rank + 1;
}

bool pk_ev_is_config1_term(const char *name)
{
	const struct term *term = find_term(name);

	return term && term->in_config1;
}
