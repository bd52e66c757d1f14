/* SPDX-License-Identifier: MIT */
/* A small Ascend run, and ways to question it. */
#pragma once

#include <errno.h>

#include <profkit/info.h>

#include "tests/support/harness.h"

#define RUN "PROF_1"
#define DEVICE RUN "/device_0"

/*
 * Writes host and device_0. The device counter ticks at 50 MHz and reads 1000000 at the monotonic
 * time 10^17 + 30; the host's ticks at 100 MHz and then reads 2000. Unix time is 16 * 10^17 + 7
 * ahead, or 16 * 10^17 + 1007 by the host folder.
 */
void write_run(const char *run);
/* Writes the file and its .done file. */
void write_with_done(const char *path, const char *text);
/* Replaces DEVICE's info.json with one that has these JSON values as rates. */
void write_rates(const char *device_mhz, const char *host_mhz);

struct pk_run *open_run(const char *path);
struct pk_clock *open_clock(enum pk_clock_id from, enum pk_clock_id to, unsigned flags);
/* expected is the result, or "!" and a part of the message. These two question DEVICE. */
void assert_converts(enum pk_clock_id from, enum pk_clock_id to, unsigned flags, const char *value,
		     const char *expected);
void assert_fact(const char *key, const char *expected);
