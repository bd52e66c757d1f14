/* SPDX-License-Identifier: MIT */
/*
 * Splits the mean step of both runs into the same items, and lists those that have changed.
 * What no listed item accounts for stays with its part of the budget, so nothing is lost.
 */
#include <stdlib.h>

#include "libtrace/analysis/compare/compare.h"
#include "libtrace/analysis/phrases.h"

/* Besides passing its noise, an item must change by so many percent of the step and of itself. */
#define LEAST_OF_STEP 1
#define LEAST_OF_ITSELF 5

enum side {
	BEFORE,
	AFTER,
	SIDES
};

struct cost {
	int64_t ns, noise_ns;
	double calls, bytes; /* a step */
};

struct item {
	enum pk_finding_kind kind;
	const char *name;
	struct cost costs[SIDES];
	const struct pk_summary_finding *straggling; /* the later one, if only some ranks lose it */
};

struct ledger {
	const struct pk_summary *runs[SIDES];
	struct pk_summary *out;
	struct pk_names keys;
	struct item *items;
	size_t capacity, change_capacity;
	struct pk_summary_budget rest[SIDES];
	bool failed;
};

static int64_t *part_of(struct pk_summary_budget *budget, enum pk_finding_kind kind)
{
	switch (kind) {
	case PK_FINDING_COMPUTE:
		return &budget->compute_ns;
	case PK_FINDING_COPY:
		return &budget->copy_ns;
	case PK_FINDING_TRANSFER:
		return &budget->transfer_ns;
	case PK_FINDING_WAIT:
	case PK_FINDING_BUBBLE:
	case PK_FINDING_MISMATCH:
		return &budget->wait_ns;
	default:
		return &budget->idle_ns;
	}
}

static void deduct(struct pk_summary_budget *budget, enum pk_finding_kind kind, int64_t time)
{
	*part_of(budget, kind) = pk_sum(*part_of(budget, kind), -time);
}

/* Finds or adds an item. Those of ranks that straggle are kept apart. NULL if memory runs out. */
static struct item *item_of(struct ledger *ledger, enum pk_finding_kind kind, bool straggles,
			    const char *key)
{
	size_t count = ledger->keys.count;
	struct pk_buf bytes = { 0 };
	ssize_t number = -ENOMEM;

	pk_buf_printf(&bytes, "%d %d %s", kind, straggles, key);
	if (!bytes.failed && PK_GROW(ledger->items, ledger->capacity, count + 1) == 0)
		number = pk_names_add(&ledger->keys, bytes.data, bytes.len);
	pk_buf_free(&bytes);
	ledger->failed |= number < 0;
	if (number < 0)
		return NULL;
	if ((size_t)number == count)
		ledger->items[number] = (struct item){ .kind = kind };
	return &ledger->items[number];
}

/* An item takes the name that comes last. */
static void charge(struct item *item, enum side side, const char *name, struct cost more)
{
	struct cost *cost = item ? &item->costs[side] : NULL;

	if (!cost)
		return;
	item->name = name;
	cost->ns = pk_sum(cost->ns, more.ns);
	cost->noise_ns = pk_sum(cost->noise_ns, more.noise_ns);
	cost->calls += more.calls;
	cost->bytes += more.bytes;
}

static int64_t scaled(int64_t value, int64_t part, int64_t whole)
{
	return whole > PK_MAX(part, 0) ? (int64_t)((pk_wide)value * part / whole) : value;
}

/* Operators are the same where a library picks other kernels, but not in every trace format. */
static bool share_operators(struct ledger *ledger)
{
	const struct pk_summary *before = ledger->runs[BEFORE], *after = ledger->runs[AFTER];
	struct pk_names names = { 0 };
	int64_t shared = 0, all = 0;

	if (!before->overview.kernel_count || !after->overview.kernel_count)
		return true;
	if (!pk_has_operators(before) || !pk_has_operators(after))
		return false;
	for (size_t i = 0; i < before->overview.operator_count; i++)
		ledger->failed |= pk_names_add(&names, before->operators[i].name,
					       strlen(before->operators[i].name)) < 0;
	for (size_t i = 0; i < after->overview.operator_count; i++) {
		const struct pk_summary_operator *row = &after->operators[i];

		all = pk_sum(all, row->step_ns);
		if (pk_names_find(&names, row->name, strlen(row->name)) >= 0)
			shared = pk_sum(shared, row->step_ns);
	}
	pk_names_free(&names);
	return shared >= all / 10;
}

