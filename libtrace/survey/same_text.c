/* SPDX-License-Identifier: MIT */
/* Finds the sources whose texts are the same, byte for byte. */
#include <stdlib.h>

#include "common/io.h"
#include "libtrace/survey/neighbours.h"

/* Returns 1 if both end after the same text. */
static int read_side_by_side(const struct pk_env *env, struct pk_stream streams[2],
			     struct pk_error *err)
{
	struct pk_buf texts[2] = { 0 };
	bool same = true;
	int r = 0;

	while (r == 0 && same && !(streams[0].ended && streams[1].ended)) {
		r = pk_env_advance(env, "comparing", 0, err);
		for (size_t i = 0; r == 0 && i < 2; i++) {
			texts[i].len = 0;
			r = pk_stream_read(&streams[i], &texts[i], PK_COPY_SIZE, err);
		}
		same = r == 0 && texts[0].len == texts[1].len &&
		       memcmp(texts[0].data, texts[1].data, texts[0].len) == 0;
	}
	pk_buf_free(&texts[0]);
	pk_buf_free(&texts[1]);
	return r < 0 ? r : same;
}

static int have_same_text(const struct pk_env *env, const struct pk_store *a,
			  const struct pk_store *b, struct pk_error *err)
{
	struct pk_stream streams[2] = { 0 };
	int r;

	if (a->is_file && b->is_file && pk_same_file(&a->file, &b->file))
		return 1;
	r = pk_stream_open(&streams[0], a, env->spool, err);
	if (r == 0)
		r = pk_stream_open(&streams[1], b, env->spool, err);
	if (r == 0)
		r = read_side_by_side(env, streams, err);
	pk_stream_close(&streams[0]);
	pk_stream_close(&streams[1]);
	return r;
}

/* The first of each fingerprint is the one whose path the user would expect to see. */
static int by_fingerprint_and_preference(const void *a, const void *b)
{
	const struct pk_source *left = *(struct pk_source *const *)a;
	const struct pk_source *right = *(struct pk_source *const *)b;

	if (left->fingerprint != right->fingerprint)
		return PK_COMPARE(left->fingerprint, right->fingerprint);
	if (left->named != right->named)
		return left->named ? -1 : 1;
	if (left->is_linked != right->is_linked)
		return left->is_linked ? 1 : -1;
	return PK_COMPARE(left->number, right->number);
}

int pk_find_same_texts(const struct pk_env *env, const struct pk_sources *sources,
		       struct pk_error *err)
{
	struct pk_source **sorted = calloc(sources->count + 1, sizeof(struct pk_source *));
	size_t count = 0;
	int r = 0;

	if (!sorted)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_TRACE && !sources->list[i]->is_output)
			sorted[count++] = sources->list[i];
	qsort(sorted, count, sizeof(struct pk_source *), by_fingerprint_and_preference);
	for (size_t i = 1, first = 0; r >= 0 && i < count; i++) {
		if (sorted[i]->fingerprint != sorted[first]->fingerprint) {
			first = i;
			continue;
		}
		r = have_same_text(env, &sorted[first]->store, &sorted[i]->store, err);
		if (r > 0)
			sorted[i]->original = sorted[first];
		else /* Another text must not go by the same fingerprint. */
			pk_source_give_fingerprints(sorted[i],
						    sorted[i]->fingerprint ^ (uint64_t)i << 32);
	}
	free(sorted);
	return PK_MIN(r, 0);
}
