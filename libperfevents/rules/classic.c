/* SPDX-License-Identifier: MIT */
#include "libperfevents/rules/rules.h"

#include "common/text.h"
#include "libperfevents/record.h"
#include "libperfevents/rules/defects.h"

#define INTERNAL_EVENT_BIT 0x200000

static const char *brief(const struct pk_ev_record *event)
{
	return pk_ev_get(event, "BriefDescription");
}

static void keep_if(struct pk_ev_list *events, bool (*is_wanted)(const struct pk_ev_record *))
{
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++)
		if (is_wanted(events->items[i]))
			events->items[kept++] = events->items[i];
	events->count = kept;
}

/* perf chooses between the two offcore registers itself. */
static bool is_not_second_offcore(const struct pk_ev_record *event)
{
	return !pk_starts_with(pk_ev_name(event), "OFFCORE_RESPONSE_1");
}

static bool is_not_bare_snoop(const struct pk_ev_record *event)
{
	return brief(event) || !pk_starts_with(pk_ev_name(event), "CORE_SNOOP");
}

static void clean_text(struct pk_ev_record *event)
{
	pk_ev_set(event, "EventName", pk_ev_offcore_without_index(event->pool, pk_ev_name(event)));
	for (size_t i = 0; i < event->count; i++)
		event->fields[i].value = pk_ev_ascii_only(event->pool, event->fields[i].value);
}

/* The first of a name stays, unless a later one is better described. */
static int drop_duplicates(struct pk_ev_list *events, const struct pk_hooks *hooks,
			   struct pk_error *err)
{
	const struct pk_ev_record *example = NULL;
	struct pk_ev_index kept = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < events->count; i++) {
		struct pk_ev_record *event = events->items[i];
		const struct pk_ev_record *first = pk_ev_index_get(&kept, pk_ev_name(event));

		if (first)
			example = first;
		if (!first || (pk_ev_has(brief(first), "TBD") && !pk_ev_has(brief(event), "TBD")))
			r = pk_ev_index_put(&kept, pk_ev_name(event), event, err);
	}
	if (r == 0 && example) {
		size_t dropped = events->count - kept.records.count;

		pk_warn(hooks, "%s: left out %zu duplicate%s, such as of %s", example->file,
			dropped, pk_plural(dropped), pk_ev_name(example));
		events->count = kept.records.count;
		for (size_t i = 0; i < events->count; i++)
			events->items[i] = kept.records.items[i];
	}
	pk_ev_index_free(&kept);
	return r;
}

static void choose_descriptions(struct pk_ev_record *event)
{
	if (!brief(event))
		pk_ev_set(event, "BriefDescription", pk_ev_get(event, "Description"));
	if (brief(event) && pk_ev_is(pk_ev_get(event, "PublicDescription"), brief(event)))
		pk_ev_set(event, "PublicDescription", NULL);
}

/* OCR.DEMAND_RD.L3_HIT reads "DEMAND_RD & L3_HIT". */
static const char *spell_out(const struct pk_ev_record *event, const char *family)
{
	return pk_ev_replace(event->pool, pk_ev_replace(event->pool, pk_ev_name(event), family, ""),
			     ".", " & ");
}

static void describe_by_name(struct pk_ev_record *event)
{
	const char *name = pk_ev_name(event), *text = brief(event);
	const char *gap = text ? strstr(text, "TBD") : NULL;

	if (gap && pk_starts_with(name, "OCR."))
		text = pk_ev_format(event->pool, "%.*s%s%s", (int)(gap - text), text,
				    spell_out(event, "OCR."),
				    pk_ev_replace(event->pool, gap, "TBD", ""));
	else if (pk_ev_is(text, "tbd") && pk_starts_with(name, "OFFCORE_RESPONSE"))
		text = spell_out(event, "OFFCORE_RESPONSE.");
	pk_ev_set(event, "BriefDescription", text);
}

