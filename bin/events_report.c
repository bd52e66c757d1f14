/* SPDX-License-Identifier: MIT */
/* prof-events check and diff. */
#include "bin/events.h"
#include "bin/print.h"
#include "common/json.h"
#include "common/text.h"

static int print_as_table(const struct pk_events_report *report)
{
	const struct pk_events_finding *finding;
	struct table table = { .layout = "llll" };

	for (size_t i = 0; (finding = pk_events_report_get(report, i)); i++) {
		table_add(&table, "%s", pk_events_kind_name(finding->kind));
		table_add(&table, "%s", finding->event->name);
		table_add(&table, "%s", finding->event->pmu);
		table_add(&table, "%s", finding->detail);
	}
	return table_print(&table, stdout);
}

static int print_as_json(const struct pk_events_report *report)
{
	struct json_object *array = json_object_new_array();
	const struct pk_events_finding *finding;
	bool failed = false;

	for (size_t i = 0; (finding = pk_events_report_get(report, i)); i++) {
		struct json_object *item = pk_json_append(array, json_object_new_object(), &failed);

		pk_json_set(item, "kind", pk_json_text(pk_events_kind_name(finding->kind)),
			    &failed);
		pk_json_set(item, "detail", pk_json_text(finding->detail), &failed);
		pk_json_set(item, "event", events_json(finding->event, &failed), &failed);
		if (finding->other)
			pk_json_set(item, "other", events_json(finding->other, &failed), &failed);
	}
	return print_json(array, failed);
}

static int print_report(const struct events_args *args, const struct pk_events_report *report)
{
	int status = args->json ? print_as_json(report) : print_as_table(report);

	/* The summary follows the findings also when both go to one file. */
	fflush(stdout);
	return status;
}

static int judge(const char *path, size_t events, size_t errors)
{
	if (errors)
		return cli_error("%s: %zu error%s in %zu event%s", path, errors, pk_plural(errors),
				 events, pk_plural(events));
	cli_note("%s: no errors in %zu event%s", path, events, pk_plural(events));
	return CLI_OK;
}

int events_check(const struct events_args *args)
{
	struct pk_events_report *report = NULL;
	struct pk_events *events;
	struct pk_error err;
	int status, r = pk_events_open(args->operands[0], &args->opts, &events, &err);

	if (r == 0)
		r = pk_events_check(events, &report, &err);
	status = r < 0 ? cli_fail(&err) : print_report(args, report);
	if (r == 0 && status == CLI_OK)
		status = judge(args->operands[0], pk_events_count(events),
			       pk_events_report_count(report));
	pk_events_report_free(report);
	pk_events_free(events);
	return status;
}

static void summarise_changes(const struct pk_events_report *report)
{
	size_t counts[PK_EVENTS_REWORDED + 1] = { 0 };
	const struct pk_events_finding *finding;

	for (size_t i = 0; (finding = pk_events_report_get(report, i)); i++)
		counts[finding->kind]++;
	cli_note("%zu added, %zu removed, %zu re-encoded, %zu amended, %zu reworded",
		 counts[PK_EVENTS_ADDED], counts[PK_EVENTS_REMOVED], counts[PK_EVENTS_REENCODED],
		 counts[PK_EVENTS_AMENDED], counts[PK_EVENTS_REWORDED]);
}

int events_diff(const struct events_args *args)
{
	struct pk_events *old_events, *new_events = NULL;
	struct pk_events_report *report = NULL;
	struct pk_error err;
	int status, r = pk_events_open(args->operands[0], &args->opts, &old_events, &err);

	if (r == 0)
		r = pk_events_open(args->operands[1], &args->opts, &new_events, &err);
	if (r == 0)
		r = pk_events_diff(old_events, new_events, &report, &err);
	status = r < 0 ? cli_fail(&err) : print_report(args, report);
	if (status == CLI_OK)
		summarise_changes(report);
	pk_events_report_free(report);
	pk_events_free(new_events);
	pk_events_free(old_events);
	return status;
}
