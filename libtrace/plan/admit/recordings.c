/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/admit/recordings.h"

#include <stdlib.h>

#include "common/dir.h"
#include "libtrace/model/file_names.h"
#include "libtrace/plan/admit/admit.h"

/* Two recordings may well agree on the outline of fewer. */
#define TELLING_EVENTS 20

/* What a key is made of. All but the fingerprint come with the rank. */
enum {
	FINGERPRINT = 1,
	EVENTS = 2,
	NAME = 4,
};

struct numbering {
	const struct pk_plan *plan;
	struct pk_names keys;
	struct pk_buf key;
	const struct pk_holding **owners; /* for each key, the best with a fingerprint to have it */
	bool failed;
};

/* On the clock of the file that it first came from. */
static struct pk_interval first_times(const struct pk_trace *trace)
{
	pk_wide shift = (pk_wide)trace->source->base_ns - trace->offset_ns;

	if (!pk_interval_exists(trace->seen.time))
		return PK_NO_INTERVAL;
	return (struct pk_interval){ pk_narrow(trace->seen.time.start + shift),
				     pk_narrow(trace->seen.time.end + shift) };
}

/* The one that stands for a key should be the likeliest to stay an input. */
static int claim_of(const struct numbering *all, const struct pk_holding *holding)
{
	const struct pk_source *source = holding ? holding->trace->source : NULL;

	if (!source || !holding->trace->fingerprint || !holding->is_whole || source->is_output)
		return 0;
	return !pk_is_candidate(all->plan, source) ? 1 : source->is_merge ? 2 : 3;
}

static size_t number_of(struct numbering *all, const struct pk_holding *holding, unsigned parts)
{
	const struct pk_trace *trace = holding->trace;
	struct pk_interval time = first_times(trace);
	struct pk_span name = pk_path_less_gz(pk_path_base(trace->path));
	const uint64_t head[] = { parts, parts & FINGERPRINT ? trace->fingerprint
							     : (uint64_t)trace->rank };
	const uint64_t events[] = { trace->seen.events, (uint64_t)time.start, (uint64_t)time.end };
	ssize_t number;

	all->key.len = 0;
	pk_buf_add(&all->key, head, sizeof(head));
	pk_buf_add(&all->key, events, parts & EVENTS ? sizeof(events) : 0);
	pk_buf_add(&all->key, name.at, parts & NAME ? name.len : 0);
	number = all->key.failed ? -ENOMEM : pk_names_add(&all->keys, all->key.data, all->key.len);
	all->failed |= number < 0;
	number = PK_MAX(number, 0);
	if (claim_of(all, holding) > claim_of(all, all->owners[number]))
		all->owners[number] = holding;
	return (size_t)number;
}

static void number_holding(struct numbering *all, struct pk_holding *holding, bool with_outline)
{
	const struct pk_trace *trace = holding->trace;

	holding->is_whole = pk_trace_is_whole(trace);
	holding->is_sure = trace->fingerprint && pk_is_distinctive(trace);
	holding->recording =
		number_of(all, holding, trace->fingerprint ? FINGERPRINT : EVENTS | NAME);
	holding->outline = holding->recording;
	if (with_outline) {
		holding->outline = number_of(all, holding, EVENTS | NAME);
		number_of(all, holding, EVENTS);
		number_of(all, holding, NAME);
	}
}

static bool could_be_cut_from(const struct pk_trace *part, const struct pk_trace *whole)
{
	struct pk_interval inner = first_times(part), outer = first_times(whole);

	return part->seen.events < whole->seen.events && inner.start >= outer.start &&
	       inner.end <= outer.end;
}

/* Without a rank or a shared instant, it may as well be another node's, of the same time. */
static bool is_surely_cut_from(const struct pk_trace *part, const struct pk_trace *whole)
{
	struct pk_interval inner = first_times(part), outer = first_times(whole);

	return part->rank >= 0 || !part->seen.events ||
	       (pk_is_distinctive(whole) && (inner.start == outer.start || inner.end == outer.end));
}

