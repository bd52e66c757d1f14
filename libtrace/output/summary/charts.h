/* SPDX-License-Identifier: MIT */
/* The page's charts, and how they group the ranks. page.c has their styles. */
#pragma once

#include "libtrace/output/summary/html.h"

#define PK_MOST_ROWS 32

/* Where ranks are too many, the worst stragglers have a row each and the others share theirs. */
struct pk_rows {
	struct pk_row {
		const struct pk_summary_rank *first, *last;
		size_t count;
		bool has_straggler;
	} list[PK_MOST_ROWS];
	size_t count;
	uint8_t *of_rank;
	bool are_shared;
};

/* chart_rows.c: returns 0 or -ENOMEM. Free of_rank. */
int pk_rows_make(struct pk_rows *rows, const struct pk_summary *summary);
void pk_add_row_name(struct pk_buf *html, const struct pk_row *row);
/* Opens a chart's SVG, and names the rows in its left margin, the first at top. */
void pk_open_chart(struct pk_buf *html, const struct pk_rows *rows, const char *title, int top,
		   int bottom_margin);
int pk_row_height(const struct pk_rows *rows);

#define PK_CHART_WIDTH 960
#define PK_CHART_MARGIN 136

/* chart_bars.c: one budget as a stacked bar, in which the whole width stands for longest. */
void pk_add_budget_bar(struct pk_buf *html, const struct pk_summary *summary, const char *name,
		       const struct pk_summary_budget *budget, int64_t longest);
void pk_add_budget_legend(struct pk_buf *html, const struct pk_summary *summary);

/* Each of these adds a section if it has anything to show, and marks html as failed if need be. */
void pk_add_rank_bars(struct pk_buf *html, const struct pk_summary *summary,
		      const struct pk_rows *rows);
void pk_add_heat_map(struct pk_buf *html, const struct pk_summary *summary,
		     const struct pk_rows *rows);
void pk_add_memory(struct pk_buf *html, const struct pk_summary *summary);
