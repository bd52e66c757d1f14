/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * Marks the definition of every function in common/. Each archive holds its own copy of them, and
 * weak copies link together even under --whole-archive. Never mark a declaration: the linker
 * would not pull the member in, and the call would crash.
 */
#define PK_SHARED __attribute__((weak))

#define PK_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define PK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PK_MAX(a, b) ((a) > (b) ? (a) : (b))

/* For qsort(): -1, 0 or 1. */
#define PK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
