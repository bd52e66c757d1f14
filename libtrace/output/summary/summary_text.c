/* SPDX-License-Identifier: MIT */
/* The summary for a terminal. The answer comes first, and fits a screen for any job. */
#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "libtrace/output/summary/printer.h"
#include "libtrace/output/summary/terminal.h"
#include "libtrace/output/summary/wording.h"

#define MOST_FINDINGS 3
#define MOST_DOUBTS 3
#define MOST_HINTS 2
#define MOST_JOBS 4
#define MOST_IDLE_REASONS 4
#define MOST_STEP_KINDS 4
#define MOST_OPERATORS 5
#define MOST_RANKS 4
#define MOST_DIFFERENCES 4
#define MOST_CHANGES 8
#define LONGEST_CHANGE 60
#define LONGEST_OPERATOR 72
#define LONGEST_LABEL 32
/* A step is worth a mention if it takes this many percent of the median. */
#define SLOW_STEP_PERCENT 125

static void add_line(struct pk_buf *out, const char *lead, const char *text)
{
	pk_add_paragraph(out, lead, text, strlen(text));
}

static void add_rest(struct pk_buf *out, size_t count, size_t shown, const char *what)
{
	if (count > shown)
		pk_buf_printf(out, "--html and --json have %zu more %s%s.\n", count - shown, what,
			      pk_plural(count - shown));
}

static void add_verdict(struct pk_buf *out, const struct pk_summary *summary)
{
	const struct pk_findings *findings = &summary->findings;

	add_line(out, "", summary->overview.headline);
	add_line(out, "", summary->overview.conclusion);
	for (size_t i = 0; i < PK_MIN(findings->doubt_count, MOST_DOUBTS); i++)
		add_line(out, "Doubt: ", findings->doubts[i].text);
	add_rest(out, findings->doubt_count, MOST_DOUBTS, "doubt");
}

/* A command is never wrapped, so that it can be pasted. */
static void add_finding(struct pk_buf *out, const struct pk_summary_finding *finding, size_t number,
			bool with_command)
{
	size_t heading = pk_heading_length(finding->text);
	const char *evidence = finding->text + heading + (finding->text[heading] != '\0');
	struct pk_buf rest = { 0 };
	char lead[32];

	snprintf(lead, sizeof(lead), "%zu. ", number);
	pk_add_paragraph(out, lead, finding->text, heading);
	pk_buf_printf(&rest, "%s%s%s", evidence, *evidence ? " " : "", finding->advice);
	pk_move_paragraph(out, "   ", &rest);
	if (!with_command)
		return;
	pk_buf_puts(out, "   To see it:  ");
	pk_buf_add_printable(out, finding->command, strlen(finding->command));
	pk_buf_puts(out, "\n");
}

static void add_findings(struct pk_buf *out, const struct pk_findings *findings, size_t most)
{
	const char *last_command = "";

	pk_buf_puts(out, findings->count ? "\n" : "");
	for (size_t i = 0; i < PK_MIN(findings->count, most); i++) {
		const char *command = findings->list[i].command;

		add_finding(out, &findings->list[i], i + 1,
			    command && strcmp(command, last_command) != 0);
		last_command = command ? command : "";
	}
	add_rest(out, findings->count, most, "finding");
}

static void add_shares(struct pk_buf *out, const struct pk_summary *summary,
		       const struct pk_summary_budget *budget)
{
	const char *gap = "";

	for (size_t part = 0; part < PK_BUDGET_PARTS; part++) {
		int64_t time = pk_budget_part(budget, part);

		if (time <= 0)
			continue;
		pk_buf_printf(out, "%s%s %s", gap, pk_budget_part_name(summary, part),
			      pk_say_share(time, pk_budget_total(budget)).text);
		gap = "   ";
	}
}

