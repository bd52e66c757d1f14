/* SPDX-License-Identifier: MIT */
#include "bin/join/print.h"

#include <inttypes.h>

#include "bin/cli.h"
#include "bin/print.h"
#include "common/json.h"
#include "common/text.h"

#define MAX_GAPS_IN_TABLE 4

/* True if a join lacks the problem's slices. */
static bool is_gap(const struct pk_slices_problem *problem)
{
	return problem->kind == PK_SLICES_PROBLEM_GAP || problem->kind == PK_SLICES_PROBLEM_AGED ||
	       problem->kind == PK_SLICES_PROBLEM_ZIPPED ||
	       problem->kind == PK_SLICES_PROBLEM_UNREADABLE;
}

static void add_cell(struct table *table, struct pk_buf *text)
{
	table->cells.failed |= text->failed;
	table_add(table, "%s", text->len ? text->data : "-");
	pk_buf_free(text);
}

static void add_gaps_cell(struct table *table, const struct pk_slices *set, size_t index)
{
	const struct pk_slices_problem *problem;
	struct pk_buf text = { 0 };
	size_t count = 0;

	for (size_t i = 0; (problem = pk_slices_get_problem(set, index, i)); i++) {
		if (!is_gap(problem) || ++count > MAX_GAPS_IN_TABLE)
			continue;
		pk_buf_printf(&text, "%s%" PRIu64, count > 1 ? "," : "", problem->first);
		if (problem->last != problem->first)
			pk_buf_printf(&text, "-%" PRIu64, problem->last);
	}
	if (count > MAX_GAPS_IN_TABLE)
		pk_buf_puts(&text, ",...");
	add_cell(table, &text);
}

static void add_state_cell(struct table *table, const struct pk_slices *set, size_t index)
{
	const struct pk_slices_problem *problem;
	struct pk_buf text = { 0 };
	unsigned named = 0;

	pk_buf_puts(&text, pk_slices_state_name(pk_slices_get_stream(set, index)->state));
	for (size_t i = 0; (problem = pk_slices_get_problem(set, index, i)); i++) {
		if (!(named & 1U << problem->kind))
			pk_buf_printf(&text, "%s %s", named ? "," : ":",
				      pk_slices_problem_name(problem->kind));
		named |= 1U << problem->kind;
	}
	add_cell(table, &text);
}

int join_print_table(const struct pk_slices *set)
{
	static const char *const headings[] = {
		"STREAM", "SLICES", "BYTES", "GAPS", "DONE", "STATE"
	};
	struct table table = { .layout = "lrrlrl" };

	for (size_t i = 0; i < PK_COUNT(headings); i++)
		table_add(&table, "%s", headings[i]);
	for (size_t i = 0; i < pk_slices_count(set); i++) {
		const struct pk_slices_stream *stream = pk_slices_get_stream(set, i);

		table_add(&table, "%s", stream->path);
		table_add(&table, "%" PRIu64, stream->slices);
		table_add(&table, "%" PRIu64, stream->bytes);
		add_gaps_cell(&table, set, i);
		table_add(&table, "%" PRIu64 "/%" PRIu64, stream->verified, stream->slices);
		add_state_cell(&table, set, i);
	}
	return table_print(&table, stdout);
}

int join_print_problems(const struct pk_slices *set, size_t checked, size_t broken)
{
	const struct pk_slices_problem *problem;
	struct table table = { .layout = "ll" };
	size_t warnings = 0;

	for (size_t index = 0; index < pk_slices_count(set); index++) {
		for (size_t i = 0; (problem = pk_slices_get_problem(set, index, i)); i++) {
			warnings += !problem->fault;
			if (problem->fault || !cli_quiet()) {
				table_add(&table, "%s", problem->fault ? "error" : "warning");
				table_add(&table, "%s", problem->message);
			}
		}
	}
	if (!cli_quiet()) {
		table_add(&table, "total");
		table_add(&table, "%zu stream%s, %zu broken; %zu warning%s", checked,
			  pk_plural(checked), broken, warnings, pk_plural(warnings));
	}
	return table_print(&table, stdout);
}

static struct json_object *append_range(struct json_object *array,
					const struct pk_slices_problem *problem, bool *failed)
{
	struct json_object *object = pk_json_append(array, json_object_new_object(), failed);

	pk_json_set(object, "first", json_object_new_uint64(problem->first), failed);
	pk_json_set(object, "last", json_object_new_uint64(problem->last), failed);
	return object;
}

static void set_problems(struct json_object *stream, const struct pk_slices *set, size_t index,
			 bool *failed)
{
	struct json_object *gaps = pk_json_set(stream, "gaps", json_object_new_array(), failed);
	struct json_object *all = pk_json_set(stream, "problems", json_object_new_array(), failed);
	const struct pk_slices_problem *problem;

	for (size_t i = 0; (problem = pk_slices_get_problem(set, index, i)); i++) {
		struct json_object *object = append_range(all, problem, failed);

		pk_json_set(object, "kind", pk_json_text(pk_slices_problem_name(problem->kind)),
			    failed);
		pk_json_set(object, "fault", json_object_new_boolean(problem->fault), failed);
		pk_json_set(object, "message", pk_json_text(problem->message), failed);
		if (is_gap(problem))
			append_range(gaps, problem, failed);
	}
}

static void append_stream(struct json_object *array, const struct pk_slices *set, size_t index,
			  bool *failed)
{
	const struct pk_slices_stream *stream = pk_slices_get_stream(set, index);
	struct json_object *object = pk_json_append(array, json_object_new_object(), failed);

	pk_json_set(object, "name", pk_json_text(stream->name), failed);
	pk_json_set(object, "path", pk_json_text(stream->path), failed);
	pk_json_set(object, "slices", json_object_new_uint64(stream->slices), failed);
	pk_json_set(object, "bytes", json_object_new_uint64(stream->bytes), failed);
	pk_json_set(object, "verified", json_object_new_uint64(stream->verified), failed);
	pk_json_set(object, "state", pk_json_text(pk_slices_state_name(stream->state)), failed);
	set_problems(object, set, index, failed);
	if (stream->result)
		pk_json_set(object, "result", pk_json_text(stream->result), failed);
}

int join_print_json(const struct pk_slices *set)
{
	struct json_object *streams = json_object_new_array();
	bool failed = !streams;

	for (size_t i = 0; i < pk_slices_count(set); i++)
		if (pk_slices_get_stream(set, i)->state != PK_SLICES_STATE_UNCHECKED)
			append_stream(streams, set, i, &failed);
	return print_json(streams, failed);
}

static void print_line(const char *text)
{
	print_text(stdout, text);
	putchar('\n');
}

int join_print_results(const struct pk_slices *set)
{
	for (size_t i = 0; i < pk_slices_count(set); i++)
		if (pk_slices_get_stream(set, i)->result)
			print_line(pk_slices_get_stream(set, i)->result);
	return CLI_OK;
}

int join_print_names(const struct pk_names *names, bool json)
{
	struct json_object *array = json ? json_object_new_array() : NULL;
	bool failed = !array;

	for (size_t i = 0; i < names->count; i++) {
		if (json)
			pk_json_append(array, pk_json_text(pk_names_get(names, i, NULL)), &failed);
		else
			print_line(pk_names_get(names, i, NULL));
	}
	return json ? print_json(array, failed) : CLI_OK;
}
