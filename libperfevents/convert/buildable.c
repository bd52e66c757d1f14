/* SPDX-License-Identifier: MIT */
#include "libperfevents/convert/job.h"

#include <inttypes.h>

#include "libperfevents/rules/rules.h"

/* perf's build makes a C identifier of each PMU's name, and replaces only its commas. */
static const char *unit_fault(const struct pk_ev_record *event)
{
	const char *unit = pk_ev_get(event, "Unit"), *pmu = pk_ev_pmu(event->pool, unit);

	if (!pmu[strspn(pmu, "abcdefghijklmnopqrstuvwxyz_," PK_EV_DIGITS)])
		return NULL;
	return pk_ev_format(event->pool, "perf's build rejects the unit \"%s\"", unit);
}

static const char *msr_fault(const struct pk_ev_record *event)
{
	const struct pk_ev_msr *msr;
	uint64_t index;

	if (pk_ev_number(event, "MSRIndex", pk_ev_get(event, "MSRIndex"), 10, &index, NULL) < 0 ||
	    !index)
		return NULL;
	msr = pk_ev_find_msr(index);
	if (msr && !msr->needs)
		return NULL;
	return pk_ev_format(event->pool, "perf's build rejects MSR 0x%" PRIx64 "%s%s", index,
			    msr ? " unless it supports " : "", msr ? msr->needs : "");
}

int pk_ev_warn_unbuildable(const struct pk_hooks *hooks, const char *folder,
			   const struct pk_ev_list *events, struct pk_error *err)
{
	struct pk_ev_index told = { 0 };
	const char *last_unit = NULL;
	int r = 0;

	for (size_t i = 0; r == 0 && i < events->count; i++) {
		struct pk_ev_record *event = events->items[i];
		const char *unit = pk_ev_get(event, "Unit");
		bool is_new_unit = unit && !pk_ev_is(last_unit, unit);
		const char *faults[] = { is_new_unit ? unit_fault(event) : NULL, msr_fault(event) };

		last_unit = unit;
		r = pk_ev_pool_result(event->pool, 0, err);
		for (size_t k = 0; r == 0 && k < PK_COUNT(faults); k++) {
			if (!faults[k] || pk_ev_index_get(&told, faults[k]))
				continue;
			pk_warn(hooks, "%s: %s (first in %s)", folder, faults[k],
				pk_ev_name(event));
			r = pk_ev_index_put(&told, faults[k], event, err);
		}
	}
	pk_ev_index_free(&told);
	return r;
}
