/* SPDX-License-Identifier: MIT */
/* prof-info check: what is wrong with each folder, and whether its times can be converted. */
#include <errno.h>

#include "bin/info.h"
#include "bin/print.h"
#include "common/json.h"

struct report {
	struct pk_run_opts opts;
	struct table table;
	struct json_object *folders;  /* NULL for a table */
	struct json_object *findings; /* of the current folder */
	bool out_of_memory;
	bool unusable;
};

static void add_finding(struct report *report, enum pk_run_severity severity, const char *kind,
			const char *message)
{
	static const char *const severities[] = { "note", "warning", "error" };
	bool *failed = &report->out_of_memory;
	struct json_object *finding;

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

static void begin_folder(struct report *report, const char *path, bool usable)
{
	bool *failed = &report->out_of_memory;
	struct json_object *folder;

	report->unusable |= !usable;
	if (!report->folders) {
		if (!usable || !cli_quiet()) {
			table_add(&report->table, "%s", usable ? "ok" : "FAILED");
			table_add(&report->table, "%s: times %s be converted", path,
				  usable ? "can" : "cannot");
		}
		return;
	}
	folder = pk_json_append(report->folders, json_object_new_object(), failed);
	pk_json_set(folder, "path", pk_json_text(path), failed);
	pk_json_set(folder, "convertible", json_object_new_boolean(usable), failed);
	report->findings = pk_json_set(folder, "findings", json_object_new_array(), failed);
}

static void check_folder(struct report *report, const char *path)
{
	const struct pk_run_finding *finding;
	struct pk_error err;
	struct pk_run *run;
	int r = pk_run_open(path, &report->opts, &run, &err);

	if (r == 0)
		r = pk_run_check(run, &err);
	report->out_of_memory |= r == -ENOMEM;
	begin_folder(report, path, r == 0);
	if (r < 0)
		add_finding(report, PK_RUN_ERROR, "file", err.message);
	for (size_t i = 0; r >= 0 && (finding = pk_run_get_finding(run, i)); i++)
		add_finding(report, finding->severity, finding->kind, finding->message);
	pk_run_free(run);
}

static void check_runs(struct report *report, const char *path, const struct pk_run_opts *opts)
{
	const struct pk_run_folder *folder;
	struct pk_runs *runs;
	struct pk_error err;
	int r = pk_runs_open(path, opts, &runs, &err);

	report->out_of_memory |= r == -ENOMEM;
	report->unusable |= r < 0;
	if (r < 0 && r != -ENOMEM)
		cli_fail(&err);
	for (size_t i = 0; r == 0 && (folder = pk_runs_get(runs, i)); i++)
		check_folder(report, folder->path);
	pk_runs_free(runs);
}

int info_check(const struct info_args *args)
{
	struct report report = { .opts = args->run, .table.layout = "ll" };
	int status;

	if (!args->operand_count)
		return cli_usage("name a run's folder");
	/* The findings say all that opening a folder would warn of. */
	report.opts.warn = NULL;
	if (args->format == INFO_JSON) {
		report.folders = json_object_new_array();
		report.out_of_memory = !report.folders;
	}
	for (size_t i = 0; !report.out_of_memory && i < args->operand_count; i++)
		check_runs(&report, args->operands[i], &args->run);
	report.table.cells.failed |= report.out_of_memory;
	status = report.folders ? print_json(report.folders, report.out_of_memory)
				: table_print(&report.table, stdout);
	return report.unusable ? CLI_FAILED : status;
}
