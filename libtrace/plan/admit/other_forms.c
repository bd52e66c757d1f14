/* SPDX-License-Identifier: MIT */
/*
 * Profilers write one recording in several forms. The names that they give them say which files to
 * compare, and the events say whether one repeats another.
 */
#include <stdlib.h>

#include "common/dir.h"
#include "common/text.h"
#include "libtrace/model/file_names.h"
#include "libtrace/plan/admit/admit.h"

#define MOST_NAMED_DOUBTS 3

/* What shows that a form holds the recording of a better one. */
enum proof {
	SAME_TIME,   /* most of its time is the other's */
	SAME_LENGTH, /* it counts time from its own start, but lasts no longer */
};

/*
 * Files of one profiler whose paths agree up to the ending may be one recording. Its best form
 * comes first. pk_path_before() says what an ending is.
 */
static const struct form {
	const char *profiler, *ending;
	enum proof proof;
} forms[] = {
	{ "rocprofv3", "_results.json", SAME_TIME },
	{ "rocprofv3", "_results.db", SAME_TIME },
	{ "rocprofv3", "_results.pftrace", SAME_TIME },
	{ "rocprofv3", "_counter_collection.csv", SAME_TIME },
	{ "rocprofv3", "_kernel_trace.csv", SAME_TIME },
	{ "JAX", ".xplane.pb", SAME_TIME },
	{ "JAX", ".trace.json", SAME_LENGTH },
	{ "torch_npu", "/ASCEND_PROFILER_OUTPUT/trace_view.json", SAME_TIME },
	{ "torch_npu", "/PROF_*/mindstudio_profiler_output/msprof_*.json", SAME_TIME },
	{ "torch_npu", "/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler*.db", SAME_TIME },
	{ "torch_npu", "/PROF_*/msprof_*.db", SAME_TIME },
	{ "msprof", "/mindstudio_profiler_output/msprof_*.json", SAME_TIME },
	{ "msprof", "/msprof_*.db", SAME_TIME },
};

/* For each key, the sources that were filed under it. */
struct index {
	struct pk_names keys;
	struct pk_buf key;
	struct entry {
		const struct pk_source *first;
		const struct form *form;
		uint64_t events;
	} * entries;
	size_t capacity;
	size_t doubts; /* the sources that may be other forms */
};

/* The entry is zeroed if it is new, and lent until the next call. NULL for lack of memory. */
static struct entry *entry_of(struct index *index, struct pk_span kind, struct pk_span place)
{
	size_t known = index->keys.count;
	ssize_t number;

	index->key.len = 0;
	pk_buf_add(&index->key, kind.at, kind.len);
	pk_buf_add(&index->key, "", 1);
	pk_buf_add(&index->key, place.at, place.len);
	if (index->key.failed || PK_GROW(index->entries, index->capacity, known + 1) < 0)
		return NULL;
	index->entries[known] = (struct entry){ 0 };
	number = pk_names_add(&index->keys, index->key.data, index->key.len);
	return number < 0 ? NULL : &index->entries[number];
}

static struct pk_activity all_of(const struct pk_source *source)
{
	struct pk_activity all = PK_NO_ACTIVITY;

	for (size_t i = 0; i < source->trace_count; i++)
		pk_activity_add(&all, source->traces[i].seen);
	return all;
}

static bool is_recording(const struct pk_source *source)
{
	return source->content == PK_CONTENT_TRACE && !source->is_output && !source->is_merge &&
	       pk_interval_exists(all_of(source).time);
}

static pk_wide length_of(const struct pk_source *source)
{
	return (pk_wide)all_of(source).time.end - all_of(source).time.start;
}

/* Of rocprofv3's forms only the pftrace has Unix times. The others count from the boot. */
static pk_wide zero_of(const struct pk_source *source)
{
	return (pk_wide)source->base_ns - source->boot_ns;
}

static bool is_proven(enum proof proof, const struct pk_source *source,
		      const struct pk_source *better)
{
	struct pk_interval own = all_of(source).time, other = all_of(better).time;
	pk_wide shift = zero_of(better) - zero_of(source);
	pk_wide shared =
		PK_MIN(own.end, other.end + shift) - PK_MAX(own.start, other.start + shift);

	/* A damaged file may lack what the other has. */
	if (better->loss_count)
		return false;
	if (proof == SAME_LENGTH)
		return 99 * length_of(source) <= 100 * length_of(better);
	return 2 * shared >= PK_MIN(length_of(source), length_of(better));
}

static void judge(struct pk_plan *plan, struct index *index, const struct pk_source *source,
		  const struct pk_source *better, bool is_sure)
{
	if (!pk_is_candidate(plan, source))
		return;
	if (is_sure && !pk_is_insisted_on(plan, source))
		pk_skip(plan, source, "it is another form of ", better->path);
	else if (++index->doubts <= MOST_NAMED_DOUBTS)
		pk_warn(&plan->env->hooks,
			"%s may be another form of %s; if so, its events appear twice",
			source->path, better->path);
}

