/* SPDX-License-Identifier: MIT */
/* What is true of one rank is usually true of thousands, so files with one notice share its line.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/io/bounds.h"
#include "libtrace/model/losses.h"
#include "libtrace/plan/admit/admit.h"

#define MOST_NAMED_SKIPS 3
#define MOST_NAMED_LOSSES 100
#define LISTS_ALL "; --report lists them all"
#define LISTS_FIRST "; --report lists the first " PK_TEXT(PK_MAX_LISTED_LOSSES)
#define REPAIRS "repaired invalid JSON"

struct notices {
	struct pk_tally texts; /* each with the number of its files */
	struct notice {
		const char *first_path;
		struct pk_tally sums;
	} * list;
	size_t capacity;
	bool failed;
};

/* Returns the sums that follow the text, lent until the next call; or NULL. */
static struct pk_tally *add_notice(struct notices *notices, const struct pk_source *source,
				   const char *text)
{
	size_t known = notices->texts.names.count;
	ssize_t number = PK_GROW(notices->list, notices->capacity, known + 1);

	if (number == 0) {
		notices->list[known] = (struct notice){ .first_path = source->path };
		number = pk_tally_add(&notices->texts, text, 1);
	}
	notices->failed |= number < 0;
	return number < 0 ? NULL : &notices->list[number].sums;
}

static void add_repairs(struct notices *notices, const struct pk_source *source)
{
	struct pk_tally *sums = NULL;

	for (unsigned kind = 0; kind < PK_REPAIR_KINDS; kind++) {
		if (!source->repairs.of[kind])
			continue;
		sums = sums ? sums : add_notice(notices, source, REPAIRS);
		notices->failed |= !sums || pk_tally_add(sums, pk_merge_repair_name(kind),
							 source->repairs.of[kind]) < 0;
	}
}

static void add_unshown(struct notices *notices, const struct pk_source *source)
{
	const struct pk_tally *own = &source->unshown;
	struct pk_tally *sums =
		own->names.count ? add_notice(notices, source, "records that are not shown") : NULL;

	for (size_t i = 0; sums && i < own->names.count; i++)
		notices->failed |=
			pk_tally_add(sums, pk_names_get(&own->names, i, NULL), own->counts[i]) < 0;
}

static void add_source(struct notices *notices, const struct pk_source *source)
{
	add_repairs(notices, source);
	for (size_t i = 0; i < source->notes.count; i++)
		add_notice(notices, source, pk_names_get(&source->notes, i, NULL));
	add_unshown(notices, source);
	if (source->starts_like_merge && !source->is_merge && source->loss_count && !source->named)
		add_notice(
			notices, source,
			"an earlier merge that has lost its record; if it is of the other inputs, their events appear twice");
	if (source->hidden)
		add_notice(
			notices, source,
			"another input has many of its events, so only the others are taken from it");
	if (source->has_system_events)
		add_notice(notices, source,
			   "its systemTraceEvents are kept as metadata but not merged");
}

static void describe(const struct notices *notices, size_t number, struct pk_buf *line)
{
	const struct notice *notice = &notices->list[number];
	const char *text = pk_names_get(&notices->texts.names, number, NULL);
	uint64_t others = notices->texts.counts[number] - 1;
	bool is_repairs = strcmp(text, REPAIRS) == 0;

	pk_buf_puts(line, notice->first_path);
	if (others)
		pk_buf_printf(line, " and %" PRIu64 " more file%s", others, pk_plural(others));
	pk_buf_printf(line, ": %s", text);
	for (size_t i = 0; i < notice->sums.names.count; i++)
		pk_buf_printf(line, is_repairs ? "%s %s %" PRIu64 : "%s %s (%" PRIu64 ")",
			      i ? "," : ":", pk_names_get(&notice->sums.names, i, NULL),
			      notice->sums.counts[i]);
}

