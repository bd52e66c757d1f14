/* SPDX-License-Identifier: MIT */
/* What the tests of libslices share. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <profkit/slices.h>

#include "tests/support/harness.h"

extern const struct test archive_tests[], join_tests[], name_tests[], report_tests[],
	verify_tests[];

/* What one join gave. */
struct outcome {
	int code;
	struct pk_error err;
	char warnings[8192]; /* one a line */
	char result[256];
};

/* Writes a slice and its .done file. */
void write_slice(const char *path, const char *text);
/* Opens dir, selects name and joins it. If name is NULL, it joins every stream. */
struct outcome join_with(const char *dir, const char *name, const char *output,
			 struct pk_slices_opts opts);
struct outcome join(const char *dir, const char *name, const char *output, unsigned flags);

void assert_file(const char *path, const char *text);
/* The join succeeds with those bytes and no warning. */
void assert_joins(const char *dir, const char *name, unsigned flags, const char *text);
/* The join succeeds with those bytes and that warning. */
void assert_warns(const char *dir, const char *name, unsigned flags, const char *text,
		  const char *warning);
/* The join fails so, and writes nothing. */
void assert_refused(const char *dir, const char *name, unsigned flags, int code,
		    const char *message);
