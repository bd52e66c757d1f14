/* SPDX-License-Identifier: MIT */
/* The processes and lanes that a reader names, and how they become the source's. */
#include <stdlib.h>

#include "libtrace/input/emit.h"
#include "libtrace/io/bounds.h"

static ssize_t find_process(struct pk_new_lanes *lanes, const char *key)
{
	size_t count = lanes->process_keys.count;

	if (PK_GROW(lanes->processes, lanes->process_capacity, count + 1) < 0)
		return -ENOMEM;
	lanes->processes[count] = (struct pk_new_process){ 0 };
	return pk_names_add(&lanes->process_keys, key, strlen(key));
}

#define PID_KEY "\"pid\":"
#define TID_KEY ",\"tid\":"

static struct pk_new_lane lane_at(char *place, size_t pid_len, uint32_t process)
{
	struct pk_new_lane lane = { place, strlen(place), .process = process };

	lane.pid = (struct pk_span){ place + strlen(PID_KEY), pid_len + strlen("\"\"") };
	if (*pk_span_end(lane.pid))
		lane.tid = pk_span_of(pk_span_end(lane.pid) + strlen(TID_KEY));
	return lane;
}

static int add_lane(struct pk_new_lanes *lanes, bool has_thread)
{
	const char *pid = lanes->key.data, *tid = pid + strlen(pid) + 1;
	char *place = has_thread ? pk_format(PID_KEY "\"%s\"" TID_KEY "\"%s\"", pid, tid)
				 : pk_format(PID_KEY "\"%s\"", pid);
	ssize_t process = find_process(lanes, pid), number = -ENOMEM;

	if (place && process >= 0 &&
	    PK_GROW(lanes->list, lanes->capacity, lanes->keys.count + 1) == 0)
		number = pk_names_add(&lanes->keys, lanes->key.data, lanes->key.len);
	if (number < 0)
		free(place);
	else
		lanes->list[number] = lane_at(place, strlen(pid), (uint32_t)process);
	return (int)number;
}

int pk_emit_lane(struct pk_emitter *emitter, struct pk_span process, struct pk_span thread,
		 struct pk_error *err)
{
	struct pk_new_lanes *lanes = &emitter->lanes;
	struct pk_buf *key = &lanes->key;
	int number;

	key->len = 0;
	pk_buf_add_escaped_bytes(key, process.at, process.len);
	pk_buf_add(key, "", 1);
	if (thread.at)
		pk_buf_add_escaped_bytes(key, thread.at, thread.len);
	else
		pk_buf_puts(key, PK_ABSENT_KEY);
	if (key->failed)
		return pk_fail_nomem(err);
	number = (int)pk_names_find(&lanes->keys, key->data, key->len);
	if (number < 0 && lanes->keys.count >= PK_MAX_LANES)
		return pk_fail(err, -E2BIG, "%s: more than the limit of %d pairs of pid and tid",
			       emitter->source->path, PK_MAX_LANES);
	if (number < 0)
		number = add_lane(lanes, thread.at);
	return number < 0 ? pk_fail_nomem(err) : number;
}

static struct pk_recent_alias *recent_slot(struct pk_new_lanes *lanes,
					   const struct pk_lane_alias *alias)
{
	return &lanes->recent[(alias->kind + alias->device + alias->thread) %
			      PK_COUNT(lanes->recent)];
}

int pk_emit_find_lane(struct pk_emitter *emitter, const struct pk_lane_alias *alias)
{
	struct pk_new_lanes *lanes = &emitter->lanes;
	struct pk_recent_alias *recent = recent_slot(lanes, alias);
	ssize_t number;

	if (recent->lane_plus_one && memcmp(&recent->alias, alias, sizeof(*alias)) == 0)
		return recent->lane_plus_one - 1;
	number = pk_names_find(&lanes->aliases, alias, sizeof(*alias));
	if (number < 0)
		return -ENOENT;
	*recent = (struct pk_recent_alias){ *alias, lanes->aliased[number] + 1 };
	return lanes->aliased[number];
}

