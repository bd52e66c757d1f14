/* SPDX-License-Identifier: MIT */
/* Prints the raw config of each core event in a file, and then what perf would get wrong. */
#include <inttypes.h>
#include <stdio.h>

#include <profkit/perfevents.h>

int main(int argc, char **argv)
{
	const struct pk_events_finding *finding;
	struct pk_events_report *report;
	const struct pk_event *event;
	struct pk_events *events;
	struct pk_error err;

	if (argc != 2) {
		fprintf(stderr, "usage: %s EVENTS.json\n", argv[0]);
		return 2;
	}
	if (pk_events_open(argv[1], NULL, &events, &err) < 0 ||
	    pk_events_check(events, &report, &err) < 0) {
		fprintf(stderr, "%s\n", err.message);
		pk_events_free(events);
		return 1;
	}
	for (size_t i = 0; (event = pk_events_get(events, i)); i++)
		if (event->has_config)
			printf("%s 0x%" PRIx64 "\n", event->name, event->config);
	for (size_t i = 0; (finding = pk_events_report_get(report, i)); i++)
		printf("%s %s\n", finding->event->name, finding->detail);
	pk_events_report_free(report);
	pk_events_free(events);
	return 0;
}