/* Internal is the older name of ExtSel. Intel's converter sets the bit twice, in two places. */
static int convert_internal(struct pk_ev_record *event, bool fix, struct pk_error *err)
{
	const char *internal = pk_ev_get(event, "Internal"), *text = pk_ev_get(event, "EventCode");
	uint64_t code;
	int r;

	if (!internal)
		return 0;
	pk_ev_set(event, "ExtSel", internal);
	pk_ev_set(event, "Internal", NULL);
	if (!pk_ev_is(internal, "1"))
		return 0;
	r = pk_ev_number(event, "EventCode", text, 16, &code, err);
	if (r < 0)
		return r;
	pk_ev_set(event, "EventCode", pk_ev_hex(event->pool, code | INTERNAL_EVENT_BIT));
	pk_ev_note_defect(event, PK_EV_EXT_SEL, fix, "EventCode", pk_ev_hex(event->pool, code));
	return 0;
}

static void drop_blank_values(struct pk_ev_record *event)
{
	static const char *const blanks[] = { "", "0", "0x00", "null", "tbd", NULL };

	for (size_t i = event->count; i--;)
		if (pk_ev_is_one_of(event->fields[i].value, blanks) &&
		    !pk_ev_is(event->fields[i].key, "EventName"))
			pk_ev_set(event, event->fields[i].key, NULL);
}

static int reprint_umask(struct pk_ev_record *event, struct pk_error *err)
{
	const char *text = pk_ev_get(event, "UMask");
	bool names_counter = text && pk_starts_with(text, "fixed ctr");
	uint64_t value;
	int r;

	if (!text)
		return 0;
	r = names_counter
		    ? pk_ev_number(event, "UMask", text + strlen("fixed ctr"), 10, &value, err)
		    : pk_ev_number(event, "UMask", text, 16, &value, err);
	if (r == 0)
		pk_ev_set(event, "UMask", pk_ev_hex(event->pool, value + names_counter));
	return r;
}

static void trim_values(struct pk_ev_record *event)
{
	for (size_t i = event->count; i--;) {
		const char *value = pk_ev_trim(event->pool, event->fields[i].value);

		event->fields[i].value = value;
		if (pk_ev_is(value, "0x00"))
			pk_ev_set(event, event->fields[i].key, NULL);
	}
}

static int convert_event(const struct pk_ev_classic *rules, struct pk_ev_record *event,
			 struct pk_error *err)
{
	uint64_t code;
	int r;

	choose_descriptions(event);
	describe_by_name(event);
	event->topic = pk_ev_classic_topic(pk_ev_name(event));
	pk_ev_set(event, "Topic", NULL);
	r = convert_internal(event, rules->fix, err);
	drop_blank_values(event);
	if (r == 0)
		r = reprint_umask(event, err);
	if (r == 0)
		r = pk_ev_number(event, "EventCode", pk_ev_get_clean(event, "EventCode"), 16, &code,
				 err);
	if (r < 0)
		return r;
	pk_ev_set(event, "EventName", pk_ev_offcore_with_dots(event->pool, pk_ev_name(event)));
	if (rules->unit)
		pk_ev_set(event, "Unit", rules->unit);
	trim_values(event);
	pk_ev_mend_other_fields(event, event, rules->fix);
	return pk_ev_mend_umask(event, event, rules->fix, err);
}

/* These rules predate Intel's uncore files, whose Filter is a note to the reader. */
static void warn_of_filter_notes(const struct pk_ev_list *events, const struct pk_hooks *hooks)
{
	size_t count = 0;

	for (size_t i = 0; i < events->count; i++) {
		const char *filter = pk_ev_get(events->items[i], "Filter");

		count += filter && !strchr(filter, '=');
	}
	if (count)
		pk_warn(hooks,
			"%s: perf cannot parse the Filter of %zu event%s; "
			"convert uncore files with the tree command",
			events->items[0]->file, count, pk_plural(count));
}

int pk_ev_apply_classic(const struct pk_ev_classic *rules, struct pk_ev_list *events,
			struct pk_error *err)
{
	int r;

	keep_if(events, is_not_second_offcore);
	for (size_t i = 0; i < events->count; i++)
		clean_text(events->items[i]);
	r = drop_duplicates(events, rules->hooks, err);
	for (size_t i = 0; r == 0 && i < events->count; i++)
		r = convert_event(rules, events->items[i], err);
	if (r < 0)
		return r;
	keep_if(events, is_not_bare_snoop);
	warn_of_filter_notes(events, rules->hooks);
	return 0;
}
