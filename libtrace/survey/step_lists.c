/* SPDX-License-Identifier: MIT */
/* Turns the markers of each process into its steps, and joins those into the steps of a trace. */
#include <errno.h>
#include <stdlib.h>

#include "libtrace/model/devices.h"
#include "libtrace/survey/step_markers.h"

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
		if (steps[i].number == PK_UNNUMBERED || (process->step_kind == PK_STEP_NAMED && i &&
							 steps[i].number <= steps[i - 1].number))
			return false;
	return true;
}

static void number_from_one(struct pk_process *process)
{
	for (size_t i = 0; i < process->step_count; i++)
		process->steps[i].number = PK_UNNUMBERED;
	process->step_count = join_repeats(process->steps, process->step_count, true);
	for (size_t i = 0; i < process->step_count; i++)
		process->steps[i].number = (int64_t)i + 1;
}

/* A step that was begun and never ended lasts as long as its trace. */
static void tidy(struct pk_process *process, struct pk_trace *trace)
{
	for (size_t i = 0; i < process->step_count; i++)
		process->steps[i].time.end =
			PK_MAX(process->steps[i].time.start,
			       PK_MIN(process->steps[i].time.end, trace->seen.time.end));
	process->step_count = join_repeats(process->steps, process->step_count, true);
	trace->steps_are_numbered &= has_numbers(process);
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
	}
	free(choices);
	return r;
}