void pk_emit_alias_lane(struct pk_emitter *emitter, int lane, const struct pk_lane_alias *alias)
{
	struct pk_new_lanes *lanes = &emitter->lanes;
	ssize_t number = PK_GROW(lanes->aliased, lanes->alias_capacity, lanes->aliases.count + 1);

	recent_slot(lanes, alias)->lane_plus_one = 0;
	if (number == 0)
		number = pk_names_add(&lanes->aliases, alias, sizeof(*alias));
	if (number < 0)
		emitter->failed = true;
	else
		lanes->aliased[number] = lane;
}

static struct pk_new_process *process_of(struct pk_emitter *emitter, int lane)
{
	return &emitter->lanes.processes[emitter->lanes.list[lane].process];
}

static void set_name(struct pk_emitter *emitter, char **name, struct pk_span text)
{
	struct pk_buf escaped = { 0 };

	if (!text.len)
		return;
	pk_buf_add_escaped_bytes(&escaped, text.at, text.len);
	free(*name);
	*name = pk_buf_take(&escaped);
	emitter->failed |= !*name;
}

void pk_emit_lane_name(struct pk_emitter *emitter, int lane, struct pk_span name)
{
	set_name(emitter, &emitter->lanes.list[lane].name, name);
}

void pk_emit_process_name(struct pk_emitter *emitter, int lane, struct pk_span name)
{
	set_name(emitter, &process_of(emitter, lane)->name, name);
}

void pk_emit_lane_order(struct pk_emitter *emitter, int lane, int64_t order)
{
	emitter->lanes.list[lane].order = order;
	process_of(emitter, lane)->has_ordered_lanes = true;
}

void pk_emit_process_order(struct pk_emitter *emitter, int lane, int64_t order)
{
	process_of(emitter, lane)->order = order;
}

void pk_emit_lane_is_flat(struct pk_emitter *emitter, int lane)
{
	emitter->lanes.list[lane].is_flat = true;
}

void pk_emit_process_rank(struct pk_emitter *emitter, int lane, int64_t rank)
{
	process_of(emitter, lane)->rank = rank;
	process_of(emitter, lane)->has_rank = rank >= 0;
}

void pk_emit_process_worker(struct pk_emitter *emitter, int lane, uint32_t worker)
{
	process_of(emitter, lane)->worker = worker;
	process_of(emitter, lane)->has_worker = true;
}

void pk_emit_rank(struct pk_emitter *emitter, int64_t rank)
{
	emitter->lanes.rank = rank;
	emitter->lanes.has_rank = rank >= 0;
}

struct declaration {
	struct pk_emitter *emitter;
	struct pk_names owners; /* numbered as the source's traces are */
	int64_t default_rank;
	size_t sorted_count, event_count;
};

/* Where only one rank is known, the file's other processes are that rank's. */
static int64_t default_rank(const struct pk_new_lanes *lanes)
{
	int64_t rank = -1;

	if (lanes->has_rank)
		return lanes->rank;
	for (size_t i = 0; i < lanes->keys.count; i++) {
		const struct pk_new_process *process = &lanes->processes[lanes->list[i].process];

		if (!lanes->list[i].is_used || !process->has_rank)
			continue;
		if (rank >= 0 && rank != process->rank)
			return -1;
		rank = process->rank;
	}
	return rank;
}

static ssize_t trace_of(struct declaration *d, const struct pk_new_process *process)
{
	struct pk_source *source = d->emitter->source;
	bool is_apart = !process->has_rank && process->has_worker;
	int64_t rank = process->has_rank ? process->rank : is_apart ? -1 : d->default_rank;
	const int64_t owner[] = { rank, is_apart ? (int64_t)process->worker : -1 };
	ssize_t number = pk_names_add(&d->owners, owner, sizeof(owner));

	if (number != (ssize_t)source->trace_count)
		return number;
	if (!pk_source_add_trace(source, strdup(source->path)))
		return -ENOMEM;
	source->traces[number].rank = rank;
	return number;
}

static int declare_process(struct declaration *d, uint32_t number)
{
	struct pk_new_lanes *lanes = &d->emitter->lanes;
	struct pk_new_process *given = &lanes->processes[number];
	const char *key = pk_names_get(&lanes->process_keys, number, NULL);
	ssize_t trace = trace_of(d, given);
	ssize_t process = pk_source_process(d->emitter->source, key, strlen(key));

	if (trace < 0 || process < 0)
		return -ENOMEM;
	d->emitter->source->processes[process].trace_number = (size_t)trace;
	d->emitter->source->processes[process].name = given->name;
	given->name = NULL;
	return 0;
}

