/* SPDX-License-Identifier: MIT */
/* Prints a job's summary. That for people has the answer first, and fits a screen. */
#include <errno.h>
#include <inttypes.h>

#include "bin/merge/merge.h"
#include "bin/print.h"
#include "common/duration.h"
#include "common/text.h"

#define MOST_STRAGGLERS 3
#define MOST_ROWS 8
#define MOST_STEPS 6
#define MOST_KERNELS 5
#define MOST_CATEGORIES 4
#define LONGEST_NAME 64
#define LONGEST_LABEL 32

static void print_line(const char *before, const char *text, const char *after)
{
	fputs(before, stdout);
	print_text(stdout, text);
	puts(after);
}

static void add_name(struct table *table, const char *name, size_t longest)
{
	size_t len = strnlen(name, longest);

	while (len && (name[len] & 0xc0) == 0x80)
		len--;
	table_add(table, "%.*s%s", (int)len, name, name[len] ? "..." : *name ? "" : "(none)");
}

static void add_time(struct table *table, int64_t ns)
{
	table_add(table, "%s", ns ? pk_duration(ns).text : "-");
}

static void add_headings(struct table *table, const char *const *headings)
{
	while (*headings)
		table_add(table, "%s", *headings++);
}

static void print_verdict(const struct pk_summary *summary)
{
	const struct pk_summary_overview *overview = pk_summary_get_overview(summary);
	const struct pk_summary_straggler *worst = pk_summary_get_straggler(summary, 0);
	size_t count = overview->straggler_count;

	print_line("", overview->headline, "");
	if (count != 1)
		print_line("", overview->conclusion, "");
	for (size_t i = 0; i < PK_MIN(count, MOST_STRAGGLERS); i++) {
		print_line("", pk_summary_get_straggler(summary, i)->finding, "");
		print_line("  Evidence: ", pk_summary_get_straggler(summary, i)->evidence, ".");
	}
	if (count > MOST_STRAGGLERS)
		printf("--json lists the other %zu.\n", count - MOST_STRAGGLERS);
	if (worst && worst->command)
		print_line("To look at the worst case:  ", worst->command, "");
	else if (worst)
		puts("The traces mark no steps; --step-name names the slices that do.");
}

struct rank_table {
	struct table table;
	bool has_devices;
	size_t rows;
};

static void add_rank(struct rank_table *ranks, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_rank *rank = pk_summary_get_rank(summary, index);
	const struct pk_summary_device none = { .name = "-" };
	struct table *table = &ranks->table;

	for (size_t i = 0; i < PK_MAX(rank->device_count, 1) && ranks->rows < MOST_ROWS; i++) {
		const struct pk_summary_device *device =
			rank->device_count ? pk_summary_get_device(summary, index, i) : &none;

		ranks->rows++;
		add_name(table, rank->label, LONGEST_LABEL);
		if (ranks->has_devices) {
			add_name(table, device->name, LONGEST_LABEL);
			add_time(table, device->compute_ns);
			add_time(table, device->exposed_communication_ns);
			add_time(table, device->exposed_memory_ns);
			add_time(table, device->idle_ns);
		} else {
			add_time(table, rank->span_ns);
		}
		add_time(table, i ? 0 : rank->waited_ns);
		add_time(table, i ? 0 : rank->caused_ns);
	}
}

