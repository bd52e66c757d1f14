/* SPDX-License-Identifier: MIT */
/* The calls in which ranks wait for each other, as the survey finds them. */
#pragma once

#include "common/spool.h"
#include "libtrace/model/times.h"

enum pk_library {
	PK_NO_LIBRARY,
	PK_NCCL,    /* and RCCL */
	PK_SERVING, /* the all-reduce kernels of vLLM and SGLang */
	PK_HCCL,
	PK_GLOO,
	PK_MPI,
	PK_USERS_OWN,
};

/* In the order of how far their ends can be trusted to coincide. */
enum pk_operation {
	PK_ALL_REDUCE,
	PK_ALL_GATHER,
	PK_REDUCE_SCATTER,
	PK_BARRIER,
	PK_ALL_TO_ALL,	  /* from here on they may end apart */
	PK_ANY_OPERATION, /* one kernel runs them all */
	PK_SEND,
	PK_RECEIVE,
	PK_SEND_OR_RECEIVE, /* or an all-to-all, and with whom is unknown */
	PK_ONE_SIDED,	    /* a broadcast and the like, which says nothing of clocks */
};

#define PK_NO_ID UINT64_MAX

/* One of PK_NO_LIBRARY is a launch, which tells when the host asked for those of its correlation.
 */
struct pk_call {
	struct pk_interval time;
	uint64_t mark;
	uint64_t group;	      /* a hash; 0 if the call does not tell */
	uint64_t id;	      /* the same on every rank of the group, or PK_NO_ID */
	uint64_t correlation; /* or PK_NO_ID */
	uint32_t process;
	/* The other end of a send or receive as written, and read as a place in the group; or -1.
	 */
	int32_t peer, peer_by_place;
	uint16_t library, operation;
};

/* A source's calls, in the spool, so that those of one process can be read alone. */
struct pk_calls {
	struct pk_call *pending;
	size_t pending_count, pending_capacity;
	struct pk_call_block {
		uint64_t offset;
		uint32_t count, process;
	} * blocks; /* by process, once finished */
	size_t block_count, block_capacity;
};

/* A zeroed pk_calls is empty. This returns 0 or -ENOMEM. */
int pk_calls_add(struct pk_calls *calls, const struct pk_call *call);
/* Spill now and then, and finish before reading. */
int pk_calls_spill(struct pk_calls *calls, struct pk_spool *spool, struct pk_error *err);
int pk_calls_finish(struct pk_calls *calls, struct pk_spool *spool, struct pk_error *err);
/* Appends the process's calls to buf. */
int pk_calls_read(const struct pk_calls *calls, const struct pk_spool *spool, uint32_t process,
		  struct pk_buf *buf, struct pk_error *err);
void pk_calls_free(struct pk_calls *calls);
