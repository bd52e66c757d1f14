/* SPDX-License-Identifier: MIT */
/*
 * What a reader of another format calls to write its events, in any order. Text is plain UTF-8:
 * only the emitter escapes it. A call that returns nothing reports its failure at a later one.
 */
#pragma once

#include "libtrace/input/emit_tracks.h"
#include "libtrace/input/input.h"

/* A zeroed emitter with the first three fields set is ready. The others are its own. */
struct pk_emitter {
	const struct pk_env *env;
	struct pk_source *source;
	const struct pk_event_sink *sink;
	struct pk_spooled trace; /* all but its events */
	struct pk_buf names, args, members, devices;
	struct pk_new_tracks tracks;
	uint32_t last_track;
	int64_t last_start_ns;
	bool failed; /* for lack of memory */
};

/* Tracks. One that gets no event leaves no trace, and neither does its process. */

/*
 * Finds or adds a track, and returns its number. A key that is a number is the pid or tid; any
 * other is also the name, unless one is given below. Counters and async spans belong to a process,
 * so their track has an absent thread, { NULL }.
 */
int pk_emit_track(struct pk_emitter *emitter, struct pk_span process, struct pk_span thread,
		  struct pk_error *err);

/* An alias spares a reader the making of keys for each record. Returns the track, or -ENOENT. */
int pk_emit_find_track(struct pk_emitter *emitter, const struct pk_track_alias *alias);
void pk_emit_alias_track(struct pk_emitter *emitter, int track, const struct pk_track_alias *alias);

/* These may come at any time, and the last call counts. An empty name is none. */
void pk_emit_track_name(struct pk_emitter *emitter, int track, struct pk_span name);
void pk_emit_process_name(struct pk_emitter *emitter, int track, struct pk_span name);
/* Lower comes first, and equals stay as they were added. The default is 0. */
void pk_emit_track_order(struct pk_emitter *emitter, int track, int64_t order);
void pk_emit_process_order(struct pk_emitter *emitter, int track, int64_t order);
/* None of the track's slices is drawn inside another. Say so before its first. */
void pk_emit_track_is_flat(struct pk_emitter *emitter, int track);
/*
 * Each rank of a file becomes a trace of its own, so two ranks' "GPU 0" need two keys. Where there
 * are several, the processes that have none make one more trace.
 */
void pk_emit_process_rank(struct pk_emitter *emitter, int track, int64_t rank);
/* The processes of one worker that has no rank become a trace of their own all the same. */
void pk_emit_process_worker(struct pk_emitter *emitter, int track, uint32_t worker);
/* The rank of every process that is given none. */
void pk_emit_rank(struct pk_emitter *emitter, int64_t rank);

/* Events. */

struct pk_new_event {
	int track;
	struct pk_span category, name;
	int64_t start_ns, end_ns; /* from the time base; instants and counters need no end */
};

/* These give the next event an arg. */
void pk_emit_arg_text(struct pk_emitter *emitter, const char *key, struct pk_span text);
void pk_emit_arg_number(struct pk_emitter *emitter, const char *key, uint64_t number);
void pk_emit_arg_signed(struct pk_emitter *emitter, const char *key, int64_t number);
void pk_emit_arg_double(struct pk_emitter *emitter, const char *key, double number);
void pk_emit_arg_bool(struct pk_emitter *emitter, const char *key, bool value);
/* The value is valid JSON, or empty for no arg. */
void pk_emit_arg_json(struct pk_emitter *emitter, const char *key, struct pk_span value);

/* These give args under Kineto's names, by which every analysis reads every format. */
void pk_emit_arg_stream(struct pk_emitter *emitter, int64_t device, int64_t stream);
/* id is the same on all the group's ranks. size is 0 or less if unknown. */
void pk_emit_arg_group(struct pk_emitter *emitter, uint64_t id, int64_t size);
/* As PyTorch numbers them. */
enum pk_device_type {
	PK_DEVICE_CPU = 0,
	PK_DEVICE_GPU = 1,
	PK_DEVICE_XLA = 9,
	PK_DEVICE_NPU = 20
};
/* A device's bytes after an allocation or a release. reserved is negative if unknown. */
void pk_emit_arg_memory(struct pk_emitter *emitter, enum pk_device_type type, int64_t device,
			int64_t allocated, int64_t reserved);
