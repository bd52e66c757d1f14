/* SPDX-License-Identifier: MIT */
/* An event string, or a list of modifiers, taken apart. */
#pragma once

#include "common/error.h"
#include "libperfevents/bounds.h"
#include "libperfevents/strings.h"

struct pk_ev_term {
	char name[32]; /* in lower case */
	uint64_t value;
};

/* A zeroed list is empty. */
struct pk_ev_terms {
	struct pk_ev_term items[PK_EV_MAX_TERMS];
	size_t count;
};

/*
 * Adds terms that commas or colons separate: "cmask=1", "inv" for "inv=1", and the short forms of
 * Intel's metrics, such as "c1". A term replaces an earlier one of its name. Returns 0 or -EINVAL.
 */
int pk_ev_terms_add(struct pk_ev_terms *list, const char *text, struct pk_error *err);
/* NULL if the list lacks it. */
const struct pk_ev_term *pk_ev_terms_find(const struct pk_ev_terms *list, const char *name);
