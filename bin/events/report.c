/* SPDX-License-Identifier: MIT */
/* prof-events check and diff. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "bin/events/events.h"
#include "bin/print.h"
#include "common/json.h"
#include "common/text.h"

/* The findings of one model, or of all in a tree. */
struct sheet {
	const struct events_args *args;
	const char *model; /* the one at hand if there are several, else NULL */
	struct table table;
	struct json_object *array;
	bool failed; /* to add to the array */
	size_t events, metrics, models, findings;
	size_t by_kind[PK_EVENTS_METRIC_CHANGED + 1];
	size_t models_added, models_removed, models_unread;
};

static struct sheet new_sheet(const struct events_args *args, bool is_tree)
{
	return (struct sheet){ args, .table.layout = is_tree ? "lllll" : "llll",
			       .array = args->json ? json_object_new_array() : NULL };
}

/* A row without a finding is about the whole model. */
static void add_row(struct sheet *sheet, const char *kind, const struct pk_events_finding *finding)
{
	bool *failed = &sheet->failed;
	struct json_object *item;

	if (!sheet->args->json) {
		if (sheet->model)
			table_add(&sheet->table, "%s", sheet->model);
		table_add(&sheet->table, "%s", kind);
		table_add(&sheet->table, "%s", finding ? finding->event->name : "-");
		table_add(&sheet->table, "%s", finding ? finding->event->pmu : "-");
		table_add(&sheet->table, "%s", finding ? finding->detail : "-");
		return;
	}
	item = pk_json_append(sheet->array, json_object_new_object(), failed);
	if (sheet->model)
		pk_json_set(item, "model", pk_json_text(sheet->model), failed);
	pk_json_set(item, "kind", pk_json_text(kind), failed);
	if (!finding)
		return;
	pk_json_set(item, "detail", pk_json_text(finding->detail), failed);
	pk_json_set(item, "event", events_json(finding->event, failed), failed);
	if (finding->other)
		pk_json_set(item, "other", events_json(finding->other, failed), failed);
}

/* Checks the events if old is NULL, and otherwise compares the two. */
static int add_findings(struct sheet *sheet, const struct pk_events *old,
			const struct pk_events *events, struct pk_error *err)
{
	const struct pk_events_finding *finding;
	struct pk_events_report *report;
	int r = old ? pk_events_diff(old, events, &report, err)
		    : pk_events_check(events, &report, err);

	if (r < 0)
		return r;
	for (size_t i = 0; (finding = pk_events_report_get(report, i)); i++) {
		add_row(sheet, pk_events_kind_name(finding->kind), finding);
		sheet->by_kind[finding->kind]++;
	}
	sheet->findings += pk_events_report_count(report);
	sheet->events += pk_events_count(events) + (old ? pk_events_count(old) : 0);
	sheet->metrics += pk_events_metric_count(events) + (old ? pk_events_metric_count(old) : 0);
	pk_events_report_free(report);
	return 0;
}

/* Prints the sheet if result is 0, and releases it. */
static int print_sheet(struct sheet *sheet, int result, const struct pk_error *err)
{
	int status;

	if (result < 0) {
		json_object_put(sheet->array);
		pk_buf_free(&sheet->table.cells);
		return cli_fail(err);
	}
	status = sheet->args->json ? print_json(sheet->array, sheet->failed)
				   : table_print(&sheet->table, stdout);
	/* The summary follows the findings also when both go to one file. */
	fflush(stdout);
	return status;
}

/* One model that cannot be read does not hide what is wrong with the others. */
static int add_model(struct sheet *sheet, const struct pk_events_tree *old_tree, size_t old_index,
		     const struct pk_events_tree *tree, size_t index, struct pk_error *err)
{
	struct pk_events *old = NULL, *events = NULL;
	int r = old_tree ? pk_events_tree_read(old_tree, old_index, &sheet->args->opts, &old, err)
			 : 0;

	if (r == 0)
		r = pk_events_tree_read(tree, index, &sheet->args->opts, &events, err);
	if (r == 0)
		r = add_findings(sheet, old, events, err);
	pk_events_free(events);
	pk_events_free(old);
	sheet->models += r == 0;
	if (r == 0 || r == -ENOMEM)
		return r;
	cli_fail(err);
	sheet->models_unread++;
	return 0;
}

/* A choice of units may leave single models empty, but not all. */
static int conclude_tree(const struct sheet *sheet, int status)
{
	if (status != CLI_OK)
		return status;
	if (sheet->models_unread)
		return cli_error("%zu model%s could not be read", sheet->models_unread,
				 pk_plural(sheet->models_unread));
	if (sheet->models && !sheet->events && !sheet->metrics)
		return cli_error("%s: holds no events of that unit", sheet->args->operands[0]);
	return CLI_OK;
}

static int judge(const struct sheet *sheet)
{
	const char *path = sheet->args->operands[0];
	char metrics[64] = "", models[64] = "";

	if (sheet->metrics)
		snprintf(metrics, sizeof(metrics), " and %zu metric%s", sheet->metrics,
			 pk_plural(sheet->metrics));
	if (sheet->models)
		snprintf(models, sizeof(models), " of %zu model%s", sheet->models,
			 pk_plural(sheet->models));
	if (sheet->findings)
		return cli_error("%s: %zu error%s in %zu event%s%s%s", path, sheet->findings,
				 pk_plural(sheet->findings), sheet->events,
				 pk_plural(sheet->events), metrics, models);
	cli_note("%s: no errors in %zu event%s%s%s", path, sheet->events, pk_plural(sheet->events),
		 metrics, models);
	return CLI_OK;
}

