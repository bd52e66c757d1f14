/* SPDX-License-Identifier: MIT */
#include "libtrace/model/record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/model/job_info.h"

/* Only a drift needs version 2, so the first release reads all other merges. */
void pk_record_start(struct pk_buf *text, bool has_drift)
{
	pk_buf_printf(text, "{\"version\":%d,\"inputs\":[", has_drift ? 2 : 1);
}

/* What lets a later merge tell whether it meets this trace a second time. */
static void add_identity(struct pk_buf *text, const struct pk_record_entry *entry)
{
	const struct pk_trace *trace = entry->trace;

	if (trace->fingerprint)
		pk_buf_printf(text, ",\"fingerprint\":\"%016" PRIx64 "\"", trace->fingerprint);
	if (!entry->is_cut && pk_trace_is_whole(trace))
		return;
	pk_buf_puts(text, ",\"cut\":true");
	if (entry->is_thinned || trace->thinning == PK_THINNED)
		pk_buf_puts(text, ",\"thinned\":true");
	else if (trace->thinning == PK_NOT_THINNED)
		pk_buf_puts(text, ",\"thinned\":false");
}

int pk_record_add(const struct pk_env *env, struct pk_buf *text,
		  const struct pk_record_entry *entry, bool is_first, struct pk_error *err)
{
	const struct pk_merge_input *info = entry->info;
	int r;

	pk_buf_printf(text, "%s\n{\"path\":\"", is_first ? "" : ",");
	pk_buf_add_escaped(text, info->path);
	pk_buf_puts(text, "\",\"label\":\"");
	pk_buf_add_escaped(text, info->label);
	pk_buf_puts(text, entry->label_given ? "\",\"label_given\":true" : "\"");
	add_identity(text, entry);
	if (info->rank >= 0)
		pk_buf_printf(text, ",\"rank\":%" PRId64, info->rank);
	pk_buf_puts(text, entry->rank_is_from_path ? ",\"rank_from_path\":true" : "");
	if (entry->drift.ppb)
		pk_buf_printf(text, ",\"drift_ppb\":%" PRId64 ",\"drift_pivot_ns\":%" PRId64,
			      entry->drift.ppb, entry->drift.pivot);
	if (entry->trace->world_size > 0)
		pk_buf_printf(text, ",\"world_size\":%" PRId64, entry->trace->world_size);
	if (entry->trace->group_count > 1)
		pk_buf_printf(text, ",\"group_count\":%" PRId64, entry->trace->group_count);
	pk_buf_printf(text, ",\"offset_ns\":%" PRId64 ",\"pids\":[", info->offset_ns);
	pk_buf_add(text, entry->pids.at, entry->pids.len);
	pk_buf_puts(text, "],\"metadata\":{");
	r = pk_spooled_append_to(&entry->trace->metadata, env->spool, text, err);
	pk_buf_puts(text, "}}");
	return r;
}

void pk_record_add_further_track(struct pk_buf *further_tracks, uint32_t pid, uint32_t tid,
				 const uint32_t *first_tid)
{
	pk_buf_printf(further_tracks, "%s[%" PRIu32 ",%" PRIu32, further_tracks->len ? "," : "",
		      pid, tid);
	if (first_tid)
		pk_buf_printf(further_tracks, ",%" PRIu32, *first_tid);
	pk_buf_puts(further_tracks, "]");
}

void pk_record_end(struct pk_buf *text, const struct pk_source *const *sources, size_t count,
		   struct pk_span further_tracks)
{
	size_t merges = 0;

	for (size_t i = 0; i < count; i++) {
		if (!sources[i]->is_merge)
			continue;
		pk_buf_puts(text, merges++ ? ",\"" : "],\n\"merges\":[\"");
		pk_buf_add_escaped(text, sources[i]->path);
		pk_buf_puts(text, "\"");
	}
	if (further_tracks.len) {
		pk_buf_puts(text, "],\n\"further_tracks\":[");
		pk_buf_add(text, further_tracks.at, further_tracks.len);
	}
	pk_buf_puts(text, "]}");
}

