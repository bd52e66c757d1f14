/* SPDX-License-Identifier: MIT */
/* Sweeps along one device, or one rank without any, and gives each instant to one part of a step.
 */
#pragma once

#include "libtrace/analysis/usage/usage.h"

#define PK_NO_TRACK UINT32_MAX
#define PK_MOST_OPEN_TRANSFERS 16

/* A stretch of work, with what is known of its launch. */
struct pk_busy {
	struct pk_interval time, launched;
	enum {
		PK_BUSY_NOTHING, /* the edge of the steps */
		PK_BUSY_COMPUTES,
		PK_BUSY_COMMUNICATES,
		PK_BUSY_COPIES,
	} with;
	struct pk_transfer transfer;
	uint32_t launch_track; /* PK_NO_TRACK if no launch was recorded */
	uint32_t name;	       /* of its operator, or else its own */
	bool is_pageable;
	bool is_staged; /* so much pageable memory that its call takes the time of a copy */
};

struct pk_sweep {
	struct pk_pass *pass;
	bool is_host;
	int64_t *idle;	     /* by reason */
	bool counts_between; /* in idle, the time between steps */
	size_t step;	     /* the first that is not yet behind */
	int64_t now, compute_end, communication_end;
	struct pk_open_transfer {
		struct pk_interval time;
		bool is_shared_loss;
	} transfers[PK_MOST_OPEN_TRANSFERS];
	size_t transfer_count;
	struct pk_busy last; /* that which ends last so far */
	bool has_begun;
	struct pk_busy edges[2]; /* of the steps, the next last */
	size_t edge_count;
};

/* budget.c: work must come in the order of its starts. A device has no main track. */
void pk_sweep_start(struct pk_sweep *sweep, struct pk_pass *pass, uint32_t main_track,
		    int64_t *idle);
int pk_sweep_take(struct pk_sweep *sweep, const struct pk_busy *work, struct pk_error *err);
int pk_sweep_finish(struct pk_sweep *sweep, struct pk_error *err);
/* Takes the first piece from rest that lies in one step, or in none. Returns that step or NULL. */
struct pk_step_usage *pk_sweep_split(struct pk_sweep *sweep, struct pk_interval *rest,
				     struct pk_interval *piece);

/* gaps.c: says why nothing runs from the sweep's last work until the next. */
int pk_explain_gap(struct pk_sweep *sweep, const struct pk_busy *next, struct pk_error *err);

/* host_cursor.c: follows one of the host's threads forwards in time. */
struct pk_host_cursor {
	uint64_t sweep_number;
	pk_slice_id next, end;
	struct pk_slice ahead; /* the next, if there is one */
	/* For each reason that a slice can give, the first of which wins. */
	struct pk_host_state {
		struct pk_interval time;
		uint32_t name; /* of a sync, that of the outermost operator around it */
		pk_slice_id frame;
		bool is_frame;
	} states[PK_IDLE_PYTHON], outer_operator;
};

/* Gives the reason, PK_IDLE_PYTHON for none, and lowers *until to when that may change. */
int pk_host_reason(struct pk_pass *pass, uint32_t track, int64_t time, int64_t *until,
		   enum pk_idle_reason *reason, struct pk_error *err);
/* A call that copies pageable memory returns only when the device has caught up. */
int pk_host_blocks(struct pk_pass *pass, uint32_t track, struct pk_interval call, uint32_t name,
		   struct pk_error *err);

/* Both of these leave a task alone that has a name already, and a zeroed one if they find none. */
struct pk_host_task {
	pk_slice_id id;
	struct pk_slice slice;
};

/* The innermost slice that says what the thread does for half of that time. */
int pk_host_doing(struct pk_pass *pass, uint32_t track, struct pk_interval time,
		  struct pk_host_task *task, struct pk_error *err);
/* A collective that any of the host's threads is in for as long. gloo has threads of its own. */
int pk_host_communicating(struct pk_pass *pass, struct pk_interval time, struct pk_host_task *task,
			  struct pk_error *err);
