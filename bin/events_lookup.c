/* SPDX-License-Identifier: MIT */
/* prof-events list, encode and decode. */
#include <inttypes.h>
#include <string.h>

#include "bin/events.h"
#include "bin/print.h"
#include "common/json.h"

#define MAX_SUGGESTIONS 5

/* Where the events that are found go: into a JSON array, or else straight to standard output. */
struct listing {
	const struct events_args *args;
	struct pk_events *events;
	struct json_object *array;
	bool failed;
	uint64_t configs[2]; /* to decode */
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

static int with_listing(struct listing *listing, int (*fill)(struct listing *listing))
{
	const struct events_args *args = listing->args;
	struct pk_error err;
	int status;

	if (pk_events_open(args->operands[0], &args->opts, &listing->events, &err) < 0)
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
	size_t count = pk_events_suggest(listing->events, name, names, MAX_SUGGESTIONS);
	struct pk_buf hint = { 0 };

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

static int encode_names(struct listing *listing)
{
	int status = CLI_OK;

	for (int i = 1; i < listing->args->count; i++) {
		const char *name = listing->args->operands[i];
		const struct pk_event *event = pk_events_find(listing->events, name, NULL);

		if (!event)
			status = refuse_name(listing, name);
		for (; event; event = pk_events_find(listing->events, name, event)) {
			show(listing, event);
			if (event->flaw)
				status = cli_error("%s: event %s: %s", event->file, event->name,
						   event->flaw);
		}
	}
	return status;
}

int events_encode(const struct events_args *args)
{
	return with_listing(&(struct listing){ .args = args }, encode_names);
}

static int decode_configs(struct listing *listing)
{
	const uint64_t *configs = listing->configs;
	const uint64_t *config1 = listing->args->count > 2 ? &configs[1] : NULL;
	const struct pk_event *event = pk_events_decode(listing->events, configs[0], config1, NULL);

	if (!event)
		return cli_error("%s: no core event has config 0x%" PRIx64 "%s",
				 listing->args->operands[0], configs[0],
				 config1 ? " with that config1" : "");
	for (; event; event = pk_events_decode(listing->events, configs[0], config1, event))
		show(listing, event);
	return CLI_OK;
}

int events_decode(const struct events_args *args)
{
	struct listing listing = { .args = args };
	struct pk_error err;

	for (int i = 1; i < args->count; i++)
		if (pk_events_parse_config(args->operands[i], &listing.configs[i - 1], &err) < 0)
			return cli_usage("%s", err.message);
	return with_listing(&listing, decode_configs);
}
