/* SPDX-License-Identifier: MIT */
#include "libtrace/cut/step_choice.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/text.h"

#define SLOWEST "slowest"
/* How many runs of numbers a message lists. */
#define MOST_RUNS 8

/* Intervals in any order. */
struct heap {
	struct pk_interval *list;
	size_t count, capacity;
};

static int heap_add(struct heap *heap, int64_t start, int64_t end)
{
	if (PK_GROW(heap->list, heap->capacity, heap->count + 1) < 0)
		return -ENOMEM;
	heap->list[heap->count++] = (struct pk_interval){ start, end };
	return 0;
}

static int by_start(const void *a, const void *b)
{
	return PK_COMPARE(((const struct pk_interval *)a)->start,
			  ((const struct pk_interval *)b)->start);
}

/* Frees the heap, and passes on r if that is a failure already. */
static int heap_to_windows(struct heap *heap, struct pk_windows *windows, int r)
{
	if (r == 0 && heap->count)
		qsort(heap->list, heap->count, sizeof(*heap->list), by_start);
	for (size_t i = 0; r == 0 && i < heap->count; i++)
		r = pk_windows_add(windows, heap->list[i]);
	free(heap->list);
	return r;
}

static bool read_number(struct pk_span text, int64_t *number)
{
	uint64_t value;

	text = pk_span_trim(text);
	if (!pk_parse_u64(text.at, text.len, &value))
		return false;
	*number = (int64_t)PK_MIN(value, INT64_MAX);
	return true;
}

/* Takes one item off a list, which is NULL after its last. "slowest" gives no interval. */
static bool take_item(const char **list, struct pk_interval *range)
{
	struct pk_span item = { *list, strcspn(*list, ",") };
	const char *dash = memchr(item.at, '-', item.len), *end = pk_span_end(item);

	*list = *end ? end + 1 : NULL;
	*range = PK_NO_INTERVAL;
	if (pk_span_is_like(pk_span_trim(item), SLOWEST))
		return true;
	return read_number(pk_span_between(item.at, dash ? dash : end), &range->start) &&
	       read_number(pk_span_between(dash ? dash + 1 : item.at, end), &range->end) &&
	       pk_interval_exists(*range);
}

bool pk_is_step_list(const char *text)
{
	for (struct pk_interval range; text;)
		if (!take_item(&text, &range))
			return false;
	return true;
}

/* The numbers that exist, as runs without a gap. Each run ends one past its last. */
static int list_numbers(const struct pk_plan *plan, struct pk_windows *runs)
{
	struct heap heap = { 0 };
	int r = 0;

	for (size_t i = 0; i < plan->included_count; i++) {
		const struct pk_trace_plan *trace = plan->traces[i];

		for (size_t k = 0; r == 0 && k < trace->found->step_count; k++) {
			int64_t number = pk_step_number(trace, &trace->found->steps[k]);

			if (heap.count && heap.list[heap.count - 1].end == number)
				heap.list[heap.count - 1].end = pk_end_after(number, 1);
			else
				r = heap_add(&heap, number, pk_end_after(number, 1));
		}
	}
	return heap_to_windows(&heap, runs, r);
}

static void add_range(struct pk_buf *text, int64_t first, int64_t last)
{
	pk_buf_printf(text, "%" PRId64, first);
	if (last > first)
		pk_buf_printf(text, "-%" PRId64, last);
}

static int fail_unknown(const struct pk_windows *runs, struct pk_interval range,
			struct pk_error *err)
{
	struct pk_buf text = { 0 };
	int r;

	add_range(&text, range.start, range.end);
	pk_buf_puts(&text, "; the inputs have ");
	for (size_t i = 0; i < runs->count; i++) {
		if (i >= MOST_RUNS && i + 1 < runs->count)
			continue;
		pk_buf_puts(&text, !i ? "" : i > MOST_RUNS ? " ... " : ", ");
		add_range(&text, runs->list[i].start, runs->list[i].end - 1);
	}
	r = text.failed ? pk_fail_nomem(err)
			: pk_fail(err, -ENODATA, "there is no step %s", text.data);
	pk_buf_free(&text);
	return r;
}

static int fail_without_steps(const struct pk_env *env, struct pk_error *err)
{
	if (env->opts.step_name_count)
		return pk_fail(err, -ENODATA,
			       "--step-name: no slice on the host is named like '%s'",
			       env->opts.step_names[0]);
	return pk_fail(err, -ENODATA,
		       "no input marks its steps in a known way, such as ProfilerStep#N; name the "
		       "slices that do with --step-name, or cut with --from and --to");
}

/* A step takes as long as it does in the trace where it is slowest. */
static struct pk_interval find_slowest(struct pk_plan *plan)
{
	plan->slowest_step_ns = -1;
	for (size_t i = 0; i < plan->included_count; i++) {
		const struct pk_trace_plan *trace = plan->traces[i];

		for (size_t k = 0; k < trace->found->step_count; k++) {
			const struct pk_step *step = &trace->found->steps[k];
			int64_t duration = pk_narrow(pk_shared_time(trace, step->span.end) -
						     pk_shared_time(trace, step->span.start));

			if (duration > plan->slowest_step_ns) {
				plan->slowest_step_ns = duration;
				plan->slowest_step = pk_step_number(trace, step);
			}
		}
	}
	return (struct pk_interval){ plan->slowest_step, plan->slowest_step };
}

