/* SPDX-License-Identifier: MIT */
/* prof-info show: a summary of one run, a table of several, or every fact as JSON. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bin/info/info.h"
#include "bin/info/slices.h"
#include "bin/print.h"
#include "bin/progress_bar.h"
#include "common/json.h"
#include "common/names.h"

struct show {
	const struct info_args *args;
	struct pk_run *run; /* the one being described */
	struct folder_streams streams;
	bool has_stream, has_broken_stream; /* in its folder or the host's */
	bool is_empty_device;
	struct table summary;
	struct table rows;
	size_t row_count;
	struct json_object *json;
	struct pk_names warnings;
	bool out_of_memory;
	int status;
};

/* Many facts may need the same damaged file. */
static void warn_once(struct show *show, const struct pk_error *what)
{
	size_t known = show->warnings.count;

	show->out_of_memory |=
		pk_names_add(&show->warnings, what->message, strlen(what->message)) < 0;
	if (show->warnings.count > known)
		cli_warn(NULL, what);
}

/* NULL if the run lacks the fact. */
static const struct pk_run_value *fact(struct show *show, const char *key)
{
	const struct pk_run_value *value;
	struct pk_error err;
	int r = pk_run_get(show->run, key, &value, &err);

	if (r == -ENOMEM)
		show->out_of_memory = true;
	else if (r < 0 && r != -ENODATA)
		warn_once(show, &err);
	return value;
}

static bool holds(struct show *show, const char *key)
{
	const struct pk_run_value *value = fact(show, key);

	return value && value->integer;
}

/* value / 10^decimals, without trailing zeros. */
static void add_scaled(struct pk_buf *line, int64_t value, int decimals)
{
	uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value, unit = 1, fraction;

	for (int i = 0; i < decimals; i++)
		unit *= 10;
	pk_buf_printf(line, "%s%" PRIu64, value < 0 ? "-" : "", size / unit);
	for (fraction = size % unit; fraction && fraction % 10 == 0; fraction /= 10)
		decimals--;
	if (fraction)
		pk_buf_printf(line, ".%0*" PRIu64, decimals, fraction);
}

/* A piece of a line: a fact, shifted right by some decimals, between two texts. */
struct piece {
	const char *key;
	const char *before;
	const char *after;
	int decimals;
};

static void add_piece(struct show *show, struct pk_buf *line, const struct piece *piece)
{
	const struct pk_run_value *value = fact(show, piece->key);

	if (!value || !*value->text || (!strcmp(piece->key, "rank") && value->integer < 0))
		return;
	pk_buf_printf(line, "%s%s", line->len ? ", " : "", piece->before);
	if (value->type == PK_RUN_INTEGER)
		add_scaled(line, value->integer, piece->decimals);
	else
		pk_buf_printf(line, "%s%s", value->text, piece->decimals ? "e-6" : "");
	pk_buf_puts(line, piece->after);
}

struct line {
	const char *title;
	struct piece pieces[4];
};

/* The caller frees the text, which is empty if the run lacks all its facts. */
static struct pk_buf compose(struct show *show, const struct line *line)
{
	struct pk_buf text = { 0 };

	for (size_t i = 0; i < PK_COUNT(line->pieces) && line->pieces[i].key; i++)
		add_piece(show, &text, &line->pieces[i]);
	show->out_of_memory |= text.failed;
	return text;
}

static const char *state(struct show *show)
{
	if (!holds(show, "convertible"))
		return "times cannot be converted";
	if (show->has_broken_stream)
		return "broken slices";
	if (show->is_empty_device)
		return "the device recorded nothing";
	if (holds(show, "interrupted"))
		return "interrupted";
	return show->has_stream ? "complete" : "no slices";
}

static void add_summary(struct show *show)
{
	/* clang-format off */
	static const struct line lines[] = {
		{ "Folder", { { "path", "", "", 0 } } },
		{ "Process", { { "pid_name", "", "", 0 }, { "pid", "pid ", "", 0 },
			       { "rank", "rank ", "", 0 } } },
		{ "Started", { { "start_utc", "", "", 0 } } },
		{ "Lasted", { { "duration_ns", "", " s", 9 } } },
		{ "Host", { { "hostname", "", "", 0 }, { "arch", "", "", 0 },
			    { "cpu_count", "", " CPUs", 0 }, { "memory_kib", "", " KiB", 0 } } },
		{ "Device", { { "device_id", "id ", "", 0 }, { "chip", "chip ", "", 0 },
			      { "ai_core_count", "", " AI cores", 0 }, { "aic_hz", "", " MHz", 6 } } },
		{ "Counters", { { "hwts_hz", "device ", " MHz", 6 }, { "host_hz", "host ", " MHz", 6 } } },
		{ "Versions", { { "version", "files ", "", 0 }, { "driver_version", "driver ", "", 0 },
				{ "cann_version", "CANN ", "", 0 } } },
		{ "Options", { { "level", "", "", 0 }, { "ai_core_mode", "", "", 0 } } },
	};
	/* clang-format on */

	for (size_t i = 0; i < PK_COUNT(lines); i++) {
		struct pk_buf text = compose(show, &lines[i]);

		if (text.len) {
			table_add(&show->summary, "%s", lines[i].title);
			table_add(&show->summary, "%s", text.data);
		}
		pk_buf_free(&text);
	}
	table_add(&show->summary, "State");
	table_add(&show->summary, "%s%s", state(show),
		  holds(show, "convertible") && !show->has_broken_stream ? ""
									 : "; 'check' tells why");
}

