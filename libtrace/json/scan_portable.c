/* SPDX-License-Identifier: MIT */
/* The scanner in plain C: the reference that tests hold the vector versions to. */
#include "libtrace/json/scan.h"

#define SCAN_TARGET

static inline const char *past_plain(const char *p)
{
	while ((unsigned char)*p >= ' ' && (unsigned char)*p < 0x80 && *p != '"' && *p != '\\')
		p++;
	return p;
}

static inline const char *past_digits(const char *p)
{
	while (pk_is_digit(*p))
		p++;
	return p;
}

static inline const char *past_spaces(const char *p)
{
	while (pk_is_space(*p))
		p++;
	return p;
}

static inline unsigned equal_bytes(const char *a, const char *b)
{
	unsigned count = 0;

	while (count < PK_CACHED_KEY_SIZE && a[count] == b[count])
		count++;
	return count;
}

#include "libtrace/json/scan_grammar.h"

const struct pk_scanner *pk_scanner_portable(void)
{
	static const struct pk_scanner scanner = { "portable", scan_event, scan_value };

	return &scanner;
}
