/* SPDX-License-Identifier: MIT */
/* The heat map of ranks by steps, under a strip of the steps' durations. */
#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/output/summary/charts.h"

#define MOST_COLUMNS 48
#define WIDEST_COLUMN 206
#define WIDE_ENOUGH_FOR_TEXT 62
#define ROOM_FOR_LABELS 24
#define STRIP_HEIGHT 44
#define TOP (STRIP_HEIGHT + 44)
/* Waits have a fixed scale, so that harmless ones stay pale and one stall hides no others. */
#define SCALE_SHARE 2

struct heat {
	const struct pk_summary *summary;
	const struct pk_rows *rows;
	bool shows_waits; /* or else durations */
	size_t steps_each, column_count, longest_column;
	int width;
	int64_t scale, longest;
	struct column {
		int64_t first, last, duration;
		struct cell {
			int64_t value;
			bool exists, is_worst;
		} cells[PK_MOST_ROWS];
	} columns[MOST_COLUMNS];
};

/* A row has the mean of its ranks, and a column the worst of its steps. */
static void take_step(struct heat *heat, size_t index)
{
	const struct pk_summary_step *step = pk_summary_get_step(heat->summary, index);
	struct column *column = &heat->columns[index / heat->steps_each];
	struct cell_sum {
		uint64_t count;
		int64_t amount;
	} sums[PK_MOST_ROWS] = { 0 };

	if (index % heat->steps_each == 0)
		column->first = step->step;
	column->last = step->step;
	column->duration = PK_MAX(column->duration, step->duration_ns);
	if (step->duration_ns > heat->longest) {
		heat->longest = step->duration_ns;
		heat->longest_column = index / heat->steps_each;
	}
	for (size_t i = 0; i < step->rank_count; i++) {
		const struct pk_summary_part *part = pk_summary_get_part(heat->summary, index, i);
		struct cell_sum *sum = &sums[heat->rows->of_rank[part->rank_index]];

		sum->count++;
		sum->amount = pk_sum(sum->amount,
				     heat->shows_waits ? part->waited_ns : part->duration_ns);
	}
	for (size_t i = 0; i < heat->rows->count; i++) {
		struct cell *cell = &column->cells[i];

		if (!sums[i].count)
			continue;
		cell->exists = true;
		cell->value = PK_MAX(cell->value, sums[i].amount / (int64_t)sums[i].count);
	}
}

static void measure(struct heat *heat)
{
	const struct pk_summary *summary = heat->summary;
	size_t steps = summary->overview.step_count;

	for (size_t i = 0; i < summary->part_count; i++)
		heat->shows_waits |= summary->parts[i].told.waited_ns > 0;
	heat->steps_each = (steps + MOST_COLUMNS - 1) / MOST_COLUMNS;
	heat->column_count = (steps + heat->steps_each - 1) / heat->steps_each;
	heat->width = PK_MIN((PK_CHART_WIDTH - PK_CHART_MARGIN - ROOM_FOR_LABELS) /
				     (int)heat->column_count,
			     WIDEST_COLUMN);
	for (size_t i = 0; i < steps; i++)
		take_step(heat, i);
	heat->scale = heat->shows_waits ? summary->overview.step_ns / SCALE_SHARE : heat->longest;
	for (size_t i = 0; i < summary->overview.straggler_count; i++) {
		const struct pk_summary_straggler *straggler = &summary->stragglers[i];

		for (size_t k = 0; straggler->rank_index >= 0 && k < heat->column_count; k++)
			heat->columns[k]
				.cells[heat->rows->of_rank[straggler->rank_index]]
				.is_worst |= heat->columns[k].first <= straggler->worst_step &&
					     straggler->worst_step <= heat->columns[k].last;
	}
}

static void add_steps_name(struct pk_buf *html, const struct column *column)
{
	if (column->first == column->last)
		pk_buf_printf(html, "step %" PRId64, column->first);
	else
		pk_buf_printf(html, "the worst of steps %" PRId64 " to %" PRId64, column->first,
			      column->last);
}

