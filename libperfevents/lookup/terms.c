/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/terms.h"

#include <stdio.h>

#include "libperfevents/lookup/encoding.h"

/* The letters by which perf chooses when and how to count, which are no part of an encoding. */
#define PERF_MODIFIERS "ukhpPGHSDIWebR"

static const struct {
	char letter;
	const char *name;
} short_forms[] = { { 'c', "cmask" }, { 'e', "edge" }, { 'i', "inv" }, { 'u', "umask" } };

const struct pk_ev_term *pk_ev_terms_find(const struct pk_ev_terms *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (pk_ev_is(list->items[i].name, name))
			return &list->items[i];
	return NULL;
}

/* Keeps the order of an event string. False if the list is full. */
static bool put(struct pk_ev_terms *list, const struct pk_ev_term *term)
{
	const struct pk_ev_term *old = pk_ev_terms_find(list, term->name);
	size_t at = list->count;

	if (old) {
		list->items[old - list->items] = *term;
		return true;
	}
	if (list->count == PK_EV_MAX_TERMS)
		return false;
	for (; at && pk_ev_term_rank(list->items[at - 1].name) > pk_ev_term_rank(term->name); at--)
		list->items[at] = list->items[at - 1];
	list->items[at] = *term;
	list->count++;
	return true;
}

static bool read_term(struct pk_span piece, struct pk_ev_term *term)
{
	char text[2 * sizeof(term->name)] = "";
	size_t len;

	if (piece.len >= sizeof(text))
		return false;
	for (size_t i = 0; i < piece.len; i++)
		text[i] = pk_to_lower(piece.at[i]);
	*term = (struct pk_ev_term){ .value = 1 };
	for (size_t i = 0; i < PK_COUNT(short_forms); i++) {
		if (*text == short_forms[i].letter &&
		    pk_ev_parse_number(text + 1, 10, &term->value)) {
			snprintf(term->name, sizeof(term->name), "%s", short_forms[i].name);
			return true;
		}
	}
	len = strspn(text, "abcdefghijklmnopqrstuvwxyz_" PK_EV_DIGITS);
	if (!pk_is_letter(*text) || len >= sizeof(term->name))
		return false;
	memcpy(term->name, text, len);
	term->value = 1;
	return !text[len] ||
	       (text[len] == '=' && pk_ev_parse_number(text + len + 1, 10, &term->value));
}

int pk_ev_terms_add(struct pk_ev_terms *list, const char *text, struct pk_error *err)
{
	for (;; text++) {
		struct pk_span piece = { text, strcspn(text, ",:") };
		struct pk_ev_term term;

		if (piece.len && strspn(text, PERF_MODIFIERS) == piece.len)
			return pk_fail(
				err, -EINVAL,
				"'%.*s' is no part of an encoding; give it to perf, as in cpu/event=0x3c/%.*s",
				PK_QUOTED(piece), PK_QUOTED(piece));
		if (!read_term(piece, &term))
			return pk_fail(err, -EINVAL, "'%.*s' is not a term such as cmask=1",
				       PK_QUOTED(piece));
		if (!put(list, &term))
			return pk_fail(err, -EINVAL, "more than the limit of %d terms",
				       PK_EV_MAX_TERMS);
		text += piece.len;
		if (!*text)
			return 0;
	}
}
