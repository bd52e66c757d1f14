/* SPDX-License-Identifier: MIT */
/* The page's charts, as SVG, and how they group the ranks. page.c has their styles. */
#pragma once

#include "libtrace/analysis/summary.h"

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
/* Adds any text so that it stays text, and cuts it off after so many bytes. */
void pk_add_html(struct pk_buf *html, const char *text, size_t longest);

#define PK_CHART_WIDTH 960
#define PK_CHART_MARGIN 136

/* part over whole, times scale. It is 0 if there is no whole. */
static inline int pk_scaled(int64_t part, int64_t whole, int scale)
{
	return whole > 0 ? (int)((pk_wide)PK_MIN(part, whole) * scale / whole) : 0;
}

/* chart_heat.c and chart_bars.c: each adds a section, and marks html as failed if need be. */
void pk_add_heat_map(struct pk_buf *html, const struct pk_summary *summary,
		     const struct pk_rows *rows);
void pk_add_bars(struct pk_buf *html, const struct pk_summary *summary, const struct pk_rows *rows);
