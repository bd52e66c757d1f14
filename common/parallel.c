/* SPDX-License-Identifier: MIT */
#include "common/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#include "common/cpu_quota.h"
#include "common/error.h"

struct crew {
	pthread_mutex_t lock;
	pk_task_fn task;
	void *context;
	size_t count, next, failed_item;
	int result;
	struct pk_error *err;
};

struct worker {
	struct crew *crew;
	unsigned number;
	pthread_t thread;
};

static uint64_t usable_cpus(void)
{
	uint64_t quota = pk_cpu_quota("");
	cpu_set_t allowed;
	/* The call fails on a machine with more CPUs than cpu_set_t holds. */
	long count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
			     ? CPU_COUNT(&allowed)
			     : sysconf(_SC_NPROCESSORS_ONLN);

	return count < 1 ? 1 : PK_MIN((uint64_t)count, quota);
}

PK_SHARED unsigned pk_thread_count(unsigned requested)
{
	uint64_t count = requested ? requested : usable_cpus();

	return (unsigned)PK_MIN(count, PK_MAX_THREADS);
}

static bool take_item(struct crew *crew, size_t *item)
{
	bool found;

	pthread_mutex_lock(&crew->lock);
	found = crew->result == 0 && crew->next < crew->count;
	*item = crew->next++;
	pthread_mutex_unlock(&crew->lock);
	return found;
}

static void note_failure(struct crew *crew, size_t item, int result, const struct pk_error *err)
{
	pthread_mutex_lock(&crew->lock);
	if (crew->result == 0 || item < crew->failed_item) {
		crew->result = result;
		crew->failed_item = item;
		if (crew->err)
			*crew->err = *err;
	}
	pthread_mutex_unlock(&crew->lock);
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	struct crew *crew = worker->crew;
	struct pk_error err;
	size_t item;

	while (take_item(crew, &item)) {
		int r = crew->task(crew->context, item, worker->number, &err);

		if (r < 0)
			note_failure(crew, item, r, &err);
	}
	return NULL;
}

PK_SHARED int pk_parallel_for(unsigned threads, size_t count, pk_task_fn task, void *context,
			      struct pk_error *err)
{
	struct crew crew = { PTHREAD_MUTEX_INITIALIZER, task, context, count, .err = err };
	struct worker workers[PK_MAX_THREADS] = { { .crew = &crew } };
	size_t wanted = PK_MIN(PK_MIN(threads, count), PK_MAX_THREADS);
	sigset_t all, before;
	unsigned started;

	/* The host's signals belong to the host's threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	for (started = 1; started < wanted; started++) {
		workers[started] = (struct worker){ .crew = &crew, .number = started };
		/* With fewer threads the work only takes longer. */
		if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0)
			break;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	work(&workers[0]);
	while (--started)
		pthread_join(workers[started].thread, NULL);
	pthread_mutex_destroy(&crew.lock);
	return crew.result;
}