static int malformed(struct pk_reader *reader)
{
	return pk_reader_refusal(reader, PK_BROKEN,
				 "the value before this place does not belong in a profkit record",
				 0);
}

/* These return 1 if the value has the right form, 0 if not, or -ENOMEM. */
static int take_text(char **text, struct pk_span value, bool unescape)
{
	struct pk_span inner = pk_unquoted(value);

	if (!pk_span_opens_with(value, '"'))
		return 0;
	free(*text);
	*text = unescape ? pk_unescape(inner) : strndup(inner.at, inner.len);
	return *text ? 1 : -ENOMEM;
}

/* One in a form that this release does not know is as good as none. */
static uint64_t fingerprint_of(struct pk_span value)
{
	struct pk_span digits = pk_unquoted(value);
	uint64_t fingerprint = 0;

	for (size_t i = 0; i < digits.len; i++) {
		if (digits.len != 2 * sizeof(fingerprint) || pk_hex_value(digits.at[i]) < 0)
			return 0;
		fingerprint = fingerprint << 4 | (unsigned)pk_hex_value(digits.at[i]);
	}
	return fingerprint;
}

static int take_pids(struct pk_source *source, struct pk_span pids)
{
	for (struct pk_walk walk = pk_walk_start(pids); pk_walk_next(&walk);) {
		uint64_t pid;
		ssize_t process;

		if (!pk_is_plain_number(walk.value, INT32_MAX, &pid))
			return 0;
		process = pk_source_process(source, walk.value.at, walk.value.len);
		if (process < 0)
			return -ENOMEM;
		source->processes[process].trace_number = source->trace_count - 1;
	}
	return pk_span_opens_with(pids, '[');
}

/* Keys that this release does not know are passed over. */
static int take_member(const struct pk_env *env, struct pk_source *source, struct pk_span key,
		       struct pk_span value)
{
	struct pk_trace *trace = &source->traces[source->trace_count - 1];

	if (pk_span_is(key, "path"))
		return take_text(&trace->path, value, true);
	if (pk_span_is(key, "label"))
		return take_text(&trace->old_label, value, false);
	if (pk_span_is(key, "pids"))
		return take_pids(source, value);
	if (pk_span_is(key, "rank"))
		return pk_span_i64(value, &trace->rank);
	/* It follows the rank. Whether paths can be trusted is judged anew, on those of all inputs.
	 */
	if (pk_span_is(key, "rank_from_path") && *value.at == 't')
		trace->rank = -1;
	if (pk_span_is(key, "drift_ppb"))
		return pk_span_i64(value, &trace->drift.ppb) &&
		       llabs(trace->drift.ppb) < PK_BILLION;
	if (pk_span_is(key, "drift_pivot_ns"))
		return pk_span_i64(value, &trace->drift.pivot);
	if (pk_span_is(key, "world_size"))
		return pk_span_i64(value, &trace->world_size);
	if (pk_span_is(key, "group_count"))
		return pk_span_i64(value, &trace->group_count);
	/* The first release kept those two in the metadata alone. */
	if (pk_span_is(key, "metadata") && !trace->world_size && !trace->group_count &&
	    pk_read_job_info(trace, pk_span_member(value, "distributedInfo")) < 0)
		return -ENOMEM;
	if (pk_span_is(key, "offset_ns"))
		return pk_span_i64(value, &trace->offset_ns);
	if (pk_span_is(key, "fingerprint"))
		trace->fingerprint = fingerprint_of(value);
	if (pk_span_is(key, "cut") && *value.at == 't') {
		trace->is_cut = true;
		trace->thinning = PK_MAYBE_THINNED;
	}
	if (pk_span_is(key, "thinned"))
		trace->thinning = *value.at == 't' ? PK_THINNED : PK_NOT_THINNED;
	if (pk_span_is(key, "label_given"))
		trace->label_given = *value.at == 't';
	if (!pk_span_is(key, "metadata") || pk_env_has(env, PK_MERGE_STRIP_METADATA))
		return 1;
	if (*value.at != '{' || trace->metadata.size)
		return 0;
	pk_buf_add(&trace->metadata.tail, value.at + 1, value.len - 2);
	return 1;
}

