/* SPDX-License-Identifier: MIT */
/* The page's styles and its small parts. Whatever text they are given stays text. */
#pragma once

#include "libtrace/output/summary/wording.h"

void pk_add_html(struct pk_buf *html, const char *text);
void pk_add_html_part(struct pk_buf *html, const char *text, size_t len);
/* before and after are markup. */
void pk_add_element(struct pk_buf *html, const char *before, const char *text, const char *after);
void pk_open_page(struct pk_buf *html, const char *title);

/* headings is markup, such as "Name<th>Calls". The end tells of the rows that are not shown. */
void pk_open_table(struct pk_buf *html, const char *headings);
void pk_close_table(struct pk_buf *html, size_t count, size_t shown);
/* A long name is shortened so that it differs from the others. */
void pk_start_row(struct pk_buf *html, const char *name, const char *const *others, size_t count);
void pk_add_time_cell(struct pk_buf *html, int64_t ns);
void pk_add_share_cell(struct pk_buf *html, int64_t part, int64_t whole);

/* part over whole, times scale. It is 0 if there is no whole. */
static inline int pk_scaled(int64_t part, int64_t whole, int scale)
{
	return whole > 0 && part > 0 ? (int)((pk_wide)PK_MIN(part, whole) * scale / whole) : 0;
}
