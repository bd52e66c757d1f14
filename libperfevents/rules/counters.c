/* SPDX-License-Identifier: MIT */
#include "libperfevents/rules/rules.h"

#include <inttypes.h>

#define FIXED_KEY "CountersNumFixed"
#define GENERIC_KEY "CountersNumGeneric"

static const char *after_last(const char *text, char separator)
{
	const char *last = strrchr(text, separator);

	return last ? last + 1 : text;
}

/* "Fixed counter 2" shows three fixed counters, and "0,1,2,3" four generic ones. */
static int counters_shown(const struct pk_ev_record *event, const char *counter, const char **key,
			  uint64_t *count, struct pk_error *err)
{
	const char *first = pk_ev_lower(event->pool, pk_ev_before_comma(event->pool, counter));
	bool is_fixed = pk_ev_has(first, "fixed");
	const char *highest = is_fixed ? after_last(first, ' ') : after_last(counter, ',');

	*key = is_fixed ? FIXED_KEY : GENERIC_KEY;
	if (!pk_ev_parse_number(pk_ev_is(highest, "fixed") ? "0" : highest, 10, count))
		return pk_ev_refuse(event, "Counter", err, "\"%.80s\" is no list of counters",
				    counter);
	++*count;
	return 0;
}

static int add_unit(struct pk_ev_index *units, const struct pk_ev_record *event, const char *unit,
		    const char *key, uint64_t count, struct pk_error *err)
{
	struct pk_ev_record *entry = pk_ev_new(event->pool, event->file, 3);

	if (!entry)
		return pk_fail_nomem(err);
	pk_ev_set(entry, "Unit", unit);
	pk_ev_set(entry, FIXED_KEY, "0");
	pk_ev_set(entry, GENERIC_KEY, "0");
	/* Intel's converter leaves this first count unquoted until another event touches it. */
	pk_ev_set_number(entry, key, pk_ev_format(event->pool, "%" PRIu64, count));
	return pk_ev_index_put(units, unit, entry, err);
}

int pk_ev_count_counters(struct pk_ev_index *units, const struct pk_ev_record *event,
			 const char *unit_otherwise, struct pk_error *err)
{
	const char *counter = pk_ev_get(event, "Counter"), *unit = pk_ev_get(event, "Unit"), *key;
	struct pk_ev_record *entry;
	uint64_t count, known;
	int r;

	if (!counter || pk_ev_has(pk_ev_name(event), "FREERUN"))
		return 0;
	r = counters_shown(event, counter, &key, &count, err);
	if (r < 0)
		return r;
	unit = unit ? unit : unit_otherwise;
	entry = pk_ev_index_get(units, unit);
	if (!entry)
		return add_unit(units, event, unit, key, count, err);
	r = pk_ev_number(entry, key, pk_ev_get(entry, key), 10, &known, err);
	pk_ev_set(entry, key, pk_ev_format(event->pool, "%" PRIu64, PK_MAX(known, count)));
	return r;
}
