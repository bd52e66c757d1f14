/* SPDX-License-Identifier: MIT */
#include "libtrace/json/scan.h"

#include <errno.h>

enum pk_field pk_field_of(struct pk_span key)
{
	static const char names[][8] = {
		[PK_PID] = "pid",   [PK_TID] = "tid",	      [PK_TS] = "ts",	  [PK_ID] = "id",
		[PK_ID2] = "id2",   [PK_BIND_ID] = "bind_id", [PK_SF] = "sf",	  [PK_ESF] = "esf",
		[PK_PH] = "ph",	    [PK_DUR] = "dur",	      [PK_NAME] = "name", [PK_CAT] = "cat",
		[PK_ARGS] = "args", [PK_BP] = "bp",
	};
	bool escaped = memchr(key.at, '\\', key.len);
	char padded[8] = { 0 };
	enum pk_field field = 0;

	if (!escaped && key.len - 2 >= sizeof(padded))
		return PK_OTHER_FIELD;
	if (!escaped)
		memcpy(padded, key.at + 1, key.len - 2);
	while (field < PK_OTHER_FIELD && !(escaped ? pk_span_is(key, names[field])
						   : !memcmp(padded, names[field], sizeof(padded))))
		field++;
	return field;
}

const struct pk_scanner *pk_scanner_fastest(void)
{
	const struct pk_scanner *scanner = pk_scanner_avx2();

	if (!scanner)
		scanner = pk_scanner_neon();
	return scanner ? scanner : pk_scanner_portable();
}

int pk_scan_pad(struct pk_buf *buf)
{
	char *end = pk_buf_reserve(buf, PK_SCAN_PADDING);

	if (!end)
		return -ENOMEM;
	memset(end, 0, PK_SCAN_PADDING);
	return 0;
}
