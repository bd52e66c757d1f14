/* SPDX-License-Identifier: MIT */
/*
 * The tables of rules.c. In each, the first row that fits counts.
 *
 * A pattern has alternatives between '|'. '*' stands for any text and '#' for a number, unless a
 * backslash precedes it. No pattern may have a digit, since events that differ only in digits share
 * one class; see json/shapes.h.
 */
#pragma once

#include "common/span.h"
#include "libtrace/model/class.h"

/* A pattern that is NULL fits everything. */
struct pk_rule {
	const char *categories; /* in any letter case; the empty text stands for none */
	const char *names;
	struct pk_class is;
	const char *arg, *values; /* a key of args, in quotes, and a pattern for its value */
};

/* What a name tells, once the event's category has told what sort of name it is. */
struct pk_name_rule {
	const char *names;
	struct pk_class is;
};

/* Words of a function's name, in lower case and without what parts them. '*' skips words. */
struct pk_word_rule {
	const char *words;
	enum pk_library library;
	enum pk_operation operation; /* unless the name's other words tell */
};

/* Each table ends with a row of zeros. */
#define PK_MAX_RULES 64
extern const struct pk_rule pk_rules[];
extern const struct pk_name_rule pk_runtime_calls[], pk_frames[], pk_host_slices[];
extern const struct pk_word_rule pk_communicating_kernels[], pk_operations[];

/* patterns.c */
bool pk_fits(struct pk_span text, const char *pattern);
/* The first row whose words the name has outside its parameters, or the row of zeros. */
const struct pk_word_rule *pk_find_words(struct pk_span name, const struct pk_word_rule *rules);
/* What a collective's name says that it does, or otherwise. */
enum pk_operation pk_operation_of(struct pk_span name, enum pk_operation otherwise);
