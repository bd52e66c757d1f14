/* SPDX-License-Identifier: MIT */
#include "tests/perfevents/fixtures.h"

#include <stdio.h>
#include <string.h>

#include "common/json.h"

struct pk_error err;
char warnings[4096];

static void collect_warning(void *user, const struct pk_error *what)
{
	(void)user;
	strncat(warnings, what->message, sizeof(warnings) - strlen(warnings) - 1);
}

struct pk_events_opts *options(unsigned flags)
{
	static struct pk_events_opts opts;

	*warnings = '\0';
	opts = (struct pk_events_opts){ sizeof(opts), collect_warning, .flags = flags };
	return &opts;
}

void write_json(const char *path, const char *text)
{
	char *json = strdup(text);

	REQUIRE(json);
	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	write_text(path, json);
	free(json);
}

void write_intel(const char *path, const char *events)
{
	char *text = pk_format("{'Header': {'Version': '1'},\n'Events': [%s]}", events);

	REQUIRE(text);
	write_json(path, text);
	free(text);
}

static void digest_event(FILE *out, struct json_object *event)
{
	struct json_object_iter field;
	const char *space = "";

	json_object_object_foreachC(event, field)
	{
		fprintf(out, "%s%s=%s", space, field.key, json_object_get_string(field.val));
		space = " ";
	}
}

const char *digest(const char *path)
{
	static char text[4096];
	struct json_object *events;
	FILE *out;

	if (pk_json_load(path, SIZE_MAX, &events, &err) < 0)
		return err.message;
	out = fmemopen(text, sizeof(text), "w");
	REQUIRE(out);
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		fputs(i ? " | " : "", out);
		digest_event(out, json_object_array_get_idx(events, i));
	}
	fclose(out);
	json_object_put(events);
	return text;
}

struct pk_events *open_events(const char *path, unsigned flags)
{
	struct pk_events *events;

	if (pk_events_open(path, options(flags), &events, &err) < 0)
		fprintf(stderr, "%s\n", err.message);
	REQUIRE(events);
	return events;
}

const char *encodings(struct pk_events *events)
{
	const struct pk_event *event;
	static char text[2048];
	size_t len = 0;

	if (!events)
		return err.message;
	*text = '\0';
	for (size_t i = 0; (event = pk_events_get(events, i)); i++)
		len += snprintf(text + len, sizeof(text) - len, "%s/%s %s\n", event->pmu,
				event->name, event->terms);
	pk_events_free(events);
	return text;
}

int main(void)
{
	const struct test *const lists[] = { classic_tests, tree_tests,	  lookup_tests,
					     report_tests,  source_tests, request_tests,
					     NULL };

	return run_tests(lists);
}
