/* SPDX-License-Identifier: MIT */
/* prof-events list, encode and decode. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bin/events/events.h"
#include "bin/print.h"
#include "common/json.h"

#define MAX_SUGGESTIONS 5

/* Where the events that are found go: into a JSON array, or else straight to standard output. */
struct listing {
	const struct events_args *args;
	struct pk_events *events;
	struct json_object *array;
	bool failed;
};

/* As text, since many JSON readers round numbers past 53 bits. */
static struct json_object *hex_json(uint64_t value)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	return json_object_new_string(text);
}

struct json_object *events_json(const struct pk_event *event, bool *failed)
{
	struct json_object *object = json_object_new_object();

	pk_json_set(object, "name", pk_json_text(event->name), failed);
	pk_json_set(object, "pmu", pk_json_text(event->pmu), failed);
	pk_json_set(object, "event", pk_json_text(event->terms), failed);
	if (event->has_config) {
		pk_json_set(object, "config", hex_json(event->config), failed);
		pk_json_set(object, "config1", hex_json(event->config1), failed);
	}
	if (event->period)
		pk_json_set(object, "period", json_object_new_uint64(event->period), failed);
	if (event->flaw)
		pk_json_set(object, "flaw", pk_json_text(event->flaw), failed);
	pk_json_set(object, "deprecated", json_object_new_boolean(event->deprecated), failed);
	pk_json_set(object, "brief_description", pk_json_text(event->brief_description), failed);
	pk_json_set(object, "long_description", pk_json_text(event->long_description), failed);
	pk_json_set(object, "file", pk_json_text(event->file), failed);
	return object;
}

static void print_encoding(const struct pk_event *event, bool with_period)
{
	print_text(stdout, event->name);
	putchar(' ');
	print_text(stdout, with_period ? event->terms_with_period : event->terms);
	if (event->has_config)
		printf(" config=0x%" PRIx64, event->config);
	if (event->config1)
		printf(" config1=0x%" PRIx64, event->config1);
	if (strcmp(event->pmu, "cpu") != 0) {
		fputs(" pmu=", stdout);
		print_text(stdout, event->pmu);
	}
	putchar('\n');
}

static void show(struct listing *listing, const struct pk_event *event)
{
	if (listing->args->json)
		pk_json_append(listing->array, events_json(event, &listing->failed),
			       &listing->failed);
	else
		print_encoding(event, listing->args->period);
}

int events_open(const struct events_args *args, const char *path, struct pk_events **out,
		struct pk_error *err)
{
	int r = pk_events_open(path, &args->opts, out, err);

	if (r == 0 && !args->opts.cpu && pk_events_model(*out))
		cli_note("%s: using %s, the model of this machine's CPU", path,
			 pk_events_model(*out));
	return r;
}

static int with_listing(struct listing *listing, int (*fill)(struct listing *listing))
{
	const struct events_args *args = listing->args;
	struct pk_error err;
	int status;

	if (events_open(args, args->operands[0], &listing->events, &err) < 0)
		return cli_fail(&err);
	listing->array = args->json ? json_object_new_array() : NULL;
	status = fill(listing);
	if (args->json && print_json(listing->array, listing->failed) != CLI_OK)
		status = CLI_FAILED;
	pk_events_free(listing->events);
	return status;
}

static int refuse_name(const struct listing *listing, const char *name)
{
	const char *names[MAX_SUGGESTIONS];
	struct pk_buf bare = { 0 }, hint = { 0 };
	size_t count = 0;

	pk_buf_add(&bare, name, strcspn(name, ":"));
	if (bare.len)
		count = pk_events_suggest(listing->events, bare.data, names, MAX_SUGGESTIONS);
	pk_buf_free(&bare);
	for (size_t i = 0; i < count; i++)
		pk_buf_printf(&hint, "%s%s%s", i ? ", " : "; did you mean ", names[i],
			      i + 1 == count ? "?" : "");
	cli_error("%s: no event matches '%s'%s", listing->args->operands[0], name,
		  hint.len ? hint.data : "");
	pk_buf_free(&hint);
	return CLI_FAILED;
}

