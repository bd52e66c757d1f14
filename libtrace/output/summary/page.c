/* SPDX-License-Identifier: MIT */
#include "libtrace/output/summary/page.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/output/summary/charts.h"

#define MOST_OPEN_FINDINGS 4
#define MOST_FINDINGS 64
#define MOST_ROWS 12
#define MOST_CHANGES 30
#define MOST_JOBS 32

static void add_finding(struct pk_buf *html, const struct pk_summary_finding *finding,
			size_t number)
{
	size_t heading = pk_heading_length(finding->text);

	pk_buf_printf(html, "<div class=finding><p>%zu. ", number);
	pk_add_html_part(html, finding->text, heading);
	pk_add_element(html, "</p>\n<p>", finding->text + heading, " ");
	pk_add_element(html, "", finding->advice, "</p>\n");
	if (finding->command)
		pk_add_element(html, "<p class=note>To see it: <code>", finding->command,
			       "</code></p>\n");
	pk_buf_puts(html, "</div>\n");
}

static void add_findings(struct pk_buf *html, const struct pk_findings *findings)
{
	size_t count = findings->count;

	for (size_t i = 0; i < findings->doubt_count; i++)
		pk_add_element(html, "<div class=\"finding doubt\"><p><b>Doubt:</b> ",
			       findings->doubts[i].text, "</p></div>\n");
	for (size_t i = 0; i < PK_MIN(count, MOST_FINDINGS); i++) {
		if (i == MOST_OPEN_FINDINGS)
			pk_buf_printf(html, "<details><summary>%zu more</summary>\n", count - i);
		add_finding(html, &findings->list[i], i + 1);
	}
	if (count > MOST_FINDINGS)
		pk_buf_puts(html,
			    "<p class=note><code>--summary --json</code> has the rest.</p>\n");
	pk_buf_puts(html, count > MOST_OPEN_FINDINGS ? "</details>\n" : "");
}

/* Its first sentence is the page's heading. */
static void add_conclusion(struct pk_buf *html, const char *text)
{
	size_t heading = pk_heading_length(text);

	pk_buf_puts(html, "<h1>");
	pk_add_html_part(html, text, heading);
	pk_add_element(html, "</h1>\n<p>", text + heading, "</p>\n");
}

static void add_verdict(struct pk_buf *html, const struct pk_summary *summary)
{
	const struct pk_summary_overview *overview = &summary->overview;

	pk_buf_puts(html, "<header id=verdict>");
	if (summary->comparison)
		pk_add_element(html, "<h2>The new run</h2>\n<p>", overview->conclusion, "</p>\n");
	else
		add_conclusion(html, overview->conclusion);
	pk_add_element(html, "<p class=note>", overview->headline, "</p>\n");
	add_findings(html, &summary->findings);
	for (size_t i = 0; i < summary->findings.hint_count; i++)
		pk_add_element(html, "<p class=note>Hint: ", summary->findings.hints[i], "</p>\n");
	pk_buf_puts(html, "</header>\n");
}

static void add_idle_reasons(struct pk_buf *html, const struct pk_summary *summary)
{
	enum pk_idle_reason order[PK_IDLE_REASONS];
	size_t count = pk_order_idle_reasons(summary, order);
	int64_t step = summary->overview.mean_step_ns;

	while (count && summary->idle[order[count - 1]].step_ns < step / 200)
		count--;
	if (!count)
		return;
	pk_open_table(html, "Idle because of<th>A step<th>Share");
	for (size_t i = 0; i < count; i++) {
		const struct pk_idle_time *idle = &summary->idle[order[i]];

		pk_buf_printf(html, "<tr><td>%s", pk_idle_reason_words(order[i]));
		if (idle->slice)
			pk_add_element(html, "<span class=note>, above all <code>",
				       pk_say_name(idle->slice).text, "</code></span>");
		pk_add_time_cell(html, idle->step_ns);
		pk_add_share_cell(html, idle->step_ns, step);
	}
	pk_close_table(html, 0, 0);
}

/* Each bar has the whole width, since one kind may be a hundred times as long as another. */
static void add_step_kinds(struct pk_buf *html, const struct pk_summary *summary)
{
	for (size_t i = 0; i < PK_MIN(summary->overview.step_kind_count, MOST_ROWS); i++) {
		const struct pk_summary_step_kind *kind = &summary->step_kinds[i];

		pk_add_element(html, "<p class=note><code>", pk_say_name(kind->name).text,
			       "</code>");
		pk_buf_printf(html, ": %zu of the steps", kind->steps);
		if (kind->tokens_per_second > 0)
			pk_buf_printf(html, ", %s tokens a second",
				      pk_say_count(kind->tokens_per_second).text);
		pk_buf_puts(html, ".</p>\n");
		pk_add_budget_bar(html, summary, kind->name, &kind->budget,
				  pk_budget_total(&kind->budget));
	}
}

