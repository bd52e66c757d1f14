/* SPDX-License-Identifier: MIT */
/* prof-info check: whether each folder's times can be converted and its slices are whole. */
#include <errno.h>

#include "bin/info/info.h"
#include "bin/info/slices.h"
#include "bin/print.h"
#include "bin/progress_bar.h"
#include "common/json.h"
#include "common/text.h"

struct totals {
	size_t runs, failed_runs, unread_paths;
	size_t streams, broken_streams;
	size_t warnings;
};

struct report {
	struct pk_run_opts opts;
	struct table table;
	struct json_object *folders;   /* NULL for a table */
	struct json_object *findings;  /* of the current folder */
	struct folder_streams streams; /* the same */
	struct totals totals;
	bool out_of_memory;
};

static void add_finding(struct report *report, enum pk_run_severity severity, const char *kind,
			const char *message)
{
	static const char *const severities[] = { "note", "warning", "error" };
	bool *failed = &report->out_of_memory;
	struct json_object *finding;

	report->totals.warnings += severity == PK_RUN_WARNING;
	if (!report->folders) {
		if (severity == PK_RUN_ERROR || !cli_quiet()) {
			table_add(&report->table, "%s", severities[severity]);
			table_add(&report->table, "%s", message);
		}
		return;
	}
	finding = pk_json_append(report->findings, json_object_new_object(), failed);
	pk_json_set(finding, "severity", pk_json_text(severities[severity]), failed);
	pk_json_set(finding, "kind", pk_json_text(kind), failed);
	pk_json_set(finding, "message", pk_json_text(message), failed);
}

static void add_verdict_row(struct report *report, const char *path, bool ok, bool convertible)
{
	const struct folder_streams *streams = &report->streams;
	char slices[80] = "";

	if (ok && cli_quiet())
		return;
	if (streams->broken)
		snprintf(slices, sizeof(slices), "; %zu of %zu stream%s broken", streams->broken,
			 streams->count, pk_plural(streams->count));
	else if (streams->count)
		snprintf(slices, sizeof(slices), "; %zu stream%s", streams->count,
			 pk_plural(streams->count));
	table_add(&report->table, "%s", ok ? "ok" : "FAILED");
	table_add(&report->table, "%s: times %s be converted%s", path,
		  convertible ? "can" : "cannot", slices);
}

static void add_verdict(struct report *report, const char *path, bool ok, bool convertible)
{
	bool *failed = &report->out_of_memory;
	struct json_object *folder;

	if (!report->folders) {
		add_verdict_row(report, path, ok, convertible);
		return;
	}
	folder = pk_json_append(report->folders, json_object_new_object(), failed);
	pk_json_set(folder, "path", pk_json_text(path), failed);
	pk_json_set(folder, "ok", json_object_new_boolean(ok), failed);
	pk_json_set(folder, "convertible", json_object_new_boolean(convertible), failed);
	pk_json_set(folder, "streams", json_object_new_uint64(report->streams.count), failed);
	pk_json_set(folder, "broken_streams", json_object_new_uint64(report->streams.broken),
		    failed);
	report->findings = pk_json_set(folder, "findings", json_object_new_array(), failed);
}

static void add_stream_findings(struct report *report, const struct pk_run_folder *folder)
{
	const struct folder_streams *streams = &report->streams;
	const struct pk_slices_problem *problem;
	char message[PK_MESSAGE_SIZE];

	for (size_t i = 0; i < streams->count; i++)
		for (size_t k = 0;
		     (problem = pk_slices_get_problem(streams->set, streams->indexes[i], k)); k++)
			add_finding(report, problem->fault ? PK_RUN_ERROR : PK_RUN_WARNING,
				    pk_slices_problem_name(problem->kind), problem->message);
	report->totals.streams += streams->count;
	report->totals.broken_streams += streams->broken;
	if (streams->bytes || streams->broken)
		return;
	snprintf(message, sizeof(message),
		 "%s: the %s recorded nothing, or its data was not copied", folder->path,
		 folder->device >= 0 ? "device" : "host");
	add_finding(report, is_empty_device(folder, streams) ? PK_RUN_ERROR : PK_RUN_WARNING,
		    "no-data", message);
}

