/* SPDX-License-Identifier: MIT */
#include "libtrace/summary/recall.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/plan/kept.h"

static int list_words(struct pk_recall *events)
{
	const char *word = (const char *)(events->details + events->block->mark_count);
	const char *end = word + events->block->words_len;

	for (events->word_count = 0; word < end; word += strlen(word) + 1) {
		if (PK_GROW(events->words, events->word_capacity, events->word_count + 1) < 0)
			return -ENOMEM;
		events->words[events->word_count++] = word;
	}
	return 0;
}

int pk_recall_load(struct pk_recall *events, const struct pk_env *env,
		   const struct pk_source_plan *source, size_t block, struct pk_error *err)
{
	const struct pk_block *found = &source->found->blocks[block];
	size_t count = found->mark_count, size = sizeof(*events->details);
	int r;

	events->source = source;
	events->block = found;
	if (PK_GROW(events->marks, events->mark_capacity, count) < 0 ||
	    PK_GROW(events->details, events->detail_capacity, count + found->words_len / size + 1) <
		    0)
		return pk_fail_nomem(err);
	r = pk_load_marks(env, source->found, found, events->marks, 0, err);
	if (r == 0)
		r = pk_spool_read(env->spool, events->details, count * size + found->words_len,
				  found->details_offset, err);
	if (r == 0 && list_words(events) < 0)
		r = pk_fail_nomem(err);
	return r < 0 ? r : pk_env_advance(env, "summing up", count, err);
}

void pk_recall_free(struct pk_recall *events)
{
	free(events->marks);
	free(events->details);
	free(events->words);
}

bool pk_event_counts(const struct pk_recall *events, size_t index)
{
	const struct pk_mark *mark = &events->marks[index];

	return !(mark->flags & PK_MARK_METADATA) &&
	       pk_lane_trace(events->source, mark->lane)->info.included &&
	       pk_is_kept(events->source, events->block->first_mark + index);
}

enum pk_role pk_event_role(const struct pk_recall *events, size_t index)
{
	enum pk_role role = events->details[index].role;

	return role && events->source->found->lanes[events->marks[index].lane].is_timeless
		       ? PK_ROLE_NONE
		       : role;
}

/* Finds "GPU 0", "GPU0" or "GPU:0", and gives its kind and its number. */
static bool find_device(const char *text, const char **kind, struct pk_span *number)
{
	for (const char *p = text; p && (p = strstr(p, "PU")); p++) {
		*number = pk_span_of(p + 2 + (p[2] == ' ' || p[2] == ':'));
		number->len = pk_span_digits(*number);
		if (p > text && strchr("GNT", p[-1]) && number->len) {
			*kind = p - 1;
			return true;
		}
	}
	return false;
}

char *pk_device_name(const struct pk_process_plan *process)
{
	const struct pk_process *found = process->found;
	const char *label = process->trace->found->old_label, *name = found->name, *kind;
	struct pk_span number;

	if (name && label && pk_starts_with(name, label) &&
	    pk_starts_with(name + strlen(label), ": "))
		name += strlen(label) + strlen(": ");
	if (!name && found->key[strspn(found->key, "-0123456789" PK_ABSENT_KEY)])
		name = found->key;
	if (find_device(found->labels, &kind, &number) || find_device(name, &kind, &number))
		return pk_format("%.3s %.*s", kind, PK_QUOTED(number));
	if (name && pk_starts_with(name, "HCCL ") && pk_is_digit(name[strlen("HCCL ")]))
		return pk_format("NPU %s", name + strlen("HCCL "));
	if (found->labels || name)
		return pk_unescape(pk_span_of(found->labels ? found->labels : name));
	return strcmp(found->key, PK_ABSENT_KEY) == 0 ? strdup("no pid")
						      : pk_format("pid %s", found->key);
}

void pk_warn_of_untimed_kernels(const struct pk_env *env, const struct pk_source *source,
				uint64_t count)
{
	if (count)
		pk_warn(&env->hooks,
			"%s: %" PRIu64
			" kernel%s written as begin and end events cannot be counted",
			source->path, count, pk_plural(count));
}
