/* SPDX-License-Identifier: MIT */
#include "libtrace/io/pipeline.h"

#include <pthread.h>
#include <stdbool.h>

struct run {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	const struct pk_pipeline *stages;
	void *context;
	size_t slots, taken, committed;
	unsigned sleepers;
	bool taking, committing, exhausted, failed;
	bool processed[PK_MAX_SLOTS];
};

/* The spare slots let the other threads go on while one is busy committing. */
size_t pk_pipeline_slots(unsigned threads)
{
	return threads > 1 ? threads + 2 : 1;
}

static void unlock(struct run *run)
{
	pthread_cond_broadcast(&run->changed);
	pthread_mutex_unlock(&run->lock);
}

/* This and the next function are entered and left with the lock held. */
static int commit_next(struct run *run, struct pk_error *err)
{
	size_t slot = run->committed % run->slots;
	int r;

	run->committing = true;
	unlock(run);
	r = run->stages->commit(run->context, slot, err);
	pthread_mutex_lock(&run->lock);
	run->committing = false;
	run->processed[slot] = false;
	run->committed++;
	return r;
}

static int process_next(struct run *run, unsigned worker, struct pk_error *err)
{
	size_t slot = run->taken % run->slots;
	int r;

	run->taking = true;
	unlock(run);
	r = run->stages->take(run->context, slot, err);
	pthread_mutex_lock(&run->lock);
	run->taking = false;
	run->exhausted = r <= 0;
	if (run->exhausted)
		return r;
	run->taken++;
	unlock(run);
	r = run->stages->process(run->context, slot, worker, err);
	pthread_mutex_lock(&run->lock);
	run->processed[slot] = true;
	return r;
}

static bool can_take(const struct run *run)
{
	return !run->taking && !run->exhausted && run->taken - run->committed < run->slots;
}

static bool can_commit(const struct run *run)
{
	return !run->committing && run->processed[run->committed % run->slots];
}

/*
 * Committing frees a slot, so it comes first. But if others slept through this thread's take,
 * taking is the slowest stage, and must not stand still while one of them wakes.
 */
static bool keeps_taking(const struct run *run, bool has_just_taken)
{
	return has_just_taken && run->sleepers && can_take(run);
}

static void sleep_until_changed(struct run *run)
{
	run->sleepers++;
	pthread_cond_wait(&run->changed, &run->lock);
	run->sleepers--;
}

static int work(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct run *run = context;
	bool takes = false;
	int r = 0;

	(void)item;
	pthread_mutex_lock(&run->lock);
	while (!run->failed && !(run->exhausted && run->committed == run->taken)) {
		bool commits = can_commit(run) && !keeps_taking(run, takes);

		takes = !commits && can_take(run);
		if (commits)
			r = commit_next(run, err);
		else if (takes)
			r = process_next(run, worker, err);
		else
			sleep_until_changed(run);
		run->failed |= r < 0;
	}
	unlock(run);
	return r;
}

int pk_pipeline_run(const struct pk_pipeline *stages, void *context, unsigned threads,
		    struct pk_error *err)
{
	struct run run = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, stages, context,
			   .slots = pk_pipeline_slots(threads) };
	int r = pk_parallel_for(threads, threads, work, &run, err);

	pthread_cond_destroy(&run.changed);
	pthread_mutex_destroy(&run.lock);
	return r;
}