static void add_row(struct show *show, const char *path)
{
	static const struct line columns[] = {
		{ "RANK", { { "rank", "", "", 0 } } },
		{ "DEVICE", { { "device_id", "", "", 0 } } },
		{ "PID", { { "pid", "", "", 0 } } },
		{ "STARTED", { { "start_utc", "", "", 0 } } },
		{ "SECONDS", { { "duration_ns", "", "", 9 } } },
		{ "MHZ", { { "hwts_hz", "", "", 6 } } },
	};

	if (!show->row_count++) {
		for (size_t i = 0; i < PK_COUNT(columns); i++)
			table_add(&show->rows, "%s", columns[i].title);
		table_add(&show->rows, "STATE");
		table_add(&show->rows, "FOLDER");
		add_summary(show);
	}
	for (size_t i = 0; i < PK_COUNT(columns); i++) {
		struct pk_buf text = compose(show, &columns[i]);

		table_add(&show->rows, "%s", text.len ? text.data : "-");
		pk_buf_free(&text);
	}
	table_add(&show->rows, "%s", state(show));
	table_add(&show->rows, "%s", path);
}

static void add_json(struct show *show)
{
	struct json_object *facts =
		pk_json_append(show->json, json_object_new_object(), &show->out_of_memory);
	const struct pk_run_key *key;

	for (size_t i = 0; (key = pk_run_get_key(i)); i++) {
		const struct pk_run_value *value = fact(show, key->name);

		if (value)
			pk_json_set(facts, key->name, info_value_json(value), &show->out_of_memory);
	}
}

static void fail(struct show *show, const struct pk_error *err)
{
	if (err->code == -ENOMEM)
		show->out_of_memory = true;
	else
		show->status = cli_fail(err);
}

/* A device's folder repeats all that the host's says. Devices come first in a run. */
static bool is_covered_by_device(const struct pk_runs *runs, size_t index)
{
	const struct pk_run_folder *folder = pk_runs_get(runs, index);

	return index && folder->device < 0 &&
	       !strcmp(pk_runs_get(runs, index - 1)->run, folder->run);
}

static void count_streams(struct show *show, const struct pk_run_folder *folder)
{
	struct pk_error err;
	int r = folder_streams_verify(&show->streams, folder, &err);

	show->out_of_memory |= r == -ENOMEM;
	if (r < 0 && r != -ENOMEM)
		warn_once(show, &err);
	show->has_stream |= show->streams.count > 0;
	show->has_broken_stream |= r < 0 || show->streams.broken;
}

/* A device's row also speaks for its host, which is the run's last folder. */
static void verify_slices(struct show *show, const struct pk_runs *runs, size_t index)
{
	const struct pk_run_folder *folder = pk_runs_get(runs, index), *other;

	show->has_stream = show->has_broken_stream = false;
	count_streams(show, folder);
	show->is_empty_device = is_empty_device(folder, &show->streams);
	while ((other = pk_runs_get(runs, ++index)) && !strcmp(other->run, folder->run))
		if (other->device < 0)
			count_streams(show, other);
}

static void add_runs(struct show *show, const char *path)
{
	const struct pk_run_folder *folder;
	struct pk_runs *runs;
	struct pk_error err;

	if (pk_runs_open(path, &show->args->run, &runs, &err) < 0) {
		if (err.code == -ENOMEM)
			show->out_of_memory = true;
		else
			show->status = info_refuse_run(path, &err);
		return;
	}
	for (size_t i = 0; (folder = pk_runs_get(runs, i)); i++) {
		if (!show->json && is_covered_by_device(runs, i))
			continue;
		if (!show->json)
			verify_slices(show, runs, i);
		if (pk_runs_open_folder(runs, i, &show->args->run, &show->run, &err) < 0)
			fail(show, &err);
		else if (show->json)
			add_json(show);
		else
			add_row(show, folder->path);
		pk_run_free(show->run);
	}
	folder_streams_free(&show->streams);
	show->streams = (struct folder_streams){ 0 };
	pk_runs_free(runs);
}

int info_show(const struct info_args *args)
{
	struct show show = { .args = args, .summary.layout = "ll", .rows.layout = "rrrlllll" };
	int status;

	if (!args->operand_count)
		return cli_usage("name a run's folder");
	if (args->format == INFO_JSON) {
		show.json = json_object_new_array();
		show.out_of_memory = !show.json;
	}
	for (size_t i = 0; !show.out_of_memory && i < args->operand_count; i++)
		add_runs(&show, args->operands[i]);
	progress_bar_clear();
	if (show.json || show.out_of_memory)
		status = print_json(show.json, show.out_of_memory);
	else
		status = table_print(show.row_count == 1 ? &show.summary : &show.rows, stdout);
	pk_buf_free(&show.summary.cells);
	pk_buf_free(&show.rows.cells);
	pk_names_free(&show.warnings);
	return status == CLI_OK ? show.status : status;
}