static int check_tree(const struct events_args *args)
{
	struct sheet sheet = new_sheet(args, true);
	struct pk_events_tree *tree;
	struct pk_error err;
	int status, r = pk_events_tree_open(args->operands[0], &args->opts, &tree, &err);

	for (size_t i = 0; r == 0 && (sheet.model = pk_events_tree_model(tree, i)); i++)
		r = add_model(&sheet, NULL, 0, tree, i, &err);
	pk_events_tree_free(tree);
	status = conclude_tree(&sheet, print_sheet(&sheet, r, &err));
	return status == CLI_OK ? judge(&sheet) : status;
}

static int check_model(const struct events_args *args)
{
	const char *path = args->operands[0];
	struct sheet sheet = new_sheet(args, false);
	struct pk_events *events;
	struct pk_error err;
	struct stat st;
	int status, r = events_open(args, path, &events, &err);

	if (r == 0)
		r = add_findings(&sheet, NULL, events, &err);
	pk_events_free(events);
	status = print_sheet(&sheet, r, &err);
	if (status == CLI_OK && sheet.metrics && !(stat(path, &st) == 0 && S_ISDIR(st.st_mode))) {
		if (!sheet.events)
			return cli_error(
				"%s: holds no events; to check its metrics, name its folder", path);
		cli_note("warning: %s: to check its metrics too, name its folder", path);
		sheet.metrics = 0;
	}
	return status == CLI_OK ? judge(&sheet) : status;
}

int events_check(const struct events_args *args)
{
	return !args->opts.cpu && pk_events_is_tree(args->operands[0]) ? check_tree(args)
								       : check_model(args);
}

static void summarise_changes(const struct sheet *sheet)
{
	const size_t *counts = sheet->by_kind;

	cli_note("%zu added, %zu removed, %zu re-encoded, %zu amended, %zu reworded",
		 counts[PK_EVENTS_ADDED], counts[PK_EVENTS_REMOVED], counts[PK_EVENTS_REENCODED],
		 counts[PK_EVENTS_AMENDED], counts[PK_EVENTS_REWORDED]);
	if (counts[PK_EVENTS_METRIC_ADDED] || counts[PK_EVENTS_METRIC_REMOVED] ||
	    counts[PK_EVENTS_METRIC_CHANGED])
		cli_note("metrics: %zu added, %zu removed, %zu changed",
			 counts[PK_EVENTS_METRIC_ADDED], counts[PK_EVENTS_METRIC_REMOVED],
			 counts[PK_EVENTS_METRIC_CHANGED]);
	if (sheet->models || sheet->models_added || sheet->models_removed)
		cli_note("models: %zu added, %zu removed, %zu compared", sheet->models_added,
			 sheet->models_removed, sheet->models);
}

static int compare_trees(struct sheet *sheet, const struct pk_events_tree *old,
			 const struct pk_events_tree *new, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0, j = 0; r == 0;) {
		const char *before = pk_events_tree_model(old, i),
			   *after = pk_events_tree_model(new, j);
		int order = before && after ? strcmp(before, after) : before ? -1 : 1;

		sheet->model = order < 0 ? before : after;
		if (!sheet->model)
			break;
		if (order == 0)
			r = add_model(sheet, old, i, new, j, err);
		else
			add_row(sheet, order < 0 ? "model_removed" : "model_added", NULL);
		sheet->models_removed += order < 0;
		sheet->models_added += order > 0;
		i += order <= 0;
		j += order >= 0;
	}
	return r;
}

static int diff_trees(struct sheet *sheet, struct pk_error *err)
{
	const struct events_args *args = sheet->args;
	struct pk_events_tree *old, *new = NULL;
	int r = pk_events_tree_open(args->operands[0], &args->opts, &old, err);

	if (r == 0)
		r = pk_events_tree_open(args->operands[1], &args->opts, &new, err);
	if (r == 0)
		r = compare_trees(sheet, old, new, err);
	pk_events_tree_free(new);
	pk_events_tree_free(old);
	return r;
}

static int diff_models(struct sheet *sheet, struct pk_error *err)
{
	const struct events_args *args = sheet->args;
	struct pk_events *old, *new = NULL;
	int r = events_open(args, args->operands[0], &old, err);

	if (r == 0)
		r = events_open(args, args->operands[1], &new, err);
	if (r == 0)
		r = add_findings(sheet, old, new, err);
	pk_events_free(new);
	pk_events_free(old);
	return r;
}

int events_diff(const struct events_args *args)
{
	bool are_trees = !args->opts.cpu && pk_events_is_tree(args->operands[0]) &&
			 pk_events_is_tree(args->operands[1]);
	struct sheet sheet = new_sheet(args, are_trees);
	struct pk_error err;
	int r = are_trees ? diff_trees(&sheet, &err) : diff_models(&sheet, &err);
	int status = conclude_tree(&sheet, print_sheet(&sheet, r, &err));

	if (status == CLI_OK)
		summarise_changes(&sheet);
	return status;
}
