/* SPDX-License-Identifier: MIT */
/* The words of the findings that all ranks share: what the evidence is, and what to try. */
#include "common/text.h"
#include "libtrace/analysis/making.h"
#include "libtrace/classify/classify.h"

/* Below this size a collective's time is mostly latency. */
#define SMALL_COLLECTIVE_BYTES (1 << 20)
#define MANY_COLLECTIVES 20

struct advising {
	const struct pk_usage *usage;
	const char *device;
	int64_t device_steps, gain_ns;
	const char *names[PK_MOST_SLICES]; /* of the slices that show it; the first may be NULL */
	int64_t times[PK_MOST_SLICES];
	struct pk_buf heading, evidence, advice;
};

/* The mean holds a straggler's excess too, which is no part of what all ranks share. */
static struct pk_phrase say_each_step(const struct advising *a, int64_t total_ns)
{
	return pk_say_time(PK_MIN(total_ns / a->device_steps, a->gain_ns));
}

static struct pk_phrase count_each_step(const struct advising *a, int64_t total)
{
	return pk_say_count((double)total / (double)a->device_steps);
}

static const char *per_step(const struct advising *a)
{
	return pk_per_step(a->usage->has_steps);
}

static const char *a_step(const struct advising *a)
{
	return a->usage->has_steps ? "A step" : "The recording";
}

static void name_the_slice(struct advising *a)
{
	if (*a->names)
		pk_buf_printf(&a->evidence, " The largest part is in %s.",
			      pk_say_name(*a->names).text);
}

static bool copies_are_small(const struct advising *a)
{
	return a->usage->clues.small_copy_ns > a->usage->clues.copy_ns / 2;
}

static const char *how_to_pin(const struct advising *a)
{
	return pk_has_kind(a->usage->clues.kinds, PK_OPERATOR)
		       ? "Pin the host's memory (pin_memory=True), and copy with non_blocking=True."
		       : "Pin the host's memory, as cudaMallocHost does, and copy asynchronously.";
}

static void advise_on_loader(struct advising *a)
{
	enum pk_loader_kind loader = *a->names ? pk_loader_kind(*a->names) : PK_LOADER_UNKNOWN;

	pk_buf_printf(&a->heading, "The %s waits for the data loader", a->device);
	if (loader == PK_LOADER_IN_PROCESS) {
		pk_buf_puts(&a->evidence, " enumerate(DataLoader) loads in the training process.");
		pk_buf_puts(
			&a->advice,
			"Give the DataLoader workers: num_workers=4 or more, and persistent_workers=True.");
	} else if (loader == PK_LOADER_WITH_WORKERS) {
		pk_buf_puts(&a->evidence, " The DataLoader has workers, but they do not keep up.");
		pk_buf_puts(
			&a->advice,
			"Raise num_workers if cores are free, or make a sample cheaper to read and decode.");
	} else {
		name_the_slice(a);
		pk_buf_puts(
			&a->advice,
			"Load the next batches in the background, with more workers or a prefetch.");
	}
}

static void advise_on_gc(struct advising *a)
{
	pk_buf_printf(&a->heading, "The %s waits while Python collects garbage", a->device);
	pk_buf_puts(
		&a->advice,
		"Call gc.freeze() after the set-up, or gc.disable() and collect every few hundred steps.");
}

static void advise_on_allocator(struct advising *a)
{
	pk_buf_printf(&a->heading, "The %s waits while memory is allocated and freed", a->device);
	name_the_slice(a);
	pk_buf_puts(
		&a->advice,
		"Warm up before you record. If it stays, remove empty_cache(), keep shapes fixed, or leave more memory free.");
}

static void advise_on_compiler(struct advising *a)
{
	pk_buf_printf(&a->heading, "The %s waits while code is compiled", a->device);
	name_the_slice(a);
	pk_buf_puts(
		&a->advice,
		"Warm up before you record. If it recurs, keep shapes fixed; TORCH_LOGS=recompiles tells what changed.");
}

static void advise_on_sync(struct advising *a)
{
	const char *frame = NULL;
	int64_t time;

	pk_buf_printf(&a->heading, "The host waits for the %s, which then runs dry", a->device);
	pk_buf_printf(&a->evidence, " Syncs that leave it idle: %s %s",
		      count_each_step(a, a->usage->clues.syncs).text, per_step(a));
	if (*a->names)
		pk_buf_printf(&a->evidence, ", above all in %s", pk_say_name(*a->names).text);
	if (pk_largest_sums(&a->usage->sums, PK_SUM_SYNC_FRAME, &frame, &time, 1))
		pk_buf_printf(&a->evidence, ", from %s", pk_say_name(frame).text);
	pk_buf_puts(&a->evidence, ".");
	if (*a->names && pk_names_copy(*a->names) && !copies_are_small(a))
		pk_buf_puts(&a->advice, how_to_pin(a));
	else
		pk_buf_puts(
			&a->advice,
			"Keep values on the device and read them once in many steps. Drop synchronize() calls that only serve timing.");
}

