/* SPDX-License-Identifier: MIT */
/* Shares the threads among the sources' surveys and conversions. */
#include "libtrace/survey/survey.h"

#include <stdlib.h>

#include "common/parallel.h"
#include "libtrace/model/losses.h"
#include "libtrace/survey/neighbours.h"
#include "libtrace/survey/pass.h"

struct round {
	const struct pk_env *env;
	const struct pk_sources *all;
	struct pk_source **sources;
	size_t count;
	unsigned threads_each;
};

static int survey_one(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	const struct round *round = context;
	struct pk_source *source = round->sources[item];
	int r = pk_survey_source(round->env, source, round->threads_each, err);

	(void)worker;
	if (r == 0 && source->content == PK_CONTENT_FOREIGN && !source->format->one_at_a_time)
		r = pk_survey_foreign(round->env, source, err);
	return r;
}

/*
 * A thread for each source costs least. But a source with more than one thread's share of the bytes
 * would keep the others waiting, so those go first and are split.
 */
static int survey_round(struct round *round, bool large, struct pk_error *err)
{
	const struct pk_env *env = round->env;
	unsigned threads = env->opts.threads;

	round->count = 0;
	for (size_t i = 0; i < round->all->count; i++) {
		struct pk_source *source = round->all->list[i];
		bool is_large = pk_store_size(&source->store) > env->meter->total / threads;

		if (source->content == PK_CONTENT_UNKNOWN && is_large == large)
			round->sources[round->count++] = source;
	}
	if (!round->count)
		return 0;
	round->threads_each = (unsigned)PK_MAX(1, threads / round->count);
	return pk_parallel_for(threads, round->count, survey_one, round, err);
}

static int survey_unknown(const struct pk_env *env, const struct pk_sources *sources,
			  struct pk_error *err)
{
	struct round round = { .env = env, .all = sources };
	uint64_t total = 0;
	int r;

	for (size_t i = 0; i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_UNKNOWN)
			total += pk_store_size(&sources->list[i]->store);
	pk_env_restart_progress(env, total);
	round.sources = calloc(sources->count + 1, sizeof(struct pk_source *));
	if (!round.sources)
		return pk_fail_nomem(err);
	r = survey_round(&round, true, err);
	if (r == 0)
		r = survey_round(&round, false, err);
	free(round.sources);
	return r;
}

/* Whatever the user named must be a trace. */
static int complete(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	int r = 0;

	if (source->content == PK_CONTENT_OTHER && source->named) {
		r = pk_fail(err, -EBADMSG, "%s: not a trace: it looks like %s", source->path,
			    source->looks_like);
		if (pk_env_has(env, PK_MERGE_SALVAGE))
			r = pk_lose_source(env, source, err);
	}
	if (r < 0 || source->content == PK_CONTENT_OTHER)
		return r;
	if ((!source->trace_count && !pk_source_add_trace(source, strdup(source->path))) ||
	    (source->content == PK_CONTENT_TRACE && pk_source_complete(source) < 0))
		return pk_fail_nomem(err);
	return 0;
}

int pk_survey_alone(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	int r = 0;

	/* What was converted is unknown again. */
	while (r == 0 && source->content == PK_CONTENT_UNKNOWN) {
		pk_env_restart_progress(env, pk_store_size(&source->store));
		r = pk_survey_source(env, source, env->opts.threads, err);
		if (r == 0 && source->content == PK_CONTENT_FOREIGN)
			r = pk_survey_foreign(env, source, err);
	}
	return r;
}

/* A log without times has not told whether it has any. */
static bool gains_counters(const struct pk_source *first)
{
	if (first->content != PK_CONTENT_TRACE || !first->log.is_first)
		return false;
	for (const struct pk_source *log = first->log.next; log; log = log->log.next)
		if (log->repeats != PK_REPEATS_FILE &&
		    (log->log.counters || log->content == PK_CONTENT_OTHER))
			return true;
	return false;
}

/* Reads a dispatch log anew, now that the other logs of its recording are known. */
static int add_counters(const struct pk_env *env, struct pk_source *log, struct pk_error *err)
{
	struct pk_source *old = malloc(sizeof(*old));
	int r;

	if (!old)
		return pk_fail_nomem(err);
	*old = *log;
	*log = (struct pk_source){ .number = old->number,
				   .path = old->path,
				   .store = { old->path, .is_file = true, .file = old->store.file },
				   .named = old->named,
				   .folder_len = old->folder_len,
				   .log.next = old->log.next };
	old->path = NULL;
	pk_source_free(old);
	r = pk_survey_alone(env, log, err);
	return r < 0 ? r : complete(env, log, err);
}

int pk_survey(const struct pk_env *env, struct pk_sources *sources, struct pk_error *err)
{
	int r;

	pk_pass_over_leftovers(sources);
	r = survey_unknown(env, sources, err);
	for (size_t i = 0; r == 0 && i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_FOREIGN)
			r = pk_survey_foreign(env, sources->list[i], err);
	/* What was converted is unknown again. */
	if (r == 0)
		r = survey_unknown(env, sources, err);
	if (r == 0)
		r = pk_find_lost_ranks(env, sources, err);
	for (size_t i = 0; r == 0 && i < sources->count; i++) {
		sources->list[i]->number = i;
		r = complete(env, sources->list[i], err);
	}
	if (r == 0)
		r = pk_find_repeats(env, sources, err);
	for (size_t i = 0; r == 0 && env->output && !env->opts.each_log && i < sources->count; i++)
		if (gains_counters(sources->list[i]))
			r = add_counters(env, sources->list[i], err);
	return r == 0 && pk_number_recordings(sources) < 0 ? pk_fail_nomem(err) : r;
}
