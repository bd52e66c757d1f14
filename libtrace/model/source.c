/* SPDX-License-Identifier: MIT */
#include "libtrace/model/source.h"

#include <errno.h>
#include <stdlib.h>

#include "common/text.h"

static void add_key_half(struct pk_buf *key, struct pk_span value)
{
	struct pk_span text =
		value.at ? pk_plain_text(value) : (struct pk_span){ PK_ABSENT_KEY, 1 };

	pk_buf_add(key, text.at, text.len);
}

void pk_track_key(struct pk_buf *key, struct pk_span pid, struct pk_span tid)
{
	key->len = 0;
	add_key_half(key, pid);
	pk_buf_add(key, "", 1);
	add_key_half(key, tid);
}

const char *pk_track_tid_key(const struct pk_source *source, size_t track)
{
	const char *key = pk_names_get(&source->track_keys, track, NULL);

	return key + strlen(key) + 1;
}

bool pk_is_plain_number(struct pk_span text, uint64_t most, uint64_t *number)
{
	return pk_parse_u64(text.at, text.len, number) && *number <= most &&
	       (text.at[0] != '0' || text.len == 1);
}

ssize_t pk_source_process(struct pk_source *source, const char *key, size_t len)
{
	size_t count = source->process_keys.count;
	ssize_t number;

	if (PK_GROW(source->processes, source->process_capacity, count + 1) < 0)
		return -ENOMEM;
	number = pk_names_add(&source->process_keys, key, len);
	if (number == (ssize_t)count)
		source->processes[number] = (struct pk_process){ .trace_number = SIZE_MAX,
								 .sort_index = INT64_MAX,
								 .device = -1 };
	return number;
}

ssize_t pk_source_track(struct pk_source *source, const char *key, size_t len)
{
	size_t count = source->track_keys.count;
	ssize_t process = pk_source_process(source, key, strlen(key)), number;

	if (process < 0 || PK_GROW(source->tracks, source->track_capacity, count + 1) < 0)
		return -ENOMEM;
	number = pk_names_add(&source->track_keys, key, len);
	if (number == (ssize_t)count)
		source->tracks[number] = (struct pk_track){ .seen = PK_NO_ACTIVITY,
							    .process = (uint32_t)process,
							    .first_track = (uint32_t)number };
	return number;
}

struct pk_trace *pk_source_add_trace(struct pk_source *source, char *path)
{
	if (!path || PK_GROW(source->traces, source->trace_capacity, source->trace_count + 1) < 0) {
		free(path);
		return NULL;
	}
	source->traces[source->trace_count] = (struct pk_trace){
		.source = source,
		.path = path,
		.rank = -1,
		.seen = PK_NO_ACTIVITY,
		.anchor = PK_NO_INTERVAL,
	};
	return &source->traces[source->trace_count++];
}

int pk_source_complete(struct pk_source *source)
{
	/* A process that an earlier merge's record does not list, as in a truncated file. */
	size_t stray = source->is_merge ? source->trace_count : 0;

	for (size_t i = 0; i < source->process_keys.count; i++) {
		struct pk_process *process = &source->processes[i];

		process->key = pk_names_get(&source->process_keys, i, NULL);
		if (process->trace_number >= source->trace_count)
			process->trace_number = stray;
		if (process->trace_number == source->trace_count &&
		    !pk_source_add_trace(source, strdup(source->path)))
			return -ENOMEM;
	}
	for (size_t i = 0; i < source->track_keys.count; i++) {
		const struct pk_process *process = &source->processes[source->tracks[i].process];

		pk_activity_add(&source->traces[process->trace_number].seen,
				source->tracks[i].seen);
	}
	return 0;
}

static void free_trace(struct pk_trace *trace)
{
	free(trace->path);
	free(trace->old_label);
	free(trace->steps);
	pk_spooled_free(&trace->metadata);
}

void pk_source_drop_traces(struct pk_source *source)
{
	while (source->trace_count)
		free_trace(&source->traces[--source->trace_count]);
}

static void free_timeline(struct pk_source *source)
{
	for (size_t i = 0; i < source->device_count; i++)
		free(source->devices[i].name);
	free(source->devices);
	pk_row_table_free(&source->timeline.slices);
	pk_row_table_free(&source->timeline.work);
	pk_row_table_free(&source->timeline.flows);
	pk_row_table_free(&source->timeline.async_spans);
	pk_row_table_free(&source->timeline.details);
	pk_row_table_free(&source->timeline.texts);
	pk_calls_free(&source->calls);
}

void pk_source_free(struct pk_source *source)
{
	pk_source_drop_traces(source);
	for (size_t i = 0; i < source->process_keys.count; i++) {
		free(source->processes[i].name);
		free(source->processes[i].labels);
		free(source->processes[i].steps);
	}
	for (size_t i = 0; i < source->track_keys.count; i++)
		free(source->tracks[i].name);
	for (size_t i = 0; i < source->loss_count; i++)
		free(source->losses[i].message);
	pk_names_free(&source->process_keys);
	pk_names_free(&source->track_keys);
	pk_names_free(&source->merges_read);
	pk_names_free(&source->notes);
	pk_tally_free(&source->unshown);
	pk_id_pages_free(&source->ids);
	pk_spooled_free(&source->store.copy);
	pk_spooled_free(&source->frames);
	free_timeline(source);
	free(source->traces);
	free(source->processes);
	free(source->tracks);
	free(source->checkpoints.list);
	free(source->blocks);
	free(source->emitted_tracks);
	free(source->hidden);
	free(source->losses);
	free(source->path);
	free(source);
}

struct pk_source *pk_sources_add(struct pk_sources *sources, char *path, bool named)
{
	struct pk_source *source = path ? calloc(1, sizeof(*source)) : NULL;

	if (!source || pk_grow(&sources->list, &sources->capacity, sources->count + 1,
			       sizeof(struct pk_source *)) < 0) {
		free(source);
		free(path);
		return NULL;
	}
	source->store.name = source->path = path;
	source->named = named;
	return sources->list[sources->count++] = source;
}

void pk_sources_free(struct pk_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		pk_source_free(sources->list[i]);
	free(sources->list);
}

void pk_source_set_other(struct pk_source *source, const char *looks_like)
{
	source->content = PK_CONTENT_OTHER;
	source->looks_like = looks_like;
}

void pk_source_give_fingerprints(struct pk_source *source, uint64_t first)
{
	for (size_t i = 0; !source->is_merge && i < source->trace_count; i++)
		source->traces[i].fingerprint = first + i;
}

size_t pk_trace_steps_begun(const struct pk_trace *trace, int64_t time)
{
	size_t low = 0, high = trace->step_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (trace->steps[middle].time.start <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