static int want(const struct pk_windows *runs, struct pk_interval range, struct heap *wanted,
		struct pk_error *err)
{
	if (!pk_windows_overlap(runs,
				(struct pk_interval){ range.start, pk_end_after(range.end, 1) }))
		return fail_unknown(runs, range, err);
	return heap_add(wanted, range.start, range.end) < 0 ? pk_fail_nomem(err) : 0;
}

static int choose_numbers(struct pk_plan *plan, struct pk_windows *numbers, struct pk_error *err)
{
	const struct pk_merge_opts *opts = &plan->env->opts;
	struct pk_windows runs = { 0 };
	struct heap wanted = { 0 };
	struct pk_interval range;
	int r = list_numbers(plan, &runs) < 0 ? pk_fail_nomem(err) : 0;

	if (r == 0 && !runs.count)
		r = fail_without_steps(plan->env, err);
	for (const char *list = opts->steps; r == 0 && list && take_item(&list, &range);)
		r = want(&runs, pk_interval_exists(range) ? range : find_slowest(plan), &wanted,
			 err);
	free(runs.list);
	return heap_to_windows(&wanted, numbers, r) == r ? r : pk_fail_nomem(err);
}

bool pk_is_chosen(const struct pk_step_choice *choice, const struct pk_trace_plan *trace,
		  const struct pk_step *step)
{
	int64_t number = pk_step_number(trace, step);

	return pk_windows_overlap(&choice->numbers, (struct pk_interval){ number, number });
}

static struct pk_interval part_of(const struct pk_step *step, enum pk_step_part part)
{
	return part == PK_STEP_SPANS ? step->span : step->time;
}

int pk_step_windows(const struct pk_step_choice *choice, const struct pk_trace_plan *trace,
		    const struct pk_step *steps, size_t count, enum pk_step_part part,
		    struct pk_windows *windows)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < count; i++) {
		struct pk_interval window = part_of(&steps[i], part);

		if (!pk_is_chosen(choice, trace, &steps[i]))
			continue;
		/* A hole between neighbours would look like idle time. */
		if (i && steps[i - 1].number == steps[i].number - 1 &&
		    pk_is_chosen(choice, trace, &steps[i - 1]))
			window.start = part_of(&steps[i - 1], part).start;
		r = pk_windows_add(windows, window);
	}
	return r;
}

/* The steps are in none of the files of the trace's rank. */
bool pk_borrows_time(const struct pk_step_choice *choice, const struct pk_trace_plan *trace)
{
	for (size_t i = 0; i < trace->found->step_count; i++)
		if (pk_is_chosen(choice, trace, &trace->found->steps[i]))
			return false;
	return !trace->found->step_count ||
	       pk_names_find(&choice->ranks, &trace->info.rank, sizeof(trace->info.rank)) < 0;
}

int pk_borrowed_windows(const struct pk_step_choice *choice, const struct pk_trace_plan *trace,
			struct pk_windows *windows)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < choice->times.count; i++) {
		struct pk_interval time = choice->times.list[i];

		r = pk_windows_add(
			windows,
			(struct pk_interval){ pk_own_time(trace, choice->origin + time.start),
					      pk_own_time(trace, choice->origin + time.end) });
	}
	return r;
}

static int note_times(struct pk_step_choice *choice, const struct pk_trace_plan *trace,
		      struct heap *times)
{
	struct pk_windows own = { 0 };
	int r = pk_step_windows(choice, trace, trace->found->steps, trace->found->step_count,
				PK_STEP_SPANS, &own);

	for (size_t i = 0; r == 0 && i < own.count; i++)
		r = heap_add(times,
			     pk_narrow(pk_shared_time(trace, own.list[i].start) - choice->origin),
			     pk_narrow(pk_shared_time(trace, own.list[i].end) - choice->origin));
	if (r == 0 && own.count && trace->info.rank >= 0 &&
	    pk_names_add(&choice->ranks, &trace->info.rank, sizeof(trace->info.rank)) < 0)
		r = -ENOMEM;
	free(own.list);
	return r;
}

static void warn_of_borrowers(const struct pk_plan *plan, const struct pk_step_choice *choice)
{
	const char *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < plan->included_count; i++)
		if (pk_borrows_time(choice, plan->traces[i]) && !count++)
			first = plan->traces[i]->info.path;
	if (count == 1)
		pk_warn(&plan->env->hooks, "%s: has no such step, so it is cut to the others' time",
			first);
	else if (count)
		pk_warn(&plan->env->hooks,
			"%s and %zu more have no such step, so they are cut to the others' time",
			first, count - 1);
}

int pk_choose_steps(struct pk_plan *plan, struct pk_step_choice *choice, struct pk_error *err)
{
	struct heap times = { 0 };
	int r = choose_numbers(plan, &choice->numbers, err);

	if (r < 0)
		return r;
	choice->origin = plan->uncut.start;
	for (size_t i = 0; r == 0 && i < plan->included_count; i++)
		r = note_times(choice, plan->traces[i], &times);
	if (heap_to_windows(&times, &choice->times, r) < 0)
		return pk_fail_nomem(err);
	warn_of_borrowers(plan, choice);
	return 0;
}

void pk_step_choice_free(struct pk_step_choice *choice)
{
	free(choice->numbers.list);
	free(choice->times.list);
	pk_names_free(&choice->ranks);
}