static void add_idle_reasons(struct pk_buf *out, const struct pk_summary *summary)
{
	enum pk_idle_reason order[PK_IDLE_REASONS];
	size_t count = pk_order_idle_reasons(summary, order), shown = 0;
	int64_t step = summary->overview.mean_step_ns;

	for (; shown < PK_MIN(count, MOST_IDLE_REASONS); shown++) {
		int64_t time = summary->idle[order[shown]].step_ns;

		if (time < step / 100)
			break;
		pk_buf_printf(out, "%s%s %s", shown ? "   " : "IDLE     ",
			      pk_idle_reason_words(order[shown]), pk_say_share(time, step).text);
	}
	pk_buf_puts(out, shown ? "\n" : "");
}

static void add_slowest_step(struct pk_buf *out, const struct pk_summary *summary)
{
	const struct pk_summary_step *step, *slowest = pk_summary_get_step(summary, 0);
	int64_t median = summary->overview.step_ns;

	for (size_t i = 1; (step = pk_summary_get_step(summary, i)); i++)
		slowest = step->duration_ns > slowest->duration_ns ? step : slowest;
	if (slowest && !summary->overview.step_kind_count &&
	    (pk_wide)slowest->duration_ns * 100 > (pk_wide)median * SLOW_STEP_PERCENT)
		pk_buf_printf(out, "STEPS    median %s   slowest %s (step %" PRId64 ")\n",
			      pk_say_time(median).text, pk_say_time(slowest->duration_ns).text,
			      slowest->step);
}

static void add_budget(struct pk_buf *out, const struct pk_summary *summary)
{
	if (pk_budget_total(&summary->overview.budget) <= 0 ||
	    (summary->shows_no_compute && !summary->overview.step_count))
		return;
	pk_buf_puts(out, summary->overview.step_count ? "\nA STEP   " : "\nIN ALL   ");
	add_shares(out, summary, &summary->overview.budget);
	pk_buf_puts(out, "\n");
	add_idle_reasons(out, summary);
	add_slowest_step(out, summary);
}

static void add_step_kinds(struct pk_buf *out, const struct pk_summary *summary)
{
	size_t count = summary->overview.step_kind_count;
	struct pk_grid grid = { .layout = "lrrrl" };

	if (!count)
		return;
	pk_grid_add_headings(&grid, "KIND\tSTEPS\tEACH\tTOKENS/S\tOF SUCH A STEP");
	for (size_t i = 0; i < PK_MIN(count, MOST_STEP_KINDS); i++) {
		const struct pk_summary_step_kind *kind = &summary->step_kinds[i];

		pk_grid_add(&grid, pk_say_name_within(kind->name, LONGEST_LABEL).text);
		pk_grid_add(&grid, pk_say_count((double)kind->steps).text);
		pk_grid_add_time(&grid, kind->mean_ns);
		pk_grid_add(&grid, kind->tokens_per_second > 0
					   ? pk_say_count(kind->tokens_per_second).text
					   : "-");
		add_shares(&grid.cells, summary, &kind->budget);
		pk_grid_add(&grid, "");
	}
	pk_buf_puts(out, "\n");
	pk_grid_flush(&grid, out);
	add_rest(out, count, MOST_STEP_KINDS, "kind");
}

static bool ranks_differ(const struct pk_summary *summary)
{
	for (size_t i = 0; i < summary->findings.count; i++)
		if (summary->findings.list[i].who == PK_WHO_SOME)
			return summary->overview.rank_count > 1;
	return false;
}

static void add_rank(struct pk_grid *grid, const struct pk_summary_rank *rank)
{
	pk_grid_add(grid, pk_say_name_within(rank->label, LONGEST_LABEL).text);
	for (size_t part = 0; part < PK_BUDGET_PARTS; part++)
		pk_grid_add_time(grid, pk_budget_part(&rank->budget, part));
}