/* Where not all fit, the stragglers come first, and leave room for some ranks to compare with. */
static int print_ranks(const struct pk_summary *summary)
{
	static const char *const with_devices[] = { "RANK",	    "DEVICE", "COMPUTE",
						    "EXPOSED COMM", "COPIES", "IDLE",
						    "WAITED",	    "CAUSED", NULL };
	static const char *const without[] = { "RANK", "TIME", "WAITED", "CAUSED", NULL };
	size_t count = pk_summary_get_overview(summary)->rank_count, rows = 0;
	const struct pk_summary_straggler *straggler;
	struct rank_table ranks = { 0 };
	int status;

	for (size_t i = 0; i < count; i++) {
		ranks.has_devices |= pk_summary_get_rank(summary, i)->device_count > 0;
		rows += PK_MAX(pk_summary_get_rank(summary, i)->device_count, 1);
	}
	ranks.table.layout = ranks.has_devices ? "llrrrrrr" : "lrrr";
	add_headings(&ranks.table, ranks.has_devices ? with_devices : without);
	for (size_t i = 0; rows > MOST_ROWS && i < MOST_ROWS / 2 &&
			   (straggler = pk_summary_get_straggler(summary, i));
	     i++)
		if (straggler->rank_index >= 0)
			add_rank(&ranks, summary, (size_t)straggler->rank_index);
	for (size_t i = 0; i < count; i++)
		if (rows <= MOST_ROWS || !pk_summary_get_rank(summary, i)->caused_ns)
			add_rank(&ranks, summary, i);
	putchar('\n');
	status = table_print(&ranks.table, stdout);
	if (rows > ranks.rows)
		printf("and %zu more; --json and --html have them all\n", rows - ranks.rows);
	return status;
}

static void print_steps(const struct pk_summary *summary)
{
	const struct pk_summary_overview *overview = pk_summary_get_overview(summary);
	const struct pk_summary_step *step, *fastest = pk_summary_get_step(summary, 0);
	const struct pk_summary_step *slowest = fastest;

	if (overview->step_count < 2)
		return;
	fputs("\nSteps:", stdout);
	for (size_t i = 0; (step = pk_summary_get_step(summary, i)); i++) {
		if (overview->step_count <= MOST_STEPS)
			printf("%s %s", i ? "," : "", pk_duration(step->duration_ns).text);
		fastest = step->duration_ns < fastest->duration_ns ? step : fastest;
		slowest = step->duration_ns > slowest->duration_ns ? step : slowest;
	}
	if (overview->step_count > MOST_STEPS)
		printf(" the fastest takes %s", pk_duration(fastest->duration_ns).text);
	printf("; the slowest is step %" PRId64, slowest->step);
	if (overview->step_count > MOST_STEPS)
		printf(", at %s", pk_duration(slowest->duration_ns).text);
	puts(".");
}

static int print_kernels(const struct pk_summary *summary)
{
	struct table table = { .layout = "rrl" };
	const struct pk_summary_kernel *kernel;

	if (!pk_summary_get_kernel(summary, 0))
		return CLI_OK;
	add_headings(&table, (const char *const[]){ "TOTAL", "CALLS", "KERNEL", NULL });
	for (size_t i = 0; i < MOST_KERNELS && (kernel = pk_summary_get_kernel(summary, i)); i++) {
		add_time(&table, kernel->total_ns);
		table_add(&table, "%" PRIu64, kernel->calls);
		add_name(&table, kernel->name, LONGEST_NAME);
	}
	putchar('\n');
	return table_print(&table, stdout);
}

static int print_categories(const struct pk_summary *summary)
{
	struct table table = { .layout = "rrl" };
	const struct pk_summary_category *category;

	if (!pk_summary_get_category(summary, 0))
		return CLI_OK;
	add_headings(&table, (const char *const[]){ "SIZE", "EVENTS", "CATEGORY", NULL });
	for (size_t i = 0; i < MOST_CATEGORIES && (category = pk_summary_get_category(summary, i));
	     i++) {
		table_add(&table, "%s", format_size(category->bytes).text);
		table_add(&table, "%" PRIu64, category->events);
		add_name(&table, category->name, LONGEST_NAME);
	}
	putchar('\n');
	return table_print(&table, stdout);
}

int merge_print_stragglers(const struct pk_summary *summary)
{
	int status;

	print_verdict(summary);
	status = print_ranks(summary);
	print_steps(summary);
	if (status == CLI_OK)
		status = print_kernels(summary);
	return status == CLI_OK ? print_categories(summary) : status;
}
