/* SPDX-License-Identifier: MIT */
#include "libinfo/run/start_log.h"

#include "common/text.h"
#include "libinfo/lines.h"

const char *pk_run_log_key(enum start_log_key key)
{
	static const char keys[LOG_KEYS][24] = { "clock_monotonic_raw", "cntvct", "cntvct_diff" };

	return keys[key];
}

static size_t length_before(struct pk_span text, char one, char other)
{
	size_t len = 0;

	while (len < text.len && text.at[len] != one && text.at[len] != other)
		len++;
	return len;
}

static struct pk_span take_line(struct pk_span *rest)
{
	struct pk_span line = { rest->at, length_before(*rest, '\n', '\r') };

	*rest = pk_span_from(*rest, line.len);
	*rest = pk_span_from(*rest, pk_span_starts_like(*rest, "\r\n") ? 2 : rest->len > 0);
	return pk_span_trim(line);
}

static int set_value(struct pk_start_log *log, enum start_log_key key, struct pk_span text,
		     struct pk_error *err)
{
	uint64_t value;

	if (text.len > 2 && text.at[0] == '"' && text.at[text.len - 1] == '"')
		text = (struct pk_span){ text.at + 1, text.len - 2 };
	if (!pk_parse_u64(text.at, text.len, &value))
		return pk_fail(err, -EBADMSG, "%s is '%.*s', not a whole number below 2^64",
			       pk_run_log_key(key), PK_QUOTED(text));
	if (log->has[key] && log->values[key] != value)
		return pk_fail(err, -EBADMSG, "%s is given again with another value; keep one",
			       pk_run_log_key(key));
	log->values[key] = value;
	log->has[key] = true;
	return 0;
}

static int read_line(struct pk_start_log *log, struct pk_span line, struct pk_error *err)
{
	size_t len = length_before(line, ':', '=');
	struct pk_span name = pk_span_trim((struct pk_span){ line.at, len });

	for (int key = 0; key < LOG_KEYS; key++)
		if (pk_span_is_like(name, pk_run_log_key(key)))
			return set_value(log, key,
					 pk_span_trim(pk_span_from(line, len + (len < line.len))),
					 err);
	return 0;
}

int pk_run_log_parse(struct pk_span text, const char *name, struct pk_start_log *log,
		     struct pk_error *err)
{
	unsigned sections = 0;

	*log = (struct pk_start_log){ 0 };
	if (memchr(text.at, '\0', text.len))
		return pk_fail(err, -EBADMSG, "%s: it holds NUL bytes: it is damaged, or UTF-16",
			       name);
	text = pk_span_from(text, pk_bom_length(text.at, text.len));
	for (uint64_t number = 1; text.len; number++) {
		struct pk_span line = take_line(&text);

		if (pk_span_starts_like(line, "[") && ++sections > 1)
			break;
		if (read_line(log, line, err) < 0)
			return pk_info_blame_line(name, number, -EBADMSG, err);
	}
	return 0;
}

size_t pk_run_log_written_size(struct pk_span text)
{
	size_t size = text.len - pk_bom_length(text.at, text.len);

	for (size_t i = 1; i < text.len; i++)
		size -= text.at[i - 1] == '\r' && text.at[i] == '\n';
	return size;
}
