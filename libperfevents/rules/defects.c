/* SPDX-License-Identifier: MIT */
#include "libperfevents/rules/defects.h"

#include <stdio.h>

#include "common/text.h"

static const char *const defect_names[PK_EV_DEFECT_KINDS] = {
	[PK_EV_UMASK_EXT] = "UMaskExt",
	[PK_EV_EXT_SEL] = "ExtSel",
	[PK_EV_MSR_VALUE] = "MSRIndex without a value",
	[PK_EV_EQUAL] = "Equal",
};

void pk_ev_note_defect(struct pk_ev_record *event, enum pk_ev_defect defect, bool fix,
		       const char *key, const char *right_value)
{
	event->defects |= 1U << defect;
	if (fix)
		pk_ev_set(event, key, right_value);
}

static int read_hex(const struct pk_ev_record *record, const char *key, uint64_t *value,
		    struct pk_error *err)
{
	return pk_ev_number(record, key, pk_ev_get_clean(record, key), 16, value, err);
}

static bool is_set(const struct pk_ev_record *record, const char *key)
{
	uint64_t value;

	return read_hex(record, key, &value, NULL) == 0 && value != 0;
}

int pk_ev_umask_extension(const struct pk_ev_record *input, const char **text, struct pk_error *err)
{
	uint64_t extension, port = 0, flow = 0;
	int r = read_hex(input, "UMaskExt", &extension, err);

	if (r == 0 && extension >> 56)
		r = pk_ev_refuse(input, "UMaskExt", err, "wider than 56 bits");
	if (r == 0 && extension)
		r = read_hex(input, "PortMask", &port, err);
	if (r == 0 && extension)
		r = read_hex(input, "FCMask", &flow, err);
	*text = port || flow ? NULL : pk_ev_get_clean(input, "UMaskExt");
	return r;
}

int pk_ev_mend_umask(struct pk_ev_record *event, const struct pk_ev_record *input, bool fix,
		     struct pk_error *err)
{
	uint64_t high = 0, low = 0, written = 0;
	const char *extension;
	int r = pk_ev_umask_extension(input, &extension, err);

	if (r == 0)
		r = pk_ev_number(input, "UMaskExt", extension, 16, &high, err);
	if (r < 0 || !high)
		return r;
	r = read_hex(input, "UMask", &low, err);
	if (r == 0)
		r = read_hex(event, "UMask", &written, err);
	if (r < 0 || written == (high << 8 | low))
		return r;
	pk_ev_note_defect(event, PK_EV_UMASK_EXT, fix, "UMask",
			  pk_ev_hex(event->pool, high << 8 | low));
	/* A reader that knows the key must not apply it a second time. */
	if (fix)
		pk_ev_set(event, "UMaskExt", NULL);
	return 0;
}

void pk_ev_overrule_umask(struct pk_ev_record *event, const char *umask)
{
	pk_ev_set(event, "UMask", umask);
	event->defects &= ~(1U << PK_EV_UMASK_EXT);
}

void pk_ev_mend_other_fields(struct pk_ev_record *event, const struct pk_ev_record *input, bool fix)
{
	const char *filter = pk_ev_get_clean(event, "Filter");

	if (is_set(input, "ExtSel") && !is_set(event, "ExtSel"))
		pk_ev_note_defect(event, PK_EV_EXT_SEL, fix, "ExtSel",
				  pk_ev_get_clean(input, "ExtSel"));
	/* A zero was dropped as blank, and perf then writes "ldlat=None". */
	if (is_set(event, "MSRIndex") && !pk_ev_get(event, "MSRValue"))
		pk_ev_note_defect(event, PK_EV_MSR_VALUE, fix, "MSRValue", "0x0");
	/* perf knows no key for this bit, but it passes a filter's terms on to the kernel. */
	if (is_set(input, "Equal") && !pk_ev_has(filter, "eq=1"))
		pk_ev_note_defect(event, PK_EV_EQUAL, fix, "Filter",
				  filter ? pk_ev_format(event->pool, "%s,eq=1", filter) : "eq=1");
}

void pk_ev_tally_add(struct pk_ev_tally *tally, const struct pk_ev_list *events)
{
	tally->events += events->count;
	for (size_t i = 0; i < events->count; i++) {
		unsigned defects = events->items[i]->defects;

		tally->defective += defects != 0;
		for (size_t kind = 0; kind < PK_EV_DEFECT_KINDS; kind++)
			tally->by_defect[kind] += defects >> kind & 1;
	}
}

void pk_ev_tally_warn(const struct pk_ev_tally *tally, const struct pk_hooks *hooks)
{
	char causes[64 * PK_EV_DEFECT_KINDS] = "";
	size_t len = 0;

	for (size_t kind = 0; kind < PK_EV_DEFECT_KINDS; kind++)
		if (tally->by_defect[kind])
			len += snprintf(causes + len, sizeof(causes) - len, "%s%s: %zu",
					len ? ", " : "", defect_names[kind],
					tally->by_defect[kind]);
	if (tally->defective)
		pk_warn(hooks,
			"wrong encoding for %zu event%s, as from Intel's converter (%s); "
			"leave out --like-intel to mend that",
			tally->defective, pk_plural(tally->defective), causes);
}
