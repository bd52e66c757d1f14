/* SPDX-License-Identifier: MIT */
/* Memory over time, for the few devices whose samples the summary keeps. */
#include "libtrace/output/summary/charts.h"

#define TOP 10
#define HEIGHT 96
#define BOTTOM_MARGIN 24
#define WIDTH (PK_CHART_WIDTH - PK_CHART_MARGIN - 4)

static int64_t peak_of(const struct pk_memory_row *row)
{
	return PK_MAX(row->peak_allocated_bytes, row->peak_reserved_bytes);
}

static int64_t time_to(const struct pk_memory_row *row, size_t point)
{
	return pk_length((struct pk_interval){ row->points->time_ns, row->points[point].time_ns });
}

/* A sample holds until the next. */
static void add_curve(struct pk_buf *html, const struct pk_memory_row *row, bool is_reserved)
{
	int64_t span = time_to(row, row->point_count - 1);
	int y = -1;

	pk_buf_printf(html, "<polyline class=%s points=\"", is_reserved ? "step" : "work");
	for (size_t i = 0; i < row->point_count; i++) {
		const struct pk_memory_point *point = &row->points[i];
		int64_t bytes = is_reserved ? point->reserved_bytes : point->allocated_bytes;
		int x = PK_CHART_MARGIN + pk_scaled(time_to(row, i), span, WIDTH);

		if (bytes < 0)
			continue;
		if (y >= 0)
			pk_buf_printf(html, "%d,%d ", x, y);
		y = TOP + HEIGHT - pk_scaled(bytes, peak_of(row), HEIGHT);
		pk_buf_printf(html, "%d,%d ", x, y);
	}
	pk_buf_puts(html, "\"/>\n");
}

static void add_level(struct pk_buf *html, int y, const char *label)
{
	pk_buf_printf(html,
		      "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>"
		      "<text class=end x=\"%d\" y=\"%d\">%s</text>\n",
		      PK_CHART_MARGIN, PK_CHART_MARGIN + WIDTH, y, y, PK_CHART_MARGIN - 10, y,
		      label);
}

static void add_peaks(struct pk_buf *html, const struct pk_summary *summary,
		      const struct pk_memory_row *row)
{
	pk_add_html(html, pk_say_name(summary->ranks[row->rank_index].told.label).text);
	if (row->device)
		pk_add_element(html, ", ", pk_say_name(row->device).text, "");
	if (row->peak_allocated_bytes >= 0)
		pk_buf_printf(html, ": %s allocated", pk_say_bytes(row->peak_allocated_bytes).text);
	if (row->peak_reserved_bytes > 0)
		pk_buf_printf(html, ", %s reserved", pk_say_bytes(row->peak_reserved_bytes).text);
}

static void add_chart(struct pk_buf *html, const struct pk_summary *summary,
		      const struct pk_memory_row *row)
{
	pk_buf_puts(html, "<p>");
	add_peaks(html, summary, row);
	pk_buf_printf(html,
		      " at most.</p>\n<div class=chart><svg viewBox=\"0 0 %d %d\" role=img "
		      "aria-label=\"Memory over time\">\n",
		      PK_CHART_WIDTH, TOP + HEIGHT + BOTTOM_MARGIN);
	add_level(html, TOP, pk_say_bytes(peak_of(row)).text);
	add_level(html, TOP + HEIGHT, "0");
	pk_buf_printf(html, "<text class=end x=\"%d\" y=\"%d\">%s</text>\n",
		      PK_CHART_MARGIN + WIDTH, TOP + HEIGHT + BOTTOM_MARGIN / 2,
		      pk_say_time(time_to(row, row->point_count - 1)).text);
	if (row->peak_reserved_bytes > 0)
		add_curve(html, row, true);
	add_curve(html, row, false);
	pk_buf_puts(html, "</svg></div>\n");
}

void pk_add_memory(struct pk_buf *html, const struct pk_summary *summary)
{
	const struct pk_memory_row *fullest = summary->memory;

	if (!summary->memory_count)
		return;
	for (size_t i = 0; i < summary->memory_count; i++)
		if (peak_of(&summary->memory[i]) > peak_of(fullest))
			fullest = &summary->memory[i];
	pk_buf_puts(html, "<section id=memory><h2>Memory over time</h2>\n<p class=legend>"
			  "<span><i class=work></i> allocated</span>"
			  "<span><i class=step></i> reserved</span></p>\n");
	for (size_t i = 0; i < summary->memory_count; i++)
		if (summary->memory[i].point_count > 1)
			add_chart(html, summary, &summary->memory[i]);
	if (fullest->point_count < 2) {
		pk_buf_puts(html, "<p>The highest peak is that of ");
		add_peaks(html, summary, fullest);
		pk_buf_puts(html, ".</p>\n");
	}
	if (summary->memory_count > PK_MOST_MEMORY_CURVES)
		pk_buf_puts(
			html,
			"<p class=note><code>--table memory</code> has every rank's peaks.</p>\n");
	pk_buf_puts(html, "</section>\n");
}
