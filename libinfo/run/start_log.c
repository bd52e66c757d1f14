/* SPDX-License-Identifier: MIT */
#include "libinfo/run/start_log.h"

#include "common/text.h"
#include "libinfo/lines.h"

const char *pk_run_log_key(enum start_log_key key)
{
	static const char keys[LOG_KEYS][24] = { "clock_monotonic_raw", "cntvct", "cntvct_diff" };

	return keys[key];
}

static size_t length_before(struct slice text, char one, char other)
{
	size_t len = 0;

	while (len < text.len && text.text[len] != one && text.text[len] != other)
		len++;
	return len;
}

static struct slice take_line(struct slice *rest)
{
	struct slice line = { rest->text, length_before(*rest, '\n', '\r') };

	*rest = slice_from(*rest, line.len);
	*rest = slice_from(*rest, slice_starts(*rest, "\r\n") ? 2 : rest->len > 0);
	return slice_trim(line);
}

static int set_value(struct pk_start_log *log, enum start_log_key key, struct slice text,
		     struct pk_error *err)
{
	uint64_t value;

	if (text.len > 2 && text.text[0] == '"' && text.text[text.len - 1] == '"')
		text = (struct slice){ text.text + 1, text.len - 2 };
	if (!pk_parse_u64(text.text, text.len, &value))
		return pk_fail(err, -EBADMSG, "%s is '%.*s', not a whole number below 2^64",
			       pk_run_log_key(key), QUOTED(text));
	if (log->has[key] && log->values[key] != value)
		return pk_fail(err, -EBADMSG, "%s is given again with another value; keep one",
			       pk_run_log_key(key));
	log->values[key] = value;
	log->has[key] = true;
	return 0;
}

static int read_line(struct pk_start_log *log, struct slice line, struct pk_error *err)
{
	size_t len = length_before(line, ':', '=');
	struct slice name = slice_trim((struct slice){ line.text, len });

	for (int key = 0; key < LOG_KEYS; key++)
		if (slice_is(name, pk_run_log_key(key)))
			return set_value(log, key,
					 slice_trim(slice_from(line, len + (len < line.len))), err);
	return 0;
}

int pk_run_log_parse(struct slice text, const char *name, struct pk_start_log *log,
		     struct pk_error *err)
{
	unsigned sections = 0;

	*log = (struct pk_start_log){ 0 };
	if (memchr(text.text, '\0', text.len))
		return pk_fail(err, -EBADMSG, "%s: it holds NUL bytes: it is damaged, or UTF-16",
			       name);
	text = slice_from(text, pk_bom_length(text.text, text.len));
	for (uint64_t number = 1; text.len; number++) {
		struct slice line = take_line(&text);

		if (slice_starts(line, "[") && ++sections > 1)
			break;
		if (read_line(log, line, err) < 0)
			return pk_info_blame_line(name, number, -EBADMSG, err);
	}
	return 0;
}

size_t pk_run_log_written_size(struct slice text)
{
	size_t size = text.len - pk_bom_length(text.text, text.len);

	for (size_t i = 1; i < text.len; i++)
		size -= text.text[i - 1] == '\r' && text.text[i] == '\n';
	return size;
}