static void add_budget(struct pk_buf *html, const struct pk_summary *summary)
{
	const struct pk_summary_overview *overview = &summary->overview;

	pk_buf_printf(
		html,
		"<section id=budget><h2>Where the time goes</h2>\n<p class=note>%s Transfers, waits "
		"and copies count only while nothing computes.</p>\n",
		overview->step_count ? "The mean over ranks and steps."
				     : "The traces mark no steps, so the whole recording is one.");
	pk_add_budget_legend(html, summary);
	pk_add_budget_bar(html, summary, "a step", &overview->budget, overview->mean_step_ns);
	add_step_kinds(html, summary);
	add_idle_reasons(html, summary);
	pk_buf_puts(html, "</section>\n");
}

static void add_work(struct pk_buf *html, const struct pk_summary *summary, bool by_kernel)
{
	const struct pk_summary_overview *overview = &summary->overview;
	size_t count = by_kernel ? overview->kernel_count : overview->operator_count;
	const char *what = by_kernel ? "kernels" : "operators";
	struct pk_summary_operator row;
	const char *names[MOST_ROWS];
	size_t shown = 0;

	while (shown < MOST_ROWS && pk_get_work(summary, by_kernel, shown, &row))
		names[shown++] = row.name;
	if (!shown)
		return;
	pk_buf_printf(html,
		      "<section id=%s><h2>The costliest %s</h2>\n<p class=note>%s in a mean rank's "
		      "step. A collective's time includes its waits.</p>\n",
		      what, what,
		      by_kernel || !overview->device_count ? "Their own time"
							   : "The device work that they launch");
	pk_open_table(html, "Name<th>Calls<th>A step<th>Share");
	for (size_t i = 0; i < shown && pk_get_work(summary, by_kernel, i, &row); i++) {
		pk_start_row(html, row.name, names, shown);
		pk_buf_printf(html, "<td>%s", pk_say_count(row.step_calls).text);
		pk_add_time_cell(html, row.step_ns);
		pk_add_share_cell(html, row.step_ns, overview->mean_step_ns);
	}
	pk_close_table(html, count, MOST_ROWS);
	pk_buf_puts(html, "</section>\n");
}

static void add_collective(struct pk_buf *html, const struct pk_collective_row *row, int64_t step)
{
	pk_start_row(html, row->kind, NULL, 0);
	if (row->group)
		pk_add_element(html, "<span class=note> in group ", pk_say_name(row->group).text,
			       "</span>");
	pk_buf_printf(html, "<td>%" PRId64, row->ranks_seen);
	if (row->members > row->ranks_seen)
		pk_buf_printf(html, " of %" PRId64, row->members);
	pk_buf_printf(html, "<td>%s<td>%s<td>", pk_say_count(row->step_calls).text,
		      row->bytes >= 0 && row->calls ? pk_say_bytes(row->bytes / row->calls).text
						    : "-");
	if (row->bus_gb_s > 0)
		pk_buf_printf(html, "%s%s GB/s", row->members > row->ranks_seen ? "at least " : "",
			      pk_say_number(row->bus_gb_s).text);
	else
		pk_buf_puts(html, "-");
	pk_add_time_cell(html, row->step_ns);
	pk_add_share_cell(html, row->step_ns, step);
}

static void add_collectives(struct pk_buf *html, const struct pk_summary *summary)
{
	if (!summary->collective_count)
		return;
	pk_buf_puts(html,
		    "<section id=collectives><h2>Collectives</h2>\n<p class=note>Transfer time "
		    "in a member's step, without waits. Compute may hide some of it.</p>\n");
	pk_open_table(html, "Operation<th>Ranks<th>Calls<th>Mean size<th>Bus<th>A step<th>Share");
	for (size_t i = 0; i < PK_MIN(summary->collective_count, MOST_ROWS); i++)
		add_collective(html, &summary->collectives[i], summary->overview.mean_step_ns);
	pk_close_table(html, summary->collective_count, MOST_ROWS);
	pk_buf_puts(html, "</section>\n");
}

