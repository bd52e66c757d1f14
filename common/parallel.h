/* SPDX-License-Identifier: MIT */
/* Running work on several threads. */
#pragma once

#include <profkit/base.h>

#define PK_MAX_THREADS 64

/* requested, or if it is 0 the CPUs that affinity and quota allow; at most PK_MAX_THREADS. */
unsigned pk_thread_count(unsigned requested);

/* worker is below the thread count, and no two calls at once share it. err is never NULL. */
typedef int (*pk_task_fn)(void *context, size_t item, unsigned worker, struct pk_error *err);

/*
 * Starts task for items 0 to count - 1, in that order, on up to threads threads, the caller's among
 * them. After a failure no more items start, and the failure of the lowest item is returned.
 */
int pk_parallel_for(unsigned threads, size_t count, pk_task_fn task, void *context,
		    struct pk_error *err);
