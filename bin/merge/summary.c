/* SPDX-License-Identifier: MIT */
/* Prints the answer to --summary, --table or --baseline. */
#include <errno.h>
#include <inttypes.h>

#include "bin/merge/merge.h"
#include "bin/print.h"

#define MOST_CATEGORIES 4

static bool is_too_large_to_view(const struct pk_summary *summary)
{
	const struct pk_summary_category *category;
	uint64_t events = 0;

	for (size_t i = 0; (category = pk_summary_get_category(summary, i)); i++)
		events += category->events;
	return events > VIEWER_JSON_SLICES;
}

static int print_categories(const struct pk_summary *summary)
{
	struct table table = { .layout = "rrl" };
	const struct pk_summary_category *category;

	puts("\nA merge of all this may be too large for Perfetto. --drop-cat leaves a category out:");
	table_add(&table, "SIZE");
	table_add(&table, "EVENTS");
	table_add(&table, "CATEGORY");
	for (size_t i = 0; i < MOST_CATEGORIES && (category = pk_summary_get_category(summary, i));
	     i++) {
		table_add(&table, "%s", format_size(category->bytes).text);
		table_add(&table, "%" PRIu64, category->events);
		table_add(&table, "%.64s", *category->name ? category->name : "(none)");
	}
	return table_print(&table, stdout);
}

static int write_piece(void *user, const char *text, size_t len)
{
	return fwrite(text, 1, len, user) == len ? 0 : -EIO;
}

static int write_answer(struct pk_merge *merge, const struct merge_request *request,
			struct pk_error *err)
{
	enum pk_table_format format = request->as_json	? PK_TABLE_JSON
				      : request->as_csv ? PK_TABLE_CSV
							: PK_TABLE_TEXT;

	if (request->table)
		return pk_merge_write_table(merge, request->table, format, write_piece, stdout,
					    err);
	if (request->as_json)
		return pk_summary_write_json(pk_summary_of(merge), write_piece, stdout, err);
	return pk_summary_write_text(pk_summary_of(merge), write_piece, stdout, err);
}

/* A table has no place for them. */
static void warn_of_doubts(const struct pk_summary *summary)
{
	const struct pk_summary_doubt *doubt;

	for (size_t i = 0; (doubt = pk_summary_get_doubt(summary, i)); i++)
		cli_note("doubt: %s", doubt->text);
}

/* The answer goes out first, so that a log ends with the reason for the failure. */
static int apply_gate(const struct pk_comparison *comparison, double limit)
{
	struct pk_error err;

	fflush(stdout);
	if (pk_comparison_check(comparison, limit, &err) < 0)
		return cli_error("--max-slowdown: %s", err.message);
	if (comparison->slowdown > limit)
		cli_note("--max-slowdown: passed, since the steps' noise is larger than the limit; "
			 "record on a quieter machine, or raise the limit");
	return CLI_OK;
}

int merge_answer(struct pk_merge *merge, const struct merge_request *request)
{
	const struct pk_summary *summary = pk_summary_of(merge);
	struct pk_error err;

	if (!request->table && !(request->opts.flags & PK_MERGE_SUM_UP))
		return CLI_OK;
	if (request->table)
		warn_of_doubts(summary);
	/* cli_finish() reports a failed write. */
	if (write_answer(merge, request, &err) < 0 && !ferror(stdout))
		return cli_fail(&err);
	if (request->is_gate)
		return apply_gate(pk_summary_get_comparison(summary), request->max_slowdown);
	if (request->table || request->as_json || request->opts.baseline_count)
		return CLI_OK;
	return is_too_large_to_view(summary) ? print_categories(summary) : CLI_OK;
}
