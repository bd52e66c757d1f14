/* SPDX-License-Identifier: MIT */
#include "libtrace/model/ids.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "libtrace/io/bounds.h"
#include "libtrace/json/number.h"

#define DECIMAL_PLACES 8
#define HEX_PLACES 6
#define LONGEST_LOCAL_ID 40

/* An id too long for key is a page by itself. */
struct split_id {
	char key[64];
	struct pk_span page;
	uint64_t place;
};

size_t pk_event_ids(const struct pk_json_event *event, struct pk_span ids[PK_MAX_EVENT_IDS])
{
	bool global = pk_phase_is(pk_event_phase(event), PK_PHASE_GLOBAL_ID);
	const struct pk_span candidates[PK_MAX_EVENT_IDS] = {
		global ? pk_event_get(event, PK_ID) : (struct pk_span){ 0 },
		pk_span_member(pk_event_get(event, PK_ID2), "global"),
		pk_event_get(event, PK_BIND_ID),
		pk_event_get(event, PK_SF),
		pk_event_get(event, PK_ESF),
	};
	size_t count = 0;

	for (size_t i = 0; i < PK_MAX_EVENT_IDS; i++)
		if (candidates[i].at)
			ids[count++] = candidates[i];
	return count;
}

struct pk_span pk_id_for_flow_id2(const struct pk_json_event *event, char room[PK_FLOW_ID_ROOM])
{
	struct pk_span id2 = pk_event_get(event, PK_ID2), id;
	uint64_t scope;

	if (!id2.at || pk_event_has(event, PK_ID) ||
	    !pk_phase_is(pk_event_phase(event), PK_PHASE_FLOW))
		return (struct pk_span){ 0 };
	id = pk_span_member(id2, "global");
	if (id.at || !(id = pk_span_member(id2, "local")).at)
		return id;
	/* The last digits stay last, so that the ids of one process share their pages. */
	scope = pk_span_hash(0, pk_plain_text(pk_event_get(event, PK_PID)));
	id = pk_unquoted(id);
	if (id.len > LONGEST_LOCAL_ID) {
		scope = pk_span_hash(scope, id);
		id.len = 0;
	}
	snprintf(room, PK_FLOW_ID_ROOM, "%s%016" PRIx64 ":%.*s",
		 pk_span_has_prefix(id, "0x") ? "0x" : "", scope, (int)id.len, id.at);
	return pk_span_of(room);
}

static inline bool is_plain(struct pk_span text, uint64_t *place)
{
	uint64_t word = pk_load_word(text.at);

	if (text.len - 1 >= DECIMAL_PLACES || pk_leading_digits(word) < text.len ||
	    (text.at[0] == '0' && text.len > 1))
		return false;
	*place = pk_digits_value(word, (unsigned)text.len);
	return true;
}

static void split(struct pk_span text, struct split_id *id)
{
	bool hex = pk_span_has_prefix(text, "0x");
	size_t places = 0, most = hex ? HEX_PLACES : DECIMAL_PLACES;
	uint64_t weight = 1;

	id->place = 0;
	id->page = text;
	if (text.len >= sizeof(id->key))
		return;
	for (; places < PK_MIN(most, text.len); places++, weight *= hex ? 16 : 10) {
		char c = text.at[text.len - 1 - places];

		if (!pk_is_digit(c) && !(hex && c >= 'a' && c <= 'f'))
			break;
		id->place += weight * pk_hex_value(c);
	}
	/* The number of places ends the key, so that "a07" is not "a7". JSON text has no such byte.
	 */
	memcpy(id->key, text.at, text.len - places);
	id->key[text.len - places] = (char)places;
	id->page = (struct pk_span){ id->key, text.len - places + 1 };
}

int pk_id_pages_add(struct pk_id_pages *pages, struct pk_span id)
{
	struct split_id parts;

	if (is_plain(pk_unquoted(id), &parts.place))
		return 0;
	split(pk_unquoted(id), &parts);
	return pk_digests_add(&pages->others, pk_digest_of(parts.page));
}

int pk_id_pages_merge(struct pk_id_pages *into, const struct pk_id_pages *from)
{
	for (size_t i = 0; i < from->others.count; i++)
		if (pk_digests_add(&into->others, from->others.list[i]) < 0)
			return -ENOMEM;
	return 0;
}

uint64_t pk_id_key(struct pk_span id)
{
	struct split_id parts;

	if (is_plain(pk_unquoted(id), &parts.place))
		return parts.place;
	split(pk_unquoted(id), &parts);
	return pk_hash_bytes(0, parts.page) + parts.place;
}

uint64_t pk_id_remap(const struct pk_id_pages *pages, uint64_t first, struct pk_span id)
{
	struct split_id parts;
	ssize_t other;

	if (is_plain(pk_unquoted(id), &parts.place))
		return first * PK_EIGHT_DIGITS + parts.place;
	split(pk_unquoted(id), &parts);
	other = pk_digests_find(&pages->others, pk_digest_of(parts.page));
	return other < 0 ? 0 : (first + 1 + other) * PK_EIGHT_DIGITS + parts.place;
}

int pk_refuse_ids(const char *path, struct pk_error *err)
{
	return pk_fail(err, -E2BIG, "%s: more than the limit of %d unrelated ids in one merge",
		       path, PK_MAX_ID_PAGES);
}

void pk_id_pages_free(struct pk_id_pages *pages)
{
	pk_digests_free(&pages->others);
}
