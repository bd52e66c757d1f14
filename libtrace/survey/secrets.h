/* SPDX-License-Identifier: MIT */
/* Keeps environments and command lines, which often hold tokens, out of a trace's metadata. */
#pragma once

#include "common/buf.h"
#include "common/span.h"

/*
 * Adds "key":value, less the environments and command lines at any depth of it, or nothing if it is
 * one itself. A comma comes first if wanted. The keys that were left out are added to left_out.
 */
void pk_add_member_less_secrets(struct pk_buf *json, bool wants_comma, struct pk_span key,
				struct pk_span value, struct pk_buf *left_out);
