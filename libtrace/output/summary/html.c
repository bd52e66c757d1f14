/* SPDX-License-Identifier: MIT */
#include "libtrace/output/summary/html.h"

#include "common/text.h"

#define LONGEST_TITLE 1000

/* Blue and orange, of unlike brightness, can be told apart with any kind of colour vision. */
static const char style[] =
	":root{color-scheme:light dark;--page:#fff;--panel:#f4f6f8;--ink:#17202a;--dim:#566270;\n"
	"--line:#dde2e8;--work:#2166ac;--wait:#f0a030;--transfer:#8fd0c0;--time:#7fb3e3;--copy:#20122e;--idle:#dfe4ea;--step:#9aa7b5}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#13171c;--panel:#1d232b;--ink:#eef1f5;--dim:#a3aebb;\n"
	"--line:#303944;--work:#7ab8f5;--wait:#a85f08;--transfer:#1f6f60;--time:#2c65a0;--copy:#faf5ff;--idle:#333c47;--step:#66727f}}\n"
	"body{margin:0 auto;padding:24px 20px 40px;max-width:960px;background:var(--page);color:var(--ink);\n"
	"font:15px/1.45 system-ui,sans-serif}\n"
	"h1{font-size:24px;line-height:1.2;margin:0 0 4px}h2{font-size:18px;margin:28px 0 2px}\n"
	"p{margin:4px 0}h1,h2,p{overflow-wrap:anywhere}.note{color:var(--dim)}\n"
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
	".transfer{--c:var(--transfer)}.idle{--c:var(--idle)}.step{--c:var(--step)}\n"
	".doubt{border-left-color:var(--wait)}.doubt>:first-child{font-size:15px;font-weight:400}\n"
	".bar{display:flex;gap:10px;margin:3px 0;font-size:12px;line-height:18px;color:var(--dim)}\n"
	".bar>*{flex:none;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}\n"
	".bar>:first-child{width:126px;text-align:right}.bar>:last-child{width:60px}\n"
	".bar>.parts{flex:1;display:flex}.bar.big{font-size:14px;line-height:34px}\n"
	".parts i{background:var(--c);color:var(--ink);font-style:normal;text-align:center;overflow:hidden}\n"
	".parts .work,.parts .copy{color:var(--page)}.bar .culprit{color:var(--ink)}\n"
	".chart,.table{overflow-x:auto}svg{display:block;min-width:720px}rect{fill:var(--c)}\n"
	"rect.worst{stroke:var(--ink);stroke-width:2}polyline{fill:none;stroke:var(--c);stroke-width:2}line{stroke:var(--line)}\n"
	"text{font-size:12px;fill:var(--dim);dominant-baseline:central}\n"
	".end{text-anchor:end}.mid{text-anchor:middle}.ink{fill:var(--ink)}\n"
	".culprit{fill:var(--ink);font-weight:700}\n"
	"table{width:100%;border-collapse:collapse;margin-top:8px;font-size:14px;\n"
	"font-variant-numeric:tabular-nums}\n"
	"th{color:var(--dim);font-weight:500}\n"
	"th,td{padding:4px 0 4px 18px;border-bottom:1px solid var(--line);text-align:right;white-space:nowrap}\n"
	"th:first-child,td:first-child{padding-left:0;text-align:left;white-space:normal;width:100%;min-width:160px}\n"
	".share{display:inline-block;width:80px;height:8px;margin-left:8px;background:var(--idle)}\n"
	".share i{display:block;height:100%;background:var(--work)}\n";

void pk_add_html_part(struct pk_buf *html, const char *text, size_t len)
{
	for (size_t at = 0, length; at < len; at += PK_MAX(length, 1)) {
		length = pk_printable_length(text + at);
		if (!length)
			pk_buf_printf(html, "\\x%02x", (unsigned char)text[at]);
		else if (strchr("<>&\"'", text[at]))
			pk_buf_printf(html, "&#%d;", text[at]);
		else
			pk_buf_add(html, text + at, length);
	}
}

void pk_add_html(struct pk_buf *html, const char *text)
{
	pk_add_html_part(html, text, strlen(text));
}

void pk_add_element(struct pk_buf *html, const char *before, const char *text, const char *after)
{
	pk_buf_puts(html, before);
	pk_add_html(html, text);
	pk_buf_puts(html, after);
}

void pk_open_page(struct pk_buf *html, const char *title)
{
	pk_buf_puts(html, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
			  "<meta http-equiv=Content-Security-Policy "
			  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
			  "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n");
	pk_add_element(html, "<title>", title, "</title>\n");
	pk_buf_printf(html, "<style>\n%s</style>\n", style);
}

void pk_open_table(struct pk_buf *html, const char *headings)
{
	pk_buf_printf(html, "<div class=table><table><tr><th>%s\n", headings);
}

void pk_close_table(struct pk_buf *html, size_t count, size_t shown)
{
	pk_buf_puts(html, "</table></div>\n");
	if (count > shown)
		pk_buf_printf(html,
			      "<p class=note><code>--summary --json</code> has %zu more.</p>\n",
			      count - shown);
}

/* Pointing at a shortened name shows more of it. */
void pk_start_row(struct pk_buf *html, const char *name, const char *const *others, size_t count)
{
	struct pk_phrase shortened = pk_say_name_among(name, others, count, SIZE_MAX);

	pk_buf_puts(html, "<tr><td><code");
	if (strcmp(shortened.text, name) != 0) {
		pk_buf_puts(html, " title=\"");
		pk_add_html_part(html, name, strnlen(name, LONGEST_TITLE));
		pk_buf_puts(html, "\"");
	}
	pk_add_element(html, ">", shortened.text, "</code>");
}

void pk_add_time_cell(struct pk_buf *html, int64_t ns)
{
	pk_buf_printf(html, "<td>%s", ns ? pk_say_time(ns).text : "-");
}

void pk_add_share_cell(struct pk_buf *html, int64_t part, int64_t whole)
{
	pk_add_element(html, "<td>", pk_say_share(part, whole).text, "");
	pk_buf_printf(html, "<span class=share><i style=\"width:%d%%\"></i></span>\n",
		      pk_scaled(part, whole, 100));
}
