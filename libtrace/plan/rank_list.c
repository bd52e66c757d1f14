/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/rank_list.h"

#include <errno.h>
#include <string.h>

#include "common/text.h"

static bool take_number(const char **text, uint64_t *number)
{
	const char *start = *text + strspn(*text, " ");
	size_t len = strspn(start, "0123456789");

	*text = start + len + strspn(start + len, " ");
	return pk_parse_u64(start, len, number);
}

int pk_ranks_hold(const char *list, uint64_t rank)
{
	bool holds = false;

	do {
		uint64_t first, last;

		if (!take_number(&list, &first))
			return -EINVAL;
		last = first;
		if (*list == '-' && (list++, !take_number(&list, &last) || last < first))
			return -EINVAL;
		holds |= rank >= first && rank <= last;
	} while (*list++ == ',');
	return list[-1] ? -EINVAL : holds;
}