/* The first release did not record a cut either, and a file may have got another name since. */
static void trace_back(struct numbering *all, struct pk_holding *holding)
{
	const struct pk_trace *trace = holding->trace;
	const struct pk_holding *namesake = all->owners[number_of(all, holding, NAME)];
	const struct pk_holding *alike = all->owners[number_of(all, holding, EVENTS)];

	if (all->owners[holding->recording])
		return;
	if (namesake && could_be_cut_from(trace, namesake->trace)) {
		holding->is_whole = false;
		holding->suspect = namesake->trace;
		if (is_surely_cut_from(trace, namesake->trace))
			holding->recording = holding->outline = namesake->outline;
	} else if (alike) {
		holding->suspect = alike->trace;
	}
}

/* A copy that was indented, edited or mended has another text, but still the same outline. */
static void suspect_rewriting(struct numbering *all, struct pk_holding *holding)
{
	const struct pk_holding *alike = all->owners[number_of(all, holding, EVENTS)];

	if (alike && alike->recording != holding->recording)
		holding->suspect = alike->trace;
}

/* A rank that was not read from the text may show that two ranks wrote the same. */
static int doubt_shared_texts(struct pk_recordings *recordings)
{
	struct {
		const struct pk_trace *ranked;
		bool is_shared;
	} *texts = calloc(recordings->count + 1, sizeof(*texts));
	struct pk_holding *end = recordings->holdings + recordings->holding_count;

	if (!texts)
		return -ENOMEM;
	for (const struct pk_holding *holding = recordings->holdings; holding < end; holding++) {
		const struct pk_trace *before = texts[holding->recording].ranked;

		if (holding->trace->rank < 0)
			continue;
		texts[holding->recording].is_shared |=
			before && before->rank != holding->trace->rank;
		texts[holding->recording].ranked = holding->trace;
	}
	for (struct pk_holding *holding = recordings->holdings; holding < end; holding++)
		holding->is_sure &= !texts[holding->recording].is_shared;
	free(texts);
	return 0;
}

static int list_holdings(const struct pk_plan *plan, struct pk_recordings *recordings)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->source_count; i++)
		count += plan->sources[i].found->trace_count;
	recordings->holdings = calloc(count + 1, sizeof(*recordings->holdings));
	recordings->first = calloc(plan->source_count + 1, sizeof(*recordings->first));
	if (!recordings->holdings || !recordings->first)
		return -ENOMEM;
	count = 0;
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		recordings->first[i] = count;
		for (size_t k = 0; source->content == PK_CONTENT_TRACE && k < source->trace_count;
		     k++)
			recordings->holdings[count++].trace = &source->traces[k];
	}
	recordings->holding_count = count;
	return 0;
}

int pk_recordings_number(const struct pk_plan *plan, struct pk_recordings *recordings)
{
	const size_t most_keys_each = 4;
	struct numbering all = { .plan = plan };
	bool needs_outlines = false;

	if (list_holdings(plan, recordings) < 0)
		return -ENOMEM;
	all.owners =
		calloc(most_keys_each * recordings->holding_count + 1, sizeof(struct pk_holding *));
	if (!all.owners)
		return -ENOMEM;
	for (size_t i = 0; i < recordings->holding_count; i++)
		needs_outlines |= !recordings->holdings[i].trace->fingerprint;
	for (size_t i = 0; i < recordings->holding_count; i++)
		number_holding(&all, &recordings->holdings[i], needs_outlines);
	for (size_t i = 0; i < recordings->holding_count; i++) {
		struct pk_holding *holding = &recordings->holdings[i];

		if (!holding->trace->fingerprint)
			trace_back(&all, holding);
		else if (holding->is_sure && holding->trace->seen.events >= TELLING_EVENTS)
			suspect_rewriting(&all, holding);
	}
	recordings->count = all.keys.count;
	pk_names_free(&all.keys);
	pk_buf_free(&all.key);
	free(all.owners);
	return all.failed ? -ENOMEM : doubt_shared_texts(recordings);
}

void pk_recordings_free(struct pk_recordings *recordings)
{
	free(recordings->holdings);
	free(recordings->first);
}
