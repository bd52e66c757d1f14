/* SPDX-License-Identifier: MIT */
/*
 * What a merge knows of its inputs. The survey fills these in, and later stages only read them.
 *
 * A source is one file or archive member. A trace is one recording: a source has one,
 * unless it is itself a merge or holds several ranks. Each process belongs to a trace, and each
 * track, a pair of pid and tid, to a process.
 */
#pragma once

#include "common/names.h"
#include "libtrace/io/env.h"
#include "libtrace/io/row_table.h"
#include "libtrace/io/stream.h"
#include "libtrace/json/repair.h"
#include "libtrace/model/calls.h"
#include "libtrace/model/ids.h"
#include "libtrace/model/tally.h"
#include "libtrace/model/times.h"

struct pk_step {
	int64_t number;
	struct pk_interval time; /* of its marker */
	/* From there, or the end of the step before it, until the work that it launched has ended.
	 */
	struct pk_interval span;
	uint32_t name, track; /* of its marker; see timeline/timeline.h */
	bool is_fragment;     /* the recording ended before its work, so no figure counts it */
};

struct pk_trace {
	const struct pk_source *source;
	char *path;
	int64_t rank;	     /* -1 if unknown */
	int64_t world_size;  /* 0 if unknown */
	int64_t group_count; /* the different sets of ranks that it works with; 0 if unknown */
	struct pk_spooled metadata; /* members, without the braces */
	struct pk_activity seen;
	struct pk_interval anchor; /* the event to align on */
	uint64_t timeless_events;  /* if its source has several traces; ends of flows count too */

	/*
	 * The host's steps, sorted by time, if pk_needs_timeline(). Each covers that step of all
	 * the trace's processes. A number comes twice if the program's counter started again.
	 */
	struct pk_step *steps;
	size_t step_count;
	bool steps_are_on_device;
	bool steps_are_numbered; /* false if they were counted from 1 for lack of numbers */

	uint64_t fingerprint; /* of the file that it first came from; 0 if a merge has not kept one
			       */

	size_t recording;    /* the same number for traces that are one recording, or seem to be */
	bool is_distinctive; /* another recording cannot have the same events by chance */

	/* The launches that have a correlation, and those of them that no work has; by is_graph. */
	uint64_t launches[2], fruitless_launches[2];

	/* What an earlier merge did. */
	bool is_cut; /* it left something out */
	enum {
		PK_NOT_THINNED,
		PK_MAYBE_THINNED, /* release 1.1 did not say what it cut */
		PK_THINNED,	  /* it left out slices for their kind or length */
	} thinning;
	int64_t offset_ns;
	struct pk_drift drift; /* its pivot is an absolute time of the first input */
	char *old_label;       /* escaped, as it stands in the processes' names */
	bool label_given;      /* by the user, so a later merge keeps it */
};

struct pk_process {
	const char *key;     /* see pk_track_key(); set once the survey has ended */
	char *name, *labels; /* escaped; NULL if the source gives none */
	int64_t sort_index;
	size_t trace_number;   /* in the source */
	int32_t device;	       /* in the source, if its timeline has slices on one; or -1 */
	struct pk_step *steps; /* its own, numbered as its trace's are */
	size_t step_count, step_capacity;
	unsigned step_kind;
};

struct pk_track {
	struct pk_activity seen;
	uint64_t slices;
	bool has_overlaps; /* see survey/overlaps.h; known only if JSON is written */
	uint32_t process;
	uint32_t first_track; /* the one whose overlapping slices it holds, or else itself */
	bool is_flat;	      /* its slices run side by side, and none lies inside another */
	bool has_device_work; /* if pk_needs_event_info() */
	bool named, has_sort_index;
	char *name; /* escaped; NULL if the source gives none */
	int64_t sort_index;
	bool is_timeless;	 /* it holds the events that were recorded without a time */
	uint32_t timeless_track; /* where its events at ts 0 go, if the source has such */
	uint64_t events_at_zero;
	int64_t end_of_zeros; /* of the longest of those */
	/* These are the timeline's. */
	pk_slice_id first_slice, slice_count;
	uint32_t kinds; /* a bit for each that it has */
	bool is_device;
};

