/* SPDX-License-Identifier: MIT */
#include "libtrace/analysis/findings.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtrace/analysis/command.h"

const char *pk_texts_adopt(struct pk_texts *texts, char *text)
{
	if (text && PK_GROW(texts->list, texts->capacity, texts->count + 1) == 0)
		return texts->list[texts->count++] = text;
	free(text);
	texts->failed = true;
	return NULL;
}

const char *pk_texts_take(struct pk_texts *texts, struct pk_buf *buf)
{
	return pk_texts_adopt(texts, pk_buf_take(buf));
}

const char *pk_texts_copy(struct pk_texts *texts, const char *text)
{
	return text ? pk_texts_adopt(texts, strdup(text)) : NULL;
}

void pk_texts_free(struct pk_texts *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		free(texts->list[i]);
	free(texts->list);
	*texts = (struct pk_texts){ 0 };
}

static bool make_room(struct pk_findings *findings, void *array_pointer, size_t *capacity,
		      size_t count, size_t item_size)
{
	findings->texts.failed = findings->texts.failed ||
				 pk_grow(array_pointer, capacity, count + 1, item_size) < 0;
	return !findings->texts.failed;
}
/* For one more item. It is false from the first failure on. */
#define MAKE_ROOM(findings, array, capacity, count) \
	make_room(findings, &(array), &(capacity), count, sizeof(*(array)))

static struct pk_summary_finding *last_of(struct pk_findings *findings)
{
	return findings->texts.failed || !findings->count ? NULL
							  : &findings->list[findings->count - 1];
}

void pk_findings_add(struct pk_findings *findings, enum pk_finding_kind kind,
		     enum pk_finding_who who, int64_t gain_ns, int64_t worst_step)
{
	const char **slices;

	if (!MAKE_ROOM(findings, findings->list, findings->capacity, findings->count))
		return;
	slices = calloc(PK_MOST_SLICES, sizeof(*slices));
	findings->texts.failed = !slices;
	findings->rank_capacity = findings->label_capacity = 0;
	findings->list[findings->count++] = (struct pk_summary_finding){
		.kind = kind,
		.who = who,
		.gain_ns = gain_ns,
		.slices = slices,
		.text = "",
		.advice = "",
		.worst_step = worst_step,
	};
}

void pk_finding_add_rank(struct pk_findings *findings, int64_t rank, const char *label)
{
	struct pk_summary_finding *last = last_of(findings);

	if (last && rank >= 0 &&
	    MAKE_ROOM(findings, last->ranks, findings->rank_capacity, last->rank_count))
		((int64_t *)last->ranks)[last->rank_count++] = rank;
	if (last && label &&
	    MAKE_ROOM(findings, last->labels, findings->label_capacity, last->label_count))
		((const char **)last->labels)[last->label_count++] =
			pk_texts_copy(&findings->texts, label);
}

void pk_finding_add_slice(struct pk_findings *findings, const char *name)
{
	struct pk_summary_finding *last = last_of(findings);

	if (!last || !name || last->slice_count == PK_MOST_SLICES)
		return;
	for (size_t i = 0; i < last->slice_count; i++)
		if (strcmp(last->slices[i], name) == 0)
			return;
	((const char **)last->slices)[last->slice_count++] = pk_texts_copy(&findings->texts, name);
}

void pk_finding_say(struct pk_findings *findings, struct pk_buf *text, struct pk_buf *advice)
{
	const char *kept_text = pk_texts_take(&findings->texts, text);
	const char *kept_advice = pk_texts_take(&findings->texts, advice);
	struct pk_summary_finding *last = last_of(findings);

	if (last) {
		last->text = kept_text;
		last->advice = kept_advice;
	}
}

void pk_findings_doubt(struct pk_findings *findings, enum pk_doubt_kind kind, const char *format,
		       ...)
{
	const char *text;
	char *formatted;
	va_list args;

	va_start(args, format);
	text = pk_texts_adopt(&findings->texts,
			      vasprintf(&formatted, format, args) < 0 ? NULL : formatted);
	va_end(args);
	for (size_t i = 0; text && i < findings->doubt_count; i++)
		if (strcmp(findings->doubts[i].text, text) == 0)
			return;
	if (MAKE_ROOM(findings, findings->doubts, findings->doubt_capacity, findings->doubt_count))
		findings->doubts[findings->doubt_count++] = (struct pk_summary_doubt){ kind, text };
}

void pk_findings_hint(struct pk_findings *findings, const char *text)
{
	if (MAKE_ROOM(findings, findings->hints, findings->hint_capacity, findings->hint_count))
		findings->hints[findings->hint_count++] = text;
}

bool pk_findings_have_doubt(const struct pk_findings *findings, enum pk_doubt_kind kind)
{
	for (size_t i = 0; i < findings->doubt_count; i++)
		if (findings->doubts[i].kind == kind)
			return true;
	return false;
}

static int by_number(const void *a, const void *b)
{
	return PK_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void order_ranks(struct pk_summary_finding *finding)
{
	int64_t *ranks = (int64_t *)finding->ranks;
	size_t count = 0;

	pk_sort_if_needed(ranks, finding->rank_count, sizeof(*ranks), by_number);
	for (size_t i = 0; i < finding->rank_count; i++)
		if (!count || ranks[count - 1] != ranks[i])
			ranks[count++] = ranks[i];
	finding->rank_count = count;
}

static int by_gain(const void *a, const void *b)
{
	const struct pk_summary_finding *left = a, *right = b;
	int order = PK_COMPARE(right->gain_ns, left->gain_ns);

	return order ? order : strcmp(left->text, right->text);
}

int pk_findings_finish(struct pk_findings *findings, const char *command_start,
		       struct pk_summary_overview *overview)
{
	for (size_t i = 0; i < findings->count; i++) {
		struct pk_summary_finding *finding = &findings->list[i];

		order_ranks(finding);
		if (command_start && finding->worst_step >= 0)
			finding->command =
				pk_texts_adopt(&findings->texts,
					       pk_cut_command(command_start, finding->worst_step));
	}
	pk_sort_if_needed(findings->list, findings->count, sizeof(*findings->list), by_gain);
	overview->finding_count = findings->count;
	overview->doubt_count = findings->doubt_count;
	overview->hint_count = findings->hint_count;
	return findings->texts.failed ? -ENOMEM : 0;
}

void pk_findings_free(struct pk_findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free((void *)findings->list[i].ranks);
		free((void *)findings->list[i].labels);
		free((void *)findings->list[i].slices);
	}
	free(findings->list);
	free(findings->doubts);
	free(findings->hints);
	pk_texts_free(&findings->texts);
	*findings = (struct pk_findings){ 0 };
}
