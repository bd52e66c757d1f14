/* SPDX-License-Identifier: MIT */
/* Stacked bars of each rank's time: that of its devices, or of its host if no rank has any. */
#include "common/duration.h"
#include "libtrace/output/summary/charts.h"

#define PARTS 4
#define BAR_WIDTH (PK_CHART_WIDTH - PK_CHART_MARGIN - 76)
#define WIDE_ENOUGH_FOR_TEXT 64

struct part {
	const char *style, *name;
};

static const struct part on_device[PARTS] = { { "work", "compute" },
					      { "wait", "exposed communication" },
					      { "copy", "exposed copies" },
					      { "idle", "idle" } };
static const struct part on_host[PARTS] = { { "work", "not waiting" },
					    { "wait", "waiting for other ranks" } };

/* The sums of so many devices or ranks. */
struct bar {
	int64_t parts[PARTS], total, count;
};

static void add_to_bar(struct bar *bar, const int64_t parts[PARTS])
{
	bar->count++;
	for (size_t i = 0; i < PARTS; i++) {
		bar->parts[i] = pk_sum(bar->parts[i], parts[i]);
		bar->total = pk_sum(bar->total, parts[i]);
	}
}

static void take_rank(struct bar *bar, const struct pk_listed_rank *rank, const struct part *parts)
{
	int64_t waited = PK_MIN(rank->told.waited_ns, rank->told.span_ns);

	if (parts == on_host)
		add_to_bar(bar, (int64_t[PARTS]){ rank->told.span_ns - waited, waited });
	for (size_t i = 0; i < rank->told.device_count; i++) {
		const struct pk_summary_device *device = &rank->devices[i];

		add_to_bar(bar,
			   (int64_t[PARTS]){ device->compute_ns, device->exposed_communication_ns,
					     device->exposed_memory_ns, device->idle_ns });
	}
}

static void add_bar(struct pk_buf *html, const struct bar *bar, const struct part *parts,
		    int64_t longest, struct pk_interval y)
{
	int x = PK_CHART_MARGIN, middle = (int)(y.start + y.end) / 2;
	int64_t so_far = 0;

	for (size_t i = 0; bar->count && i < PARTS && parts[i].name; i++) {
		int64_t time = bar->parts[i] / bar->count;
		int width;

		so_far = pk_sum(so_far, time);
		width = PK_CHART_MARGIN + pk_scaled(so_far, longest, BAR_WIDTH) - x;
		if (!width)
			continue;
		pk_buf_printf(
			html,
			"<g><rect class=\"%s part\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>",
			parts[i].style, x, (int)y.start + 1, width, (int)(y.end - y.start) - 2);
		if (width >= WIDE_ENOUGH_FOR_TEXT)
			pk_buf_printf(html, "<text class=\"mid on-%s\" x=\"%d\" y=\"%d\">%s</text>",
				      parts[i].style, x + width / 2, middle,
				      pk_duration(time).text);
		pk_buf_printf(html, "<title>%s: %s</title></g>\n", parts[i].name,
			      pk_duration(time).text);
		x += width;
	}
	pk_buf_printf(html, "<text x=\"%d\" y=\"%d\">%s</text>\n", x + 8, middle,
		      bar->count ? pk_duration(bar->total / bar->count).text : "no device work");
}

void pk_add_bars(struct pk_buf *html, const struct pk_summary *summary, const struct pk_rows *rows)
{
	const struct part *parts = on_host;
	struct bar bars[PK_MOST_ROWS] = { 0 };
	int64_t longest = 0, height = pk_row_height(rows);
	bool has_means = false;

	for (size_t i = 0; i < summary->overview.rank_count; i++)
		if (summary->ranks[i].told.device_count)
			parts = on_device;
	for (size_t i = 0; i < summary->overview.rank_count; i++)
		take_rank(&bars[rows->of_rank[i]], &summary->ranks[i], parts);
	for (size_t i = 0; i < rows->count; i++) {
		longest = PK_MAX(longest, bars[i].total / PK_MAX(bars[i].count, 1));
		has_means |= bars[i].count > 1;
	}
	pk_buf_printf(
		html,
		"<section id=ranks><h2>Where each rank's time goes</h2>\n<p class=note>%s%s</p>\n<p class=legend>",
		parts == on_host
			? "The time that its traces cover. They have no device work."
			: "The time of its device. Communication and copies are exposed while no kernel computes.",
		has_means ? " A bar of several shows their mean." : "");
	for (size_t i = 0; i < PARTS && parts[i].name; i++)
		pk_buf_printf(html, "<span><i class=%s></i> %s</span>", parts[i].style,
			      parts[i].name);
	pk_buf_puts(html, "</p>\n");
	pk_open_chart(html, rows, "Stacked bars of each rank's time", 0, 0);
	for (size_t i = 0; i < rows->count; i++)
		add_bar(html, &bars[i], parts, longest,
			(struct pk_interval){ height * (int64_t)i, height * (int64_t)(i + 1) });
	pk_buf_puts(html, "</svg></div></section>\n");
}