/* The category and name of an instant that has only those. */
#define PK_MEMORY_EVENT .category = pk_span_of("cpu_instant_event"), .name = pk_span_of("[memory]")

/* Fails if an event would be too large with len bytes of text that its file holds only once. */
int pk_emit_check_size(const struct pk_emitter *emitter, size_t len, struct pk_error *err);
/* Forgets the args of an event that will not be emitted after all. */
void pk_emit_drop_args(struct pk_emitter *emitter);
/* Writes the number as JSON in any locale. One that is not finite becomes a string. */
void pk_buf_add_double(struct pk_buf *json, double number);

/* Both return why the times cannot be used, or NULL. Check each slice and async span with one. */
const char *pk_slice_defect(const struct pk_new_event *slice);
const char *pk_slice_set_times(struct pk_new_event *slice, uint64_t start_ns, uint64_t end_ns);

/* Its track must have a thread. Slices may overlap: the writers give those further tracks. */
int pk_emit_slice(struct pk_emitter *emitter, const struct pk_new_event *slice,
		  struct pk_error *err);
int pk_emit_instant(struct pk_emitter *emitter, const struct pk_new_event *instant,
		    struct pk_error *err);
/* Each arg is a series, and a finite number. */
int pk_emit_counter(struct pk_emitter *emitter, const struct pk_new_event *sample,
		    struct pk_error *err);
/* Writes both ends of a span that belongs to no thread. Spans nest if they share the id. */
int pk_emit_async(struct pk_emitter *emitter, const struct pk_new_event *span, uint64_t id,
		  struct pk_error *err);

/*
 * Ties a flow to the slice or instant that was emitted last; it may have several. The phase is
 * 's' at the start, 't' on the way and 'f' at an end. The parts of one flow share the name, a
 * plain word, and the id, which is unique in the file. Ids that count upwards cost least.
 */
void pk_emit_flow(struct pk_emitter *emitter, char phase, const char *name, uint64_t id);
/* The flow from a call, 's', to its work on a device, 'f'. */
void pk_emit_launch(struct pk_emitter *emitter, char phase, uint64_t id);

/* The file as a whole. */

/* The Unix time from which the events count. Without it they are taken as they are. */
void pk_emit_time_base(struct pk_emitter *emitter, int64_t unix_ns);
/* Adds a top-level member, whose value is JSON. */
void pk_emit_member(struct pk_emitter *emitter, const char *key, struct pk_span value);
/* Lists a device's model in the member deviceProperties, unless the model is empty. */
void pk_emit_device(struct pk_emitter *emitter, int64_t device, struct pk_span model);
/* Counts records of a kind, such as "memory allocations". One warning lists all the kinds. */
void pk_emit_unshown(struct pk_emitter *emitter, const char *kind, uint64_t count);
/*
 * A warning, which follows the file's name and is given only if the file is merged. Files with the
 * same words share one line, so leave out what differs from file to file.
 */
PK_PRINTF(2) void pk_emit_note(struct pk_emitter *emitter, const char *format, ...);
/*
 * Data that cannot be read: events is how many, or 0 if nobody knows, and offset is a byte or -1.
 * The cause follows the file's name. Fails unless the merge salvages, and then the reader goes on.
 */
PK_PRINTF(5)
int pk_emit_loss(struct pk_emitter *emitter, uint64_t events, int64_t offset, struct pk_error *err,
		 const char *format, ...);

/* For formats.c: puts the trace in the place of the source's bytes. */
int pk_emit_finish(struct pk_emitter *emitter, struct pk_error *err);
void pk_emitter_free(struct pk_emitter *emitter);