/* Returns whether the folder passes. */
static bool check_folder(struct report *report, const struct pk_runs *runs, size_t index)
{
	const struct pk_run_folder *folder = pk_runs_get(runs, index);
	const struct pk_run_finding *finding;
	struct pk_error err, slices_err;
	struct pk_run *run;
	int listed = folder_streams_verify(&report->streams, folder, &slices_err);
	int r = pk_runs_open_folder(runs, index, &report->opts, &run, &err);
	bool ok;

	if (r == 0)
		r = pk_run_check(run, &err);
	report->out_of_memory |= r == -ENOMEM || listed == -ENOMEM;
	ok = r == 0 && listed == 0 && !report->streams.broken &&
	     !is_empty_device(folder, &report->streams);
	add_verdict(report, folder->path, ok, r == 0);
	if (r < 0)
		add_finding(report, PK_RUN_ERROR, "file", err.message);
	for (size_t i = 0; r >= 0 && (finding = pk_run_get_finding(run, i)); i++)
		add_finding(report, finding->severity, finding->kind, finding->message);
	if (listed < 0)
		add_finding(report, PK_RUN_ERROR, "file", slices_err.message);
	else
		add_stream_findings(report, folder);
	pk_run_free(run);
	return ok;
}

static void check_folders(struct report *report, const struct pk_runs *runs)
{
	const struct pk_run_folder *folder;
	bool run_failed = false;

	report->streams = (struct folder_streams){ 0 };
	for (size_t i = 0; !report->out_of_memory && (folder = pk_runs_get(runs, i)); i++) {
		const struct pk_run_folder *next = pk_runs_get(runs, i + 1);

		run_failed |= !check_folder(report, runs, i);
		if (next && strcmp(next->run, folder->run) == 0)
			continue;
		report->totals.runs++;
		report->totals.failed_runs += run_failed;
		run_failed = false;
	}
	folder_streams_free(&report->streams);
}

static void check_path(struct report *report, const char *path, const struct pk_run_opts *opts)
{
	struct pk_runs *runs;
	struct pk_error err;
	int r = pk_runs_open(path, opts, &runs, &err);

	report->out_of_memory |= r == -ENOMEM;
	report->totals.unread_paths += r < 0;
	if (r == 0)
		check_folders(report, runs);
	else if (r != -ENOMEM)
		info_refuse_run(path, &err);
	pk_runs_free(runs);
}

static void add_total(struct report *report)
{
	const struct totals *totals = &report->totals;
	char unread[64] = "";

	if (report->folders || cli_quiet() || !totals->runs)
		return;
	if (totals->unread_paths)
		snprintf(unread, sizeof(unread), "; %zu path%s not checked", totals->unread_paths,
			 pk_plural(totals->unread_paths));
	table_add(&report->table, "total");
	table_add(&report->table,
		  "%zu run%s, %zu failed; %zu stream%s, %zu broken; %zu warning%s%s", totals->runs,
		  pk_plural(totals->runs), totals->failed_runs, totals->streams,
		  pk_plural(totals->streams), totals->broken_streams, totals->warnings,
		  pk_plural(totals->warnings), unread);
}

int info_check(const struct info_args *args)
{
	struct report report = { .opts = args->run, .table.layout = "ll" };
	int status;

	if (!args->operand_count)
		return cli_usage("name a run's folder");
	/* The findings say all that opening a folder would warn of. */
	report.opts.warn = NULL;
	report.opts.flags |= PK_RUN_SKIP_SLICES;
	if (args->format == INFO_JSON) {
		report.folders = json_object_new_array();
		report.out_of_memory = !report.folders;
	}
	for (size_t i = 0; !report.out_of_memory && i < args->operand_count; i++)
		check_path(&report, args->operands[i], &args->run);
	add_total(&report);
	progress_bar_clear();
	report.table.cells.failed |= report.out_of_memory;
	status = report.folders ? print_json(report.folders, report.out_of_memory)
				: table_print(&report.table, stdout);
	return report.totals.failed_runs || report.totals.unread_paths ? CLI_FAILED : status;
}
