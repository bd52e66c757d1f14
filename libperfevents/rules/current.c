/* SPDX-License-Identifier: MIT */
/* The tables restate Intel's data: see NOTICE. */
#include "libperfevents/rules/rules.h"

#include "common/text.h"
#include "libperfevents/rules/defects.h"

static const char *const copied_keys[] = {
	"EventName",
	"AnyThread",
	"BriefDescription",
	"CounterMask",
	"Data_LA",
	"Deprecated",
	"EdgeDetect",
	"Errata",
	"EventCode",
	"FCMask",
	"Filter",
	"Invert",
	"MSRIndex",
	"MSRValue",
	"PEBS",
	"PortMask",
	"PublicDescription",
	"SampleAfterValue",
	"UMask",
	"Unit",
};

/* Keys that mean something to perf, and that these rules would drop. */
static const char *const refused_keys[] = {
	"Internal",	   "ConfigCode", "Compat",    "ArchStdEvent",
	"AggregationMode", "PerPkg",	 "ScaleUnit",
};

/* How a Filter starts if it only names a register: an optional one, or one that the event needs. */
static const char *const optional_filters[] = {
	"cbofilter", "chafilter", "chnl",	"ctrctrl", "fc, chnl",
	"pcufilter", "qpimask",	  "uboxfilter", NULL,
};
static const char *const needed_filters[] = { "ha_addrmatch", "ha_opcodematch", "irpfilter", NULL };

static bool filter_starts_with(const struct pk_ev_record *event, const char *const *starts)
{
	const char *filter = pk_ev_get(event, "Filter");

	for (; filter && *starts; starts++)
		if (pk_ev_after_any_case(filter, *starts))
			return true;
	return false;
}

bool pk_ev_needs_unknown_filter(const struct pk_ev_record *event)
{
	return filter_starts_with(event, needed_filters);
}

static void copy_keys(struct pk_ev_record *event)
{
	const char *counter = pk_ev_get(event->input, "Counter");

	for (size_t i = 0; i < PK_COUNT(copied_keys); i++)
		pk_ev_set(event, copied_keys[i], pk_ev_get_clean(event->input, copied_keys[i]));
	/* Here "0" is no blank: it means counter 0 only. */
	counter = counter ? pk_ev_trim(event->pool, counter) : "";
	pk_ev_set(event, "Counter", *counter ? counter : NULL);
}

static void rename_offcore(struct pk_ev_record *event)
{
	const char *name = pk_ev_name(event);
	const char *changed = pk_ev_offcore_without_index(event->pool, name);

	pk_ev_set(event, "EventName",
		  changed != name ? changed : pk_ev_offcore_with_dots(event->pool, name));
}

/* Intel's converter joins the two as text, which is right only for a umask of two digits. */
static int join_umask(struct pk_ev_record *event, struct pk_error *err)
{
	const char *umask = pk_ev_get(event, "UMask"), *extension = NULL;
	uint64_t value;
	int r;

	if (!umask)
		return 0;
	r = pk_ev_number(event, "UMask", umask, 16, &value, err);
	if (r == 0)
		r = pk_ev_umask_extension(event->input, &extension, err);
	if (r == 0 && extension) {
		umask = pk_ev_before_comma(event->pool, umask);
		umask = pk_ev_format(event->pool, "%s%s", extension, umask + strnlen(umask, 2));
		r = pk_ev_number(event, "UMaskExt", umask, 16, &value, err);
	}
	if (r == 0)
		pk_ev_set(event, "UMask", pk_ev_hex(event->pool, value));
	return r;
}

const char *pk_ev_expand_filter(const struct pk_ev_record *event, const char *filter)
{
	const char *value;

	if (!pk_ev_is(filter, "Filter1"))
		return filter;
	value = pk_ev_get_clean(event->input, "FILTER_VALUE");
	return pk_ev_format(event->pool, "config1=%s", value ? value : "None");
}

static void convert_filter(struct pk_ev_record *event)
{
	if (filter_starts_with(event, optional_filters))
		pk_ev_set(event, "Filter", NULL);
	pk_ev_set(event, "Filter", pk_ev_expand_filter(event, pk_ev_get(event, "Filter")));
}

