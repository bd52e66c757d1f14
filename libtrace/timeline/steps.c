/* SPDX-License-Identifier: MIT */
/* Turns the markers of each process into its steps, and joins those into the steps of a trace. */
#include <errno.h>
#include <stdlib.h>

#include "libtrace/timeline/builder.h"

#define UNNUMBERED (-1)
/* A last marker without work is no step if all the others take so many times as long. */
#define STUB_PART 10
#define STUB_PART_WITHOUT_DEVICE 100

int pk_add_step(struct pk_process *process, unsigned marker_kind, struct pk_step step)
{
	if (marker_kind < process->step_kind)
		return 0;
	if (marker_kind > process->step_kind)
		process->step_count = 0;
	process->step_kind = marker_kind;
	if (PK_GROW(process->steps, process->step_capacity, process->step_count + 1) < 0)
		return -ENOMEM;
	process->steps[process->step_count++] = step;
	return 0;
}

static int by_time(const void *a, const void *b)
{
	const struct pk_step *left = a, *right = b;
	int order = PK_COMPARE(left->time.start, right->time.start);

	order = order ? order : PK_COMPARE(right->time.end, left->time.end);
	return order ? order : PK_COMPARE(left->number, right->number);
}

static int by_number(const void *a, const void *b)
{
	const struct pk_step *left = a, *right = b;

	return left->number == right->number ? by_time(a, b)
					     : PK_COMPARE(left->number, right->number);
}

/* Neighbours may overlap by a rounding error, so the later one's middle decides. */
static bool repeats(const struct pk_step *earlier, const struct pk_step *later, bool by_middle)
{
	pk_wide middle = ((pk_wide)later->time.start + later->time.end) / 2;

	return earlier->number == later->number &&
	       (by_middle ? middle < earlier->time.end : later->time.start <= earlier->time.end);
}

/* Makes one step of markers that overlap and have one number. Returns the new count. */
static size_t join_repeats(struct pk_step *steps, size_t count, bool by_middle)
{
	size_t last = 0;

	qsort(steps, count, sizeof(*steps), by_number);
	for (size_t i = 1; i < count; i++) {
		if (repeats(&steps[last], &steps[i], by_middle))
			steps[last].time.end = PK_MAX(steps[last].time.end, steps[i].time.end);
		else
			steps[++last] = steps[i];
	}
	qsort(steps, last + 1, sizeof(*steps), by_time);
	return last + 1;
}

/* The number in a name of the user's may be a batch size. A step's number rises. */
static bool has_numbers(const struct pk_process *process)
{
	const struct pk_step *steps = process->steps;

	for (size_t i = 0; i < process->step_count; i++)
		if (steps[i].number == UNNUMBERED || (process->step_kind == PK_MARKER_USERS_OWN &&
						      i && steps[i].number <= steps[i - 1].number))
			return false;
	return true;
}

static void number_from_one(struct pk_process *process)
{
	for (size_t i = 0; i < process->step_count; i++)
		process->steps[i].number = UNNUMBERED;
	process->step_count = join_repeats(process->steps, process->step_count, true);
	for (size_t i = 0; i < process->step_count; i++)
		process->steps[i].number = (int64_t)i + 1;
}

/* A marker whose end was lost lasts until the next begins. */
static void end_unfinished(struct pk_process *process, int64_t next_start)
{
	qsort(process->steps, process->step_count, sizeof(*process->steps), by_time);
	for (size_t i = process->step_count; i--;) {
		struct pk_interval *time = &process->steps[i].time;

		if (time->end == INT64_MAX)
			time->end = PK_MAX(next_start, time->start);
		next_start = time->start;
	}
}

/* A marker around several others is an epoch or the like. One inside another is a part of it. */
static void drop_nested(struct pk_process *process)
{
	struct pk_step *steps = process->steps;
	size_t count = 0;

	for (size_t i = 0; i < process->step_count; i++) {
		bool holds_several = i + 2 < process->step_count &&
				     steps[i + 2].time.start < steps[i].time.end &&
				     steps[i + 2].time.end <= steps[i].time.end;
		bool is_part = count && steps[i].time.start < steps[count - 1].time.end &&
			       steps[i].time.end <= steps[count - 1].time.end;

		if (!holds_several && !is_part)
			steps[count++] = steps[i];
	}
	process->step_count = count;
}

static void tidy(struct pk_process *process, struct pk_trace *trace)
{
	end_unfinished(process, trace->seen.time.end);
	process->step_count = join_repeats(process->steps, process->step_count, true);
	if (has_numbers(process))
		drop_nested(process);
	else
		trace->steps_are_numbered = false;
}

static bool is_device(const struct pk_source *source, const struct pk_process *process)
{
	return pk_process_kind(source, process) != PK_PROCESS_OTHER;
}

/* What the processes of one trace have in common. */
struct choice {
	unsigned kind;
	bool on_host;
	size_t capacity, contributors;
};

