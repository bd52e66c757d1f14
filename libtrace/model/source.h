/* SPDX-License-Identifier: MIT */
/*
 * What a merge knows of its inputs. The survey fills these in and the plan completes them.
 *
 * A source is one file or archive member. A trace is one input of the timeline: a source has one,
 * unless it is itself a merge and brings its own. Each process belongs to a trace, and each lane,
 * a pair of pid and tid, to a process.
 */
#pragma once

#include <profkit/trace.h>

#include "libtrace/io/stream.h"
#include "libtrace/json/repair.h"
#include "libtrace/model/ids.h"

/* Wide enough for any sum of a few times. */
__extension__ typedef __int128 pk_wide;

/* The nearest time that fits. */
static inline int64_t pk_narrow(pk_wide time)
{
	return (int64_t)PK_MAX(PK_MIN(time, INT64_MAX), INT64_MIN);
}

/* For qsort(): -1, 0 or 1. */
#define PK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Times in nanoseconds on the source's own clock, unless said otherwise. */
struct pk_interval {
	int64_t start, end;
};
#define PK_NO_INTERVAL ((struct pk_interval){ INT64_MAX, INT64_MIN })

static inline bool pk_interval_exists(struct pk_interval interval)
{
	return interval.start <= interval.end;
}

struct pk_activity {
	uint64_t events;
	struct pk_interval time;
};
#define PK_NO_ACTIVITY ((struct pk_activity){ 0, PK_NO_INTERVAL })

static inline void pk_activity_add(struct pk_activity *sum, struct pk_activity more)
{
	sum->events += more.events;
	sum->time.start = PK_MIN(sum->time.start, more.time.start);
	sum->time.end = PK_MAX(sum->time.end, more.time.end);
}

struct pk_trace {
	struct pk_merge_input info; /* owns path and label */
	struct pk_source *source;
	size_t position;  /* as given or found, or by rank */
	bool label_given; /* by the user, so a later merge keeps it */
	char *old_label;  /* escaped, as an earlier merge put it in its processes' names */
	struct pk_spooled metadata; /* members, without the braces */
	struct pk_activity seen, kept;
	struct pk_interval anchor, step;     /* the event to align on, and the step to keep */
	struct pk_interval window;	     /* what a cut keeps */
	pk_wide correction;		     /* what this merge adds to offset_ns */
	int64_t shift;			     /* from a ts of the source to one of the output */
	size_t first_process, process_count; /* in the job's list */
};

struct pk_process {
	char *name, *labels; /* escaped; NULL if the source gives none */
	int64_t sort_index;
	size_t trace_number; /* in the source */
	struct pk_source *source;
	struct pk_interval anchor, step;
	uint32_t pid;
	char pid_text[16];
	size_t pid_len;
};

struct pk_lane {
	struct pk_activity seen;
	uint32_t process;
	uint32_t tid;
	bool named;
	bool renumbered;
	/* While the B event to align on is open: its start, and the B events open within it. */
	int64_t anchor_start;
	size_t anchor_depth;
};

/* Where one event is and what a merge changes in it, so that it need not be scanned twice. */
#define PK_MARKED_FIELDS (PK_ID + 1)
struct pk_mark {
	int64_t ts;
	uint32_t start, len;
	uint32_t lane : 24;
	uint32_t flags : 8;
	uint16_t field_at[PK_MARKED_FIELDS];
	uint8_t field_len[PK_MARKED_FIELDS]; /* 0 leaves the field alone */
};

enum {
	PK_MARK_MENDED = 1,    /* start is in the block's mended text */
	PK_MARK_UNUSUAL = 2,   /* the marked fields do not tell it all, so scan it again */
	PK_MARK_TIMED = 4,     /* ts is valid */
	PK_MARK_METADATA = 8,  /* not on the timeline */
	PK_MARK_ABSORBED = 16, /* the output's own process names and order replace it */
	PK_MARK_NOTABLE = 32,
};

/* A run of events: its text in the source, and its marks and then mended text in the spool. */
struct pk_block {
	uint64_t text_offset, index_offset;
	uint64_t first_mark; /* the number of marks in the source's earlier blocks */
	uint32_t text_len, mark_count, mended_len;
	bool holds_samples;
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
	PK_CONTENT_LOST,      /* it should have been a trace, but nothing can be read */
	PK_CONTENT_ROCPROFV3, /* these two become traces once they are converted */
	PK_CONTENT_TEXT,
	PK_CONTENT_OTHER,
};

struct pk_source {
	char *path;
	struct pk_store store;
	bool named;	/* by the user, not found in a folder or archive */
	bool is_output; /* found in a folder, and about to be replaced */
	enum pk_content content;
	const char *looks_like; /* if it is no trace */

	int64_t base_ns;
	unsigned base_priority; /* 0 if the source has no time base */
	bool is_merge, is_truncated, has_system_events, is_written;

	struct pk_trace *traces;
	size_t trace_count, trace_capacity;
	struct pk_names process_keys, lane_keys;
	struct pk_process *processes;
	size_t process_capacity;
	struct pk_lane *lanes;
	size_t lane_capacity;
	struct pk_names tids; /* the pairs of process and tid that the output has */
	struct pk_id_pages ids;
	bool has_end_frames, has_large_frame_ids, keeps_frame_ids;

	struct pk_block *blocks;
	size_t block_count, block_capacity;
	uint64_t mark_count;
	uint8_t *kept; /* an enum pk_keep_state for each mark, packed; NULL unless the source is cut
			*/
	struct pk_spooled frames;      /* the members of stackFrames, in braces */
	struct pk_spooled collectives; /* of struct pk_collective */

	struct pk_repair_counts repairs;
	struct pk_loss *losses;
	size_t loss_count, loss_capacity;
};

/* A lane's key is its pid and tid without quotes, and a NUL between. This stands for an absent one.
 */
#define PK_ABSENT_KEY "\1"
void pk_lane_key(struct pk_buf *key, struct pk_span pid, struct pk_span tid);
const char *pk_lane_tid_key(const struct pk_source *source, size_t lane);
const char *pk_process_key(const struct pk_process *process);
/* True if the text is an integer as JSON would write it, up to most. */
bool pk_is_plain_number(struct pk_span text, uint64_t most, uint64_t *number);

/* These find or add, and return the number or -ENOMEM. */
ssize_t pk_source_lane(struct pk_source *source, const char *key, size_t len);
ssize_t pk_source_process(struct pk_source *source, const char *key, size_t len);
/* Takes path, even if it fails. The result is lent until the next addition; or NULL. */
struct pk_trace *pk_source_add_trace(struct pk_source *source, char *path);

static inline struct pk_trace *pk_process_trace(const struct pk_process *process)
{
	return &process->source->traces[process->trace_number];
}

static inline struct pk_process *pk_lane_process(const struct pk_source *source, size_t lane)
{
	return &source->processes[source->lanes[lane].process];
}

/* A time of the trace's source, on the clock that all traces share. */
static inline pk_wide pk_shared_time(const struct pk_trace *trace, int64_t time)
{
	return trace->correction + trace->source->base_ns + time;
}

/* A stretch of that clock. A zeroed one is empty. */
struct pk_extent {
	pk_wide start, end;
	bool exists;
};
void pk_extent_add(struct pk_extent *extent, const struct pk_trace *trace, struct pk_interval time);

void pk_source_free(struct pk_source *source);
