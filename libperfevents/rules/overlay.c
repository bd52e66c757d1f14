/* SPDX-License-Identifier: MIT */
#include "libperfevents/rules/rules.h"

#include "common/text.h"
#include "libperfevents/rules/defects.h"
#include "libperfevents/table.h"

enum column {
	NAME,
	NEW_NAME,
	DESCRIPTION,
	FILTER,
	SCALE,
	FORMULA,
	COMMENT,
	COLUMNS
};

static const char *const column_names[COLUMNS] = {
	"name", "new_name", "description", "filter", "scale", "formula", "comment",
};
static const struct pk_ev_csv_format format = { column_names, COLUMNS, DESCRIPTION, true };

/* From the overlay's shorthand to perf's terms, in order. This restates Intel's data: see NOTICE.
 */
static const char *const filter_spellings[][2] = {
	{ "State=", ",filter_state=" }, { "Match=", ",filter_opc=" },
	{ ":opc=", ",filter_opc=" },	{ ":nc=", ",filter_nc=" },
	{ ":tid=", ",filter_tid=" },	{ ":state=", ",filter_state=" },
	{ ":filter1=", ",config1=" },	{ "fc, chnl", "" },
};

/*
 * The index holds names in upper case, so a row in mixed case finds nothing; and the test for _H_
 * is crossed with the renaming of _C_. Intel's converter does both, and its output is the measure.
 */
static struct pk_ev_record *find_event(const struct pk_ev_overlay *overlay, const char **name)
{
	struct pk_ev_record *event = pk_ev_index_get(overlay->index, *name), *successor;
	const char *new_name;

	if (!pk_ev_has(*name, "_H_") || (event && !pk_ev_is(pk_ev_get(event, "Deprecated"), "1")))
		return event;
	new_name = pk_ev_replace(overlay->pool, *name, "_C_", "_CHA_");
	successor = pk_ev_index_get(overlay->index, new_name);
	if (successor)
		*name = new_name;
	return successor ? successor : event;
}

static int set_filter(const struct pk_ev_csv *csv, struct pk_ev_record *event, const char *filter,
		      const char **umask, struct pk_error *err)
{
	size_t len;

	filter = pk_ev_expand_filter(event, filter);
	for (size_t i = 0; i < PK_COUNT(filter_spellings); i++)
		filter = pk_ev_replace(event->pool, filter, filter_spellings[i][0],
				       filter_spellings[i][1]);
	if (pk_starts_with(filter, ":u")) {
		uint64_t value;

		filter += strlen(":u");
		len = strspn(filter, PK_EV_DIGITS "abcdefx");
		if (!pk_ev_parse_number(pk_ev_copy(event->pool, filter, len), 16, &value))
			return pk_ev_csv_refuse(csv, err, "filter: no hexadecimal umask after :u");
		*umask = pk_ev_hex(event->pool, value);
		filter += len;
	}
	filter += *filter == ',';
	len = strlen(filter) - pk_ends_with(filter, ",");
	if (len)
		pk_ev_set(event, "Filter", pk_ev_copy(event->pool, filter, len));
	return 0;
}

/* "64" counts bytes, and "6000(ns)" names its own unit. */
static const char *scale_unit(struct pk_ev_pool *pool, const char *scale)
{
	if (!strchr(scale, '('))
		return pk_ev_format(pool, "%sBytes", scale);
	return pk_ev_replace(pool, pk_ev_replace(pool, scale, "(", ""), ")", "");
}

/* UNC_P_FREQ_CYCLES gives freq_cycles. */
static const char *percentage_name(struct pk_ev_pool *pool, const char *name)
{
	char *result = pk_ev_alloc(pool, strlen(name) + 1);

	if (!result)
		return "";
	for (char *end = result; *name;) {
		if (pk_starts_with(name, "UNC_") && name[4] >= 'A' && name[4] <= 'Z' &&
		    name[5] == '_')
			name += strlen("UNC_P_");
		else
			*end++ = pk_to_lower(*name++);
	}
	return result;
}

/* In a ratio, X stands for the event itself. */
static void set_metric(struct pk_ev_record *event, const char *formula)
{
	struct pk_ev_pool *pool = event->pool;
	const char *name = pk_ev_name(event);

	if (strchr(formula, '/') && !pk_ev_has(name, "LATENCY")) {
		formula = pk_ev_replace(pool, formula, "X/", pk_ev_format(pool, "%s/", name));
		formula =
			pk_ev_format(pool, "(%s) * 100", pk_ev_replace(pool, formula, "/", " / "));
		name = percentage_name(pool, name);
	}
	pk_ev_set(event, "MetricExpr", formula);
	pk_ev_set(event, "MetricName", name);
}

static int derive(const struct pk_ev_overlay *overlay, const struct pk_ev_csv *csv,
		  struct pk_ev_record **event, const char *new_name, struct pk_error *err)
{
	if (strlen(new_name) > PK_EV_MAX_NAME)
		return pk_ev_csv_refuse(csv, err, "new_name: longer than the limit of %d bytes",
					PK_EV_MAX_NAME);
	*event = pk_ev_clone(*event);
	if (!*event)
		return pk_fail_nomem(err);
	pk_ev_set(*event, "EventName", new_name);
	return pk_ev_append(overlay->events, *event, err);
}

static int apply_row(const struct pk_ev_overlay *overlay, const struct pk_ev_csv *csv,
		     const char *const *cells, struct pk_error *err)
{
	struct pk_ev_pool *pool = overlay->pool;
	const char *name = cells[NAME], *description = cells[DESCRIPTION];
	const char *umask = strstr(name, ":u");
	struct pk_ev_record *event;
	int r = 0;

	/* It would name no event, and so be passed over like the many rows that are out of date. */
	if (strpbrk(name, ";\t"))
		return pk_ev_csv_refuse(csv, err,
					"without a header line, separate the columns with commas");
	if (umask) {
		name = pk_ev_copy(pool, name, umask - name);
		umask += strlen(":u");
	}
	event = find_event(overlay, &name);
	if (!event)
		return 0;
	if (*cells[NEW_NAME])
		r = derive(overlay, csv, &event, cells[NEW_NAME], err);
	if (r == 0 && *cells[FILTER])
		r = set_filter(csv, event, cells[FILTER], &umask, err);
	if (r < 0)
		return r;
	if (*description && *cells[NEW_NAME])
		description = pk_ev_format(pool, "%s. Derived from %s", description,
					   pk_ev_lower(pool, name));
	if (*description)
		pk_ev_set(event, "BriefDescription", description);
	if (umask && *umask)
		pk_ev_overrule_umask(event, umask);
	if (*cells[SCALE])
		pk_ev_set(event, "ScaleUnit", scale_unit(pool, cells[SCALE]));
	if (*cells[FORMULA])
		set_metric(event, cells[FORMULA]);
	return 0;
}

int pk_ev_apply_overlay(const struct pk_ev_overlay *overlay, const char *text, size_t len,
			const char *name, struct pk_error *err)
{
	const char *cells[COLUMNS];
	struct pk_ev_csv csv;
	int r = pk_ev_csv_open(&csv, overlay->pool, &format, text, len, name, err);

	while (r == 0 && (r = pk_ev_csv_next(&csv, cells, err)) > 0)
		r = apply_row(overlay, &csv, cells, err);
	return pk_ev_pool_result(overlay->pool, r, err);
}
