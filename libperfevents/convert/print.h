/* SPDX-License-Identifier: MIT */
/* The text of pmu-events files. json-c cannot indent by four or escape all that is not ASCII. */
#pragma once

#include "common/buf.h"
#include "libperfevents/record.h"

/* Adds an array of the records with their fields as they stand, and no line end after it. */
void pk_ev_print_records(struct pk_buf *out, struct pk_ev_record *const *records, size_t count);
/* Orders events by topic, group and name, keeping equals in order, and their fields by key. */
void pk_ev_sort(struct pk_ev_list *events);
