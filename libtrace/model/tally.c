/* SPDX-License-Identifier: MIT */
#include "libtrace/model/tally.h"

#include <errno.h>
#include <stdlib.h>

ssize_t pk_tally_add(struct pk_tally *tally, const char *name, uint64_t count)
{
	ssize_t number;

	if (PK_GROW(tally->counts, tally->capacity, tally->names.count + 1) < 0)
		return -ENOMEM;
	tally->counts[tally->names.count] = 0;
	number = pk_names_add(&tally->names, name, strlen(name));
	if (number >= 0)
		tally->counts[number] += count;
	return number;
}

void pk_tally_free(struct pk_tally *tally)
{
	pk_names_free(&tally->names);
	free(tally->counts);
	*tally = (struct pk_tally){ 0 };
}
