/* SPDX-License-Identifier: MIT */
/*
 * The reader of Perfetto's protobuf. A packet makes sense only after those before it, yet times
 * come in any order and a track may be described after its events. So one pass turns each event
 * into a record that stands alone, and sorting then pairs the begins with their ends.
 */
#pragma once

#include "common/names.h"
#include "libtrace/input/protobuf/links.h"
#include "libtrace/input/protobuf/stash.h"
#include "libtrace/io/sorter.h"
#include "libtrace/io/wire.h"
#include "libtrace/model/pftrace.h"

/* All clocks of an origin are tied to one timeline, which is the first clock that it uses. */
struct pk_pf_clock {
	uint64_t offset_ns; /* from the clock to the timeline, modulo 2^64 */
	bool is_tied;
};

/* One machine in one recording. A file made by cat holds several recordings. */
struct pk_pf_origin {
	struct pk_pf_clock clocks[PF_CLOCK_FIRST_OWN];
	uint64_t primary_clock; /* of packets that name none; 0 if no snapshot has said */
	uint32_t recording;
	int64_t last_time;
};

struct pk_pf_own_clock {
	uint64_t id, unit_ns, offset_ns;
	bool is_delta;
};

struct pk_pf_sequence {
	uint32_t generation; /* unique in the file, and new each time that the state is cleared */
	bool has_state;
	struct pk_names iids; /* a table's number and an iid */
	struct pk_pf_text {
		size_t start, len;
	} * texts;
	size_t text_capacity;
	struct pk_buf text;
	uint64_t default_clock;
	struct pk_buf event_defaults;
	struct pk_pf_own_clock *clocks;
	size_t clock_count, clock_capacity;
};

enum pk_pf_track_kind {
	PK_PF_PLAIN,
	PK_PF_PROCESS,
	PK_PF_THREAD,
	PK_PF_QUEUE,
	PK_PF_ASYNC
};

/* Only plain tracks have a uuid. A GPU's queues and legacy async spans are given tracks too. */
struct pk_pf_track_key {
	enum pk_pf_track_kind kind;
	uint64_t scope, id;
};

#define PK_PF_NO_GPU (-1)

/* Fields that name a track or a text hold its number plus one, or 0. */
struct pk_pf_track {
	enum pk_pf_track_kind kind;
	uint32_t origin, parent, name;
	int track;   /* where its last slice went, or -1 */
	int64_t gpu; /* and for which GPU */
	int32_t pid; /* or the GPU of a queue */
	int32_t rank;
	bool has_rank, is_delta;
	int64_t tid, multiplier;
};

enum pk_pf_omission {
	PK_PF_OTHER_PACKETS,
	PK_PF_KERNEL_PACKETS,
	PK_PF_GPU_COUNTERS,
	PK_PF_OTHER_EVENTS,
	PK_PF_WITHOUT_STATE,
	PK_PF_WITHOUT_TIME,
	PK_PF_WITHOUT_VALUE,
	PK_PF_LONE_ENDS,
	PK_PF_LONE_FLOWS,
	PK_PF_OTHER_ARGS,
	PK_PF_OMISSIONS,
};

/* A record is a message with these fields. */
enum {
	PK_PF_CATEGORY = 1,
	PK_PF_NAME,
	PK_PF_KEY,   /* of an arg, with a NUL */
	PK_PF_VALUE, /* of that arg, as JSON */
	PK_PF_FLOW,  /* this and the rest are links */
	PK_PF_LAST_FLOW,
	PK_PF_LAUNCHES, /* the id of a GPU stage */
	PK_PF_LAUNCHED,
};

/* The flags of the sorters' items. */
enum {
	PK_PF_IS_DOUBLE = 1,
	PK_PF_HAS_LINKS = 2,
	PK_PF_IS_UNFINISHED = 4
};
/* The kind of an edge that ends a legacy flow at the next slice, not at the one around it. */
#define PK_PF_FLOW_TO_NEXT '>'

enum pk_pf_id_space {
	PK_PF_FLOW_IDS,
	PK_PF_STAGE_IDS,
	PK_PF_LEGACY_IDS,
	PK_PF_ID_SPACES
};

struct pk_perfetto {
	struct pk_emitter *emitter;
	bool malformed; /* the current packet */
	uint64_t omitted[PK_PF_OMISSIONS], gaps;
	bool starts_like_merge;
	struct pk_buf merge_record;

	uint32_t recording;
	struct pk_buf trace_uuid, last_snapshot;
	struct pk_names origin_keys, sequence_keys, track_keys, texts;
	struct pk_pf_origin *origins;
	struct pk_pf_sequence *sequences;
	struct pk_pf_track *tracks;
	size_t origin_capacity, sequence_capacity, track_capacity;
	uint32_t generations;

	/* Those of the current packet. */
	uint32_t origin;
	struct pk_pf_sequence *sequence;
	size_t expanded; /* the bytes of interned text that it has referred to */

	struct pk_buf record, scratch;
	bool record_has_links;
	struct pk_stash records;
	/*
	 * Begins, ends, samples and legacy flows, keyed by track. tag is a record's place, a value
	 * or an id, and track a sample's generation.
	 */
	struct pk_sorter edges;
	uint64_t edge_count;
	/* Whole events, keyed by their record's place. track is the file's, and tag the end's
	 * record.
	 */
	struct pk_sorter events;
	struct pk_links links;
};

static inline struct pk_wire pk_pf_walk(struct pk_perfetto *pf, struct pk_span message)
{
	return pk_wire_walk(message, &pf->malformed);
}

