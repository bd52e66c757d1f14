/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/secrets.h"

#include "libtrace/json/value.h"

/* Of the list of keys, which must fit a line. */
#define LONGEST_LIST 120

static bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

/* Whether the key ends in these words, in any letter case and however they are joined. */
static bool ends_in(struct pk_span key, const char *letters)
{
	size_t at = key.len;

	for (size_t left = strlen(letters); left; left--) {
		while (at && strchr("_- ", key.at[at - 1]))
			at--;
		if (!at || pk_to_lower(key.at[--at]) != letters[left - 1])
			return false;
	}
	return !at || !pk_is_letter(key.at[at - 1]) ||
	       (is_upper(key.at[at]) && !is_upper(key.at[at - 1]));
}

static bool ends_in_any(struct pk_span key, const char *const *endings)
{
	while (*endings && !ends_in(pk_unquoted(key), *endings))
		endings++;
	return *endings;
}

static bool is_environment(struct pk_span key, struct pk_span value)
{
	static const char *const endings[] = {
		"env",	   "envs",	   "environ",	      "environment",
		"envvars", "envvariables", "environmentvars", "environmentvariables",
		NULL
	};

	if (*value.at == '{' && pk_span_opens_with(pk_span_member(value, "PATH"), '"'))
		return true;
	/* Not "conda_env": "torch", which only names one. */
	return ends_in_any(key, endings) &&
	       (*value.at != '"' || pk_span_find(value, "=") || pk_span_find(value, "{"));
}

static bool is_command_line(struct pk_span key, struct pk_span value)
{
	static const char *const endings[] = {
		"cmd",	   "cmdline",	  "command",	     "commandline",	     "argv",
		"cmdargs", "cmdlineargs", "commandlineargs", "commandlinearguments", "cliargs",
		NULL
	};
	static const char *const if_with_options[] = { "args", "arguments", NULL };

	/* One word is only a program's name. */
	if (*value.at == '"' && !pk_span_find(value, " "))
		return false;
	return ends_in_any(key, endings) ||
	       (ends_in_any(key, if_with_options) && *value.at != '{' &&
		(pk_span_find(value, "\"--") || pk_span_find(value, " --")));
}

static bool is_secret(struct pk_span key, struct pk_span value)
{
	return strchr("{[\"", *value.at) && value.len > 2 &&
	       (is_environment(key, value) || is_command_line(key, value));
}

static void list_key(struct pk_buf *list, struct pk_span key)
{
	if (list->len >= LONGEST_LIST ||
	    (list->len && memmem(list->data, list->len, key.at, key.len)))
		return;
	pk_buf_printf(list, "%s\"%.*s\"", list->len ? ", " : "", PK_QUOTED(pk_unquoted(key)));
	if (list->len >= LONGEST_LIST)
		pk_buf_puts(list, " and any others");
}

/* Copies the value but for the members that it leaves out, so that its layout stays. */
static void add_value(struct pk_buf *json, struct pk_span value, struct pk_buf *left_out)
{
	const char *copied = value.at;
	bool has_kept = false, has_objects = *value.at != '"' && memchr(value.at, '{', value.len);

	for (struct pk_walk walk = pk_walk_start(value); has_objects && pk_walk_next(&walk);) {
		const char *start = walk.in_object ? walk.key.at : walk.value.at;

		if (copied == value.at)
			pk_buf_add(json, copied, start - copied);
		if (walk.in_object && is_secret(walk.key, walk.value)) {
			list_key(left_out, walk.key);
		} else {
			start = has_kept ? copied : start;
			pk_buf_add(json, start, walk.value.at - start);
			add_value(json, walk.value, left_out);
			has_kept = true;
		}
		copied = pk_span_end(walk.value);
	}
	pk_buf_add(json, copied, pk_span_end(value) - copied);
}

void pk_add_member_less_secrets(struct pk_buf *json, bool wants_comma, struct pk_span key,
				struct pk_span value, struct pk_buf *left_out)
{
	if (is_secret(key, value)) {
		list_key(left_out, key);
		return;
	}
	pk_buf_printf(json, "%s%.*s:", wants_comma ? "," : "", (int)key.len, key.at);
	add_value(json, value, left_out);
}
