/* SPDX-License-Identifier: MIT */
/*
 * Tracks, and the tracks that they become. A thread's track is that thread's track. Any other is a
 * track of its process under the names that lead to it, so tracks of one name share a track.
 */
#include <inttypes.h>

#include "libtrace/input/protobuf/perfetto.h"
#include "libtrace/io/bounds.h"

/* Parents can form a circle. */
#define MOST_ANCESTORS 32

ssize_t pk_pf_track(struct pk_perfetto *pf, const struct pk_pf_track_key *key, struct pk_error *err)
{
	const uint64_t whole_key[] = { pf->recording, key->kind, key->scope, key->id };
	size_t count = pf->track_keys.count;
	ssize_t number;

	if (count > PK_MAX_TRACKS)
		return pk_fail(err, -E2BIG, "%s: more than the limit of %d tracks",
			       pf->emitter->source->path, PK_MAX_TRACKS);
	if (PK_GROW(pf->tracks, pf->track_capacity, count + 1) < 0)
		return pk_fail_nomem(err);
	pf->tracks[count] = (struct pk_pf_track){ key->kind, pf->origin, .track = -1 };
	number = pk_names_add(&pf->track_keys, whole_key, sizeof(whole_key));
	return number < 0 ? pk_fail_nomem(err) : number;
}

ssize_t pk_pf_track_of_uuid(struct pk_perfetto *pf, uint64_t uuid, struct pk_error *err)
{
	return pk_pf_track(pf, &(struct pk_pf_track_key){ PK_PF_PLAIN, 0, uuid }, err);
}

int pk_pf_name_track(struct pk_perfetto *pf, size_t track, struct pk_span name,
		     struct pk_error *err)
{
	ssize_t number;

	if (!name.len)
		return 0;
	number = pk_names_add(&pf->texts, name.at, name.len);
	if (number < 0)
		return pk_fail_nomem(err);
	pf->tracks[track].name = (uint32_t)number + 1;
	return 0;
}

static struct pk_span name_of(const struct pk_perfetto *pf, const struct pk_pf_track *track)
{
	struct pk_span name = { 0 };

	if (track->name)
		name.at = pk_names_get(&pf->texts, track->name - 1, &name.len);
	return name;
}

/* Returns the name that the field gives, if any. A process's command line is not read. */
static struct pk_span describe(struct pk_perfetto *pf, struct pk_pf_track *track,
			       const struct pk_wire_field *field)
{
	switch (field->number) {
	case PF_TRACK_NAME:
	case PF_TRACK_STATIC_NAME:
	case PF_TRACK_ATRACE_NAME:
		return field->bytes;
	case PF_TRACK_PROCESS:
		track->kind = track->kind == PK_PF_THREAD ? PK_PF_THREAD : PK_PF_PROCESS;
		track->pid = (int32_t)pk_pf_find(pf, field->bytes, PF_PROCESS_PID).value;
		return pk_pf_find(pf, field->bytes, PF_PROCESS_NAME).bytes;
	case PF_TRACK_ROW_OF_THREAD:
	case PF_TRACK_THREAD:
		if (field->number == PF_TRACK_ROW_OF_THREAD)
			track->name = 0;
		track->kind = PK_PF_THREAD;
		track->pid = (int32_t)pk_pf_find(pf, field->bytes, PF_THREAD_PID).value;
		track->tid = (int64_t)pk_pf_find(pf, field->bytes, PF_THREAD_TID).value;
		return pk_pf_find(pf, field->bytes, PF_THREAD_NAME).bytes;
	case PF_TRACK_COUNTER:
		track->multiplier =
			(int64_t)pk_pf_find(pf, field->bytes, PF_COUNTER_MULTIPLIER).value;
		track->is_delta = pk_pf_find(pf, field->bytes, PF_COUNTER_IS_DELTA).value;
		break;
	case PF_TRACK_RANK:
		track->rank = (int32_t)field->value;
		track->has_rank = true;
		break;
	default:
		break;
	}
	return (struct pk_span){ 0 };
}

/* A track may be described again, which adds to what is known and takes nothing away. */
int pk_pf_describe_track(struct pk_perfetto *pf, struct pk_span descriptor, struct pk_error *err)
{
	uint64_t parent_uuid = pk_pf_find(pf, descriptor, PF_TRACK_PARENT).value;
	ssize_t number =
		pk_pf_track_of_uuid(pf, pk_pf_find(pf, descriptor, PF_TRACK_UUID).value, err);
	ssize_t parent =
		number < 0 || !parent_uuid ? number : pk_pf_track_of_uuid(pf, parent_uuid, err);
	int r = (int)PK_MIN(parent, 0);

	if (r < 0 || pf->malformed)
		return r;
	if (parent != number)
		pf->tracks[number].parent = (uint32_t)parent + 1;
	for (struct pk_wire walk = pk_pf_walk(pf, descriptor); r == 0 && pk_wire_next(&walk);)
		r = pk_pf_name_track(pf, (size_t)number,
				     describe(pf, &pf->tracks[number], &walk.field), err);
	return r;
}