static int tell_notices(const struct pk_plan *plan)
{
	struct notices notices = { 0 };
	struct pk_buf line = { 0 };

	for (size_t i = 0; i < plan->source_count; i++)
		if (!plan->sources[i].is_skipped)
			add_source(&notices, plan->sources[i].found);
	for (size_t i = 0; i < notices.texts.names.count; i++) {
		line.len = 0;
		describe(&notices, i, &line);
		notices.failed |= line.failed;
		if (!notices.failed)
			pk_warn(&plan->env->hooks, "%.*s", (int)line.len, line.data);
		pk_tally_free(&notices.list[i].sums);
	}
	pk_buf_free(&line);
	pk_tally_free(&notices.texts);
	free(notices.list);
	return notices.failed ? -ENOMEM : 0;
}

static void tell_skip(const struct pk_env *env, const struct pk_source_plan *source,
		      uint64_t others)
{
	if (others)
		pk_warn(&env->hooks, "%s: skipped: %s%s; likewise %" PRIu64 " more files%s",
			source->found->path, source->skip_reason, source->skip_detail, others,
			pk_hint(env, ", which --report lists"));
	else
		pk_warn(&env->hooks, "%s: skipped: %s%s", source->found->path, source->skip_reason,
			source->skip_detail);
}

/* Files that could be made into inputs come with advice, and are told of apart from the rest. */
static const char *group_of(const struct pk_source_plan *source)
{
	return strchr(source->skip_detail, ';') ? source->skip_detail : source->skip_reason;
}

static int tell_skips(const struct pk_plan *plan)
{
	const struct pk_source_plan *end = plan->sources + plan->source_count, *source;
	struct pk_tally reasons = { 0 };
	ssize_t r = 0;

	for (source = plan->sources; r >= 0 && source < end; source++)
		if (source->skip_reason)
			r = pk_tally_add(&reasons, group_of(source), 1);
	for (source = plan->sources; r >= 0 && source < end; source++) {
		uint64_t *untold;

		if (!source->skip_reason || (r = pk_tally_add(&reasons, group_of(source), 0)) < 0)
			continue;
		untold = &reasons.counts[r];
		if (*untold)
			tell_skip(plan->env, source, *untold > MOST_NAMED_SKIPS ? *untold - 1 : 0);
		if (*untold > MOST_NAMED_SKIPS)
			*untold = 0;
	}
	pk_tally_free(&reasons);
	return (int)PK_MIN(r, 0);
}

/* Each loss has a place and a cause of its own, so they are not summed but cut short. */
static void tell_losses(const struct pk_plan *plan)
{
	const struct pk_source *first_untold = NULL;
	size_t room = MOST_NAMED_LOSSES, other_files = 0;
	uint64_t untold = 0;
	bool all_listed = true;

	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;
		size_t count = plan->sources[i].is_skipped ? 0 : source->loss_count, told;

		for (told = 0; room && told < count; told++, room--)
			pk_loss_warn(plan->env, &source->losses[told]);
		if (told == count)
			continue;
		other_files += first_untold != NULL;
		first_untold = first_untold ? first_untold : source;
		untold += count - told + source->unlisted_losses;
		all_listed &= !source->unlisted_losses;
	}
	if (other_files)
		pk_warn(&plan->env->hooks, "%s and %zu more file%s: %" PRIu64 " more losses%s",
			first_untold->path, other_files, pk_plural(other_files), untold,
			pk_hint(plan->env, all_listed ? LISTS_ALL : LISTS_FIRST " of each"));
	else if (first_untold)
		pk_warn(&plan->env->hooks, "%s: %" PRIu64 " more losses%s", first_untold->path,
			untold, pk_hint(plan->env, all_listed ? LISTS_ALL : LISTS_FIRST));
}

int pk_tell_of_inputs(struct pk_plan *plan, struct pk_error *err)
{
	if (tell_skips(plan) < 0 || tell_notices(plan) < 0)
		return pk_fail_nomem(err);
	tell_losses(plan);
	return 0;
}
