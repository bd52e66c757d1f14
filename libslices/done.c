/* SPDX-License-Identifier: MIT */
#include "libslices/done.h"

#include "common/span.h"
#include "common/text.h"

/* Takes the first line off the text. */
static struct pk_span take_line(struct pk_span *text)
{
	struct pk_span line = { text->at, 0 };

	while (line.len < text->len && line.at[line.len] != '\n' && line.at[line.len] != '\r')
		line.len++;
	*text = pk_span_from(*text, PK_MIN(line.len + 1, text->len));
	return pk_span_trim(line);
}

enum done_verdict pk_slices_parse_done(const char *text, size_t len, uint64_t *size)
{
	struct pk_span rest = pk_span_between(text + pk_bom_length(text, len), text + len);
	bool found = false, is_empty = true;

	if (len > DONE_MAX_BYTES)
		return DONE_MALFORMED;
	while (rest.len) {
		struct pk_span line = take_line(&rest), digits;
		const char *colon = pk_span_find(line, ":");
		uint64_t value;

		is_empty &= !line.len;
		if (!colon ||
		    !pk_span_is_like(pk_span_trim(pk_span_between(line.at, colon)), "filesize"))
			continue;
		digits = pk_span_trim(pk_span_between(colon + 1, pk_span_end(line)));
		if (!pk_parse_u64(digits.at, digits.len, &value) || (found && value != *size))
			return DONE_MALFORMED;
		*size = value;
		found = true;
	}
	if (is_empty)
		return DONE_EMPTY;
	return found ? DONE_HAS_SIZE : DONE_MALFORMED;
}