static int read_member(const struct pk_env *env, struct pk_source *source, struct pk_reader *reader,
		       struct pk_error *err)
{
	struct pk_span value;
	int r = pk_reader_value(reader, PK_METADATA_DEPTH - 1, &value, err);

	if (r < 0)
		return r;
	r = take_member(env, source, pk_reader_key(reader), value);
	if (r <= 0)
		return r < 0 ? pk_fail_nomem(err) : malformed(reader);
	return pk_spooled_finish(&source->traces[source->trace_count - 1].metadata, env->spool,
				 err);
}

static int read_entry(const struct pk_env *env, struct pk_source *source, struct pk_reader *reader,
		      struct pk_error *err)
{
	struct pk_trace *trace = pk_source_add_trace(source, strdup(source->path));
	int r = trace ? pk_reader_enter(reader, '{', err) : pk_fail_nomem(err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0)
		r = read_member(env, source, reader, err);
	return r;
}

static int read_entries(const struct pk_env *env, struct pk_source *source,
			struct pk_reader *reader, struct pk_error *err)
{
	int r = pk_reader_enter(reader, '[', err);

	while (r == 0 && (r = pk_reader_next(reader, ']', err)) > 0)
		r = read_entry(env, source, reader, err);
	return r;
}

static int read_merges(struct pk_source *source, struct pk_reader *reader, struct pk_error *err)
{
	struct pk_span list;
	char *path = NULL;
	int r = pk_reader_value(reader, 0, &list, err);

	if (r < 0)
		return r;
	for (struct pk_walk walk = pk_walk_start(list); r >= 0 && pk_walk_next(&walk);) {
		r = take_text(&path, walk.value, true);
		if (r > 0 && pk_names_add(&source->merges_read, path, strlen(path)) < 0)
			r = -ENOMEM;
	}
	free(path);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

/* A cut may have left nothing of either track. */
static void join_tracks(struct pk_source *source, struct pk_span entry, struct pk_buf *key)
{
	struct pk_walk walk = pk_walk_start(entry);
	struct pk_span numbers[3] = { 0 };
	ssize_t tracks[2];

	for (size_t i = 0; i < PK_COUNT(numbers) && pk_walk_next(&walk); i++)
		numbers[i] = walk.value;
	for (size_t i = 0; i < PK_COUNT(tracks); i++) {
		pk_track_key(key, numbers[0], numbers[1 + i]);
		tracks[i] =
			key->failed ? -1 : pk_names_find(&source->track_keys, key->data, key->len);
	}
	if (tracks[0] >= 0 && tracks[1] >= 0)
		source->tracks[tracks[0]].first_track = source->tracks[tracks[1]].first_track;
}

static int read_further_tracks(struct pk_source *source, struct pk_reader *reader,
			       struct pk_error *err)
{
	struct pk_buf key = { 0 };
	struct pk_span entry;
	int r = pk_reader_enter(reader, '[', err);

	while (r == 0 && (r = pk_reader_next(reader, ']', err)) > 0 &&
	       (r = pk_reader_value(reader, 0, &entry, err)) == 0)
		join_tracks(source, entry, &key);
	if (key.failed)
		r = pk_fail_nomem(err);
	pk_buf_free(&key);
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

int pk_record_read(const struct pk_env *env, struct pk_source *source, struct pk_reader *reader,
		   struct pk_error *err)
{
	int r = pk_reader_enter(reader, '{', err);

	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0) {
		if (pk_span_is(pk_reader_key(reader), "version"))
			r = read_version(source, reader, err);
		else if (pk_span_is(pk_reader_key(reader), "inputs"))
			r = read_entries(env, source, reader, err);
		else if (pk_span_is(pk_reader_key(reader), "merges"))
			r = read_merges(source, reader, err);
		else if (pk_span_is(pk_reader_key(reader), "further_tracks"))
			r = read_further_tracks(source, reader, err);
		else
			r = pk_reader_skip(reader, 0, err);
	}
	return r;
}
