/* SPDX-License-Identifier: MIT */
/* A one-line progress bar on standard error, drawn only on a terminal. */
#pragma once

#include <profkit/base.h>

void progress_bar_draw(const struct pk_progress *progress);
void progress_bar_clear(void);