/* The worst stragglers, and some sound ranks to compare them with. */
static void add_ranks(struct pk_buf *out, const struct pk_summary *summary)
{
	size_t count = summary->overview.rank_count, shown = 0;
	size_t most_stragglers = count > MOST_RANKS ? MOST_RANKS - 1 : MOST_RANKS;
	const struct pk_summary_straggler *straggler;
	struct pk_grid grid = { .layout = "lrrrrr" };

	pk_grid_add(&grid, summary->overview.step_count ? "A STEP OF" : "IN ALL");
	pk_grid_add_headings(&grid, "COMPUTE\tTRANSFER\tWAIT\tCOPIES\tIDLE");
	for (size_t i = 0;
	     shown < most_stragglers && (straggler = pk_summary_get_straggler(summary, i)); i++) {
		if (straggler->rank_index < 0)
			continue;
		add_rank(&grid, &summary->ranks[straggler->rank_index].told);
		shown++;
	}
	for (size_t i = 0; shown < MOST_RANKS && i < count; i++) {
		if (summary->ranks[i].told.caused_ns)
			continue;
		add_rank(&grid, &summary->ranks[i].told);
		shown++;
	}
	pk_buf_puts(out, "\n");
	pk_grid_flush(&grid, out);
	add_rest(out, count, shown, "rank");
}

/* Where the traces have no operators, the kernels say more than the calls that launched them. */
static void add_computing(struct pk_buf *out, const struct pk_summary *summary)
{
	bool by_kernel = !pk_has_operators(summary);
	struct pk_grid grid = { .layout = "rrrl" };
	struct pk_summary_operator rows[MOST_OPERATORS];
	const char *names[MOST_OPERATORS];
	size_t count = 0;

	for (size_t i = 0;
	     count < MOST_OPERATORS && pk_get_work(summary, by_kernel, i, &rows[count]); i++) {
		names[count] = rows[count].name;
		count += rows[count].kind == PK_FINDING_COMPUTE && rows[count].step_ns > 0;
	}
	if (!count)
		return;
	pk_grid_add_headings(&grid, summary->overview.step_count ? "A STEP" : "IN ALL");
	pk_grid_add_headings(&grid, by_kernel ? "SHARE\tCALLS\tKERNEL" : "SHARE\tCALLS\tOPERATOR");
	for (size_t i = 0; i < count; i++) {
		pk_grid_add_time(&grid, rows[i].step_ns);
		pk_grid_add(&grid,
			    pk_say_share(rows[i].step_ns, summary->overview.mean_step_ns).text);
		pk_grid_add(&grid, pk_say_count(rows[i].step_calls).text);
		pk_grid_add(&grid,
			    pk_say_name_among(names[i], names, count, LONGEST_OPERATOR).text);
	}
	pk_buf_puts(out, "\n");
	pk_grid_flush(&grid, out);
}

static void add_hints(struct pk_buf *out, const struct pk_findings *findings)
{
	pk_buf_puts(out, findings->hint_count ? "\n" : "");
	for (size_t i = 0; i < PK_MIN(findings->hint_count, MOST_HINTS); i++)
		add_line(out, "Hint: ", findings->hints[i]);
	add_rest(out, findings->hint_count, MOST_HINTS, "hint");
}

static void add_job(struct pk_buf *out, const struct pk_summary *job, size_t number)
{
	struct pk_buf text = { 0 };
	char lead[32];

	snprintf(lead, sizeof(lead), "Job %zu: ", number);
	pk_buf_printf(&text, "%s %s", job->overview.headline, job->overview.conclusion);
	pk_buf_puts(out, "\n");
	pk_move_paragraph(out, lead, &text);
	if (job->findings.count)
		add_finding(out, job->findings.list, 1, false);
	pk_buf_puts(out, "A STEP   ");
	add_shares(out, job, &job->overview.budget);
	pk_buf_puts(out, "\n");
}

static void add_jobs(struct pk_buf *out, const struct pk_summary *summary)
{
	for (size_t i = 0; i < PK_MIN(summary->overview.job_count, MOST_JOBS); i++)
		add_job(out, summary->jobs[i], i + 1);
	add_rest(out, summary->overview.job_count, MOST_JOBS, "job");
}

static void add_diagnosis(struct pk_buf *out, const struct pk_summary *summary)
{
	const struct pk_summary_overview *overview = &summary->overview;

	add_findings(out, &summary->findings, MOST_FINDINGS);
	add_budget(out, summary);
	add_step_kinds(out, summary);
	if (ranks_differ(summary))
		add_ranks(out, summary);
	else if (!summary->findings.count ||
		 overview->budget.compute_ns >= overview->mean_step_ns / 2)
		add_computing(out, summary);
}