/* A GPU or the like. Several processes may show one. */
struct pk_device {
	char *name; /* each trace has its own */
	size_t trace_number;
	uint64_t first_work, work_count; /* in the timeline */
	uint32_t kinds;			 /* a bit for each that it has */
};

/* See timeline/timeline.h. */
struct pk_timeline_tables {
	struct pk_row_table slices, work, flows, async_spans, details, texts;
};

/* A run of events: its text in the source, and its marks and then mended text in the spool. */
struct pk_block {
	uint64_t text_offset, index_offset;
	uint64_t records_offset; /* in the spool, if pk_needs_event_info() */
	uint64_t first_mark;	 /* the number of marks in the source's earlier blocks */
	uint32_t text_len, mark_count, mended_len, detail_count, texts_len;
	bool holds_samples;
	bool is_emitted; /* by a format's reader, so the text that it has is all mended text */
};

struct pk_loss {
	int code;
	int64_t offset; /* where the lost data starts; -1 if only line is known */
	uint64_t line;
	uint64_t events;
	char *message;
};

enum pk_content {
	PK_CONTENT_UNKNOWN,
	PK_CONTENT_TRACE,
	PK_CONTENT_LOST,    /* it should have been a trace, but nothing can be read */
	PK_CONTENT_FOREIGN, /* its format has yet to convert it */
	PK_CONTENT_OTHER,
};

/* How a source repeats another, if it has no event of its own. */
enum pk_repetition {
	PK_REPEATS_NOTHING,
	PK_REPEATS_FILE,
	PK_REPEATS_EVENTS,
	PK_REPEATS_PASS, /* the same dispatches, run again for other counters */
};

/* What tells the dispatch logs of one recording from those of several. */
struct pk_log_outline {
	bool is_text, is_log; /* the caller's reader was offered the file, and knew it */
	bool is_file;	      /* it is a log, and the caller can open it again */
	bool is_listing;      /* of kernels, by prof-info */
	bool is_first; /* it has the dispatches of its recording, and the next may add counters */
	struct pk_source *next;
	size_t counters;  /* of the first dispatch */
	uint64_t columns; /* a hash of its args' names */
	uint64_t kernels; /* a hash of all dispatches' names, in any order */
};

struct pk_source {
	size_t number; /* in the list; set by the survey */
	char *path;
	struct pk_store store;
	bool named;	   /* by the user, not found in a folder or archive */
	bool is_output;	   /* found in a folder, and about to be replaced */
	bool is_linked;	   /* found through a symbolic link in a folder */
	size_t folder_len; /* of the start of path that the user named, if that is a folder */
	enum pk_content content;
	enum pk_repetition repeats;	      /* its original, below */
	const struct pk_input_format *format; /* NULL for Chrome's JSON */
	const char *looks_like;		      /* if it is no trace */
	bool is_other_json;		      /* and no damaged one either */
	bool starts_like_merge;		      /* though it may have lost its record */
	uint64_t fingerprint;		      /* of its text, before any conversion */
	struct pk_log_outline log;

	/* See survey/recordings.c. */
	const struct pk_source *original; /* another that has all of its events, or some */
	uint8_t *hidden; /* NULL, or a bit for each mark: set if another source has the event */

	int64_t base_ns;
	int64_t boot_ns; /* the Unix time of its host's boot, if its reader added that to its times
			  */
	unsigned base_priority; /* 0 if the source has no time base */
	bool is_merge, is_truncated, has_system_events;
	bool is_tangled; /* it has overlaps or reuses a flow's id; known as has_overlaps is */

