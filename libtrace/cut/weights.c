/* SPDX-License-Identifier: MIT */
/* The heaviest slice that does not fit is found digit by digit, with one pass for each. */
#include "libtrace/cut/weights.h"

#include <stdlib.h>

#define DIGIT_BITS 16
#define DIGIT_VALUES ((size_t)1 << DIGIT_BITS)
#define WEIGHTS_PER_READ 8192

struct selection {
	uint64_t found, mask; /* the digits that are known, and their bits */
	int shift;	      /* of the next digit */
	uint64_t counts[DIGIT_VALUES];
	uint64_t weights[WEIGHTS_PER_READ];
};

int pk_weights_add(const struct pk_env *env, struct pk_spooled *list, uint64_t weight,
		   struct pk_error *err)
{
	pk_buf_add(&list->tail, &weight, sizeof(weight));
	return pk_spooled_spill(list, env->spool, err);
}

static int count_digits(const struct pk_env *env, const struct pk_spooled *list,
			struct selection *selection, struct pk_error *err)
{
	uint64_t *weights = selection->weights;
	int r = 0;

	for (uint64_t at = 0; r == 0 && at < list->size; at += sizeof(selection->weights)) {
		size_t len = PK_MIN(list->size - at, sizeof(selection->weights));

		r = pk_spooled_read(list, env->spool, weights, len, at, err);
		for (size_t i = 0; r == 0 && i < len / sizeof(*weights); i++)
			if ((weights[i] & selection->mask) == selection->found)
				selection
					->counts[(weights[i] >> selection->shift) % DIGIT_VALUES]++;
		if (r == 0)
			r = pk_env_advance(env, "cutting", 0, err);
	}
	return r;
}

/* Returns the room that the slices with higher digits leave. */
static uint64_t choose_digit(struct selection *selection, uint64_t room)
{
	uint64_t digit = DIGIT_VALUES - 1;

	for (; digit && selection->counts[digit] <= room; digit--)
		room -= selection->counts[digit];
	selection->found |= digit << selection->shift;
	selection->mask = UINT64_MAX << selection->shift;
	memset(selection->counts, 0, sizeof(selection->counts));
	return room;
}

int pk_weights_find_least(const struct pk_env *env, const struct pk_spooled *lists, size_t count,
			  uint64_t most, uint64_t *least, struct pk_error *err)
{
	struct selection *selection;
	uint64_t slices = 0;
	int r = 0;

	*least = 0;
	for (size_t i = 0; i < count; i++)
		slices += lists[i].size / sizeof(uint64_t);
	if (slices <= most)
		return 0;
	selection = calloc(1, sizeof(*selection));
	if (!selection)
		return pk_fail_nomem(err);
	for (int shift = 64 - DIGIT_BITS; r == 0 && shift >= 0; shift -= DIGIT_BITS) {
		selection->shift = shift;
		for (size_t i = 0; r == 0 && i < count; i++)
			r = count_digits(env, &lists[i], selection, err);
		most = choose_digit(selection, most);
	}
	*least = selection->found + 1;
	free(selection);
	return r;
}