/* Copies count only as far as nothing hides them. */
static void enter_work(struct ledger *ledger, enum side side, bool by_kernel)
{
	const struct pk_summary *run = ledger->runs[side];
	int64_t copies = 0, exposed = run->overview.budget.copy_ns;
	struct pk_summary_operator row;

	for (size_t i = 0; pk_get_work(run, by_kernel, i, &row); i++)
		copies = pk_sum(copies, row.kind == PK_FINDING_COPY ? row.step_ns : 0);
	for (size_t i = 0; pk_get_work(run, by_kernel, i, &row); i++) {
		struct cost cost = { row.step_ns, row.noise_ns, row.step_calls, 0 };

		if (row.kind == PK_FINDING_COPY) {
			cost.ns = scaled(cost.ns, exposed, copies);
			cost.noise_ns = scaled(cost.noise_ns, exposed, copies);
		}
		if (row.kind != PK_FINDING_TRANSFER)
			charge(item_of(ledger, row.kind, false, row.name), side, row.name, cost);
	}
}

static int list_groups(const struct pk_summary *run, struct pk_names *groups)
{
	for (size_t i = 0; i < run->collective_count; i++) {
		const char *group = run->collectives[i].group;

		if (group && pk_names_add(groups, group, strlen(group)) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* Some profilers name a group anew in each run, and then the operation alone must match. */
static void enter_collectives(struct ledger *ledger, enum side side)
{
	const struct pk_summary *run = ledger->runs[side];
	int64_t all = 0, exposed = run->overview.budget.transfer_ns;
	struct pk_names groups = { 0 };

	ledger->failed |= list_groups(ledger->runs[!side], &groups) < 0;
	for (size_t i = 0; i < run->collective_count; i++)
		all = pk_sum(all, run->collectives[i].step_ns);
	for (size_t i = 0; i < run->collective_count; i++) {
		const struct pk_collective_row *row = &run->collectives[i];
		const char *name = row->kind;
		struct cost cost = { scaled(row->step_ns, exposed, all),
				     scaled(row->noise_ns, exposed, all), row->step_calls, 0 };

		if (row->bytes > 0 && row->calls > 0)
			cost.bytes = (double)row->bytes / (double)row->calls * row->step_calls;
		if (row->group && pk_names_find(&groups, row->group, strlen(row->group)) >= 0)
			name = pk_texts_adopt(&ledger->out->texts,
					      pk_format("%s in group %s", row->kind, row->group));
		if (name)
			charge(item_of(ledger, PK_FINDING_TRANSFER, false, name), side, name, cost);
	}
	pk_names_free(&groups);
}

/* For idle time that no slice names. */
static const char *const idle_names[] = {
	[PK_FINDING_GC] = "garbage collection",
	[PK_FINDING_DATA_LOADER] = "the data loader",
	[PK_FINDING_COMPILE] = "compiling",
	[PK_FINDING_SYNC] = "syncs",
	[PK_FINDING_ALLOCATOR] = "the allocator",
	[PK_FINDING_LAUNCH] = "launching the device's work",
	[PK_FINDING_HOST] = "the host's other code",
};

/* Idle time has one item for each kind. The costlier run's slice names a single reason. */
static void enter_idle(struct ledger *ledger, enum side side)
{
	for (enum pk_idle_reason reason = 0; reason < PK_IDLE_REASONS; reason++) {
		const struct pk_idle_time *own = &ledger->runs[side]->idle[reason];
		const struct pk_idle_time *other = &ledger->runs[!side]->idle[reason];
		const char *slice = (own->step_ns >= other->step_ns ? own : other)->slice;
		enum pk_finding_kind kind = pk_finding_of_idle(reason);
		bool is_named = slice && kind != PK_FINDING_LAUNCH && kind != PK_FINDING_HOST;

		charge(item_of(ledger, kind, false, ""), side, is_named ? slice : idle_names[kind],
		       (struct cost){ own->step_ns, own->noise_ns, 0, 0 });
	}
}

/* Returns how much of that time the item had to give. */
static int64_t take_from(struct item *item, enum side side, int64_t time)
{
	time = item ? PK_MAX(PK_MIN(time, item->costs[side].ns), 0) : 0;
	if (time)
		item->costs[side].ns -= time;
	return time;
}

/* A sync empties the queue, so the launches after it are its cost. */
static void enter_sync(struct ledger *ledger, enum side side,
		       const struct pk_summary_finding *finding)
{
	int64_t more = finding->gain_ns - ledger->runs[side]->idle[PK_IDLE_SYNC].step_ns;
	int64_t moved = take_from(item_of(ledger, PK_FINDING_LAUNCH, false, ""), side, more);

	moved += take_from(item_of(ledger, PK_FINDING_HOST, false, ""), side, more - moved);
	charge(item_of(ledger, PK_FINDING_SYNC, false, ""), side,
	       finding->slice_count ? finding->slices[0] : idle_names[PK_FINDING_SYNC],
	       (struct cost){ moved, ledger->runs[side]->overview.mean_step_ns / 100, 0, 0 });
}

/*
 * A straggler's delay is in the mean step twice over: as its own time, and as the others' waiting.
 * Both become one item, under the cause's name. A small finding is left out of a summary, so its
 * absence is noise.
 */
static void enter_straggling(struct ledger *ledger, enum side side,
			     const struct pk_summary_finding *finding)
{
	const struct pk_summary_overview *run = &ledger->runs[side]->overview;
	const char *name = finding->slice_count ? finding->slices[0] : "";
	struct pk_summary_budget *rest = &ledger->rest[side];
	size_t late = finding->who == PK_WHO_SOME ? PK_MAX(finding->label_count, 1)
						  : finding->who == PK_WHO_IN_TURN;
	int64_t own = scaled(finding->gain_ns, (int64_t)late, (int64_t)run->rank_count);
	bool is_idle = part_of(rest, finding->kind) == &rest->idle_ns;
	struct item *item;

	take_from(item_of(ledger, finding->kind, false, is_idle ? "" : name), side, own);
	deduct(rest, finding->kind, own);
	deduct(rest, PK_FINDING_WAIT, finding->gain_ns - own);
	item = item_of(ledger, finding->kind, true, "");
	charge(item, side, *name ? name : pk_finding_kind_name(finding->kind),
	       (struct cost){ finding->gain_ns, run->mean_step_ns / 100, 0, 0 });
	if (item)
		item->straggling = finding;
}

/* From the smallest, so that the largest names an item. */
static void enter_findings(struct ledger *ledger, enum side side)
{
	const struct pk_findings *findings = &ledger->runs[side]->findings;

	for (size_t i = findings->count; i--;) {
		const struct pk_summary_finding *finding = &findings->list[i];

		if (finding->who != PK_WHO_ALL)
			enter_straggling(ledger, side, finding);
		else if (finding->kind == PK_FINDING_SYNC)
			enter_sync(ledger, side, finding);
	}
}

static bool differ(double a, double b)
{
	return PK_MAX(a, b) > PK_MIN(a, b) * (100 + LEAST_OF_ITSELF) / 100;
}

static bool has_changed(const struct ledger *ledger, const struct item *item)
{
	const struct cost *before = &item->costs[BEFORE], *after = &item->costs[AFTER];
	pk_wide change = PK_MAX(before->ns, after->ns) - PK_MIN(before->ns, after->ns);
	pk_wide step = ledger->runs[BEFORE]->overview.mean_step_ns;

	if (before->bytes > 0 && after->bytes > 0 && differ(before->bytes, after->bytes))
		return true;
	return change > (pk_wide)PK_MAX(before->noise_ns, after->noise_ns) * PK_NOISE_FACTOR &&
	       change * 100 > step * LEAST_OF_STEP && differ((double)before->ns, (double)after->ns);
}

static void add_note(struct pk_buf *note, const struct item *item)
{
	const struct cost *before = &item->costs[BEFORE], *after = &item->costs[AFTER];
	const struct pk_summary_finding *finding = item->straggling;

	if (finding && finding->who == PK_WHO_IN_TURN)
		pk_buf_puts(note, "on each rank in turn");
	else if (finding && finding->who == PK_WHO_ABSENT)
		pk_buf_puts(note, "on a rank that was not recorded");
	else if (finding && finding->rank_count)
		pk_buf_printf(note, "on %s",
			      pk_say_ranks(finding->ranks, finding->rank_count).text);
	else if (finding && finding->label_count)
		pk_buf_printf(note, "on %s", pk_say_name(finding->labels[0]).text);
	else if (before->bytes > 0 && after->bytes > 0 && differ(before->bytes, after->bytes))
		pk_buf_printf(note, "%s a step, from %s",
			      pk_say_bytes((int64_t)PK_MIN(after->bytes, 1e18)).text,
			      pk_say_bytes((int64_t)PK_MIN(before->bytes, 1e18)).text);
	else if (differ(before->calls, after->calls))
		pk_buf_printf(note, "calls: %s, from %s", pk_say_count(after->calls).text,
			      pk_say_count(before->calls).text);
}

static void list_change(struct ledger *ledger, const struct item *item)
{
	const struct cost *before = &item->costs[BEFORE], *after = &item->costs[AFTER];
	struct pk_summary *out = ledger->out;
	size_t *count = &out->comparison->change_count;
	struct pk_buf note = { 0 };

	if (PK_GROW(out->changes, ledger->change_capacity, *count + 1) < 0) {
		ledger->failed = true;
		return;
	}
	add_note(&note, item);
	out->changes[(*count)++] = (struct pk_change){
		.kind = item->kind,
		.name = pk_texts_copy(&out->texts, item->name),
		.before_ns = before->ns,
		.after_ns = after->ns,
		.calls_before = before->calls,
		.calls_after = after->calls,
		.note = note.len || note.failed ? pk_texts_take(&out->texts, &note) : NULL,
	};
}

/* Many items may each change too little to count. Their sum is judged as the step is. */
static void list_rest(struct ledger *ledger)
{
	static const struct item parts[] = {
		{ .kind = PK_FINDING_COMPUTE, .name = "other compute" },
		{ .kind = PK_FINDING_TRANSFER, .name = "other transfers" },
		{ .kind = PK_FINDING_WAIT, .name = "waiting for other ranks" },
		{ .kind = PK_FINDING_COPY, .name = "other copies" },
		{ .kind = PK_FINDING_HOST, .name = "other idle time" },
	};

	for (size_t i = 0; i < PK_COUNT(parts); i++) {
		struct item item = parts[i];
		int64_t before = *part_of(&ledger->rest[BEFORE], item.kind);
		int64_t after = *part_of(&ledger->rest[AFTER], item.kind);

		item.costs[BEFORE].ns = before = PK_MAX(before, 0);
		item.costs[AFTER].ns = after = PK_MAX(after, 0);
		if (llabs(after - before) > ledger->out->comparison->noise_ns)
			list_change(ledger, &item);
	}
}

static void list_items(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->keys.count; i++) {
		const struct item *item = &ledger->items[i];

		if (!has_changed(ledger, item))
			continue;
		list_change(ledger, item);
		for (enum side side = BEFORE; !item->straggling && side < SIDES; side++)
			deduct(&ledger->rest[side], item->kind, item->costs[side].ns);
	}
}

static int64_t size_of(const struct pk_change *change)
{
	return llabs(change->after_ns - change->before_ns);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct pk_change *)a)->name, ((const struct pk_change *)b)->name);
}

