/* SPDX-License-Identifier: MIT */
/*
 * A collective under a name that nobody listed passes for compute, and hides the waits in it. It
 * gives itself away by ending on two ranks at once, though one of them started it late.
 */
#include <stdlib.h>

#include "libtrace/analysis/blame/explain.h"
#include "libtrace/analysis/phrases.h"

/* Two ends coincide if they are this many times as close as the starts. */
#define CLOSER_FACTOR 8
#define LEAST_CALLS 2
/* The waits in a kernel matter from this part of the device's time on. */
#define LEAST_SHARE 50

/* A rank's kernels in its first trace. */
struct kernels {
	struct pk_trace_view view;
	const struct pk_member *member;
	int32_t device;
	uint64_t place;
	struct pk_work kernel;
	int64_t step;
	/* The last collective that is known to end together, and how many the step has had. */
	int64_t last_call_end;
	size_t calls;
};

struct suspect {
	int64_t differs,
		waits; /* by how much its lengths differ, and does so with ends that agree */
	size_t calls;
};

struct search {
	struct kernels ranks[2];
	int64_t offset; /* between their clocks */
	int64_t time;	/* of all the first one's kernels */
	struct pk_names names;
	struct suspect *suspects; /* for each name */
	size_t capacity;
};

static int open_kernels(struct kernels *kernels, const struct pk_chain *rank, struct pk_error *err)
{
	const struct pk_participant *own = rank->participant;
	int r = pk_view_trace(&kernels->view, rank->member, 0, err);

	kernels->member = rank->member;
	if (r == 0)
		kernels->device = own->device >= 0 && !own->trace
					  ? own->device
					  : pk_busiest_device(&kernels->view);
	return r;
}

/* Returns 1 with the next kernel, 0 after the last, or an error. */
static int next_kernel(struct kernels *kernels, struct pk_error *err)
{
	const struct pk_trace_plan *trace = kernels->member->traces->plan;
	struct pk_slice *slice = &kernels->kernel.slice;

	while (kernels->place < kernels->view.source->devices[kernels->device].work_count) {
		int r = pk_view_work(&kernels->view, kernels->device, kernels->place++,
				     &kernels->kernel, err);
		int64_t step = -1;

		if (r < 0)
			return r;
		if (kernels->kernel.step >= 0)
			step = trace->found->steps[kernels->kernel.step].number;
		kernels->calls = step == kernels->step ? kernels->calls : 0;
		kernels->step = step;
		slice->time =
			(struct pk_interval){ pk_island_time(kernels->member, 0, slice->time.start),
					      pk_island_time(kernels->member, 0, slice->time.end) };
		if (slice->is.kind == PK_KERNEL)
			return 1;
		if (slice->is.kind == PK_COLLECTIVE && slice->is.operation <= PK_BARRIER) {
			kernels->last_call_end = slice->time.end;
			kernels->calls++;
		}
	}
	return 0;
}

static const char *name_of(const struct kernels *kernels)
{
	return pk_timeline_text(kernels->view.timeline, kernels->kernel.slice.name);
}

static int compare_kernels(struct search *search)
{
	const struct kernels *a = &search->ranks[0], *b = &search->ranks[1];
	struct pk_interval first = a->kernel.slice.time, second = b->kernel.slice.time;
	int64_t differs = llabs(pk_length(first) - pk_length(second));
	size_t count = search->names.count;
	ssize_t number = pk_names_add(&search->names, &a->kernel.slice.name, sizeof(uint32_t));
	struct suspect *suspect;

	if (number < 0 || PK_GROW(search->suspects, search->capacity, search->names.count) < 0)
		return -ENOMEM;
	suspect = &search->suspects[number];
	if ((size_t)number == count)
		*suspect = (struct suspect){ 0 };
	if (a->calls && a->calls == b->calls)
		search->offset = a->last_call_end - b->last_call_end;
	search->time = pk_job_clamp((pk_wide)search->time + pk_length(first));
	suspect->differs = pk_job_clamp((pk_wide)suspect->differs + differs);
	if (llabs(first.end - second.end - search->offset) < differs / CLOSER_FACTOR) {
		suspect->waits = pk_job_clamp((pk_wide)suspect->waits + differs);
		suspect->calls++;
	}
	return 0;
}

/* Goes through both ranks' kernels side by side. Where they part, the next step joins them again.
 */
static int compare_ranks(struct search *search, struct pk_error *err)
{
	struct kernels *a = &search->ranks[0], *b = &search->ranks[1];
	int64_t parted_in = INT64_MIN;
	int r = next_kernel(a, err);

	if (r > 0)
		r = next_kernel(b, err);
	while (r > 0) {
		if (a->step != b->step) {
			r = next_kernel(a->step < b->step ? a : b, err);
			continue;
		}
		if (a->step != parted_in && strcmp(name_of(a), name_of(b)) != 0)
			parted_in = a->step;
		if (a->step != parted_in && compare_kernels(search) < 0)
			return pk_fail_nomem(err);
		r = next_kernel(a, err);
		if (r > 0)
			r = next_kernel(b, err);
	}
	return r;
}

/* Returns whether it has found one. */
static bool doubt_suspect(const struct search *search, struct pk_findings *findings)
{
	int64_t most = search->time / LEAST_SHARE;
	uint32_t name = 0;

	for (size_t i = 0; i < search->names.count; i++) {
		const struct suspect *suspect = &search->suspects[i];

		if (suspect->calls < LEAST_CALLS || suspect->waits <= most ||
		    suspect->waits < suspect->differs - suspect->differs / 4)
			continue;
		most = suspect->waits;
		memcpy(&name, pk_names_get(&search->names, i, NULL), sizeof(name));
	}
	if (name)
		pk_findings_doubt(
			findings, PK_DOUBT_UNKNOWN_COLLECTIVE,
			"%s ends on several ranks at once, as a collective does, so it may hide waits. If it is one, name it with --collective.",
			pk_say_name(pk_timeline_text(search->ranks[0].view.timeline, name)).text);
	return name;
}

static void rewind_search(struct search *search)
{
	pk_names_free(&search->names);
	search->names = (struct pk_names){ 0 };
	search->offset = search->time = 0;
	for (size_t i = 0; i < PK_COUNT(search->ranks); i++)
		search->ranks[i].place = search->ranks[i].calls = 0;
}

/* Each rank is held against the one before it, since only a late rank shows such a kernel. */
int pk_doubt_unlisted_calls(struct pk_explainer *explainer, struct pk_error *err)
{
	const struct pk_graph *graph = explainer->graph;
	const struct pk_env *env = graph->job->plan->env;
	struct search search = { .ranks = { { .view.env = env }, { .view.env = env } } };
	size_t opened = 0;
	int r = 0;

	for (size_t i = 0; r == 0 && graph->rank_count > 1 && i < graph->rank_count; i++) {
		r = open_kernels(&search.ranks[opened % 2], &graph->ranks[i], err);
		if (r < 0 || search.ranks[opened % 2].device < 0 || !opened++)
			continue;
		rewind_search(&search);
		r = compare_ranks(&search, err);
		if (r == 0 && doubt_suspect(&search, explainer->findings))
			break;
	}
	for (size_t i = 0; i < PK_COUNT(search.ranks); i++)
		pk_view_free(&search.ranks[i].view);
	pk_names_free(&search.names);
	free(search.suspects);
	return r;
}