static int skip_form(struct pk_plan *plan, struct index *index, const struct form *form)
{
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;
		struct pk_span stem;
		struct entry *best;

		if (!is_recording(source) ||
		    !(stem = pk_path_before(source->path, form->ending)).at)
			continue;
		best = entry_of(index, pk_span_of(form->profiler), stem);
		if (!best)
			return -ENOMEM;
		if (!best->first)
			*best = (struct entry){ source, form, 0 };
		else if (best->form != form)
			judge(plan, index, source, best->first,
			      is_proven(form->proof, source, best->first));
	}
	return 0;
}

static struct pk_span folder_of(const struct pk_source *source)
{
	return pk_span_between(source->path, pk_path_base(source->path));
}

/* The entry of the recordings in the source's folder that have its number of events and times. */
static struct entry *entry_by_outline(struct index *index, const struct pk_source *source)
{
	const struct pk_activity seen = all_of(source);
	const uint64_t outline[] = { seen.events, (uint64_t)seen.time.start,
				     (uint64_t)seen.time.end };

	return entry_of(index, (struct pk_span){ (const char *)outline, sizeof(outline) },
			folder_of(source));
}

/* SGLang calls a rank's trace ID-TP-0..., and its own merge of them merged-ID.trace.json.gz. */
static struct entry *entry_by_id(struct index *index, const struct pk_source *source,
				 struct pk_span id)
{
	return entry_of(index, id, folder_of(source));
}

static int file_recording(struct pk_plan *plan, struct index *index, const struct pk_source *source)
{
	const char *name = pk_path_base(source->path), *id_end = strstr(name, "-TP-");
	struct entry *entry;

	if (pk_path_before(name, ".trace.json").at) {
		if (!(entry = entry_by_outline(index, source)))
			return -ENOMEM;
		entry->first = source;
	}
	if (id_end && pk_is_candidate(plan, source)) {
		if (!(entry = entry_by_id(index, source, pk_span_between(name, id_end))))
			return -ENOMEM;
		entry->first = entry->first ? entry->first : source;
		entry->events += all_of(source).events;
	}
	return 0;
}

/* JAX writes the trace of one host again as perfetto_trace.json.gz. */
static int judge_jax_copy(struct pk_plan *plan, struct index *index, const struct pk_source *source)
{
	const struct entry *same;

	if (!pk_starts_with(pk_path_base(source->path), "perfetto_trace.json"))
		return 0;
	same = entry_by_outline(index, source);
	if (same && same->first)
		judge(plan, index, source, same->first, true);
	return same ? 0 : -ENOMEM;
}

static int judge_sglang_merge(struct pk_plan *plan, struct index *index,
			      const struct pk_source *source)
{
	const char *name = pk_path_base(source->path);
	struct pk_span id = pk_path_before(name, ".trace.json");
	const struct entry *ranks;

	if (!pk_span_has_prefix(id, "merged-") || !pk_is_candidate(plan, source))
		return 0;
	ranks = entry_by_id(index, source, pk_span_from(id, strlen("merged-")));
	if (!ranks || !ranks->first)
		return ranks ? 0 : -ENOMEM;
	if (ranks->events == all_of(source).events && !pk_is_insisted_on(plan, source))
		pk_skip(plan, source, "it repeats the ranks beside it, such as ",
			ranks->first->path);
	else
		pk_warn(&plan->env->hooks,
			"%s may repeat the ranks beside it, such as %s; if so, their events appear twice",
			source->path, ranks->first->path);
	return 0;
}

static bool share_time(const struct pk_source *a, const struct pk_source *b)
{
	struct pk_interval own = all_of(a).time, other = all_of(b).time;
	pk_wide shift = (pk_wide)b->base_ns - a->base_ns;

	return own.start <= other.end + shift && other.start + shift <= own.end;
}

/* "prof-info kernels --csv" may have listed an input, or else another rank of the same time. */
static int judge_listing(struct pk_plan *plan, struct index *index, const struct pk_source *source)
{
	for (size_t i = 0; source->is_listing && i < plan->source_count; i++) {
		const struct pk_source *other = plan->sources[i].found;

		if (!other->is_listing && pk_is_candidate(plan, other) && is_recording(other) &&
		    share_time(source, other)) {
			judge(plan, index, source, other, false);
			break;
		}
	}
	return 0;
}

int pk_skip_other_forms(struct pk_plan *plan, struct pk_error *err)
{
	static int (*const steps[])(struct pk_plan *, struct index *, const struct pk_source *) = {
		file_recording,
		judge_jax_copy,
		judge_sglang_merge,
		judge_listing,
	};
	struct index index = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(forms); i++)
		r = skip_form(plan, &index, &forms[i]);
	for (size_t step = 0; step < PK_COUNT(steps); step++)
		for (size_t i = 0; r == 0 && i < plan->source_count; i++)
			if (is_recording(plan->sources[i].found))
				r = steps[step](plan, &index, plan->sources[i].found);
	if (index.doubts > MOST_NAMED_DOUBTS)
		pk_warn(&plan->env->hooks,
			"in all, %zu files may be other forms of their neighbours", index.doubts);
	pk_names_free(&index.keys);
	pk_buf_free(&index.key);
	free(index.entries);
	return r < 0 ? pk_fail_nomem(err) : 0;
}