static void add_differences(struct pk_buf *html, const struct pk_summary *summary)
{
	const struct pk_difference *difference;

	for (size_t i = 0; (difference = pk_summary_get_difference(summary, i)); i++) {
		pk_add_element(html, "<div class=\"finding doubt\"><p>The set-up differs in <b>",
			       difference->what, "</b>: ");
		pk_add_element(html, "", difference->after, ", from ");
		pk_add_element(html, "", difference->before, ".</p></div>\n");
	}
}

static void add_changes(struct pk_buf *html, const struct pk_summary *summary)
{
	size_t count = summary->comparison->change_count, shown = PK_MIN(count, MOST_CHANGES);

	if (!count)
		return;
	pk_open_table(html,
		      "What has changed in the mean step<th>Kind<th>Before<th>After<th>Change");
	for (size_t i = 0; i < shown; i++) {
		const struct pk_change *change = &summary->changes[i];

		pk_start_row(html, change->name, NULL, 0);
		if (change->note)
			pk_add_element(html, "<span class=note> ", change->note, "</span>");
		pk_buf_printf(html, "<td>%s", pk_finding_kind_name(change->kind));
		pk_add_time_cell(html, change->before_ns);
		pk_add_time_cell(html, change->after_ns);
		pk_buf_printf(html, "<td><b>%s</b>\n",
			      pk_say_change(change->after_ns - change->before_ns).text);
	}
	pk_buf_printf(html, "<tr><td>all else<td><td><td><td>%s\n",
		      pk_say_change(pk_unlisted_change(summary, shown)).text);
	pk_close_table(html, count, shown);
}

static void add_comparison(struct pk_buf *html, const struct pk_summary *summary)
{
	const struct pk_comparison *comparison = summary->comparison;
	int64_t longest = PK_MAX(pk_budget_total(&comparison->budget_before),
				 pk_budget_total(&comparison->budget_after));

	pk_buf_puts(html, "<section id=comparison>");
	add_conclusion(html, comparison->conclusion);
	add_differences(html, summary);
	if (!comparison->by_steps_alone && comparison->verdict != PK_COMPARISON_UNDECIDED) {
		pk_add_budget_legend(html, summary);
		pk_add_budget_bar(html, summary, "mean step before", &comparison->budget_before,
				  longest);
		pk_add_budget_bar(html, summary, "mean step after", &comparison->budget_after,
				  longest);
	}
	add_changes(html, summary);
	pk_buf_puts(html, "</section>\n");
}

static void add_jobs(struct pk_buf *html, const struct pk_summary *summary)
{
	size_t count = summary->overview.job_count;

	for (size_t i = 0; i < PK_MIN(count, MOST_JOBS); i++) {
		const struct pk_summary *job = summary->jobs[i];

		pk_buf_printf(html, "<section class=job><h2>Job %zu of %zu", i + 1, count);
		pk_add_element(html, "</h2>\n<p>", job->overview.conclusion, "</p>\n");
		pk_add_element(html, "<p class=note>", job->overview.headline, "</p>\n");
		add_findings(html, &job->findings);
		pk_add_budget_legend(html, job);
		pk_add_budget_bar(html, job, "a step", &job->overview.budget,
				  job->overview.mean_step_ns);
		pk_buf_puts(html, "</section>\n");
	}
}

static void add_details(struct pk_buf *html, const struct pk_summary *summary)
{
	struct pk_rows rows;

	add_budget(html, summary);
	add_work(html, summary, summary->overview.kernel_count && !pk_has_operators(summary));
	add_collectives(html, summary);
	pk_add_memory(html, summary);
	if (pk_rows_make(&rows, summary) < 0) {
		html->failed = true;
		return;
	}
	pk_add_rank_bars(html, summary, &rows);
	pk_add_heat_map(html, summary, &rows);
	free(rows.of_rank);
	if (pk_has_operators(summary))
		add_work(html, summary, true);
}

int pk_write_page(const struct pk_summary *summary, struct pk_output *output, struct pk_error *err)
{
	struct pk_buf html = { 0 };
	int r;

	pk_open_page(&html, summary->overview.headline);
	if (summary->comparison)
		add_comparison(&html, summary);
	add_verdict(&html, summary);
	if (summary->overview.job_count)
		add_jobs(&html, summary);
	else
		add_details(&html, summary);
	pk_buf_puts(&html, "</html>\n");
	r = html.failed ? pk_fail_nomem(err) : pk_output_write(output, html.data, html.len, err);
	pk_buf_free(&html);
	return r;
}
