/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/categories.h"

/* Takes the next item of a list with commas. Returns false at its end. */
static bool take_item(struct pk_span *rest, struct pk_span *item)
{
	const char *comma;
	size_t used;

	while (pk_span_opens_with(*rest, ' ') || pk_span_opens_with(*rest, ','))
		*rest = (struct pk_span){ rest->at + 1, rest->len - 1 };
	if (!rest->at || !rest->len)
		return false;
	comma = memchr(rest->at, ',', rest->len);
	used = comma ? (size_t)(comma - rest->at) : rest->len;
	*item = (struct pk_span){ rest->at, used };
	*rest = (struct pk_span){ rest->at + used, rest->len - used };
	return true;
}

/* An event's cat may be a list too. */
static bool list_holds(struct pk_span list, struct pk_span word)
{
	for (struct pk_span item; take_item(&list, &item);)
		if (item.len == word.len && memcmp(item.at, word.at, word.len) == 0)
			return true;
	return false;
}

bool pk_has_dropped_category(const struct pk_env *env, struct pk_span categories, uint64_t *met)
{
	struct pk_span rest = pk_span_of(env->opts.drop_categories), category;
	bool found = false;

	for (uint64_t bit = 1; take_item(&rest, &category); bit <<= 1) {
		if (list_holds(categories, category)) {
			*met |= bit;
			found = true;
		}
	}
	return found;
}

void pk_warn_of_unmet_categories(const struct pk_env *env, uint64_t met)
{
	struct pk_span rest = pk_span_of(env->opts.drop_categories), category;

	for (uint64_t bit = 1; bit && take_item(&rest, &category); bit <<= 1)
		if (!(met & bit))
			pk_warn(&env->hooks, "--drop-cat: no event has the category '%.*s'",
				(int)category.len, category.at);
}