static void add_cell(struct pk_buf *html, const struct heat *heat, size_t column, size_t row)
{
	const struct cell *cell = &heat->columns[column].cells[row];
	int height = pk_row_height(heat->rows), x = PK_CHART_MARGIN + heat->width * (int)column;
	int y = TOP + height * (int)row, strength = 5 + pk_scaled(cell->value, heat->scale, 95);

	if (!cell->exists)
		return;
	pk_buf_printf(
		html,
		"<g><rect class=\"%s%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"2\" "
		"fill-opacity=\"%d%%\"/>",
		heat->shows_waits ? "wait" : "time", cell->is_worst ? " worst" : "", x + 1, y + 1,
		heat->width - 2, height - 2, strength);
	if (heat->width >= WIDE_ENOUGH_FOR_TEXT)
		pk_buf_printf(html, "<text class=\"mid ink\" x=\"%d\" y=\"%d\">%s</text>",
			      x + heat->width / 2, y + height / 2,
			      cell->value ? pk_say_time(cell->value).text : "0");
	pk_buf_puts(html, "<title>");
	pk_add_row_name(html, &heat->rows->list[row]);
	pk_buf_puts(html, ", ");
	add_steps_name(html, &heat->columns[column]);
	pk_buf_printf(html, ": %s</title></g>\n", pk_say_time(cell->value).text);
}

static void add_column(struct pk_buf *html, const struct heat *heat, size_t index)
{
	const struct column *column = &heat->columns[index];
	int x = PK_CHART_MARGIN + heat->width * (int)index, middle = x + heat->width / 2;
	int height = 1 + pk_scaled(column->duration, heat->longest, STRIP_HEIGHT - 1);
	int base = TOP - 24, bar = PK_MIN(heat->width - 4, 28);
	size_t labels_apart = (size_t)(WIDE_ENOUGH_FOR_TEXT - 1) / (size_t)heat->width + 1;

	pk_buf_printf(html,
		      "<rect class=\"step\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><title>",
		      middle - bar / 2, base - height, bar, height);
	add_steps_name(html, column);
	pk_buf_printf(html, ": %s</title></rect>\n", pk_say_time(column->duration).text);
	if (labels_apart == 1 || index == heat->longest_column)
		pk_buf_printf(html, "<text class=\"mid\" x=\"%d\" y=\"%d\">%s</text>\n", middle,
			      base - height - 9, pk_say_time(column->duration).text);
	if (index % labels_apart == 0)
		pk_buf_printf(html,
			      "<text class=\"mid ink\" x=\"%d\" y=\"%d\">%" PRId64 "</text>\n",
			      middle, TOP - 11, column->first);
	for (size_t i = 0; i < heat->rows->count; i++)
		add_cell(html, heat, index, i);
}

static void add_caption(struct pk_buf *html, const struct heat *heat)
{
	if (heat->shows_waits)
		pk_buf_puts(html,
			    "<h2>Who waits in each step</h2>\n<p class=note>Time spent waiting for "
			    "other ranks in collectives. A straggler tends to wait least.");
	else
		pk_buf_puts(html,
			    "<h2>How long each step takes</h2>\n<p class=note>No waits between "
			    "ranks were measured.");
	if (heat->rows->are_shared)
		pk_buf_puts(html, " A row of several ranks shows their mean.");
	if (heat->steps_each > 1)
		pk_buf_printf(html, " A column shows the worst of %zu steps.", heat->steps_each);
	pk_buf_printf(html, "</p>\n<p class=legend><span>0 <i class=\"ramp %s\"></i> %s%s</span>",
		      heat->shows_waits ? "wait" : "time", pk_say_time(heat->scale).text,
		      heat->shows_waits ? " (half a step) or more" : "");
	if (heat->summary->overview.straggler_count)
		pk_buf_puts(
			html,
			"<span><b>&#9658;</b> straggler</span><span><i class=worst></i> its worst step</span>");
	pk_buf_puts(html, "</p>\n");
}

void pk_add_heat_map(struct pk_buf *html, const struct pk_summary *summary,
		     const struct pk_rows *rows)
{
	struct heat *heat;

	if (!summary->overview.step_count)
		return;
	heat = calloc(1, sizeof(*heat));
	html->failed |= !heat;
	if (!heat)
		return;
	heat->summary = summary;
	heat->rows = rows;
	measure(heat);
	pk_buf_puts(html, "<section id=steps>");
	add_caption(html, heat);
	pk_open_chart(html, rows, "Heat map of ranks by steps", TOP, 2);
	pk_buf_printf(html,
		      "<text class=\"end\" x=\"%d\" y=\"%d\">duration</text>"
		      "<text class=\"end\" x=\"%d\" y=\"%d\">step</text>\n",
		      PK_CHART_MARGIN - 10, TOP - 24 - STRIP_HEIGHT / 2, PK_CHART_MARGIN - 10,
		      TOP - 11);
	for (size_t i = 0; i < heat->column_count; i++)
		add_column(html, heat, i);
	pk_buf_puts(html, "</svg></div></section>\n");
	free(heat);
}