	struct pk_names merges_read; /* the paths of the merges that an earlier merge was made of */
	struct pk_trace *traces;
	size_t trace_count, trace_capacity;
	struct pk_names process_keys, track_keys;
	struct pk_process *processes;
	size_t process_capacity;
	struct pk_track *tracks;
	size_t track_capacity;
	struct pk_id_pages ids;

	struct pk_checkpoints checkpoints;
	struct pk_block *blocks;
	size_t block_count, block_capacity;
	uint64_t mark_count;
	uint32_t *emitted_tracks; /* the track for each number that the marks of such blocks have */
	uint64_t categories_met;  /* see survey/categories.h */
	struct pk_spooled frames; /* the members of stackFrames, in braces */
	struct pk_timeline_tables timeline;
	struct pk_device *devices;
	size_t device_count;
	struct pk_calls calls; /* if pk_matches_calls() */

	uint64_t zero_slices, zero_flow_ends, timeless_count; /* see survey/timeless.c */
	uint64_t launches; /* of kernels; counted only while there is no kernel */
	bool has_kernel;

	struct pk_repair_counts repairs;
	struct pk_loss *losses;
	size_t loss_count, loss_capacity;
	uint64_t unlisted_losses; /* folded into the last of the list */
	struct pk_names notes;	  /* what its format's reader has to tell the user */
	struct pk_tally unshown;  /* the records that this reader leaves out, by their kind */
};

/* A track's key is its pid and tid without quotes, and a NUL between. This stands for an absent
 * one.
 */
#define PK_ABSENT_KEY "\1"
/* The tid, and so the name, of a track of events without a time. A later merge knows it by that. */
#define PK_TIMELESS_TRACK "no time recorded"
void pk_track_key(struct pk_buf *key, struct pk_span pid, struct pk_span tid);
const char *pk_track_tid_key(const struct pk_source *source, size_t track);
/* True if the text is an integer as JSON would write it, up to most. */
bool pk_is_plain_number(struct pk_span text, uint64_t most, uint64_t *number);

/* These find or add, and return the number or -ENOMEM. */
ssize_t pk_source_track(struct pk_source *source, const char *key, size_t len);
ssize_t pk_source_process(struct pk_source *source, const char *key, size_t len);
/* Takes path, even if it fails. The result is lent until the next addition; or NULL. */
struct pk_trace *pk_source_add_trace(struct pk_source *source, char *path);
/* Gives each process its trace, and each trace what its processes hold. Returns 0 or -ENOMEM. */
int pk_source_complete(struct pk_source *source);
/* Gives each trace of a source that is no merge a fingerprint of its own, from this one on. */
void pk_source_give_fingerprints(struct pk_source *source, uint64_t first);
void pk_source_set_other(struct pk_source *source, const char *looks_like);
void pk_source_drop_traces(struct pk_source *source);
void pk_source_free(struct pk_source *source);

/* How many of its steps start at or before that time. */
size_t pk_trace_steps_begun(const struct pk_trace *trace, int64_t time);

/* Whether its source has all that could be read of the file that it first came from. */
static inline bool pk_trace_is_whole(const struct pk_trace *trace)
{
	return !trace->is_cut && !(trace->source->is_merge && trace->source->loss_count);
}

/* Damage is the file's, so in an earlier merge it counts towards the first trace. */
static inline uint64_t pk_trace_repairs(const struct pk_trace *trace, unsigned kind)
{
	return trace == trace->source->traces ? trace->source->repairs.of[kind] : 0;
}

/* The source that stands for this one's recording. */
static inline const struct pk_source *pk_root_of(const struct pk_source *source)
{
	if (source->original)
		source = source->original;
	while (source->repeats && source->original)
		source = source->original;
	return source;
}

/* As given or found. A zeroed list is empty. */
struct pk_sources {
	struct pk_source **list;
	size_t count, capacity;
};

/* Takes path, even NULL. Returns NULL for lack of memory. */
struct pk_source *pk_sources_add(struct pk_sources *sources, char *path, bool named);
void pk_sources_free(struct pk_sources *sources);
