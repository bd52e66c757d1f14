/* SPDX-License-Identifier: MIT */
/* Hands each kernel to the caller. */
#include "libtrace/analysis/each_kernel.h"

#include "libtrace/io/sorter.h"
#include "libtrace/plan/kept.h"
#include "libtrace/timeline/timeline.h"

struct listing {
	const struct pk_env *env;
	struct pk_source_plan *source;
	struct pk_timeline *timeline;
	struct pk_sorter by_mark; /* tag is the name, and kind the slice's */
	bool saw_work;
};

static bool has_time(const struct pk_source *source, const struct pk_slice *slice)
{
	return !source->tracks[slice->track].is_timeless && !pk_never_ends(slice);
}

static int gather(struct listing *listing, const struct pk_slice *slice, struct pk_error *err)
{
	struct pk_merge_input *input = &pk_track_trace(listing->source, slice->track)->info;

	if (!(slice->is.traits & PK_IS_KERNEL) && slice->is.kind != PK_GRAPH)
		return 0;
	listing->saw_work = true;
	if (!input->included || !pk_is_kept(listing->source, slice->mark))
		return 0;
	if (!has_time(listing->source->found, slice)) {
		input->kernels_missed++;
		return 0;
	}
	return pk_sorter_add(&listing->by_mark,
			     &(struct pk_item){ slice->mark, slice->time.start,
						.end = slice->time.end, .tag = slice->name,
						.track = slice->track, .kind = slice->is.kind },
			     err);
}

static int hand_over(void *context, const struct pk_item *kernel, struct pk_error *err)
{
	const struct listing *listing = context;
	const struct pk_process_plan *process = listing->source->tracks[kernel->track].process;
	const struct pk_merge_kernel_run run = {
		.name = pk_timeline_text(listing->timeline, (uint32_t)kernel->tag),
		.device = listing->source->found->devices[process->found->device].name,
		.input = &process->trace->info,
		.start_ns = pk_narrow(pk_shared_time(process->trace, kernel->time)),
		.duration_ns = pk_length((struct pk_interval){ kernel->time, kernel->end }),
		.track = kernel->track,
		.is_graph = kernel->kind == PK_GRAPH,
	};
	int r = listing->env->opts.each_kernel(listing->env->opts.user, &run, err);

	return PK_MIN(r, 0);
}

static int list_source(const struct pk_env *env, struct pk_source_plan *source,
		       struct pk_error *err)
{
	const struct pk_source *found = source->found;
	struct listing listing = { env, source, .by_mark.env = env };
	int r = pk_timeline_open(env, found, &listing.timeline, err);

	for (uint64_t row = 0; r == 0 && row < found->timeline.work.count; row++) {
		struct pk_work work;

		r = pk_timeline_work(listing.timeline, row, &work, err);
		if (r == 0)
			r = gather(&listing, &work.slice, err);
	}
	if (r == 0)
		r = pk_sorter_sweep(&listing.by_mark, hand_over, &listing, err);
	/* An earlier merge may have been cut to the host's side on purpose. */
	if (!listing.saw_work && !found->is_merge)
		source->traces->info.kernels_missed += found->launches;
	pk_sorter_free(&listing.by_mark);
	pk_timeline_close(listing.timeline);
	return r < 0 ? r : pk_env_advance(env, "summing up", found->mark_count, err);
}

int pk_list_kernels(const struct pk_plan *plan, struct pk_error *err)
{
	int r = 0;

	if (!plan->env->opts.each_kernel)
		return 0;
	pk_plan_restart_progress(plan);
	for (size_t i = 0; r == 0 && i < plan->written_count; i++)
		r = list_source(plan->env, pk_plan_of(plan, plan->written[i]), err);
	return r;
}