static struct pk_buf *open_metadata(struct declaration *d, const struct pk_new_lane *lane,
				    const char *name)
{
	struct pk_buf *text = &d->emitter->trace.tail;

	pk_buf_printf(text,
		      "%s{\"ph\":\"M\",%s,\"name\":\"%s\",\"args\":", d->event_count++ ? ",\n" : "",
		      lane->place, name);
	return text;
}

/* The plan numbers lanes in the order in which the source learns of them. */
static int declare_track(struct declaration *d, uint32_t number)
{
	struct pk_new_lanes *lanes = &d->emitter->lanes;
	const struct pk_new_lane *lane = &lanes->list[number];
	size_t len;
	const char *key = pk_names_get(&lanes->keys, number, &len);
	ssize_t track = pk_source_lane(d->emitter->source, key, len);

	if (track < 0)
		return -ENOMEM;
	d->emitter->source->lanes[track].is_flat = lane->is_flat;
	if (lane->tid.len && lane->name)
		pk_buf_printf(open_metadata(d, lane, "thread_name"), "{\"name\":\"%s\"}}",
			      lane->name);
	if (lane->tid.len && lanes->processes[lane->process].has_ordered_lanes)
		pk_buf_printf(open_metadata(d, lane, "thread_sort_index"), "{\"sort_index\":%zu}}",
			      d->sorted_count++);
	return 0;
}

struct placed_lane {
	int64_t process_order, order;
	uint32_t process, number;
};

static int by_place(const void *a, const void *b)
{
	const struct placed_lane *left = a, *right = b;
	int order = PK_COMPARE(left->process_order, right->process_order);

	order = order ? order : PK_COMPARE(left->process, right->process);
	order = order ? order : PK_COMPARE(left->order, right->order);
	return order ? order : PK_COMPARE(left->number, right->number);
}

static size_t list_used(const struct pk_new_lanes *lanes, struct placed_lane *used)
{
	size_t count = 0;

	for (uint32_t i = 0; i < lanes->keys.count; i++) {
		const struct pk_new_lane *lane = &lanes->list[i];

		if (lane->is_used)
			used[count++] = (struct placed_lane){ lanes->processes[lane->process].order,
							      lane->order, lane->process, i };
	}
	qsort(used, count, sizeof(*used), by_place);
	return count;
}

static int declare_lane(struct declaration *d, const struct placed_lane *lane, bool opens_process,
			struct pk_error *err)
{
	struct pk_emitter *emitter = d->emitter;
	int r = opens_process ? declare_process(d, lane->process) : 0;

	if (r == 0)
		r = declare_track(d, lane->number);
	return r < 0 ? pk_fail_nomem(err)
		     : pk_spooled_spill(&emitter->trace, emitter->env->spool, err);
}

int pk_emit_declare_lanes(struct pk_emitter *emitter, struct pk_error *err)
{
	struct declaration d = { emitter, .default_rank = default_rank(&emitter->lanes) };
	struct placed_lane *used = calloc(emitter->lanes.keys.count + 1, sizeof(*used));
	size_t count;
	int r = 0;

	if (!used)
		return pk_fail_nomem(err);
	pk_buf_puts(&emitter->trace.tail, "{\"traceEvents\":[");
	count = list_used(&emitter->lanes, used);
	if (!count && trace_of(&d, &(struct pk_new_process){ 0 }) < 0)
		r = pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < count; i++)
		r = declare_lane(&d, &used[i], !i || used[i].process != used[i - 1].process, err);
	pk_names_free(&d.owners);
	free(used);
	return r;
}

void pk_new_lanes_free(struct pk_new_lanes *lanes)
{
	for (size_t i = 0; i < lanes->keys.count; i++) {
		free(lanes->list[i].place);
		free(lanes->list[i].name);
	}
	for (size_t i = 0; i < lanes->process_keys.count; i++)
		free(lanes->processes[i].name);
	pk_names_free(&lanes->keys);
	pk_names_free(&lanes->process_keys);
	pk_names_free(&lanes->aliases);
	pk_buf_free(&lanes->key);
	free(lanes->list);
	free(lanes->processes);
	free(lanes->aliased);
}
