/* SPDX-License-Identifier: MIT */
/* Budgets as stacked bars. */
#include "libtrace/output/summary/charts.h"

/* In thousandths of the whole width. */
#define WIDE_ENOUGH_FOR_TIME 90
#define WIDE_ENOUGH_FOR_NAME 200

static const char *const styles[PK_BUDGET_PARTS] = { "work", "transfer", "wait", "copy", "idle" };

void pk_add_budget_legend(struct pk_buf *html, const struct pk_summary *summary)
{
	pk_buf_puts(html, "<p class=legend>");
	for (size_t part = 0; part < PK_BUDGET_PARTS; part++)
		pk_buf_printf(html, "<span><i class=%s></i> %s</span>", styles[part],
			      pk_budget_part_name(summary, part));
	pk_buf_puts(html, "</p>\n");
}

static void add_parts(struct pk_buf *html, const struct pk_summary *summary,
		      const struct pk_summary_budget *budget, int64_t longest)
{
	pk_buf_puts(html, "<span class=parts>");
	for (size_t part = 0; part < PK_BUDGET_PARTS; part++) {
		int64_t time = pk_budget_part(budget, part);
		int width = pk_scaled(time, longest, 1000);

		if (!width)
			continue;
		pk_buf_printf(html, "<i class=%s style=\"width:%d.%d%%\" title=\"%s: %s (",
			      styles[part], width / 10, width % 10,
			      pk_budget_part_name(summary, part), pk_say_time(time).text);
		pk_add_element(html, "", pk_say_share(time, pk_budget_total(budget)).text, ")\">");
		if (width >= WIDE_ENOUGH_FOR_NAME)
			pk_buf_printf(html, "%s ", pk_budget_part_name(summary, part));
		pk_buf_printf(html, "%s</i>",
			      width >= WIDE_ENOUGH_FOR_TIME ? pk_say_time(time).text : "");
	}
	pk_buf_printf(html, "</span><span>%s</span></div>\n",
		      pk_say_time(pk_budget_total(budget)).text);
}

void pk_add_budget_bar(struct pk_buf *html, const struct pk_summary *summary, const char *name,
		       const struct pk_summary_budget *budget, int64_t longest)
{
	pk_add_element(html, "<div class=\"bar big\"><span>", name, "</span>");
	add_parts(html, summary, budget, longest);
}

static void add_to_mean(struct pk_summary_budget *mean, const struct pk_summary_budget *more,
			int64_t count)
{
	mean->compute_ns += more->compute_ns / count;
	mean->transfer_ns += more->transfer_ns / count;
	mean->wait_ns += more->wait_ns / count;
	mean->copy_ns += more->copy_ns / count;
	mean->idle_ns += more->idle_ns / count;
}

void pk_add_rank_bars(struct pk_buf *html, const struct pk_summary *summary,
		      const struct pk_rows *rows)
{
	struct pk_summary_budget means[PK_MOST_ROWS] = { 0 };
	int64_t longest = 0;

	if (summary->overview.rank_count < 2)
		return;
	for (size_t i = 0; i < summary->overview.rank_count; i++)
		add_to_mean(&means[rows->of_rank[i]], &summary->ranks[i].told.budget,
			    (int64_t)rows->list[rows->of_rank[i]].count);
	for (size_t i = 0; i < rows->count; i++)
		longest = PK_MAX(longest, pk_budget_total(&means[i]));
	pk_buf_printf(html, "<section id=ranks><h2>Each rank's mean step</h2>\n%s",
		      rows->are_shared
			      ? "<p class=note>A bar of several ranks shows their mean.</p>\n"
			      : "");
	pk_add_budget_legend(html, summary);
	for (size_t i = 0; i < rows->count; i++) {
		pk_buf_puts(html, rows->list[i].has_straggler
					  ? "<div class=bar><span class=culprit>&#9658; "
					  : "<div class=bar><span>");
		pk_add_row_name(html, &rows->list[i]);
		pk_buf_puts(html, "</span>");
		add_parts(html, summary, &means[i], longest);
	}
	pk_buf_puts(html, "</section>\n");
}
