/* SPDX-License-Identifier: MIT */
#include "libslices/done.h"

#include <string.h>

#include "common/text.h"

struct span {
	const char *start;
	const char *end;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static struct span trimmed(const char *start, const char *end)
{
	while (start < end && is_blank(*start))
		start++;
	while (start < end && is_blank(end[-1]))
		end--;
	return (struct span){ start, end };
}

/* Not strncasecmp(): a Turkish locale has another lower case for I. */
static bool is_size_key(struct span key)
{
	static const char wanted[] = "filesize";

	if ((size_t)(key.end - key.start) != strlen(wanted))
		return false;
	for (size_t i = 0; wanted[i]; i++)
		if ((key.start[i] | 0x20) != wanted[i])
			return false;
	return true;
}

static const char *line_end(const char *at, const char *end)
{
	while (at < end && *at != '\n' && *at != '\r')
		at++;
	return at;
}

enum done_verdict pk_slices_parse_done(const char *text, size_t len, uint64_t *size)
{
	struct span rest = trimmed(text + pk_bom_length(text, len), text + len);
	bool found = false;

	if (len > DONE_MAX_BYTES)
		return DONE_MALFORMED;
	if (rest.start == rest.end)
		return DONE_EMPTY;
	while (rest.start < rest.end) {
		const char *end = line_end(rest.start, rest.end);
		const char *colon = memchr(rest.start, ':', end - rest.start);

		if (colon && is_size_key(trimmed(rest.start, colon))) {
			struct span digits = trimmed(colon + 1, end);
			uint64_t value;

			if (!pk_parse_u64(digits.start, digits.end - digits.start, &value) ||
			    (found && value != *size))
				return DONE_MALFORMED;
			*size = value;
			found = true;
		}
		rest = trimmed(end, rest.end);
	}
	return found ? DONE_HAS_SIZE : DONE_MALFORMED;
}
