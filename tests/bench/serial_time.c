/* SPDX-License-Identifier: MIT */
/*
 * Linked into the program with --wrap and run with one thread, this works out how much of the CPU
 * time would be left with any number of cores: of tasks that may run side by side only the longest
 * counts, and of a pipeline only its slowest serial stage. It prints both times, in seconds.
 */
#include <stdio.h>
#include <time.h>

#include "common/shared.h"
#include "libtrace/io/pipeline.h"

/* The linker chooses these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(pk_parallel_for) __real_pk_parallel_for, __wrap_pk_parallel_for;
__typeof__(pk_pipeline_run) __real_pk_pipeline_run, __wrap_pk_pipeline_run;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static double overlapped;

static double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double serial_time(void)
{
	return cpu_time() - overlapped;
}

struct times {
	double sum, longest;
};

static int note(struct times *times, double start, int result)
{
	double time = serial_time() - start;

	times->sum += time;
	times->longest = PK_MAX(times->longest, time);
	return result;
}

struct watched {
	void *context;
	pk_task_fn task;
	const struct pk_pipeline *stages;
	struct times take, work, commit;
};

static int watch_task(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct watched *watched = context;
	double start = serial_time();

	return note(&watched->work, start, watched->task(watched->context, item, worker, err));
}

static int watch_take(void *context, size_t slot, struct pk_error *err)
{
	struct watched *watched = context;
	double start = serial_time();

	return note(&watched->take, start, watched->stages->take(watched->context, slot, err));
}

static int watch_commit(void *context, size_t slot, struct pk_error *err)
{
	struct watched *watched = context;
	double start = serial_time();

	return note(&watched->commit, start, watched->stages->commit(watched->context, slot, err));
}

int __wrap_pk_parallel_for(unsigned threads, size_t count, pk_task_fn task, void *context,
			   struct pk_error *err)
{
	struct watched watched = { .context = context, .task = task };
	int r = __real_pk_parallel_for(threads, count, watch_task, &watched, err);

	overlapped += watched.work.sum - watched.work.longest;
	return r;
}

int __wrap_pk_pipeline_run(const struct pk_pipeline *stages, void *context, unsigned threads,
			   struct pk_error *err)
{
	static const struct pk_pipeline watchers = { watch_take, watch_task, watch_commit };
	struct watched watched = { .context = context, .task = stages->process, .stages = stages };
	int r = __real_pk_pipeline_run(&watchers, &watched, threads, err);

	overlapped += watched.work.sum - watched.work.longest +
		      PK_MIN(watched.take.sum, watched.commit.sum);
	return r;
}

__attribute__((destructor)) static void print_times(void)
{
	fprintf(stderr, "%f %f\n", serial_time(), cpu_time());
}
