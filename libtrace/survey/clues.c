/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/clues.h"

#include <stdlib.h>

/* On either side of a clue. It bounds the work among thousands of ranks that run in step. */
#define MOST_NEIGHBOURS 16
#define NO_CLUE SIZE_MAX

enum clue_kind {
	START_OF_TRACK,
	RANK,
	FILE_NAME,
	PLACE_IN_FOLDER,
};

struct pk_clue {
	enum clue_kind kind;
	int64_t value;
	int64_t length; /* of the track */
	struct pk_candidate *of;
	size_t next; /* of the same candidate */
};

static void add_clue(struct pk_clues *clues, struct pk_candidate *of, enum clue_kind kind,
		     pk_wide value, pk_wide length)
{
	clues->failed |= PK_GROW(clues->list, clues->capacity, clues->count + 1) < 0;
	if (!clues->failed)
		clues->list[clues->count++] =
			(struct pk_clue){ kind, pk_narrow(value), pk_narrow(length), of, NO_CLUE };
}

static void add_starts(struct pk_clues *clues, struct pk_candidate *first)
{
	const struct pk_source *source = first->place.source;

	for (size_t i = 0; i < source->lane_keys.count; i++) {
		struct pk_candidate *of = pk_candidate_of(first, source, i);
		pk_wide start = source->lanes[i].seen.time.start;
		pk_wide length = source->lanes[i].seen.time.end - start;

		if (!pk_interval_exists(source->lanes[i].seen.time))
			continue;
		add_clue(clues, of, START_OF_TRACK, start + pk_zero_of(of->trace), length);
		if (!source->is_merge && (source->base_ns || source->boot_ns))
			add_clue(clues, of, START_OF_TRACK, start - source->boot_ns, length);
	}
}

static int by_clue(const void *a, const void *b)
{
	const struct pk_clue *left = a, *right = b;
	const struct pk_trace *one = left->of->trace, *other = right->of->trace;

	if (left->kind != right->kind)
		return PK_COMPARE(left->kind, right->kind);
	if (left->value != right->value)
		return PK_COMPARE(left->value, right->value);
	if (one->seen.time.start + pk_zero_of(one) != other->seen.time.start + pk_zero_of(other))
		return PK_COMPARE(one->seen.time.start + pk_zero_of(one),
				  other->seen.time.start + pk_zero_of(other));
	return one->fingerprint != other->fingerprint
		       ? PK_COMPARE(one->fingerprint, other->fingerprint)
		       : PK_COMPARE(left->of, right->of);
}

/* Files of one format with different texts, whose paths differ only in numbers, are ranks. */
static bool are_plainly_ranks(const struct pk_candidate *candidates, size_t count)
{
	for (const struct pk_candidate *of = candidates; of + 1 < candidates + count; of++)
		if (of->place.source->is_merge || of[1].place.source->is_merge ||
		    pk_differ_in_format(of->place.source, of[1].place.source) ||
		    of->trace->recording >= of[1].trace->recording ||
		    !pk_paths_are_alike(of->trace->path, of[1].trace->path))
			return false;
	return true;
}

/* Where every trace has a rank, that is clue enough, and distinct ranks cost next to nothing. */
int pk_clues_gather(struct pk_clues *clues, struct pk_candidate *candidates, size_t count)
{
	bool lacks_rank = false;

	for (size_t i = 0; i < count; i++)
		lacks_rank |= !pk_has_own_rank(candidates[i].trace);
	lacks_rank = lacks_rank && !are_plainly_ranks(candidates, count);
	for (struct pk_candidate *of = candidates; of < candidates + count; of++) {
		of->first_clue = NO_CLUE;
		if (of->trace->rank >= 0)
			add_clue(clues, of, RANK, of->trace->rank, 0);
		if (!lacks_rank)
			continue;
		add_clue(clues, of, FILE_NAME, pk_hash_of_name(of->trace), 0);
		add_clue(clues, of, PLACE_IN_FOLDER, of - candidates, 0);
		if (!of->place.trace)
			add_starts(clues, of);
	}
	if (clues->count)
		qsort(clues->list, clues->count, sizeof(*clues->list), by_clue);
	for (size_t i = clues->count; i--;) {
		clues->list[i].next = clues->list[i].of->first_clue;
		clues->list[i].of->first_clue = i;
	}
	return clues->failed ? -ENOMEM : 0;
}

static bool is_near(pk_wide a, pk_wide b)
{
	return a - b < PK_COARSEST_NS && b - a < PK_COARSEST_NS;
}

/* The ranks of a job lie together and often start a track at one time, but they have one format. */
static bool leads_to(const struct pk_clue *clue, const struct pk_clue *other)
{
	const struct pk_source *own = clue->of->place.source;
	bool is_other_kind;

	if (clue->kind != other->kind || other->of->turn >= clue->of->turn ||
	    other->of->last_rival == clue->of)
		return false;
	is_other_kind = pk_differ_in_format(own, other->of->place.source) ||
			pk_is_named_as_repeat(clue->of->trace);
	switch (clue->kind) {
	case START_OF_TRACK:
		return is_near(clue->value, other->value) &&
		       (is_other_kind || own->is_merge || is_near(clue->length, other->length));
	case PLACE_IN_FOLDER:
		return is_other_kind && !own->is_merge;
	case FILE_NAME:
		return clue->value == other->value && own->is_merge;
	default:
		return clue->value == other->value;
	}
}

int pk_clues_follow(const struct pk_env *env, const struct pk_clues *clues,
		    struct pk_candidate *own, pk_pair_fn visit, struct pk_error *err)
{
	int r = 0;

	for (size_t at = own->first_clue; r == 0 && at != NO_CLUE; at = clues->list[at].next) {
		/* To and fro, the nearest first. */
		for (size_t step = 2; r == 0 && step / 2 <= MOST_NEIGHBOURS; step++) {
			size_t near = step % 2 ? at + step / 2 : at - step / 2;

			if (near >= clues->count || !leads_to(&clues->list[at], &clues->list[near]))
				continue;
			clues->list[near].of->last_rival = own;
			r = visit(env, own, clues->list[near].of, err);
		}
	}
	return PK_MIN(r, 0);
}
