/* SPDX-License-Identifier: MIT */
/* The processes and tracks that a reader names, and how they become the source's. */
#include <stdlib.h>

#include "libtrace/input/emit.h"
#include "libtrace/io/bounds.h"

static ssize_t find_process(struct pk_new_tracks *tracks, const char *key)
{
	size_t count = tracks->process_keys.count;

	if (PK_GROW(tracks->processes, tracks->process_capacity, count + 1) < 0)
		return -ENOMEM;
	tracks->processes[count] = (struct pk_new_process){ 0 };
	return pk_names_add(&tracks->process_keys, key, strlen(key));
}

#define PID_KEY "\"pid\":"
#define TID_KEY ",\"tid\":"

static struct pk_new_track track_at(char *place, size_t pid_len, uint32_t process)
{
	struct pk_new_track track = { place, strlen(place), .process = process };

	track.pid = (struct pk_span){ place + strlen(PID_KEY), pid_len + strlen("\"\"") };
	if (*pk_span_end(track.pid))
		track.tid = pk_span_of(pk_span_end(track.pid) + strlen(TID_KEY));
	return track;
}

static int add_track(struct pk_new_tracks *tracks, bool has_thread)
{
	const char *pid = tracks->key.data, *tid = pid + strlen(pid) + 1;
	char *place = has_thread ? pk_format(PID_KEY "\"%s\"" TID_KEY "\"%s\"", pid, tid)
				 : pk_format(PID_KEY "\"%s\"", pid);
	ssize_t process = find_process(tracks, pid), number = -ENOMEM;

	if (place && process >= 0 &&
	    PK_GROW(tracks->list, tracks->capacity, tracks->keys.count + 1) == 0)
		number = pk_names_add(&tracks->keys, tracks->key.data, tracks->key.len);
	if (number < 0)
		free(place);
	else
		tracks->list[number] = track_at(place, strlen(pid), (uint32_t)process);
	return (int)number;
}

int pk_emit_track(struct pk_emitter *emitter, struct pk_span process, struct pk_span thread,
		  struct pk_error *err)
{
	struct pk_new_tracks *tracks = &emitter->tracks;
	struct pk_buf *key = &tracks->key;
	int number;

	key->len = 0;
	pk_buf_add_escaped_bytes(key, process.at, process.len);
	pk_buf_add(key, "", 1);
	if (thread.at)
		pk_buf_add_escaped_bytes(key, thread.at, thread.len);
	else
		pk_buf_puts(key, PK_ABSENT_KEY);
	if (key->failed)
		return pk_fail_nomem(err);
	number = (int)pk_names_find(&tracks->keys, key->data, key->len);
	if (number < 0 && tracks->keys.count >= PK_MAX_TRACKS)
		return pk_fail(err, -E2BIG, "%s: more than the limit of %d pairs of pid and tid",
			       emitter->source->path, PK_MAX_TRACKS);
	if (number < 0)
		number = add_track(tracks, thread.at);
	return number < 0 ? pk_fail_nomem(err) : number;
}

static struct pk_recent_alias *recent_slot(struct pk_new_tracks *tracks,
					   const struct pk_track_alias *alias)
{
	return &tracks->recent[(alias->kind + alias->device + alias->thread) %
			       PK_COUNT(tracks->recent)];
}

int pk_emit_find_track(struct pk_emitter *emitter, const struct pk_track_alias *alias)
{
	struct pk_new_tracks *tracks = &emitter->tracks;
	struct pk_recent_alias *recent = recent_slot(tracks, alias);
	ssize_t number;

	if (recent->track_plus_one && memcmp(&recent->alias, alias, sizeof(*alias)) == 0)
		return recent->track_plus_one - 1;
	number = pk_names_find(&tracks->aliases, alias, sizeof(*alias));
	if (number < 0)
		return -ENOENT;
	*recent = (struct pk_recent_alias){ *alias, tracks->aliased[number] + 1 };
	return tracks->aliased[number];
}

