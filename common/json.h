/* SPDX-License-Identifier: MIT */
/* JSON documents of ordinary size, through json-c. */
#pragma once

#include <json.h>
#include <stdbool.h>

#include <profkit/base.h>

#include "common/buf.h"

#define PK_JSON_MAX_DEPTH 256

/*
 * Parses one whole document, after any byte-order mark. name is for messages. The caller releases
 * *out with json_object_put(); a JSON null gives NULL.
 */
int pk_json_parse(const char *text, size_t len, const char *name, struct json_object **out,
		  struct pk_error *err);
int pk_json_load(const char *path, size_t limit, struct json_object **out, struct pk_error *err);

/* A JSON string of the text, with invalid UTF-8 replaced; NULL if memory runs out. */
struct json_object *pk_json_text(const char *text);

/*
 * Building: each takes value, even when it fails, and sets *failed if parent or value is NULL or
 * memory runs out. A document thus needs one check, at its end. They return value, lent, or NULL.
 */
struct json_object *pk_json_set(struct json_object *parent, const char *key,
				struct json_object *value, bool *failed);
struct json_object *pk_json_append(struct json_object *parent, struct json_object *value,
				   bool *failed);

/* Adds the document's text, with json-c's JSON_C_TO_STRING_ flags. */
void pk_buf_add_json(struct pk_buf *buf, struct json_object *document, int flags);
