/* SPDX-License-Identifier: MIT */
#include "libinfo/run/files.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/text.h"

static const char stems[FILE_KINDS][16] = {
	"info.json", "sample.json", "start_info", "end_info", "host_start.log", "dev_start.log",
};

bool pk_run_numbered_name(const char *name, const char *prefix, int64_t *number)
{
	size_t skip = strlen(prefix);
	uint64_t value;

	if (!pk_starts_with(name, prefix) ||
	    !pk_parse_u64(name + skip, strlen(name + skip), &value) || value > UINT32_MAX)
		return false;
	*number = (int64_t)value;
	return true;
}

enum run_file_kind pk_run_file_kind(const char *name, int64_t *number)
{
	*number = NO_NUMBER;
	for (int kind = 0; kind < FILE_KINDS; kind++) {
		const char *suffix;

		if (!pk_starts_with(name, stems[kind]))
			continue;
		suffix = name + strlen(stems[kind]);
		if (!*suffix || pk_run_numbered_name(suffix, ".", number))
			return kind;
	}
	return FILE_KINDS;
}

static bool parse_done(struct pk_span text, uint64_t *size)
{
	text = pk_span_from(text, pk_bom_length(text.at, text.len));
	if (!pk_span_starts_like(text, "filesize:"))
		return false;
	text = pk_span_trim(pk_span_from(text, strlen("filesize:")));
	return pk_parse_u64(text.at, pk_span_digits(text), size);
}

int pk_run_done_size(const struct pk_packed *packed, const char *path, uint64_t *size,
		     struct pk_error *err)
{
	char *done = pk_format("%s.done", path);
	struct pk_buf text = { 0 };
	int r = done ? pk_store_read(packed, done, PK_RUN_MAX_DONE_FILE, &text, err)
		     : pk_fail_nomem(err);

	if (r == 0 && !parse_done((struct pk_span){ text.data, text.len }, size))
		r = pk_fail(err, -EBADMSG, "%s: it states no filesize", done);
	pk_buf_free(&text);
	free(done);
	return r;
}

static int refuse_cut(struct pk_run_file *file, size_t size, uint64_t stated)
{
	return pk_fail(&file->failure, -EBADMSG,
		       "%s: cut short: it has %zu bytes, but its .done file states %" PRIu64
		       "; copy it again",
		       file->path, size, stated);
}

/* A document that parses is whole, whatever an editor did to its size. */
static int read_json(struct pk_run_file *file, struct pk_span text)
{
	int r = pk_json_parse(text.at, text.len, file->path, &file->json, &file->failure);
	uint64_t stated = 0;

	if (r == -EBADMSG && pk_run_done_size(file->packed, file->path, &stated, NULL) == 0 &&
	    text.len < stated)
		return refuse_cut(file, text.len, stated);
	if (r == 0 && !json_object_is_type(file->json, json_type_object))
		return pk_fail(&file->failure, -EBADMSG, "%s: not a JSON object", file->path);
	return r;
}

/* A log that was cut inside a number still parses, so here the size decides. */
static int read_log(struct pk_run_file *file, struct pk_span text)
{
	bool ends_line = text.len && text.at[text.len - 1] == '\n';
	size_t written = pk_run_log_written_size(text);
	uint64_t stated = 0;
	int r = pk_run_done_size(file->packed, file->path, &stated, NULL);

	if (r == -ENOMEM)
		return pk_fail_nomem(&file->failure);
	if (r < 0) {
		if (!ends_line)
			file->doubt =
				"it may be cut: its last line has no end, and no .done file states its size";
	} else if (!ends_line || text.len != stated) {
		if (written < stated)
			return refuse_cut(file, written, stated);
		if (written > stated)
			file->doubt = "it was changed: it is longer than its .done file states";
	}
	return pk_run_log_parse(text, file->path, &file->log, &file->failure);
}

static int read_contents(struct pk_run_file *file, enum run_file_kind kind)
{
	struct pk_buf buf = { 0 };
	int r = pk_store_read(file->packed, file->path, PK_RUN_MAX_FILE, &buf, &file->failure);
	struct pk_span text = { buf.data, buf.len };

	if (r == 0)
		r = kind < FILE_HOST_LOG ? read_json(file, text) : read_log(file, text);
	pk_buf_free(&buf);
	return r;
}

/* Returns how many files could be the one. Another device's anchor never stands in. */
static size_t choose(const struct pk_dir *listing, enum run_file_kind kind, int64_t wanted,
		     const char **name, int64_t *number)
{
	size_t candidates = 0;

	for (size_t i = 0; i < listing->count; i++) {
		const char *entry = listing->entries[i]->d_name;
		int64_t found;

		if (pk_run_file_kind(entry, &found) != kind ||
		    (kind != FILE_INFO && wanted != NO_NUMBER && found != NO_NUMBER &&
		     found != wanted))
			continue;
		*name = entry;
		*number = found;
		if (found == wanted)
			return 1;
		candidates++;
	}
	return candidates;
}

static char *usual_path(const struct pk_packed *packed, const char *folder, enum run_file_kind kind,
			int64_t number)
{
	char *path = pk_store_join(packed, folder, stems[kind]), *numbered;

	if (!path || number == NO_NUMBER || kind == FILE_SAMPLE)
		return path;
	numbered = pk_format("%s.%" PRId64, path, number);
	free(path);
	return numbered;
}

int pk_run_file_load(struct pk_run_file *file, enum run_file_kind kind, const char *folder,
		     const struct pk_dir *listing, int64_t number, struct pk_error *err)
{
	const char *name = NULL;
	size_t candidates = choose(listing, kind, number, &name, &file->number);

	file->path = candidates ? pk_store_join(file->packed, folder, name)
				: usual_path(file->packed, folder, kind, number);
	if (!file->path)
		return pk_fail_nomem(err);
	if (candidates == 0)
		pk_error_set(&file->failure, -ENODATA, 0, -1, "%s: missing; %s", file->path,
			     kind == FILE_END ? "the run was interrupted"
					      : "copy the whole folder, or record the run again");
	else if (candidates > 1)
		pk_error_set(&file->failure, -EBADMSG, 0, -1,
			     "%s: one of %zu files named %s; keep only this folder's own",
			     file->path, candidates, stems[kind]);
	else if (read_contents(file, kind) == -ENOMEM)
		return pk_fail_nomem(err);
	return 0;
}

void pk_run_file_free(struct pk_run_file *file)
{
	json_object_put(file->json);
	free(file->path);
}