static void advise_on_launches(struct advising *a)
{
	const struct pk_clues *clues = &a->usage->clues;

	pk_buf_puts(&a->heading, "The host launches kernels too slowly");
	if (clues->kernels)
		pk_buf_printf(&a->evidence, " %s has %s kernels of %s on average.", a_step(a),
			      count_each_step(a, clues->kernels).text,
			      pk_say_time(clues->kernel_ns / clues->kernels).text);
	pk_buf_puts(
		&a->advice,
		"Launch fewer and larger kernels: capture graphs, fuse with torch.compile, or raise the batch size.");
	if (pk_has_kind(clues->kinds, PK_PYTHON))
		pk_buf_puts(&a->advice, " Recording stacks slows the host too.");
}

static void advise_on_host(struct advising *a)
{
	const struct pk_clues *clues = &a->usage->clues;
	const struct pk_bare_gap *gap = &clues->bare_gap;

	if (a->usage->has_devices)
		pk_buf_printf(&a->heading, "The %s waits for other work on the host", a->device);
	else
		pk_buf_puts(&a->heading, "Time passes outside operators and collectives");
	if (clues->scattered_ns > PK_MAX(clues->unnamed_ns, *a->times)) {
		pk_buf_puts(&a->evidence, " It is spread over many short gaps.");
		pk_buf_puts(
			&a->advice,
			"Call fewer and larger operators, or use torch.compile. The profiler adds to these gaps.");
		return;
	}
	if (*a->names && *a->times >= clues->unnamed_ns) {
		pk_buf_printf(&a->evidence, " The largest part is in %s: %s %s.",
			      pk_say_name(*a->names).text, say_each_step(a, *a->times).text,
			      per_step(a));
		pk_buf_puts(
			&a->advice,
			pk_names_launch(pk_span_of(*a->names))
				? "A kernel is loaded at its first launch. Warm up before you record."
				: "Make that quicker, do it less often, or move it to another thread.");
		return;
	}
	pk_buf_printf(&a->evidence, " The longest gap, of %s, lies between %s and %s.",
		      pk_say_time(gap->ns).text, *gap->before.text ? gap->before.text : "the start",
		      *gap->after.text ? gap->after.text : "the end");
	pk_buf_puts(
		&a->advice,
		pk_has_kind(clues->kinds, PK_OPERATOR)
			? "To see what runs there, record with with_stack=True, or mark your code with record_function()."
			: "To see what runs there, mark your code with ranges, such as NVTX's or ROCTx's.");
}

static void advise_on_copies(struct advising *a)
{
	const struct pk_clues *clues = &a->usage->clues;

	pk_buf_printf(&a->heading, "The %s copies while nothing computes", a->device);
	if (copies_are_small(a)) {
		pk_buf_printf(
			&a->evidence,
			" %s has %s copies and fills, and most of their time goes to tiny ones.",
			a_step(a), count_each_step(a, clues->copies).text);
		pk_buf_puts(&a->advice, "Gather the values in one buffer, and copy that once.");
		return;
	}
	if (clues->pageable_ns <= clues->copy_ns / 2) {
		name_the_slice(a);
		pk_buf_puts(&a->advice, "Copy less, or on a stream of its own while kernels run.");
		return;
	}
	pk_buf_puts(&a->evidence, " Most copies are of pageable memory");
	if (clues->pageable_bytes)
		pk_buf_printf(
			&a->evidence, ": %s %s at %s GB/s",
			pk_say_bytes(clues->pageable_bytes / a->device_steps).text, per_step(a),
			pk_say_number((double)clues->pageable_bytes / (double)clues->pageable_ns)
				.text);
	pk_buf_puts(&a->evidence, ".");
	pk_buf_puts(&a->advice, how_to_pin(a));
}

