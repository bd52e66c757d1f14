/* SPDX-License-Identifier: MIT */
#include "libtrace/input/protobuf/values.h"

#include "libtrace/json/number.h"
#include "libtrace/json/scan.h"

void pk_add_json_unsigned(struct pk_buf *json, uint64_t value)
{
	char digits[PK_DECIMAL_ROOM];

	pk_buf_add(json, digits, (size_t)(pk_put_u64(digits, value) - digits));
}

void pk_add_json_signed(struct pk_buf *json, int64_t value)
{
	pk_buf_add(json, "-", value < 0);
	pk_add_json_unsigned(json, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void pk_add_json_string(struct pk_buf *json, struct pk_span text)
{
	pk_buf_add(json, "\"", 1);
	pk_buf_add_escaped_bytes(json, text.at, text.len);
	pk_buf_add(json, "\"", 1);
}

bool pk_add_json_checked(struct pk_buf *json, struct pk_span text, unsigned depth)
{
	size_t start = json->len;

	pk_buf_add(json, text.at, text.len);
	if (pk_scan_pad(json) == 0 &&
	    pk_scanner_portable()->value(json->data + start, depth) == json->data + json->len)
		return true;
	json->len = start;
	return false;
}
