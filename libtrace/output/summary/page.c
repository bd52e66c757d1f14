/* SPDX-License-Identifier: MIT */
/* The summary as one HTML page. It has no script, and fetches nothing. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/duration.h"
#include "libtrace/output/summary/charts.h"
#include "libtrace/output/summary/page.h"

#define MOST_FINDINGS 4
#define MOST_OTHER_STRAGGLERS 64
#define MOST_KERNELS 20
#define MOST_CATEGORIES 10
#define LONGEST_NAME 180

/* Blue and orange, of unlike brightness, can be told apart with any kind of colour vision. */
static const char style[] =
	":root{color-scheme:light dark;--page:#fff;--panel:#f4f6f8;--ink:#17202a;--dim:#566270;\n"
	"--line:#dde2e8;--work:#2166ac;--wait:#f0a030;--time:#7fb3e3;--copy:#20122e;--idle:#dfe4ea;--step:#9aa7b5}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#13171c;--panel:#1d232b;--ink:#eef1f5;--dim:#a3aebb;\n"
	"--line:#303944;--work:#7ab8f5;--wait:#a85f08;--time:#2c65a0;--copy:#faf5ff;--idle:#333c47;--step:#66727f}}\n"
	"body{margin:0 auto;padding:24px 20px 40px;max-width:960px;background:var(--page);color:var(--ink);\n"
	"font:15px/1.45 system-ui,sans-serif}\n"
	"h1{font-size:26px;line-height:1.2;margin:0 0 4px}h2{font-size:18px;margin:28px 0 2px}\n"
	"p{margin:4px 0}.note{color:var(--dim)}\n"
	".finding{background:var(--panel);border-left:4px solid var(--ink);border-radius:4px;margin:12px 0;\n"
	"padding:8px 14px;overflow-wrap:anywhere}.finding>:first-child{font-size:17px;font-weight:600}\n"
	"code{font:13px/1.5 ui-monospace,monospace;overflow-wrap:anywhere}\n"
	".finding code{user-select:all;white-space:pre-wrap;color:var(--ink)}\n"
	".legend{display:flex;flex-wrap:wrap;gap:2px 20px;margin:6px 0;font-size:13px;color:var(--dim)}\n"
	".legend b{color:var(--ink)}\n"
	".legend i{display:inline-block;box-sizing:border-box;width:13px;height:13px;vertical-align:-2px;\n"
	"border-radius:2px;background:var(--c)}\n"
	".legend .ramp{width:96px;background:linear-gradient(90deg,transparent,var(--c));\n"
	"border:1px solid var(--line)}\n"
	".legend .worst{width:20px;border:2px solid var(--ink)}\n"
	".work{--c:var(--work)}.wait{--c:var(--wait)}.time{--c:var(--time)}.copy{--c:var(--copy)}\n"
	".idle{--c:var(--idle)}.step{--c:var(--step)}\n"
	".chart{overflow-x:auto}svg{display:block;min-width:720px}rect{fill:var(--c)}\n"
	"rect.worst{stroke:var(--ink);stroke-width:2}rect.part{stroke:var(--page)}\n"
	"text{font-size:12px;fill:var(--dim);dominant-baseline:central}\n"
	".end{text-anchor:end}.mid{text-anchor:middle}.ink,.on-wait,.on-idle{fill:var(--ink)}\n"
	".on-work,.on-copy{fill:var(--page)}.culprit{fill:var(--ink);font-weight:700}\n"
	"table{width:100%;border-collapse:collapse;margin-top:8px;font-size:14px;\n"
	"font-variant-numeric:tabular-nums}\n"
	"th{color:var(--dim);font-weight:500}\n"
	"th,td{padding:4px 0 4px 18px;border-bottom:1px solid var(--line);text-align:right;white-space:nowrap}\n"
	"th:first-child,td:first-child{padding-left:0;text-align:left;white-space:normal;width:100%}\n"
	".share{display:inline-block;width:80px;height:8px;margin-left:8px;background:var(--idle)}\n"
	".share i{display:block;height:100%;background:var(--work)}\n";

static void add_element(struct pk_buf *html, const char *before, const char *text,
			const char *after)
{
	pk_buf_puts(html, before);
	pk_add_html(html, text, SIZE_MAX);
	pk_buf_puts(html, after);
}

static void add_head(struct pk_buf *html, const struct pk_summary_overview *overview)
{
	pk_buf_puts(html, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
			  "<meta http-equiv=Content-Security-Policy "
			  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
			  "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n");
	add_element(html, "<title>", overview->headline, "</title>\n");
	pk_buf_printf(html, "<style>\n%s</style>\n", style);
}

