/* SPDX-License-Identifier: MIT */
/* What the charts share: their rows and their frame. */
#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/output/summary/charts.h"

#define MOST_OWN_ROWS 8
#define SHARED_ROWS 20
#define NO_ROW UINT8_MAX
#define LONGEST_LABEL 15

static void join(struct pk_rows *rows, size_t number, const struct pk_summary *summary,
		 size_t index)
{
	const struct pk_summary_rank *rank = pk_summary_get_rank(summary, index);
	struct pk_row *row = &rows->list[number];

	if (!row->count++)
		row->first = rank;
	row->last = rank;
	row->has_straggler |= rank->caused_ns > 0;
	rows->of_rank[index] = (uint8_t)number;
	rows->count = PK_MAX(rows->count, number + 1);
}

int pk_rows_make(struct pk_rows *rows, const struct pk_summary *summary)
{
	size_t count = summary->overview.rank_count, each = 1;

	*rows = (struct pk_rows){ .of_rank = malloc(count + 1),
				  .are_shared = count > PK_MOST_ROWS };
	if (!rows->of_rank)
		return -ENOMEM;
	memset(rows->of_rank, NO_ROW, count);
	for (size_t i = 0;
	     rows->are_shared && i < PK_MIN(summary->overview.straggler_count, MOST_OWN_ROWS); i++)
		if (summary->stragglers[i].rank_index >= 0)
			join(rows, rows->count, summary, (size_t)summary->stragglers[i].rank_index);
	if (rows->are_shared)
		each = (count + SHARED_ROWS - 1) / SHARED_ROWS;
	for (size_t i = 0, group = SIZE_MAX, number = 0; i < count; i++) {
		if (rows->of_rank[i] != NO_ROW)
			continue;
		if (group != i / each)
			number = rows->count;
		group = i / each;
		join(rows, number, summary, i);
	}
	return 0;
}

static void add_name(struct pk_buf *html, const struct pk_row *row, size_t longest)
{
	if (row->count == 1)
		pk_add_html(html, pk_say_name_within(row->first->label, longest).text);
	else if (row->first->rank >= 0 && row->last->rank > row->first->rank)
		pk_buf_printf(html, "ranks %" PRId64 "&#8211;%" PRId64, row->first->rank,
			      row->last->rank);
	else
		pk_buf_printf(html, "%zu inputs", row->count);
}

void pk_add_row_name(struct pk_buf *html, const struct pk_row *row)
{
	add_name(html, row, SIZE_MAX);
}

int pk_row_height(const struct pk_rows *rows)
{
	return rows->count <= 4 ? 34 : rows->count <= 12 ? 26 : 18;
}

void pk_open_chart(struct pk_buf *html, const struct pk_rows *rows, const char *title, int top,
		   int bottom_margin)
{
	int height = pk_row_height(rows);

	pk_buf_printf(html,
		      "<div class=chart><svg viewBox=\"0 0 %d %d\" role=img aria-label=\"%s\">\n",
		      PK_CHART_WIDTH, top + height * (int)rows->count + bottom_margin, title);
	for (size_t i = 0; i < rows->count; i++) {
		const struct pk_row *row = &rows->list[i];

		pk_buf_printf(html, "<text class=\"end%s\" x=\"%d\" y=\"%d\">%s",
			      row->has_straggler ? " culprit" : "", PK_CHART_MARGIN - 10,
			      top + height * (int)i + height / 2,
			      row->has_straggler ? "&#9658; " : "");
		add_name(html, row, LONGEST_LABEL);
		pk_buf_puts(html, "<title>");
		pk_add_row_name(html, row);
		pk_buf_puts(html, "</title></text>\n");
	}
}