static int list_matches(struct listing *listing)
{
	const char *glob = listing->args->count > 1 ? listing->args->operands[1] : "*";
	const struct pk_event *event = pk_events_match(listing->events, glob, NULL);
	struct table table = { .layout = "lll" };

	if (!event)
		return refuse_name(listing, glob);
	for (; event; event = pk_events_match(listing->events, glob, event)) {
		if (listing->args->json) {
			show(listing, event);
			continue;
		}
		table_add(&table, "%s", event->name);
		table_add(&table, "%s", event->pmu);
		table_add(&table, "%s", event->brief_description);
	}
	return table_print(&table, stdout);
}

int events_list(const struct events_args *args)
{
	return with_listing(&(struct listing){ .args = args }, list_matches);
}

/* Shows and frees what a lookup found. */
static int show_all(struct listing *listing, struct pk_events *found)
{
	const struct pk_event *event;
	int status = CLI_OK;

	for (size_t i = 0; (event = pk_events_get(found, i)); i++) {
		show(listing, event);
		if (event->flaw)
			status = cli_error("%s: event %s: %s", event->file, event->name,
					   event->flaw);
	}
	pk_events_free(found);
	return status;
}

static int refuse_text(const struct pk_error *err)
{
	return err->code == -EINVAL ? cli_usage("%s", err->message) : cli_fail(err);
}

static int encode_name(struct listing *listing, const char *name)
{
	struct pk_events *found;
	struct pk_error err;

	if (pk_events_select(listing->events, name, &found, &err) < 0)
		return refuse_text(&err);
	if (pk_events_count(found))
		return show_all(listing, found);
	pk_events_free(found);
	return refuse_name(listing, name);
}

static int worse(int status, int other)
{
	return PK_MAX(status, other);
}

static int encode_names(struct listing *listing)
{
	int status = CLI_OK;

	for (int i = 1; i < listing->args->count; i++)
		status = worse(status, encode_name(listing, listing->args->operands[i]));
	return status;
}

int events_encode(const struct events_args *args)
{
	return with_listing(&(struct listing){ .args = args }, encode_names);
}

static int decode_line(struct listing *listing, const char *line)
{
	struct pk_events *found;
	struct pk_error err;

	if (pk_events_identify(listing->events, line, &found, &err) < 0)
		return refuse_text(&err);
	if (pk_events_count(found))
		return show_all(listing, found);
	pk_events_free(found);
	return cli_error("%s: no %sevent has the encoding %s", listing->args->operands[0],
			 strchr(line, '=') ? "" : "core ", line);
}

static int decode_text(struct listing *listing, char *text)
{
	int status = CLI_OK;
	char *rest, *line = strtok_r(text, "\r\n", &rest);

	if (!line)
		return cli_usage("there is no encoding to decode");
	for (; line; line = strtok_r(NULL, "\r\n", &rest))
		status = worse(status, decode_line(listing, line));
	return status;
}

/* The shell may have split a line of encode into words, or not. */
static int decode_operands(struct listing *listing)
{
	const struct events_args *args = listing->args;
	struct pk_buf text = { 0 };
	int status;

	for (int i = 1; i < args->count; i++)
		pk_buf_printf(&text, "%s%s", i > 1 ? " " : "", args->operands[i]);
	status = text.failed ? cli_error("out of memory") : decode_text(listing, text.data);
	pk_buf_free(&text);
	return status;
}

static int decode_input(struct listing *listing)
{
	int status = CLI_OK;
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) >= 0)
		if (line[strspn(line, " \t\r\n")])
			status = worse(status, decode_text(listing, line));
	if (!feof(stdin))
		status = cli_error("cannot read standard input: %s", strerror(errno));
	free(line);
	return status;
}

int events_decode(const struct events_args *args)
{
	const char *first = args->operands[1];
	bool is_alone = args->count == 2;
	struct pk_error err;
	uint64_t config;

	if (is_alone && strcmp(first, "-") == 0)
		return with_listing(&(struct listing){ .args = args }, decode_input);
	if (is_alone && !strpbrk(first, "=/ \n") &&
	    pk_events_parse_config(first, &config, &err) < 0)
		return cli_usage("%s", err.message);
	return with_listing(&(struct listing){ .args = args }, decode_operands);
}
