/* SPDX-License-Identifier: MIT */
#include "libtrace/cut/windows.h"

#include <errno.h>

#include "common/buf.h"

/* Profilers that count microseconds let neighbours overlap by this much. */
#define ROUNDING_NS 2000

int pk_windows_add(struct pk_windows *windows, struct pk_interval window)
{
	if (!pk_interval_exists(window))
		return 0;
	while (windows->count && windows->list[windows->count - 1].end >= window.start) {
		struct pk_interval last = windows->list[--windows->count];

		window = pk_interval_hull(window, last);
	}
	if (PK_GROW(windows->list, windows->capacity, windows->count + 1) < 0)
		return -ENOMEM;
	windows->list[windows->count++] = window;
	return 0;
}

size_t pk_windows_find(const struct pk_windows *windows, int64_t time)
{
	size_t low = 0, high = windows->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (windows->list[middle].end < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The first window that the slice overlaps, or NULL. */
static const struct pk_interval *overlapped(const struct pk_windows *windows,
					    struct pk_interval slice)
{
	bool lasts = slice.start < slice.end;
	size_t at = pk_windows_find(windows, slice.start + lasts);

	return at < windows->count && windows->list[at].start <= slice.end - lasts
		       ? &windows->list[at]
		       : NULL;
}

bool pk_windows_overlap(const struct pk_windows *windows, struct pk_interval slice)
{
	return overlapped(windows, slice);
}

bool pk_windows_frame(const struct pk_windows *windows, struct pk_interval slice)
{
	const struct pk_interval *window = overlapped(windows, slice);
	pk_wide width, before, after, inside;

	if (!window)
		return false;
	width = (pk_wide)window->end - window->start;
	before = PK_MAX((pk_wide)window->start - slice.start, 0);
	after = PK_MAX((pk_wide)slice.end - window->end, 0);
	inside = (pk_wide)slice.end - slice.start - before - after;
	if (inside <= ROUNDING_NS && inside < before + after)
		return false;
	if (before + after <= width / 10)
		return true;
	/* What the step itself began may go on for longer. If it never ends, it has no width. */
	return slice.start > window->start && (after <= width || slice.end == INT64_MAX);
}
