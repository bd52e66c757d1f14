/* SPDX-License-Identifier: MIT */
/* Finds where a string ends whose writer did not escape the quotes in it. */
#pragma once

#include "libtrace/json/repair.h"

/* Says how the whole value parses if the string ends at this quote. */
typedef enum pk_verdict pk_reading_fn(void *context, const char *quote);

/*
 * Tries the quotes after the one at start. Gives PK_WHOLE and *closer if just one reading parses,
 * PK_INCOMPLETE if that depends on text past end, and otherwise PK_BROKEN.
 */
enum pk_verdict pk_find_closing_quote(const char *start, const char *end, pk_reading_fn *parses,
				      void *context, const char **closer);
/* Whether what is at p may follow a member of an object. */
enum pk_verdict pk_may_follow_member(const char *p, const char *end);
/*
 * For a list of a log's lines, of which any may hold quotes. Finds the first quote after the one at
 * start that another line or the list's end follows. The verdict is as above.
 */
enum pk_verdict pk_find_end_of_line(const char *start, const char *end, const char **closer);
