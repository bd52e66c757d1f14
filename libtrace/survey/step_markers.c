/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/step_markers.h"

#include <errno.h>

struct marker {
	enum pk_step_kind kind;
	int64_t number;
};

#define TEXT(literal)                        \
	{                                    \
		literal, sizeof(literal) - 1 \
	}

static const struct {
	struct pk_span prefix;
	enum pk_step_kind kind;
	bool ends_in_number; /* and in nothing else */
} named_markers[] = {
	{ TEXT("ProfilerStep#"), PK_STEP_PYTORCH, true },
	{ TEXT("Iteration "), PK_STEP_MSPROF, true },
	{ TEXT("execute_"), PK_STEP_VLLM, false },
	{ TEXT("step["), PK_STEP_SGLANG, false },
};

/* Kineto repeats a step's name on the GPU, for as long as its kernels run. */
static const struct pk_span device_categories[] = { TEXT("kernel"), TEXT("gpu_user_annotation") };
/* Most events are of these, and their args need no search. */
static const struct pk_span busy_categories[] = { TEXT("cpu_op"), TEXT("python_function"),
						  TEXT("cuda_runtime"), TEXT("kernel") };

static bool is_among(struct pk_span word, const struct pk_span *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (word.at && word.len == list[i].len &&
		    memcmp(word.at, list[i].at, word.len) == 0)
			return true;
	return false;
}

static int64_t number_in(struct pk_span text)
{
	int64_t number;

	return pk_span_i64(text, &number) && number >= 0 ? number : PK_UNNUMBERED;
}

static bool may_have_number_argument(const struct pk_json_event *event)
{
	return pk_event_has(event, PK_ARGS) && pk_span_find(event->fields[PK_ARGS], "\"step_num\"");
}

static int64_t number_argument(const struct pk_json_event *event)
{
	return may_have_number_argument(event)
		       ? number_in(pk_span_member(event->fields[PK_ARGS], "step_num"))
		       : PK_UNNUMBERED;
}

static struct marker known_marker(const struct pk_json_event *event, struct pk_span name,
				  struct pk_span category)
{
	struct marker marker = { PK_STEP_NONE, PK_UNNUMBERED };
	int64_t number;

	for (size_t i = 0; i < PK_COUNT(named_markers); i++) {
		struct pk_span prefix = named_markers[i].prefix;

		if (name.len < prefix.len || *name.at != *prefix.at ||
		    memcmp(name.at, prefix.at, prefix.len) != 0)
			continue;
		if (!named_markers[i].ends_in_number)
			marker.kind = named_markers[i].kind;
		else if ((number = number_in(pk_span_from(name, prefix.len))) != PK_UNNUMBERED)
			return (struct marker){ named_markers[i].kind, number };
	}
	if (!is_among(category, busy_categories, PK_COUNT(busy_categories)) &&
	    (number = number_argument(event)) != PK_UNNUMBERED)
		return (struct marker){ PK_STEP_ARGUMENT, number };
	return marker;
}

/* The digits that end a name may be the step's number. step_lists.c decides. */
static struct marker users_marker(const struct pk_env *env, const struct pk_json_event *event,
				  struct pk_span name)
{
	size_t digits_at = name.len;

	for (size_t i = 0; i < env->opts.step_name_count; i++) {
		int64_t number;

		if (!pk_span_matches(pk_event_get(event, PK_NAME), env->opts.step_names[i]))
			continue;
		while (digits_at && pk_is_digit(name.at[digits_at - 1]))
			digits_at--;
		number = number_argument(event);
		if (number == PK_UNNUMBERED)
			number = number_in(pk_span_from(name, digits_at));
		return (struct marker){ PK_STEP_NAMED, number };
	}
	return (struct marker){ PK_STEP_NONE, PK_UNNUMBERED };
}

static struct marker marker_of(const struct pk_env *env, const struct pk_json_event *event)
{
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));
	struct pk_span category = pk_unquoted(pk_event_get(event, PK_CAT));

	if (!name.at || is_among(category, device_categories, PK_COUNT(device_categories)))
		return (struct marker){ PK_STEP_NONE, PK_UNNUMBERED };
	return env->opts.step_name_count ? users_marker(env, event, name)
					 : known_marker(event, name, category);
}

bool pk_marks_step(const struct pk_env *env, const struct pk_json_event *event)
{
	char phase = pk_event_phase(event);

	return (phase == 'X' || phase == 'B') && marker_of(env, event).kind != PK_STEP_NONE;
}

bool pk_resembles_step(const struct pk_json_event *event)
{
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));

	for (size_t i = 0; name.at && i < PK_COUNT(named_markers); i++)
		if (named_markers[i].ends_in_number &&
		    pk_span_has_prefix(name, named_markers[i].prefix.at))
			return true;
	return may_have_number_argument(event);
}

bool pk_may_mark_step(const struct pk_env *env, const struct pk_json_event *event)
{
	char phase = pk_event_phase(event);

	if (phase == 'X')
		return marker_of(env, event).kind != PK_STEP_NONE;
	return env->opts.step_name_count && (phase == 'B' || phase == 'E');
}

static int add_step(struct pk_process *process, struct marker marker, struct pk_interval time)
{
	if (marker.kind == PK_STEP_NONE || marker.kind < process->step_kind)
		return 0;
	if (marker.kind > process->step_kind)
		process->step_count = 0;
	process->step_kind = marker.kind;
	if (PK_GROW(process->steps, process->step_capacity, process->step_count + 1) < 0)
		return -ENOMEM;
	process->steps[process->step_count++] = (struct pk_step){ marker.number, time };
	return 0;
}

/* An E event need not repeat its name, so it is found by counting. */
static int note_pair(const struct pk_env *env, struct pk_process *process, struct pk_lane *lane,
		     int64_t ts, const struct pk_json_event *event)
{
	struct marker marker;

	if (pk_event_phase(event) == 'E') {
		if (lane->step_depth && --lane->step_depth == 0)
			process->steps[lane->open_step].time.end =
				PK_MAX(ts, process->steps[lane->open_step].time.start);
		return 0;
	}
	if (lane->step_depth) {
		lane->step_depth++;
		return 0;
	}
	marker = marker_of(env, event);
	lane->step_depth = marker.kind != PK_STEP_NONE;
	lane->open_step = process->step_count;
	return add_step(process, marker, (struct pk_interval){ ts, INT64_MAX });
}

int pk_note_step(const struct pk_env *env, struct pk_source *source, const struct pk_mark *mark,
		 const struct pk_json_event *event)
{
	struct pk_lane *lane = &source->lanes[mark->lane];
	struct pk_process *process = &source->processes[lane->process];
	char phase = pk_event_phase(event);

	if (phase == 'X')
		return add_step(process, marker_of(env, event),
				(struct pk_interval){ mark->ts, pk_event_end(event, mark->ts) });
	return pk_may_mark_step(env, event) ? note_pair(env, process, lane, mark->ts, event) : 0;
}