static void add_finding(struct pk_buf *html, const struct pk_summary_straggler *straggler)
{
	add_element(html, "<div class=finding><p>", straggler->finding, "</p>\n");
	add_element(html, "<p class=note>Evidence: ", straggler->evidence, ".</p>\n");
	if (straggler->command)
		add_element(html, "<p class=note>To look at the worst case: <code>",
			    straggler->command, "</code></p>\n");
	pk_buf_puts(html, "</div>\n");
}

static void add_verdict(struct pk_buf *html, const struct pk_summary *summary)
{
	const struct pk_summary_overview *overview = &summary->overview;
	size_t count = overview->straggler_count;
	size_t listed = PK_MIN(count, MOST_FINDINGS + MOST_OTHER_STRAGGLERS);

	add_element(html, "<header id=verdict><h1>", overview->conclusion, "</h1>\n");
	add_element(html, "<p class=note>", overview->headline, "</p>\n");
	for (size_t i = 0; i < PK_MIN(count, MOST_FINDINGS); i++)
		add_finding(html, &summary->stragglers[i]);
	if (count > MOST_FINDINGS)
		pk_buf_printf(html, "<details><summary>%zu more</summary>\n",
			      count - MOST_FINDINGS);
	for (size_t i = MOST_FINDINGS; i < listed; i++)
		add_finding(html, &summary->stragglers[i]);
	if (count > listed)
		pk_buf_printf(html, "<p><code>--summary --json</code> lists the other %zu.</p>\n",
			      count - listed);
	pk_buf_puts(html, count > MOST_FINDINGS ? "</details></header>\n" : "</header>\n");
}

static void start_row(struct pk_buf *html, const char *name)
{
	pk_buf_puts(html, "<tr><td><code>");
	pk_add_html(html, *name ? name : "(none)", LONGEST_NAME);
	pk_buf_puts(html, "</code>");
}

static void end_row(struct pk_buf *html, int64_t part, int64_t whole)
{
	int share = pk_scaled(part, whole, 1000);

	pk_buf_printf(html, "<td>%d.%d%%<span class=share><i style=\"width:%d.%d%%\"></i></span>\n",
		      share / 10, share % 10, share / 10, share % 10);
}

static void add_kernels(struct pk_buf *html, const struct pk_summary *summary)
{
	size_t count = summary->overview.kernel_count, shown = PK_MIN(count, MOST_KERNELS);
	int64_t total = 0;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		total = pk_sum(total, summary->kernels[i].total_ns);
	pk_buf_printf(
		html,
		"<section id=kernels><h2>The costliest kernels</h2>\n<p class=note>%zu of %zu "
		"names, summed over all ranks. A collective's time includes its waits.</p>\n<table>"
		"<tr><th>Kernel<th>Calls<th>Mean<th>Total<th>Share\n",
		shown, count);
	for (size_t i = 0; i < shown; i++) {
		const struct pk_summary_kernel *kernel = &summary->kernels[i];

		start_row(html, kernel->name);
		pk_buf_printf(html, "<td>%" PRIu64 "<td>%s<td>%s", kernel->calls,
			      pk_duration(kernel->total_ns / (int64_t)kernel->calls).text,
			      pk_duration(kernel->total_ns).text);
		end_row(html, kernel->total_ns, total);
	}
	pk_buf_puts(html, "</table></section>\n");
}

static void add_categories(struct pk_buf *html, const struct pk_summary *summary)
{
	size_t count = summary->overview.category_count;
	int64_t total = 0;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		total += (int64_t)summary->categories[i].bytes;
	pk_buf_puts(html, "<section id=categories><h2>What fills the traces</h2>\n<p class=note>"
			  "<code>--drop-cat</code> leaves a category out of a merge.</p>\n<table>"
			  "<tr><th>Category<th>Events<th>kB<th>Share\n");
	for (size_t i = 0; i < PK_MIN(count, MOST_CATEGORIES); i++) {
		const struct pk_summary_category *category = &summary->categories[i];

		start_row(html, category->name);
		pk_buf_printf(html, "<td>%" PRIu64 "<td>%" PRIu64, category->events,
			      (category->bytes + 999) / 1000);
		end_row(html, (int64_t)category->bytes, total);
	}
	pk_buf_puts(html, "</table></section>\n");
}

int pk_write_page(const struct pk_summary *summary, struct pk_output *output, struct pk_error *err)
{
	struct pk_buf html = { 0 };
	struct pk_rows rows;
	int r;

	if (pk_rows_make(&rows, summary) < 0)
		return pk_fail_nomem(err);
	add_head(&html, &summary->overview);
	add_verdict(&html, summary);
	pk_add_heat_map(&html, summary, &rows);
	pk_add_bars(&html, summary, &rows);
	add_kernels(&html, summary);
	add_categories(&html, summary);
	pk_buf_puts(&html, "</html>\n");
	r = html.failed ? pk_fail_nomem(err) : pk_output_write(output, html.data, html.len, err);
	pk_buf_free(&html);
	free(rows.of_rank);
	return r;
}