static int by_size(const void *a, const void *b)
{
	int order = PK_COMPARE(size_of(b), size_of(a));

	return order ? order : by_name(a, b);
}

/* Changes within a percent of each other go by name, so that noise does not reorder them. */
static void order_changes(struct pk_change *changes, size_t count)
{
	pk_sort_if_needed(changes, count, sizeof(*changes), by_size);
	for (size_t first = 0, end; first < count; first = end) {
		int64_t least = size_of(&changes[first]) - size_of(&changes[first]) / 100;

		for (end = first + 1; end < count && size_of(&changes[end]) > least;)
			end++;
		qsort(changes + first, end - first, sizeof(*changes), by_name);
	}
}

int pk_list_changes(const struct pk_summary *before, struct pk_summary *after)
{
	struct ledger ledger = { .runs = { before, after },
				 .out = after,
				 .rest = { before->overview.budget, after->overview.budget } };
	bool by_kernel = !share_operators(&ledger);

	for (enum side side = BEFORE; side < SIDES; side++) {
		enter_work(&ledger, side, by_kernel);
		enter_collectives(&ledger, side);
		enter_idle(&ledger, side);
	}
	for (enum side side = BEFORE; side < SIDES; side++)
		enter_findings(&ledger, side);
	list_items(&ledger);
	list_rest(&ledger);
	pk_names_free(&ledger.keys);
	free(ledger.items);
	if (ledger.failed || after->texts.failed)
		return -ENOMEM;
	order_changes(after->changes, after->comparison->change_count);
	return 0;
}
