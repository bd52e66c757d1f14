/* SPDX-License-Identifier: MIT */
/* Protobuf's values as JSON. Each of these adds one. */
#pragma once

#include "libtrace/io/wire.h"

void pk_add_json_unsigned(struct pk_buf *json, uint64_t value);
void pk_add_json_signed(struct pk_buf *json, int64_t value);
void pk_add_json_string(struct pk_buf *json, struct pk_span text);
/* Adds the text as it is if it is one strict JSON value. Otherwise adds nothing, and says so. */
bool pk_add_json_checked(struct pk_buf *json, struct pk_span text, unsigned depth);
