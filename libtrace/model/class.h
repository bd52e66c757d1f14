/* SPDX-License-Identifier: MIT */
/* What an event is, in words that hold for every vendor. classify/ decides it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum pk_kind {
	PK_OTHER, /* such as a user's annotation on the host */

	PK_COLLECTIVE, /* or a send or receive. It lasts until the data has moved; on either side */

	/* A device's work. */
	PK_KERNEL,
	PK_GRAPH, /* computes, and stands for kernels that were not recorded */
	PK_COPY,
	PK_FILL,

	/* What else a device's tracks show. */
	PK_DEVICE_NOTE,	   /* an annotation, a wait or a loop: no work of its own */
	PK_DEVICE_WAIT,	   /* a part of a collective that waits for the detail's peer */
	PK_STATED_COMPUTE, /* these two are a vendor's own analysis of a device's time */
	PK_STATED_COMMUNICATION,

	/* The host's calls of a device's runtime. */
	PK_LAUNCH,
	PK_GRAPH_LAUNCH,
	PK_SYNC, /* returns only when the device has caught up */
	PK_ALLOCATION,
	PK_RUNTIME_CALL,

	/* The rest of the host's slices. */
	PK_OPERATOR,
	PK_PYTHON,
	PK_DATA_LOADER,
	PK_GC,
	PK_COMPILE,
	PK_STEP_MARKER,
	PK_PROFILER_SPAN, /* covers the whole recording */

	PK_MEMORY_SAMPLE,
	PK_KIND_COUNT
};

enum pk_library {
	PK_NO_LIBRARY,
	PK_NCCL,	  /* and RCCL */
	PK_CUSTOM_KERNEL, /* a kernel that communicates by itself, such as vLLM's or DeepEP's */
	PK_HCCL,
	PK_GLOO,
	PK_MPI,
	PK_XLA,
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
	PK_BROADCAST,	    /* from here on they have a root, and say nothing of clocks */
	PK_REDUCE,
	PK_GATHER,
	PK_SCATTER,
	PK_UNKNOWN_OPERATION,
};

enum pk_trait {
	PK_ON_DEVICE = 1,
	PK_IS_FRAME =
		2, /* a Python function's, whatever its kind; these may not nest with others */
	PK_IS_FRAMEWORK = 4, /* of PyTorch, Python or the C library, which says little to a user */
	PK_ENQUEUES = 8,    /* a host's slice that starts a collective, and does not last as long */
	PK_PAGEABLE = 16,   /* a copy from or to memory that is not pinned */
	PK_IS_ANCHOR = 32,  /* has the name that --align event= gave */
	PK_WRAPS = 64,	    /* an operator that only wraps another, as autograd's do */
	PK_IS_KERNEL = 128, /* whether it computes or communicates */
};

/* Where a trace has several kinds of marker, the last of these counts. */
enum pk_marker_kind {
	PK_MARKER_NONE,
	PK_MARKER_SGLANG,
	PK_MARKER_VLLM,
	PK_MARKER_MSPROF,
	PK_MARKER_ARGUMENT,
	PK_MARKER_PYTORCH,
	PK_MARKER_USERS_OWN,
};

struct pk_class {
	uint8_t kind, traits;
	union {
		uint8_t library; /* of a collective, a slice that enqueues one, or XLA's kernel */
		uint8_t marker_kind; /* of a step's marker */
	};
	uint8_t operation;
};

static inline bool pk_is_work(struct pk_class is)
{
	return is.kind >= PK_COLLECTIVE && is.kind <= PK_FILL && (is.traits & PK_ON_DEVICE);
}

/* What only happens to run during a kernel, a copy or a fill is no part of it. */
static inline bool pk_holds_nothing(struct pk_class is)
{
	return (is.traits & PK_IS_KERNEL) || is.kind == PK_COPY || is.kind == PK_FILL;
}

static inline bool pk_computes(struct pk_class is)
{
	return is.kind == PK_KERNEL || is.kind == PK_GRAPH;
}

/* The kernel's own args tell what it was compiled from. */
static inline bool pk_states_operator(struct pk_class is)
{
	return is.kind == PK_KERNEL && is.library == PK_XLA;
}

static inline bool pk_is_runtime_call(struct pk_class is)
{
	return is.kind >= PK_LAUNCH && is.kind <= PK_RUNTIME_CALL;
}
