/* SPDX-License-Identifier: MIT */
/* A conversion between two clocks, reduced to one formula in integers. */
#pragma once

#include <sys/stat.h>

#include <profkit/info.h>

#include "common/error.h"
#include "libinfo/fraction.h"
#include "libinfo/run/files.h"

/* How a clock's values are written. */
struct clock_form {
	bool is_count;
	bool in_us;
};

/* result = base + ((value - origin) * factor + addend) / divisor */
struct pk_clock {
	int128 origin, factor, addend, divisor, base;
	int128 reach;	     /* the largest |value - origin| that cannot overflow */
	int128 first_value;  /* values below it lie before monotonic time 0, and are held there */
	int128 first_result; /* at this */
	bool truncates;
	bool is_duration;
	struct clock_form from, to;
	struct pk_hooks hooks;
	/* The files of the device and the host, each with its .done, that no output may replace. */
	struct stat sources[2 * 2 * FILE_KINDS];
	size_t source_count;
};

#define PK_CLOCK_BATCH 128

/*
 * Converts up to PK_CLOCK_BATCH lines from the start of *text to lines at *to, advances both, and
 * returns their number. It stops at a line that is no whole number in range, or has another width.
 */
size_t pk_clock_convert_batch(const struct pk_clock *clock, struct pk_span *text, char **to);

/*
 * Writes up to PK_INFO_NUMBER_SIZE bytes and no NUL at *to, and advances it. point is the decimal
 * mark on both sides. The message names no place.
 */
int pk_clock_convert_span(const struct pk_clock *clock, struct pk_span text, char point, char **to,
			  struct pk_error *err);