void pk_emit_alias_track(struct pk_emitter *emitter, int track, const struct pk_track_alias *alias)
{
	struct pk_new_tracks *tracks = &emitter->tracks;
	ssize_t number =
		PK_GROW(tracks->aliased, tracks->alias_capacity, tracks->aliases.count + 1);

	recent_slot(tracks, alias)->track_plus_one = 0;
	if (number == 0)
		number = pk_names_add(&tracks->aliases, alias, sizeof(*alias));
	if (number < 0)
		emitter->failed = true;
	else
		tracks->aliased[number] = track;
}

static struct pk_new_process *process_of(struct pk_emitter *emitter, int track)
{
	return &emitter->tracks.processes[emitter->tracks.list[track].process];
}

static void set_name(struct pk_emitter *emitter, char **name, struct pk_span text)
{
	struct pk_buf escaped = { 0 };

	if (!text.len)
		return;
	pk_buf_add_escaped_bytes(&escaped, text.at, text.len);
	free(*name);
	*name = pk_buf_take(&escaped);
	emitter->failed |= !*name;
}

void pk_emit_track_name(struct pk_emitter *emitter, int track, struct pk_span name)
{
	set_name(emitter, &emitter->tracks.list[track].name, name);
}

void pk_emit_process_name(struct pk_emitter *emitter, int track, struct pk_span name)
{
	set_name(emitter, &process_of(emitter, track)->name, name);
}

void pk_emit_track_order(struct pk_emitter *emitter, int track, int64_t order)
{
	emitter->tracks.list[track].order = order;
	process_of(emitter, track)->has_ordered_tracks = true;
}

void pk_emit_process_order(struct pk_emitter *emitter, int track, int64_t order)
{
	process_of(emitter, track)->order = order;
}

void pk_emit_track_is_flat(struct pk_emitter *emitter, int track)
{
	emitter->tracks.list[track].is_flat = true;
}

void pk_emit_process_rank(struct pk_emitter *emitter, int track, int64_t rank)
{
	process_of(emitter, track)->rank = rank;
	process_of(emitter, track)->has_rank = rank >= 0;
}

void pk_emit_process_worker(struct pk_emitter *emitter, int track, uint32_t worker)
{
	process_of(emitter, track)->worker = worker;
	process_of(emitter, track)->has_worker = true;
}

void pk_emit_rank(struct pk_emitter *emitter, int64_t rank)
{
	emitter->tracks.rank = rank;
	emitter->tracks.has_rank = rank >= 0;
}

struct declaration {
	struct pk_emitter *emitter;
	struct pk_names owners; /* numbered as the source's traces are */
	int64_t default_rank;
	size_t sorted_count, event_count;
};

/* Where only one rank is known, the file's other processes are that rank's. */
static int64_t default_rank(const struct pk_new_tracks *tracks)
{
	int64_t rank = -1;

	if (tracks->has_rank)
		return tracks->rank;
	for (size_t i = 0; i < tracks->keys.count; i++) {
		const struct pk_new_process *process = &tracks->processes[tracks->list[i].process];

		if (!tracks->list[i].is_used || !process->has_rank)
			continue;
		if (rank >= 0 && rank != process->rank)
			return -1;
		rank = process->rank;
	}
	return rank;
}

static ssize_t trace_of(struct declaration *d, const struct pk_new_process *process)
{
	struct pk_source *source = d->emitter->source;
	bool is_apart = !process->has_rank && process->has_worker;
	int64_t rank = process->has_rank ? process->rank : is_apart ? -1 : d->default_rank;
	const int64_t owner[] = { rank, is_apart ? (int64_t)process->worker : -1 };
	ssize_t number = pk_names_add(&d->owners, owner, sizeof(owner));

	if (number != (ssize_t)source->trace_count)
		return number;
	if (!pk_source_add_trace(source, strdup(source->path)))
		return -ENOMEM;
	source->traces[number].rank = rank;
	return number;
}

static int declare_process(struct declaration *d, uint32_t number)
{
	struct pk_new_tracks *tracks = &d->emitter->tracks;
	struct pk_new_process *given = &tracks->processes[number];
	const char *key = pk_names_get(&tracks->process_keys, number, NULL);
	ssize_t trace = trace_of(d, given);
	ssize_t process = pk_source_process(d->emitter->source, key, strlen(key));

	if (trace < 0 || process < 0)
		return -ENOMEM;
	d->emitter->source->processes[process].trace_number = (size_t)trace;
	d->emitter->source->processes[process].name = given->name;
	given->name = NULL;
	return 0;
}

