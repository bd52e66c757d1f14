/* SPDX-License-Identifier: MIT */
#include "common/json.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/io.h"
#include "common/text.h"

static int refuse(const char *text, size_t at, const char *name, const char *cause,
		  struct pk_error *err)
{
	uint64_t line = 1;

	for (size_t i = 0; i < at; i++)
		line += text[i] == '\n';
	pk_error_set(err, -EBADMSG, line, (int64_t)at, "%s: line %" PRIu64 ": not valid JSON: %s",
		     name, line, cause);
	return -EBADMSG;
}

PK_SHARED int pk_json_parse(const char *text, size_t len, const char *name,
			    struct json_object **out, struct pk_error *err)
{
	size_t start = pk_bom_length(text, len), end;
	struct json_tokener *tokener;
	enum json_tokener_error status;

	*out = NULL;
	if (len > INT_MAX)
		return pk_fail(err, -E2BIG, "%s: too large for a JSON document", name);
	if (len >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
		return refuse(text, 0, name, "it is UTF-16; save it as UTF-8", err);
	tokener = json_tokener_new_ex(PK_JSON_MAX_DEPTH);
	if (!tokener)
		return pk_fail_nomem(err);
	errno = 0;
	*out = json_tokener_parse_ex(tokener, text + start, (int)(len - start));
	status = json_tokener_get_error(tokener);
	end = start + json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);
	/* json-c 0.16 has no status for a failed allocation, and may return half a document. */
	if (errno != ENOMEM && status == json_tokener_success && end == len)
		return 0;
	json_object_put(*out);
	*out = NULL;
	if (errno == ENOMEM)
		return pk_fail_nomem(err);
	if (status == json_tokener_continue)
		return refuse(text, len, name, len > start ? "it is cut short" : "it is empty",
			      err);
	if (status == json_tokener_success)
		return refuse(text, end, name, "more text follows the document", err);
	return refuse(text, PK_MIN(end, len), name, json_tokener_error_desc(status), err);
}

PK_SHARED int pk_json_load(const char *path, size_t limit, struct json_object **out,
			   struct pk_error *err)
{
	struct pk_buf text = { 0 };
	int r = pk_read_file(path, limit, &text, err);

	*out = NULL;
	if (r == 0)
		r = pk_json_parse(text.data, text.len, path, out, err);
	pk_buf_free(&text);
	return r;
}

PK_SHARED struct json_object *pk_json_text(const char *text)
{
	struct json_object *string = NULL;
	struct pk_buf valid = { 0 };

	pk_buf_add_utf8(&valid, text, strlen(text));
	if (!valid.failed)
		string = json_object_new_string(valid.data);
	pk_buf_free(&valid);
	return string;
}

static struct json_object *give_up(struct json_object *value, bool *failed)
{
	json_object_put(value);
	*failed = true;
	return NULL;
}

PK_SHARED struct json_object *pk_json_set(struct json_object *parent, const char *key,
					  struct json_object *value, bool *failed)
{
	if (!parent || !value || json_object_object_add(parent, key, value) < 0)
		return give_up(value, failed);
	return value;
}

PK_SHARED struct json_object *pk_json_append(struct json_object *parent, struct json_object *value,
					     bool *failed)
{
	if (!parent || !value || json_object_array_add(parent, value) < 0)
		return give_up(value, failed);
	return value;
}

PK_SHARED void pk_buf_add_json(struct pk_buf *buf, struct json_object *document, int flags)
{
	const char *text = NULL;
	size_t len = 0;

	/* json-c leaves out the piece that it had no memory for, and only errno shows it. */
	errno = 0;
	if (document)
		text = json_object_to_json_string_length(
			document, flags | JSON_C_TO_STRING_NOSLASHESCAPE, &len);
	if (!text || errno == ENOMEM)
		buf->failed = true;
	else
		pk_buf_add(buf, text, len);
}
