/* SPDX-License-Identifier: MIT */
/* One text as a request to encode, an encoding to decode, a metric's formula and perf's mapfile. */
#include <stdlib.h>

#include "libperfevents/cpu_map.h"
#include "libperfevents/lookup/findings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void look_up(const struct pk_events *events, const char *text)
{
	struct pk_events *found, *back;

	pk_events_identify(events, text, &found, NULL);
	pk_events_free(found);
	/* Whatever a modifier makes of an event is an event string again. */
	if (pk_events_select(events, text, &found, NULL) == 0 && pk_events_count(found)) {
		if (pk_events_identify(events, pk_events_get(found, 0)->terms, &back, NULL) < 0)
			abort();
		pk_events_free(back);
	}
	pk_events_free(found);
}

static void check_formula(const char *text)
{
	struct pk_ev_entry metric = { .event.terms = text };
	struct pk_events metrics = { .entries = &metric, .count = 1 };
	const struct pk_events model = { .metrics = &metrics, .is_whole_model = true };
	struct pk_events_report *report;

	if (pk_events_check(&model, &report, NULL) == 0)
		pk_events_report_free(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pk_ev_record record = { 0 };
	struct pk_ev_entry entry = {
		.event = { .name = "A.B",
			   .pmu = "cpu",
			   .terms = "event=0xe,umask=0x1",
			   .terms_with_period = "event=0xe,period=7,umask=0x1",
			   .config = 0x10e,
			   .has_config = 1 },
		.record = &record,
		.lower_name = "a.b",
	};
	struct pk_ev_pool pool = { 0 };
	const char *text = pk_ev_copy(&pool, (const char *)data, size);
	struct pk_ev_cpu_map map;

	look_up(&(struct pk_events){ .entries = &entry, .count = 1 }, text);
	check_formula(text);
	pk_ev_cpu_map_parse(&map, &pool, text, strlen(text), "input", NULL);
	pk_ev_pool_free(&pool);
	return 0;
}
