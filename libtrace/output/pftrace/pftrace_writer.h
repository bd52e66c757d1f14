/* SPDX-License-Identifier: MIT */
/*
 * The writer of Perfetto's protobuf. Each chunk clears the sequence and interns its own strings, so
 * threads share nothing but the layouts.
 */
#pragma once

#include "libtrace/io/wire.h"
#include "libtrace/json/key_cache.h"
#include "libtrace/json/shapes.h"
#include "libtrace/model/event_info.h"
#include "libtrace/model/pftrace.h"
#include "libtrace/output/format.h"
#include "libtrace/output/layout/pftrace_layout.h"

/* Perfetto's service has the number 1. */
#define PK_PFW_SEQUENCE 2
/* A packet that clears that sequence. What follows it needs nothing from before. */
#define PK_PFW_RESTART "\n\x04\x50\x02\x68\x01"
/* The sequence is cleared this often, so that no compressed block nears Perfetto's 512 KB. */
#define PK_PFW_BLOCK_SIZE ((size_t)256 * 1024)

enum pk_pfw_omission {
	PK_PFW_SAMPLES,
	PK_PFW_OBJECTS,
	PK_PFW_LONE_ENDS,
	PK_PFW_UNTIMED,
	PK_PFW_NOT_NUMBERS,
	PK_PFW_METADATA,
	PK_PFW_OTHER_EVENTS,
	PK_PFW_LONE_FLOWS, /* an encoder counts all flow events, and the layouts those that are
			      drawn */
	PK_PFW_FLOW_NAMES,
	PK_PFW_COLOURS,
	PK_PFW_THREAD_TIMES,
	PK_PFW_STACKS,
	PK_PFW_OMISSIONS,
};

enum pk_pfw_table {
	PK_PFW_CATEGORIES,
	PK_PFW_NAMES,
	PK_PFW_KEYS,
	PK_PFW_VALUES,
	PK_PFW_TABLES
};

#define PK_PFW_STRING_SLOTS 2048
#define PK_PFW_TRACK_SLOTS 256

/* A cache: a string that has dropped out is interned again. The texts are the chunk's. */
struct pk_pfw_strings {
	struct pk_pfw_string {
		const char *text;
		uint32_t len, iid;
		uint32_t generation, table;
	} slots[PK_PFW_STRING_SLOTS];
	uint32_t generation, counts[PK_PFW_TABLES];
	struct pk_buf fresh; /* the entries that the current packet must bring */
};

/* One slot's. A zeroed one with its shapes set is ready. */
struct pk_pfw_encoder {
	struct pk_buf *out;
	size_t restarted_at;
	struct pk_pfw_strings strings;
	uint64_t described[PK_PFW_TRACK_SLOTS]; /* a cache of the tracks since the restart */
	struct pk_key_cache keys;
	struct pk_shapes *shapes; /* NULL if the scanner is quicker without */
	unsigned misses;	  /* of shapes, less the hits since */
	struct pk_buf notes, records, scratch;
	struct pk_pfw_late *late; /* the events that are put off */
	size_t late_count, late_capacity;
	struct pk_buf late_packets;
	struct pk_pfw_wave {
		uint64_t number;
		size_t end; /* in late_packets */
	} * waves;
	size_t wave_count, wave_capacity;
	uint64_t omitted[PK_PFW_OMISSIONS];
};

/* What a packet says beside the event's own text. */
struct pk_pfw_place {
	const struct pk_process_plan *process;
	uint64_t track;
	int64_t time;
	const struct pk_note *notes, *notes_end;
};

/* pftrace_chunk.c: layouts are by the sources' numbers. Later waves stay in the encoder. */
int pk_pfw_encode(struct pk_pfw_encoder *encoder, const struct pk_plan *plan,
		  const struct pk_pftrace_layout *layouts, const struct pk_chunk *chunk,
		  struct pk_buf *out, struct pk_error *err);
void pk_pfw_encoder_free(struct pk_pfw_encoder *encoder);

/* pftrace_packets.c. Here and below, a failure shows in the buffer that is written to. */
void pk_pfw_restart(struct pk_pfw_encoder *encoder, struct pk_buf *out);
void pk_pfw_add_event(struct pk_pfw_encoder *encoder, unsigned type,
		      const struct pk_pfw_place *place, const struct pk_json_event *event);
void pk_pfw_add_bare_end(struct pk_pfw_encoder *encoder, uint64_t track, int64_t time);
void pk_pfw_add_samples(struct pk_pfw_encoder *encoder, const struct pk_pfw_place *place,
			const struct pk_json_event *counter);

/* pftrace_args.c: text is still escaped and followed by scan padding. */
uint32_t pk_pfw_intern(struct pk_pfw_strings *strings, enum pk_pfw_table table,
		       struct pk_span text);
/* It needs PK_PFW_GROWTH times the length of args, and returns the end. */
#define PK_PFW_GROWTH 4
char *pk_pfw_put_args(struct pk_pfw_strings *strings, char *to, struct pk_span args);

/* pftrace_tracks.c: the first describes all processes and tracks. Names are escaped. */
int pk_pfw_describe_tracks(struct pk_writer *writer, const struct pk_pftrace_layout *layouts,
			   struct pk_error *err);
void pk_pfw_describe_child(struct pk_buf *out, const struct pk_pfw_place *place,
			   struct pk_span name, bool is_counter);
