/* SPDX-License-Identifier: MIT */
/*
 * Sources with the same text. Two nodes, or two ranks of a simulation, may write the same text, so
 * that alone does not make one a copy.
 */
#include <stdlib.h>

#include "libtrace/model/file_names.h"
#include "libtrace/plan/admit/admit.h"

/* Two recordings do not agree on so many readings of a clock that did not start with them. */
#define MANY_EVENTS 100
#define RUNNING_CLOCK_NS ((int64_t)3600 * 1000 * 1000 * 1000)

bool pk_is_distinctive(const struct pk_trace *trace)
{
	return trace->rank >= 0 ||
	       (trace->seen.events >= MANY_EVENTS && pk_interval_exists(trace->seen.time) &&
		(pk_wide)trace->source->base_ns + trace->seen.time.start - trace->offset_ns >
			RUNNING_CLOCK_NS);
}

static bool is_sure_copy(const struct pk_source *source)
{
	if (!source->original || source->original->trace_count != source->trace_count)
		return false;
	for (size_t i = 0; i < source->trace_count; i++)
		if (!pk_is_distinctive(&source->traces[i]) ||
		    source->traces[i].rank != source->original->traces[i].rank)
			return false;
	return true;
}

/* The files that were met, each under its inode and under its path less ".gz". */
struct met {
	struct pk_names keys;
	struct pk_buf key;
	const struct pk_source **sources; /* for each key, the one that stands for it */
};

/* Sets *kept to the source that had this key before, if there is one. */
static int meet(struct met *met, const struct pk_source *source, struct pk_span place,
		const struct pk_source **kept)
{
	size_t text = source->original ? source->original->number : source->number;
	size_t known = met->keys.count;
	ssize_t number;

	met->key.len = 0;
	pk_buf_add(&met->key, &text, sizeof(text));
	pk_buf_add(&met->key, place.at, place.len);
	number = met->key.failed ? -ENOMEM : pk_names_add(&met->keys, met->key.data, met->key.len);
	if (number < 0)
		return -ENOMEM;
	if ((size_t)number == known)
		met->sources[number] = *kept;
	else if (*kept == source)
		*kept = met->sources[number];
	return 0;
}

static int judge(struct pk_plan *plan, struct met *met, const struct pk_source *source)
{
	const uint64_t inode[] = { source->store.file.st_dev, source->store.file.st_ino };
	const struct pk_source *kept = source;
	int r = 0;

	if (!source->named && is_sure_copy(source))
		kept = source->original;
	if (source->store.file.st_ino)
		r = meet(met, source, (struct pk_span){ (const char *)inode, sizeof(inode) },
			 &kept);
	if (r == 0)
		r = meet(met, source, pk_path_less_gz(source->path), &kept);
	/* A pattern may match a link or a gzip by accident, but one path is typed twice on purpose.
	 */
	if (kept != source && !pk_is_insisted_on(plan, source) &&
	    !(source->named && strcmp(source->path, kept->path) == 0))
		pk_skip(plan, source, "it is the same as ", kept->path);
	return r;
}

int pk_skip_copies(struct pk_plan *plan, struct pk_error *err)
{
	struct met met = { .sources =
				   calloc(2 * plan->source_count + 1, sizeof(struct pk_source *)) };
	int r = met.sources ? 0 : -ENOMEM;

	/* The originals go first, and links last, so that the real paths stay. */
	for (int turn = 0; turn < 3; turn++) {
		for (size_t i = 0; r == 0 && i < plan->source_count; i++) {
			const struct pk_source *source = plan->sources[i].found;

			if (pk_is_candidate(plan, source) &&
			    turn == (source->original ? 1 + source->is_linked : 0))
				r = judge(plan, &met, source);
		}
	}
	pk_names_free(&met.keys);
	pk_buf_free(&met.key);
	free(met.sources);
	return r < 0 ? pk_fail_nomem(err) : 0;
}