static void add_differences(struct pk_buf *out, const struct pk_summary *summary)
{
	size_t count = summary->comparison->difference_count;

	for (size_t i = 0; i < PK_MIN(count, MOST_DIFFERENCES); i++) {
		const struct pk_difference *difference = &summary->differences[i];
		struct pk_buf text = { 0 };

		pk_buf_printf(&text, "%s: %s, from %s.", pk_say_name(difference->what).text,
			      pk_say_name(difference->after).text,
			      pk_say_name(difference->before).text);
		pk_move_paragraph(out, "The set-up differs in ", &text);
	}
	add_rest(out, count, MOST_DIFFERENCES, "difference");
}

static void add_change(struct pk_grid *grid, int64_t before, int64_t after, const char *kind)
{
	pk_grid_add(grid, pk_say_change(after - before).text);
	pk_grid_add_time(grid, before);
	pk_grid_add_time(grid, after);
	pk_grid_add(grid, kind);
}

/* The last two rows make the others add up. */
static void add_changes(struct pk_buf *out, const struct pk_summary *summary)
{
	const struct pk_comparison *comparison = summary->comparison;
	size_t shown = PK_MIN(comparison->change_count, MOST_CHANGES);
	struct pk_grid grid = { .layout = "rrrll" };
	const char *names[MOST_CHANGES];

	if (!shown)
		return;
	for (size_t i = 0; i < shown; i++)
		names[i] = summary->changes[i].name;
	pk_grid_add_headings(&grid, "CHANGE\tBEFORE\tAFTER\tKIND\tWHAT");
	for (size_t i = 0; i < shown; i++) {
		const struct pk_change *change = &summary->changes[i];

		add_change(&grid, change->before_ns, change->after_ns,
			   pk_finding_kind_name(change->kind));
		pk_buf_puts(&grid.cells,
			    pk_say_name_among(change->name, names, shown, LONGEST_CHANGE).text);
		if (change->note)
			pk_buf_printf(&grid.cells, " (%s)", change->note);
		pk_grid_add(&grid, "");
	}
	pk_grid_add(&grid, pk_say_change(pk_unlisted_change(summary, shown)).text);
	pk_grid_add_headings(&grid, "\t\t\tall else");
	add_change(&grid, pk_budget_total(&comparison->budget_before),
		   pk_budget_total(&comparison->budget_after), "");
	pk_grid_add(&grid, "the mean step");
	pk_buf_puts(out, "\n");
	pk_grid_flush(&grid, out);
	add_rest(out, comparison->change_count, shown, "change");
}

static void add_comparison(struct pk_buf *out, const struct pk_summary *summary)
{
	const struct pk_comparison *comparison = summary->comparison;

	add_line(out, "", comparison->conclusion);
	add_differences(out, summary);
	add_changes(out, summary);
	if (!comparison->by_steps_alone && comparison->verdict != PK_COMPARISON_UNDECIDED) {
		pk_buf_puts(out, "\nBEFORE   ");
		add_shares(out, summary, &comparison->budget_before);
		pk_buf_puts(out, "\nAFTER    ");
		add_shares(out, summary, &comparison->budget_after);
		pk_buf_puts(out, "\n");
	}
	pk_buf_puts(out, "\nThe new run:\n");
}

int pk_summary_write_text(const struct pk_summary *summary, pk_summary_write_fn write, void *user,
			  struct pk_error *err)
{
	struct pk_printer out = { .write = write, .user = user };

	if (summary->comparison)
		add_comparison(&out.text, summary);
	add_verdict(&out.text, summary);
	if (summary->overview.job_count)
		add_jobs(&out.text, summary);
	else if (summary->comparison)
		add_findings(&out.text, &summary->findings, 1);
	else
		add_diagnosis(&out.text, summary);
	add_hints(&out.text, &summary->findings);
	return pk_printer_finish(&out, err);
}