static void advise_on_transfers(struct advising *a)
{
	const struct pk_summary *summary = a->usage->summary;
	const struct pk_collective_row *row = summary->collectives;
	bool is_partial = row->ranks_seen < PK_MAX(row->members, 2);
	int64_t size = row->bytes < 0 || !row->calls ? -1 : row->bytes / row->calls;

	pk_buf_puts(&a->heading, "Collectives run while nothing computes");
	if (summary->collective_count) {
		pk_buf_printf(&a->evidence, " The costliest is %s: %s %s",
			      strcmp(row->kind, "other") == 0 ? "of no known kind" : row->kind,
			      pk_say_count(row->step_calls).text, per_step(a));
		if (size >= 0)
			pk_buf_printf(&a->evidence, " of %s each", pk_say_bytes(size).text);
		if (row->bus_gb_s > 0)
			pk_buf_printf(&a->evidence, ", at %s GB/s%s",
				      pk_say_number(row->bus_gb_s).text,
				      is_partial ? " or more" : "");
		pk_buf_puts(&a->evidence,
			    is_partial ? ". That includes waits for ranks that are not here."
				       : ".");
	}
	if (row->step_calls >= MANY_COLLECTIVES &&
	    (size >= 0 ? size < SMALL_COLLECTIVE_BYTES
		       : row->transfer_ns / PK_MAX(row->calls, 1) < PK_LONG_GAP_NS))
		pk_buf_puts(
			&a->advice,
			"They are many and small. Join them into fewer and larger ones, as with larger buckets.");
	else
		pk_buf_puts(
			&a->advice,
			"Overlap them with compute or send less, and check that the link reaches its rated speed.");
}

void pk_advise(const struct pk_usage *usage, enum pk_finding_kind kind, int64_t gain_ns)
{
	static void (*const advisers[])(struct advising *) = {
		[PK_FINDING_DATA_LOADER] = advise_on_loader,
		[PK_FINDING_GC] = advise_on_gc,
		[PK_FINDING_ALLOCATOR] = advise_on_allocator,
		[PK_FINDING_COMPILE] = advise_on_compiler,
		[PK_FINDING_SYNC] = advise_on_sync,
		[PK_FINDING_LAUNCH] = advise_on_launches,
		[PK_FINDING_HOST] = advise_on_host,
		[PK_FINDING_COPY] = advise_on_copies,
		[PK_FINDING_TRANSFER] = advise_on_transfers,
	};
	struct pk_findings *findings = &usage->summary->findings;
	struct advising a = { usage, pk_device_word(usage),
			      .device_steps = PK_MAX(usage->devices.ns, 1), gain_ns };
	size_t count =
		pk_largest_sums(&usage->sums, PK_SUM_LOSS + kind, a.names, a.times, PK_MOST_SLICES);

	for (size_t i = 0; i < count; i++)
		pk_finding_add_slice(findings, a.names[i]);
	advisers[kind](&a);
	pk_buf_printf(
		&a.heading, ": %s.",
		pk_say_gain(gain_ns, usage->summary->overview.mean_step_ns, usage->has_steps).text);
	pk_buf_add(&a.heading, a.evidence.data, a.evidence.len);
	a.heading.failed |= a.evidence.failed;
	pk_finding_say(findings, &a.heading, &a.advice);
	pk_buf_free(&a.evidence);
}

void pk_give_hints(const struct pk_usage *usage)
{
	struct pk_findings *findings = &usage->summary->findings;

	if (!usage->has_steps && usage->summary->overview.mean_step_ns)
		pk_findings_hint(
			findings,
			"No steps are marked, so the whole recording counts as one. Call prof.step() in PyTorch, or name a range of your own with --step-name.");
	if (usage->clues.has_fragments)
		pk_findings_hint(
			findings,
			"The recording ends with a marker whose work it does not hold. That does not count as a step.");
	if (usage->clues.lacks_totals && pk_has_kind(usage->clues.kinds, PK_OPERATOR) &&
	    !usage->summary->memory_count)
		pk_findings_hint(
			findings,
			"The memory events have no totals, so no peak is known. A newer PyTorch records them.");
	if (usage->has_devices && !usage->clues.has_launches)
		pk_findings_hint(
			findings,
			"No launches were recorded, so idle time has no reasons. Record the host's runtime calls too: PyTorch's CPU activity, or rocprofv3 --hip-runtime-trace.");
	else if (usage->has_devices && !pk_has_kind(usage->clues.kinds, PK_OPERATOR) &&
		 !pk_has_operators(usage->summary))
		pk_findings_hint(
			findings,
			"No operators were recorded, so work is listed by its launch call. For PyTorch, record the CPU activity too, or use nsys --pytorch=autograd-nvtx.");
}
