/* SPDX-License-Identifier: MIT */
#include "libtrace/model/record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/io/bounds.h"

static void add_identity(struct pk_buf *text, const struct pk_trace *trace)
{
	pk_buf_puts(text, "\n{\"path\":\"");
	pk_buf_add_escaped(text, trace->info.path);
	pk_buf_puts(text, "\",\"label\":\"");
	pk_buf_add_escaped(text, trace->info.label);
	pk_buf_puts(text, trace->label_given ? "\",\"label_given\":true" : "\"");
	if (trace->info.rank >= 0)
		pk_buf_printf(text, ",\"rank\":%" PRId64, trace->info.rank);
	pk_buf_printf(text, ",\"offset_ns\":%" PRId64, trace->info.offset_ns);
}

static int write_entry(struct pk_sink *sink, const struct pk_trace *trace, struct pk_error *err)
{
	const struct pk_merge *job = sink->job;
	struct pk_buf *text = &sink->own.text;
	int r;

	add_identity(text, trace);
	pk_buf_puts(text, ",\"pids\":[");
	for (size_t i = 0; i < trace->process_count; i++)
		pk_buf_printf(text, "%s%s", i ? "," : "",
			      job->processes[trace->first_process + i]->pid_text);
	pk_buf_puts(text, "],\"metadata\":{");
	r = pk_spooled_append_to(&trace->metadata, &job->spool, text, err);
	pk_buf_puts(text, "}}");
	return r < 0 ? r : pk_sink_spill(sink, err);
}

int pk_record_write(struct pk_sink *sink, struct pk_error *err)
{
	struct pk_buf *text = &sink->own.text;
	int r = 0;

	pk_buf_printf(text, ",\n\"profkit\":{\"version\":%d,\"inputs\":[", PK_MERGE_FORMAT_VERSION);
	for (size_t i = 0; r == 0 && i < sink->job->included_count; i++) {
		pk_buf_puts(text, i ? "," : "");
		r = write_entry(sink, sink->job->traces[i], err);
	}
	pk_buf_puts(text, "]}");
	return r;
}

static int malformed(struct pk_reader *reader)
{
	return pk_reader_refusal(reader, PK_BROKEN,
				 "the value before this place does not belong in a profkit record",
				 0);
}

/* These three return 1 if the value has the right form, 0 if not, or -ENOMEM. */
static int take_text(const char **text, struct pk_span value)
{
	char *copy;

	if (!pk_span_opens_with(value, '"'))
		return 0;
	copy = pk_unescape(pk_unquoted(value));
	if (!copy)
		return -ENOMEM;
	free((char *)*text);
	*text = copy;
	return 1;
}

static int take_label(struct pk_trace *trace, struct pk_span value)
{
	struct pk_span escaped = pk_unquoted(value);

	free(trace->old_label);
	trace->old_label = strndup(escaped.at, escaped.len);
	return trace->old_label ? take_text(&trace->info.label, value) : -ENOMEM;
}

static int take_pids(struct pk_trace *trace, struct pk_span pids)
{
	struct pk_source *source = trace->source;

	for (struct pk_walk walk = pk_walk_start(pids); pk_walk_next(&walk);) {
		uint64_t pid;
		ssize_t process;

		if (!pk_is_plain_number(walk.value, INT32_MAX, &pid))
			return 0;
		process = pk_source_process(source, walk.value.at, walk.value.len);
		if (process < 0)
			return -ENOMEM;
		source->processes[process].trace_number = trace - source->traces;
	}
	return pk_span_opens_with(pids, '[');
}

/* Keys that this release does not know are passed over. */
static int take_member(const struct pk_merge *job, struct pk_trace *trace, struct pk_span key,
		       struct pk_span value)
{
	if (pk_span_is(key, "path"))
		return take_text(&trace->info.path, value);
	if (pk_span_is(key, "label"))
		return take_label(trace, value);
	if (pk_span_is(key, "pids"))
		return take_pids(trace, value);
	if (pk_span_is(key, "rank"))
		return pk_span_i64(value, &trace->info.rank);
	if (pk_span_is(key, "offset_ns"))
		return pk_span_i64(value, &trace->info.offset_ns);
	if (pk_span_is(key, "label_given"))
		trace->label_given = *value.at == 't';
	if (!pk_span_is(key, "metadata") || pk_job_has(job, PK_MERGE_STRIP_METADATA))
		return 1;
	if (*value.at != '{' || trace->metadata.size)
		return 0;
	pk_buf_add(&trace->metadata.tail, value.at + 1, value.len - 2);
	return 1;
}

static int read_member(struct pk_merge *job, struct pk_trace *trace, struct pk_reader *reader,
		       struct pk_error *err)
{
	struct pk_span value;
	int r = pk_reader_value(reader, PK_METADATA_DEPTH - 1, &value, err);

	if (r < 0)
		return r;
	r = take_member(job, trace, pk_reader_key(reader), value);
	if (r <= 0)
		return r < 0 ? pk_fail_nomem(err) : malformed(reader);
	return pk_spooled_finish(&trace->metadata, &job->spool, err);
}

static int read_entry(struct pk_merge *job, struct pk_source *source, struct pk_reader *reader,
		      struct pk_error *err)
{
	struct pk_trace *trace = pk_source_add_trace(source, strdup(source->path));
	int r = trace ? pk_reader_enter(reader, '{', err) : pk_fail_nomem(err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0)
		r = read_member(job, trace, reader, err);
	return r;
}

static int read_entries(struct pk_merge *job, struct pk_source *source, struct pk_reader *reader,
			struct pk_error *err)
{
	int r = pk_reader_enter(reader, '[', err);

	while (r == 0 && (r = pk_reader_next(reader, ']', err)) > 0)
		r = read_entry(job, source, reader, err);
	return r;
}

static int read_version(const struct pk_source *source, struct pk_reader *reader,
			struct pk_error *err)
{
	struct pk_span value;
	uint64_t version;
	int r = pk_reader_value(reader, 0, &value, err);

	if (r < 0)
		return r;
	if (!pk_span_u64(value, &version))
		return malformed(reader);
	if (version > PK_MERGE_FORMAT_VERSION)
		return pk_fail(err, -EBADMSG,
			       "%s: its profkit record has version %" PRIu64
			       ", and this release reads up to %d; use a newer profkit",
			       source->path, version, PK_MERGE_FORMAT_VERSION);
	return 0;
}

int pk_record_read(struct pk_merge *job, struct pk_source *source, struct pk_reader *reader,
		   struct pk_error *err)
{
	int r = pk_reader_enter(reader, '{', err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0) {
		if (pk_span_is(pk_reader_key(reader), "version"))
			r = read_version(source, reader, err);
		else if (pk_span_is(pk_reader_key(reader), "inputs"))
			r = read_entries(job, source, reader, err);
		else
			r = pk_reader_skip(reader, 0, err);
	}
	return r;
}
