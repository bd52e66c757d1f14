/* SPDX-License-Identifier: MIT */
/* Prints how kernel times changed since a baseline, and the verdict of --max-slowdown. */
#include <inttypes.h>

#include "bin/info/reports.h"
#include "bin/print.h"
#include "common/duration.h"
#include "common/json.h"
#include "common/text.h"

#define FIGURES 6
#define MAX_SLOW_KERNELS_SHOWN 20

static const char *const keys[FIGURES] = { "calls_before",    "calls_after",	 "median_before_ns",
					   "median_after_ns", "total_before_ns", "total_after_ns" };

static uint64_t figure(const struct pk_kernel_change *change, size_t index)
{
	const uint64_t figures[FIGURES] = { change->calls_before,     change->calls_after,
					    change->median_before_ns, change->median_after_ns,
					    change->total_before_ns,  change->total_after_ns };

	return figures[index];
}

static const struct pk_kernel_change *shown(const struct pk_kernel_changes *changes,
					    const struct info_args *args, size_t index)
{
	return info_shows_row(args, index) ? pk_kernel_changes_get(changes, index) : NULL;
}

static struct short_text format_rise(uint64_t before, uint64_t after)
{
	struct short_text result = { "-" };

	if (before)
		snprintf(result.text, sizeof(result.text), "%+.2f%%",
			 ((double)after - (double)before) * 100 / (double)before);
	return result;
}

static int print_changes_table(const struct pk_kernel_changes *changes,
			       const struct info_args *args)
{
	struct table table = { .layout = "rrrrrrrl" };
	const struct pk_kernel_change *change;

	table_add(&table, "change");
	for (size_t key = 0; key < FIGURES; key++)
		table_add(&table, "%s", keys[key]);
	table_add(&table, "%s", info_group_key(args));
	for (size_t i = 0; (change = shown(changes, args, i)); i++) {
		if (change->calls_before && change->calls_after)
			table_add(
				&table, "%s",
				format_rise(change->total_before_ns, change->total_after_ns).text);
		else
			table_add(&table, "%s", change->calls_after ? "new" : "gone");
		for (size_t key = 0; key < FIGURES; key++)
			table_add(&table, "%" PRIu64, figure(change, key));
		table_add(&table, "%s", change->name);
	}
	return table_print(&table, stdout);
}

static int print_changes_csv(const struct pk_kernel_changes *changes, const struct info_args *args)
{
	const struct pk_kernel_change *change;

	print_csv_text(info_group_key(args));
	for (size_t key = 0; key < FIGURES; key++)
		printf(",\"%s\"", keys[key]);
	putchar('\n');
	for (size_t i = 0; (change = shown(changes, args, i)); i++) {
		print_csv_text(change->name);
		for (size_t key = 0; key < FIGURES; key++)
			printf(",%" PRIu64, figure(change, key));
		putchar('\n');
	}
	return CLI_OK;
}

static void set_number(struct json_object *object, const char *key, uint64_t value, bool *failed)
{
	pk_json_set(object, key, json_object_new_uint64(value), failed);
}

static int print_changes_json(const struct pk_kernel_changes *changes, const struct info_args *args)
{
	const struct pk_kernel_changes_summary *summary = pk_kernel_changes_get_summary(changes);
	struct json_object *report = json_object_new_object(), *list;
	const struct pk_kernel_change *change;
	bool failed = false;

	set_number(report, "calls_before", summary->calls_before, &failed);
	set_number(report, "calls_after", summary->calls_after, &failed);
	set_number(report, "total_before_ns", summary->total_before_ns, &failed);
	set_number(report, "total_after_ns", summary->total_after_ns, &failed);
	if (args->max_slowdown)
		pk_json_set(report, "too_slow", json_object_new_boolean(summary->too_slow),
			    &failed);
	list = pk_json_set(report, "kernels", json_object_new_array(), &failed);
	for (size_t i = 0; (change = shown(changes, args, i)); i++) {
		struct json_object *item = pk_json_append(list, json_object_new_object(), &failed);

		pk_json_set(item, info_group_key(args), pk_json_text(change->name), &failed);
		for (size_t key = 0; key < FIGURES; key++)
			set_number(item, keys[key], figure(change, key), &failed);
		if (args->max_slowdown)
			pk_json_set(item, "too_slow", json_object_new_boolean(change->too_slow),
				    &failed);
	}
	return print_json(report, failed);
}

int print_kernel_changes(const struct pk_kernel_changes *changes, const struct info_args *args)
{
	if (args->format == INFO_CSV)
		return print_changes_csv(changes, args);
	return args->format == INFO_JSON ? print_changes_json(changes, args)
					 : print_changes_table(changes, args);
}

struct rise_text {
	char text[128];
};

static struct rise_text describe_rise(uint64_t before, uint64_t after)
{
	struct rise_text result;

	snprintf(result.text, sizeof(result.text), "from %s to %s (%s)",
		 pk_duration((int64_t)PK_MIN(before, INT64_MAX)).text,
		 pk_duration((int64_t)PK_MIN(after, INT64_MAX)).text,
		 format_rise(before, after).text);
	return result;
}

int print_kernel_verdict(const struct pk_kernel_changes *changes, const struct info_args *args)
{
	const struct pk_kernel_changes_summary *summary = pk_kernel_changes_get_summary(changes);
	const struct rise_text total =
		describe_rise(summary->total_before_ns, summary->total_after_ns);
	const struct pk_kernel_change *change;
	size_t named = 0;

	if (summary->total_too_slow)
		cli_error("the total rose %s", total.text);
	else
		cli_note("the total went %s", total.text);
	for (size_t i = 0; (change = pk_kernel_changes_get(changes, i)); i++)
		if (change->too_slow && named++ < MAX_SLOW_KERNELS_SHOWN)
			cli_error("the median rose %s in %s",
				  describe_rise(change->median_before_ns, change->median_after_ns)
					  .text,
				  change->name);
	if (named > MAX_SLOW_KERNELS_SHOWN)
		cli_error("and in %zu more", named - MAX_SLOW_KERNELS_SHOWN);
	if (summary->total_too_slow)
		return cli_error("the kernels take over %s more time than in %s",
				 args->max_slowdown, args->baseline);
	if (summary->too_slow)
		return cli_error("%zu kernel%s over %s slower than in %s", summary->slow_kernels,
				 summary->slow_kernels == 1 ? " is" : "s are", args->max_slowdown,
				 args->baseline);
	if (args->max_slowdown)
		cli_note("the kernels take at most %s more time than in %s, with %zu in common",
			 args->max_slowdown, args->baseline, summary->common_kernels);
	return CLI_OK;
}