/* The thread or process that the track lies under, or else the topmost track. */
static const struct pk_pf_track *owner_of(const struct pk_perfetto *pf,
					  const struct pk_pf_track *track)
{
	for (int i = 0; i < MOST_ANCESTORS && track->parent &&
			(track->kind == PK_PF_PLAIN || track->kind == PK_PF_ASYNC);
	     i++)
		track = &pf->tracks[track->parent - 1];
	return track;
}

static void add_path(const struct pk_perfetto *pf, const struct pk_pf_track *track, int depth,
		     struct pk_buf *path)
{
	struct pk_span name = name_of(pf, track);

	if (track->kind == PK_PF_PROCESS)
		return;
	if (track->kind == PK_PF_PLAIN && track->parent && depth < MOST_ANCESTORS)
		add_path(pf, &pf->tracks[track->parent - 1], depth + 1, path);
	if (path->len && name.len)
		pk_buf_puts(path, " / ");
	pk_buf_add(path, name.at, name.len);
	if (track->kind == PK_PF_THREAD)
		pk_buf_printf(path, "%s %" PRId64, name.len ? "" : "tid", track->tid);
}

struct pk_span pk_pf_track_name(struct pk_perfetto *pf, size_t number)
{
	const struct pk_pf_track *track = &pf->tracks[number];

	pf->scratch.len = 0;
	add_path(pf, track, 0, &pf->scratch);
	if (!pf->scratch.len)
		pk_buf_puts(&pf->scratch, track->kind == PK_PF_PROCESS ? "process" : "unnamed");
	return (struct pk_span){ pf->scratch.data, pf->scratch.len };
}

/* Equal pids of two machines or recordings stay apart. */
static void add_process_key(const struct pk_perfetto *pf, const struct pk_pf_track *track,
			    int64_t gpu, struct pk_buf *key)
{
	const struct pk_pf_track *owner = owner_of(pf, track);

	/* rocprofv3 counts CPUs among its agents, and the file does not say how many there are. */
	if (gpu >= 0)
		pk_buf_printf(key, "GPU (agent %" PRId64 ")", gpu);
	else if (owner->kind == PK_PF_QUEUE)
		pk_buf_printf(key, "GPU %" PRId32, owner->pid);
	else if (owner->kind == PK_PF_PROCESS || owner->kind == PK_PF_THREAD)
		pk_buf_printf(key, "%s%" PRId32, owner->origin ? "pid " : "", owner->pid);
	else
		pk_buf_puts(key, "global");
	if (owner->origin)
		pk_buf_printf(key, " (part %" PRIu32 ")", owner->origin + 1);
}

static int open_track(struct pk_perfetto *pf, size_t number, int64_t gpu, bool has_thread,
		      struct pk_error *err)
{
	const struct pk_pf_track *track = &pf->tracks[number];
	struct pk_buf *process = &pf->record, *thread = &pf->scratch;
	int emitted;

	process->len = thread->len = 0;
	add_process_key(pf, track, gpu, process);
	if (track->kind == PK_PF_THREAD)
		pk_buf_printf(thread, "%" PRId64, track->tid);
	else
		pk_pf_track_name(pf, number);
	if (process->failed || thread->failed)
		return pk_fail_nomem(err);
	emitted = pk_emit_track(pf->emitter, (struct pk_span){ process->data, process->len },
				(struct pk_span){ has_thread ? thread->data : NULL, thread->len },
				err);
	if (emitted < 0 || !has_thread)
		return emitted;
	if (track->kind == PK_PF_THREAD)
		pk_emit_track_name(pf->emitter, emitted, name_of(pf, track));
	if (track->has_rank && track->kind != PK_PF_PROCESS)
		pk_emit_track_order(pf->emitter, emitted, track->rank);
	return emitted;
}

int pk_pf_emitted_track(struct pk_perfetto *pf, size_t number, int64_t gpu, struct pk_error *err)
{
	struct pk_pf_track *track = &pf->tracks[number];

	if (track->track < 0 || track->gpu != gpu) {
		track->track = open_track(pf, number, gpu, true, err);
		track->gpu = gpu;
	}
	return track->track;
}

int pk_pf_process_track(struct pk_perfetto *pf, size_t track, struct pk_error *err)
{
	return open_track(pf, track, PK_PF_NO_GPU, false, err);
}

int pk_pf_name_processes(struct pk_perfetto *pf, struct pk_error *err)
{
	for (size_t i = 0; i < pf->track_keys.count; i++) {
		const struct pk_pf_track *track = &pf->tracks[i];
		int emitted;

		if (track->kind != PK_PF_PROCESS)
			continue;
		emitted = pk_pf_process_track(pf, i, err);
		if (emitted < 0)
			return emitted;
		pk_emit_process_name(pf->emitter, emitted, name_of(pf, track));
		pk_emit_process_order(pf->emitter, emitted, track->rank);
	}
	return 0;
}
