/* SPDX-License-Identifier: MIT */
#include "bin/info/reports.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bin/print.h"
#include "common/json.h"

/* The fewest digits that give the number back, which is how rocprof prints it. */
static struct short_text format_percent(double percent)
{
	struct short_text result;

	for (int digits = 15; digits <= 17; digits++) {
		snprintf(result.text, sizeof(result.text), "%.*g", digits, percent);
		if (strtod(result.text, NULL) == percent)
			break;
	}
	if (!strpbrk(result.text, ".e"))
		snprintf(result.text, sizeof(result.text), "%.1f", percent);
	return result;
}

static int print_stats_csv(struct pk_kernel_stats *stats, const struct info_args *args)
{
	const struct pk_kernel_total *total;

	puts("\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"");
	for (size_t i = 0; info_shows_row(args, i) && (total = pk_kernel_stats_get(stats, i));
	     i++) {
		print_csv_text(total->name);
		printf(",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s\n", total->calls, total->total_ns,
		       total->average_ns, format_percent(total->percent).text);
	}
	return CLI_OK;
}

static int print_stats_json(struct pk_kernel_stats *stats, const struct info_args *args)
{
	struct json_object *list = json_object_new_array();
	const struct pk_kernel_total *total;
	bool failed = false;

	for (size_t i = 0; info_shows_row(args, i) && (total = pk_kernel_stats_get(stats, i));
	     i++) {
		struct json_object *item = pk_json_append(list, json_object_new_object(), &failed);
		struct short_text percent = format_percent(total->percent);

		pk_json_set(item, info_group_key(args), pk_json_text(total->name), &failed);
		pk_json_set(item, "calls", json_object_new_uint64(total->calls), &failed);
		pk_json_set(item, "total_ns", json_object_new_uint64(total->total_ns), &failed);
		pk_json_set(item, "average_ns", json_object_new_uint64(total->average_ns), &failed);
		pk_json_set(item, "min_ns", json_object_new_uint64(total->min_ns), &failed);
		pk_json_set(item, "max_ns", json_object_new_uint64(total->max_ns), &failed);
		pk_json_set(item, "percent", json_object_new_double_s(total->percent, percent.text),
			    &failed);
		pk_json_set(item, "median_ns", json_object_new_uint64(total->median_ns), &failed);
	}
	return print_json(list, failed);
}

static int print_stats_table(struct pk_kernel_stats *stats, const struct info_args *args)
{
	const char *const headings[] = { "calls",     "total_ns", "average_ns",
					 "median_ns", "percent",  info_group_key(args) };
	struct table table = { .layout = "rrrrrl" };
	const struct pk_kernel_total *total;

	for (size_t i = 0; i < PK_COUNT(headings); i++)
		table_add(&table, "%s", headings[i]);
	for (size_t i = 0; info_shows_row(args, i) && (total = pk_kernel_stats_get(stats, i));
	     i++) {
		table_add(&table, "%" PRIu64, total->calls);
		table_add(&table, "%" PRIu64, total->total_ns);
		table_add(&table, "%" PRIu64, total->average_ns);
		table_add(&table, "%" PRIu64, total->median_ns);
		table_add(&table, "%.2f", total->percent);
		table_add(&table, "%s", total->name);
	}
	return table_print(&table, stdout);
}

int print_kernel_stats(struct pk_kernel_stats *stats, const struct info_args *args)
{
	if (args->format == INFO_CSV)
		return print_stats_csv(stats, args);
	return args->format == INFO_JSON ? print_stats_json(stats, args)
					 : print_stats_table(stats, args);
}

static int print_diff_json(const struct pk_kernel_diff *diff,
			   const struct pk_kernel_diff_summary *summary)
{
	struct json_object *report = json_object_new_object(), *list;
	const struct pk_kernel_difference *difference;
	bool failed = false;

	pk_json_set(report, "expected", json_object_new_uint64(summary->expected), &failed);
	pk_json_set(report, "actual", json_object_new_uint64(summary->actual), &failed);
	pk_json_set(report, "difference_count", json_object_new_uint64(summary->differences),
		    &failed);
	list = pk_json_set(report, "differences", json_object_new_array(), &failed);
	for (size_t i = 0; (difference = pk_kernel_diff_get(diff, i)); i++) {
		struct json_object *item = pk_json_append(list, json_object_new_object(), &failed);

		pk_json_set(item, "kind", pk_json_text(difference->kind), &failed);
		pk_json_set(item, "message", pk_json_text(difference->message), &failed);
	}
	return print_json(report, failed);
}

int print_kernel_diff(const struct pk_kernel_diff *diff,
		      const struct pk_kernel_diff_summary *summary, enum info_format format)
{
	const struct pk_kernel_difference *difference;
	size_t shown = 0;

	if (format == INFO_JSON)
		return print_diff_json(diff, summary);
	for (; (difference = pk_kernel_diff_get(diff, shown)); shown++) {
		printf("%-9s", difference->kind);
		print_text(stdout, difference->message);
		putchar('\n');
	}
	if (shown < summary->differences)
		printf("and %" PRIu64 " more\n", summary->differences - shown);
	return CLI_OK;
}