static struct pk_buf *open_metadata(struct declaration *d, const struct pk_new_track *track,
				    const char *name)
{
	struct pk_buf *text = &d->emitter->trace.tail;

	pk_buf_printf(text,
		      "%s{\"ph\":\"M\",%s,\"name\":\"%s\",\"args\":", d->event_count++ ? ",\n" : "",
		      track->place, name);
	return text;
}

/* The plan numbers tracks in the order in which the source learns of them. */
static int declare_track(struct declaration *d, uint32_t number)
{
	struct pk_new_tracks *tracks = &d->emitter->tracks;
	const struct pk_new_track *emitted = &tracks->list[number];
	size_t len;
	const char *key = pk_names_get(&tracks->keys, number, &len);
	ssize_t track = pk_source_track(d->emitter->source, key, len);

	if (track < 0)
		return -ENOMEM;
	d->emitter->source->tracks[track].is_flat = emitted->is_flat;
	if (emitted->tid.len && emitted->name)
		pk_buf_printf(open_metadata(d, emitted, "thread_name"), "{\"name\":\"%s\"}}",
			      emitted->name);
	if (emitted->tid.len && tracks->processes[emitted->process].has_ordered_tracks)
		pk_buf_printf(open_metadata(d, emitted, "thread_sort_index"),
			      "{\"sort_index\":%zu}}", d->sorted_count++);
	return 0;
}

struct placed_track {
	int64_t process_order, order;
	uint32_t process, number;
};

static int by_place(const void *a, const void *b)
{
	const struct placed_track *left = a, *right = b;
	int order = PK_COMPARE(left->process_order, right->process_order);

	order = order ? order : PK_COMPARE(left->process, right->process);
	order = order ? order : PK_COMPARE(left->order, right->order);
	return order ? order : PK_COMPARE(left->number, right->number);
}

static size_t list_used(const struct pk_new_tracks *tracks, struct placed_track *used)
{
	size_t count = 0;

	for (uint32_t i = 0; i < tracks->keys.count; i++) {
		const struct pk_new_track *track = &tracks->list[i];

		if (track->is_used)
			used[count++] =
				(struct placed_track){ tracks->processes[track->process].order,
						       track->order, track->process, i };
	}
	qsort(used, count, sizeof(*used), by_place);
	return count;
}

static int declare_placed(struct declaration *d, const struct placed_track *track,
			  bool opens_process, struct pk_error *err)
{
	struct pk_emitter *emitter = d->emitter;
	int r = opens_process ? declare_process(d, track->process) : 0;

	if (r == 0)
		r = declare_track(d, track->number);
	return r < 0 ? pk_fail_nomem(err)
		     : pk_spooled_spill(&emitter->trace, emitter->env->spool, err);
}

int pk_emit_declare_tracks(struct pk_emitter *emitter, struct pk_error *err)
{
	struct declaration d = { emitter, .default_rank = default_rank(&emitter->tracks) };
	struct placed_track *used = calloc(emitter->tracks.keys.count + 1, sizeof(*used));
	size_t count;
	int r = 0;

	if (!used)
		return pk_fail_nomem(err);
	pk_buf_puts(&emitter->trace.tail, "{\"traceEvents\":[");
	count = list_used(&emitter->tracks, used);
	if (!count && trace_of(&d, &(struct pk_new_process){ 0 }) < 0)
		r = pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < count; i++)
		r = declare_placed(&d, &used[i], !i || used[i].process != used[i - 1].process, err);
	pk_names_free(&d.owners);
	free(used);
	return r;
}

void pk_new_tracks_free(struct pk_new_tracks *tracks)
{
	for (size_t i = 0; i < tracks->keys.count; i++) {
		free(tracks->list[i].place);
		free(tracks->list[i].name);
	}
	for (size_t i = 0; i < tracks->process_keys.count; i++)
		free(tracks->processes[i].name);
	pk_names_free(&tracks->keys);
	pk_names_free(&tracks->process_keys);
	pk_names_free(&tracks->aliases);
	pk_buf_free(&tracks->key);
	free(tracks->list);
	free(tracks->processes);
	free(tracks->aliased);
}