static const char *description(const struct pk_ev_record *event, const char *key)
{
	const char *text = pk_ev_get(event, key);

	return text ? text : pk_ev_get_clean(event->input, "Description");
}

/* The counters that can sample the event without bias, or NULL. */
static const char *pdist_counters(const struct pk_ev_record *event)
{
	const char *counters = pk_ev_get(event->input, "PDISTCounter");

	counters = counters ? pk_ev_trim(event->pool, counters) : NULL;
	return pk_ev_is(counters, "NA") ? NULL : counters;
}

static void convert_descriptions(struct pk_ev_record *event)
{
	const char *brief = description(event, "BriefDescription");
	const char *full = description(event, "PublicDescription");
	const char *pdist = pdist_counters(event);

	if (!brief && pk_ev_is(pk_ev_name(event), "OFFCORE_RESPONSE.COREWB.ANY_RESPONSE"))
		brief = "COREWB & ANY_RESPONSE";
	if (full && pdist)
		full = pk_ev_format(event->pool, "%s Available PDIST counters: %s", full, pdist);
	pk_ev_set(event, "BriefDescription", brief);
	pk_ev_set(event, "PublicDescription", full && pk_ev_has(brief, full) ? NULL : full);
}

int pk_ev_apply_current(const struct pk_ev_current *rules, struct pk_ev_record *input,
			struct pk_ev_record **out, struct pk_error *err)
{
	struct pk_ev_record *event = pk_ev_new(input->pool, input->file, PK_COUNT(copied_keys) / 2);
	uint64_t code;
	int r;

	*out = event;
	if (!event)
		return pk_fail_nomem(err);
	event->input = input;
	copy_keys(event);
	if (!*pk_ev_name(event))
		return pk_ev_refuse(input, "EventName", err, "this stands for no name");
	rename_offcore(event);
	r = pk_ev_number(event, "EventCode", pk_ev_get(event, "EventCode"), 16, &code, err);
	if (r == 0)
		r = join_umask(event, err);
	if (r == 0)
		r = pk_ev_mend_umask(event, input, rules->fix, err);
	if (r == 0)
		r = pk_ev_convert_unit(event, rules->traits, err);
	if (r < 0)
		return r;
	if (!pk_ev_get(event, "Unit"))
		pk_ev_set(event, "Unit", rules->default_unit);
	convert_filter(event);
	convert_descriptions(event);
	pk_ev_mend_other_fields(event, input, rules->fix);
	return 0;
}

static int refuse_oddities(const struct pk_ev_record *event, struct pk_error *err)
{
	const struct pk_ev_record *input = event->input;

	if (!pk_ev_get(input, "Counter"))
		return pk_ev_refuse(event, "Counter", err, "the key is missing");
	for (size_t i = 0; i < PK_COUNT(refused_keys); i++)
		if (pk_ev_get(input, refused_keys[i]))
			return pk_ev_refuse(event, refused_keys[i], err,
					    "no rule converts this key");
	for (size_t i = 0; i < event->count; i++)
		if (pk_ev_has(event->fields[i].value, "??"))
			return pk_ev_refuse(event, event->fields[i].key, err,
					    "\"??\" would start a trigraph in perf's C source");
	if (pk_ev_has(pk_ev_name(event), "FREERUN") &&
	    !pk_ev_is(pk_ev_get_clean(input, "CounterType"), "FREERUN"))
		return pk_ev_refuse(event, "CounterType", err, "must be FREERUN, as the name says");
	if (pdist_counters(event) && !pk_ev_get_clean(input, "PublicDescription") &&
	    !pk_ev_get_clean(input, "Description"))
		return pk_ev_refuse(event, "PublicDescription", err,
				    "is blank, so PDISTCounter cannot be noted in it");
	return 0;
}

int pk_ev_admit(struct pk_ev_record *event, struct pk_error *err)
{
	const char *unit = pk_ev_get(event, "Unit");

	event->topic = pk_ev_is_core_unit(unit) ? pk_ev_current_topic(pk_ev_name(event))
						: pk_ev_unit_topic(unit);
	if (!event->topic)
		return pk_ev_refuse(event, "Unit", err, "no topic is known for \"%s\"", unit);
	return refuse_oddities(event, err);
}