static int add_to_trace(struct pk_trace *trace, struct choice *choice, struct pk_process *process)
{
	if (!trace->steps_are_numbered)
		number_from_one(process);
	if (choice->on_host && is_device(trace->source, process))
		return 0;
	if (PK_GROW(trace->steps, choice->capacity, trace->step_count + process->step_count) < 0)
		return -ENOMEM;
	memcpy(trace->steps + trace->step_count, process->steps,
	       process->step_count * sizeof(*process->steps));
	trace->step_count += process->step_count;
	choice->contributors++;
	return 0;
}

static void choose_kinds(struct pk_source *source, struct choice *choices)
{
	for (size_t i = 0; i < source->process_keys.count; i++) {
		const struct pk_process *process = &source->processes[i];
		struct choice *choice = &choices[process->trace_number];

		if (process->step_kind > choice->kind)
			*choice = (struct choice){ .kind = process->step_kind };
		if (process->step_count && process->step_kind == choice->kind) {
			choice->on_host |= !is_device(source, process);
			source->traces[process->trace_number].steps_are_numbered = true;
		}
	}
}

int pk_complete_steps(struct pk_source *source)
{
	struct choice *choices = calloc(source->trace_count, sizeof(*choices));
	size_t process_count = source->process_keys.count;
	int r = 0;

	if (!choices)
		return -ENOMEM;
	choose_kinds(source, choices);
	for (size_t i = 0; i < process_count; i++) {
		struct pk_process *process = &source->processes[i];

		if (process->step_kind != choices[process->trace_number].kind)
			process->step_count = 0;
		if (process->step_count)
			tidy(process, &source->traces[process->trace_number]);
	}
	for (size_t i = 0; r == 0 && i < process_count; i++) {
		struct pk_process *process = &source->processes[i];

		if (process->step_count)
			r = add_to_trace(&source->traces[process->trace_number],
					 &choices[process->trace_number], process);
	}
	for (size_t i = 0; r == 0 && i < source->trace_count; i++) {
		struct pk_trace *trace = &source->traces[i];

		if (choices[i].contributors > 1)
			trace->step_count = join_repeats(trace->steps, trace->step_count, false);
		trace->steps_are_on_device = !choices[i].on_host;
		for (size_t k = 0; k < trace->step_count; k++)
			trace->steps[k].span = trace->steps[k].time;
	}
	free(choices);
	return r;
}

void pk_order_spans(struct pk_trace *trace, int64_t earlier_work_end)
{
	for (size_t i = 0; i < trace->step_count; i++) {
		struct pk_interval *span = &trace->steps[i].span;

		span->start =
			PK_MAX(span->start, i ? trace->steps[i - 1].span.end : earlier_work_end);
		span->end = PK_MAX(span->end, span->start);
	}
}

/* The launches that lack work would fill half of so many steps. */
static bool lacks_work_of(const struct pk_trace *trace, size_t steps)
{
	pk_wide fruitless = (pk_wide)trace->fruitless_launches[0] + trace->fruitless_launches[1];
	pk_wide all = (pk_wide)trace->launches[0] + trace->launches[1];

	return fruitless && 2 * fruitless * trace->step_count >= all * steps;
}

static bool ends_with_stub(const struct pk_trace *trace, int64_t part)
{
	const struct pk_step *last = &trace->steps[trace->step_count - 1];

	for (const struct pk_step *step = trace->steps; step < last; step++)
		if (pk_length(last->span) >= pk_length(step->span) / part)
			return false;
	return true;
}

/*
 * prof.step() opens a marker, which the end of the loop then closes at once. And a profiler whose
 * buffer has run full goes on with the host's markers alone.
 */
void pk_find_fragments(struct pk_trace *trace, int64_t last_work_start)
{
	bool has_work = last_work_start != INT64_MIN;
	size_t first = trace->step_count;

	while (first > 1 && trace->steps[first - 1].span.start > last_work_start)
		first--;
	if (first == trace->step_count)
		return;
	if (!has_work || !lacks_work_of(trace, trace->step_count - first))
		first = trace->step_count -
			ends_with_stub(trace, has_work ? STUB_PART : STUB_PART_WITHOUT_DEVICE);
	for (; first < trace->step_count; first++)
		trace->steps[first].is_fragment = true;
}

int32_t pk_step_marked_at(const struct pk_trace *trace, int64_t time)
{
	size_t begun = PK_MIN(pk_trace_steps_begun(trace, time), INT32_MAX);

	return begun && time < trace->steps[begun - 1].time.end ? (int32_t)begun - 1 : PK_NO_STEP;
}

int32_t pk_step_at(const struct pk_trace *trace, int64_t time)
{
	size_t low = 0, high = PK_MIN(trace->step_count, INT32_MAX);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (trace->steps[middle].span.start <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low && time < trace->steps[low - 1].span.end ? (int32_t)low - 1 : PK_NO_STEP;
}
