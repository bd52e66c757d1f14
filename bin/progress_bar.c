/* SPDX-License-Identifier: MIT */
#include "bin/progress_bar.h"

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/shared.h"

#define REDRAW_MS 100
#define WIDTH 30

static bool visible;

/* The first call only starts the clock, so quick work shows no bar. */
static bool redraw_is_due(void)
{
	static int64_t last_ms;
	struct timespec now;
	int64_t now_ms;

	clock_gettime(CLOCK_MONOTONIC, &now);
	now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (!last_ms)
		last_ms = now_ms;
	if (now_ms - last_ms < REDRAW_MS)
		return false;
	last_ms = now_ms;
	return true;
}

void progress_bar_draw(const struct pk_progress *progress)
{
	static const char full[WIDTH + 1] = "##############################";
	double share;

	if (!redraw_is_due() || !isatty(STDERR_FILENO))
		return;
	visible = true;
	if (!progress->total) {
		fprintf(stderr, "\r%s...\033[K", progress->stage);
		return;
	}
	share = (double)PK_MIN(progress->done, progress->total) / (double)progress->total;
	fprintf(stderr, "\r%-10s [%-*.*s] %3d%%\033[K", progress->stage, WIDTH,
		(int)(share * WIDTH), full, (int)(share * 100));
}

void progress_bar_clear(void)
{
	if (visible)
		fputs("\r\033[K", stderr);
	visible = false;
}