static inline struct pk_wire_field pk_pf_find(struct pk_perfetto *pf, struct pk_span message,
					      uint32_t number)
{
	return pk_wire_find(message, number, &pf->malformed);
}

/* The scope of the links on a track. */
static inline uint64_t pk_pf_scope(const struct pk_perfetto *pf, size_t track,
				   enum pk_pf_id_space space)
{
	uint32_t origin = pf->tracks[track].origin;

	return (uint64_t)pf->origins[origin].recording * PK_PF_ID_SPACES + space;
}

/* perfetto_packets.c: a packet that cannot be decoded sets malformed. */
int pk_pf_read_packet(struct pk_perfetto *pf, struct pk_span packet, struct pk_error *err);

/* perfetto_sequences.c. Those that can fail return 0 or -ENOMEM. */
int pk_pf_enter_sequence(struct pk_perfetto *pf, uint64_t machine, uint64_t id);
void pk_pf_clear_sequence(struct pk_perfetto *pf);
int pk_pf_intern(struct pk_perfetto *pf, struct pk_span interned_data);
/* The text is absent if the iid is unknown, or if the packet has grown past an event's limit. */
struct pk_span pk_pf_interned(struct pk_perfetto *pf, uint32_t table, uint64_t iid);
int pk_pf_set_defaults(struct pk_perfetto *pf, struct pk_span defaults);
void pk_pf_free_sequences(struct pk_perfetto *pf);

/* perfetto_clocks.c */
bool pk_pf_starts_like_snapshot(struct pk_span bytes);
int pk_pf_read_snapshot(struct pk_perfetto *pf, struct pk_span snapshot);
/* Puts a packet's time on the timeline. False if its clock is unknown or its time negative. */
bool pk_pf_time(struct pk_perfetto *pf, uint64_t clock, uint64_t reading, int64_t *time);
/* Delta clocks are wrong after a lost packet, until their next snapshot. */
void pk_pf_forget_deltas(struct pk_pf_sequence *sequence);
/* Unix time, if a snapshot gave the way there. */
int64_t pk_pf_absolute(const struct pk_perfetto *pf, size_t track, int64_t time);

/* perfetto_tracks.c: the first two find or add, and return the number or a negative errno. */
ssize_t pk_pf_track(struct pk_perfetto *pf, const struct pk_pf_track_key *key,
		    struct pk_error *err);
ssize_t pk_pf_track_of_uuid(struct pk_perfetto *pf, uint64_t uuid, struct pk_error *err);
int pk_pf_name_track(struct pk_perfetto *pf, size_t track, struct pk_span name,
		     struct pk_error *err);
int pk_pf_describe_track(struct pk_perfetto *pf, struct pk_span descriptor, struct pk_error *err);
/* The rest wait for the last packet, and write over record and scratch. */
struct pk_span pk_pf_track_name(struct pk_perfetto *pf, size_t track);
/* The emitter's track for slices, in the process of a GPU if one is given. */
int pk_pf_emitted_track(struct pk_perfetto *pf, size_t track, int64_t gpu, struct pk_error *err);
/* And that for counters. */
int pk_pf_process_track(struct pk_perfetto *pf, size_t track, struct pk_error *err);
int pk_pf_name_processes(struct pk_perfetto *pf, struct pk_error *err);

/* perfetto_args.c: these add an arg to the record. The value of the second is in scratch. */
void pk_pf_add_annotation(struct pk_perfetto *pf, struct pk_span annotation);
void pk_pf_add_arg(struct pk_perfetto *pf, struct pk_span key);

/* perfetto_events.c and perfetto_gpu.c */
int pk_pf_read_event(struct pk_perfetto *pf, struct pk_span message, int64_t time,
		     struct pk_error *err);
int pk_pf_read_stage(struct pk_perfetto *pf, struct pk_span message, int64_t time,
		     struct pk_error *err);
void pk_pf_add_link(struct pk_perfetto *pf, uint32_t field, uint64_t id);
/* Puts the record by, as an event of that phase. */
int pk_pf_keep(struct pk_perfetto *pf, char phase, size_t track, int64_t time, uint64_t duration,
	       struct pk_error *err);

/* perfetto_pairs.c: turns the edges into events, and emits the samples. */
int pk_pf_pair(struct pk_perfetto *pf, struct pk_error *err);
/* perfetto_emit.c */
int pk_pf_emit_events(struct pk_perfetto *pf, struct pk_error *err);

/* perfetto_rocm.c */
enum pk_pf_rocm_arg {
	PK_PF_CORRELATION,
	PK_PF_BEGIN,
	PK_PF_END,
	PK_PF_AGENT,
	PK_PF_FROM,
	PK_PF_TO,
	PK_PF_STREAM,
	PK_PF_ROCM_QUEUE,
	PK_PF_BYTES,
	PK_PF_ROCM_ARGS,
};
struct pk_pf_rocm {
	struct pk_span args[PK_PF_ROCM_ARGS];
};
/* Our category for one of rocprofv3's that is a device's work, or NULL. */
const char *pk_pf_rocm_category(struct pk_span category);
void pk_pf_rocm_note_arg(struct pk_pf_rocm *rocm, const char *key, struct pk_span value);
/* Gives an event of rocprofv3's Kineto's category and args, and returns its GPU or PK_PF_NO_GPU. */
int64_t pk_pf_rocm_adopt(const struct pk_perfetto *pf, const struct pk_pf_rocm *rocm, size_t track,
			 struct pk_new_event *event);
