/* SPDX-License-Identifier: MIT */
/* Choosing one stream by its name, or by a part of it. */
#include <stdio.h>
#include <string.h>

#include "common/span.h"
#include "common/text.h"
#include "libslices/set.h"

/* Leaves room in a message for the words around the list. */
#define LIST_BYTES (PK_MESSAGE_SIZE - 512)

/* How well a stream matches; lower is better. A whole name anywhere beats a part of one. */
enum rank {
	RANK_AT_TOP,
	RANK_IN_DATA,
	RANK_ELSEWHERE,
	RANK_PARTIAL, /* added to one of the above */
	RANK_NONE = 2 * RANK_PARTIAL,
};

struct query {
	const struct pk_slices *set;
	const char *text;
	size_t top_len; /* of the folders that wrap every stream of an archive */
};

static size_t wrapping_length(const struct pk_slices *set)
{
	const char *first;
	size_t len;

	if (!pk_slices_is_archive(set) || !set->stream_count)
		return 0;
	first = set->streams[0].info.path;
	len = pk_slices_folder_length(&set->streams[0]);
	for (size_t i = 1; i < set->stream_count; i++)
		while (len && (first[len - 1] != '/' ||
			       strncmp(first, set->streams[i].info.path, len) != 0))
			len--;
	return len;
}

static const char *compared_text(const struct query *query, const struct stream *stream)
{
	return strchr(query->text, '/') ? stream->info.path : stream->info.name;
}

static int rank_of_place(const struct query *query, const struct stream *stream)
{
	size_t len = pk_slices_folder_length(stream) - query->top_len;

	if (strchr(query->text, '/'))
		return strcmp(query->text, stream->info.path) == 0 ? RANK_AT_TOP : RANK_ELSEWHERE;
	if (len == 0)
		return RANK_AT_TOP;
	if (len == strlen(DATA_FOLDER "/") &&
	    pk_starts_with(stream->info.path + query->top_len, DATA_FOLDER "/"))
		return RANK_IN_DATA;
	return RANK_ELSEWHERE;
}

static int rank_of(const struct query *query, const struct stream *stream)
{
	const char *whole = compared_text(query, stream);
	size_t len = strlen(whole), text_len = strlen(query->text);

	if (!strstr(whole, query->text))
		return RANK_NONE;
	/* A path counts as whole without its leading folders. */
	if (pk_ends_with(whole, query->text) &&
	    (len == text_len || whole[len - text_len - 1] == '/'))
		return rank_of_place(query, stream);
	return RANK_PARTIAL + rank_of_place(query, stream);
}

struct listing {
	char text[LIST_BYTES + 64];
};

static struct listing list_streams(const struct query *query, int rank)
{
	struct listing list = { "" };
	size_t len = 0, left_out = 0;

	for (size_t i = 0; i < query->set->stream_count; i++) {
		const struct stream *stream = &query->set->streams[i];

		if (rank_of(query, stream) != rank)
			continue;
		if (left_out || len + strlen(stream->info.path) > LIST_BYTES)
			left_out++;
		else
			len += snprintf(list.text + len, sizeof(list.text) - len, "%s%s",
					len ? ", " : "", stream->info.path);
	}
	if (left_out)
		snprintf(list.text + len, sizeof(list.text) - len, " and %zu more", left_out);
	return list;
}

/* True if the text is found only as device 1 is in device 10, or aging in unaging. */
static bool is_false_friend(const char *whole, const char *text)
{
	size_t len = strlen(text);

	for (const char *at = strstr(whole, text); at; at = strstr(at + 1, text)) {
		bool cuts_number = (pk_is_digit(text[len - 1]) && pk_is_digit(at[len])) ||
				   (pk_is_digit(*text) && at > whole && pk_is_digit(at[-1]));
		bool cuts_unaging = at - whole >= 2 && pk_starts_with(at - 2, "unaging");

		if (!cuts_number && !cuts_unaging)
			return false;
	}
	return true;
}

static void warn_of_doubts(const struct query *query, const struct stream *chosen)
{
	const struct pk_slices *set = query->set;

	if (is_false_friend(compared_text(query, chosen), query->text))
		pk_warn(&set->hooks, "%s: '%s' matches only %s, which may not be the stream meant",
			set->root, query->text, chosen->info.path);
	if (strchr(query->text, '/'))
		return;
	for (size_t i = 0; i < set->stream_count; i++) {
		const struct stream *other = &set->streams[i];

		if (other != chosen && strcmp(other->info.name, chosen->info.name) == 0)
			pk_warn(&set->hooks, "%s: %s has the same name as %s, and is left out",
				set->root, other->info.path, chosen->info.path);
	}
}

int pk_slices_select(const struct pk_slices *set, const char *text, size_t *index,
		     struct pk_error *err)
{
	const struct query query = { set, text, wrapping_length(set) };
	size_t matches = 0, chosen = 0;
	int best = RANK_NONE;

	if (!*text)
		return pk_fail(err, -EINVAL, "the stream's name is empty");
	if (!set->stream_count)
		return pk_slices_fail_empty(set, err);
	for (size_t i = 0; i < set->stream_count; i++) {
		int rank = rank_of(&query, &set->streams[i]);

		if (rank < best) {
			best = rank;
			chosen = i;
			matches = 0;
		}
		matches += rank == best;
	}
	if (best == RANK_NONE)
		return pk_fail(err, -ENOENT, "%s: no stream matches '%s'; the streams are: %s",
			       set->root, text, list_streams(&query, best).text);
	if (matches > 1)
		return pk_fail(err, -ENOTUNIQ, "%s: '%s' matches %zu streams; name one of: %s",
			       set->root, text, matches, list_streams(&query, best).text);
	warn_of_doubts(&query, &set->streams[chosen]);
	*index = chosen;
	return 0;
}
