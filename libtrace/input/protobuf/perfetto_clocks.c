/* SPDX-License-Identifier: MIT */
/*
 * Clock snapshots. The first one that shows a system clock ties it for good, since the jitter
 * between snapshots would otherwise change durations.
 */
#include "libtrace/input/protobuf/perfetto.h"

/* No machine has been up for 31 years: rocprof-sys writes Unix times without naming their clock. */
#define LEAST_UNIX_TIME_NS UINT64_C(1000000000000000000)

struct reading {
	struct pk_pf_own_clock clock;
	uint64_t ns;
};

static bool next_reading(struct pk_perfetto *pf, struct pk_wire *walk, struct reading *reading)
{
	while (pk_wire_next(walk)) {
		struct pk_span fields = walk->field.bytes;
		uint64_t unit;

		if (walk->field.number != PF_SNAPSHOT_READING)
			continue;
		unit = pk_pf_find(pf, fields, PF_READING_UNIT_NS).value;
		reading->clock = (struct pk_pf_own_clock){
			.id = pk_pf_find(pf, fields, PF_READING_CLOCK).value,
			.unit_ns = unit ? unit : 1,
			.is_delta = pk_pf_find(pf, fields, PF_READING_IS_DELTA).value,
		};
		reading->ns =
			pk_pf_find(pf, fields, PF_READING_TIME).value * reading->clock.unit_ns;
		return true;
	}
	return false;
}

/* A reading, which may follow the trace's own clock, starts with its clock and its time. */
bool pk_pf_starts_like_snapshot(struct pk_span bytes)
{
	static const uint32_t numbers[] = { PF_SNAPSHOT_READING, PF_READING_CLOCK,
					    PF_READING_TIME };
	struct pk_wire_field field;
	struct pk_span rest = bytes;

	if (pk_wire_read_head(&rest, &field) == PK_WIRE_OK && field.type == PK_WIRE_VARINT)
		bytes = rest;
	for (size_t i = 0; i < PK_COUNT(numbers); i++)
		if (pk_wire_read_head(&bytes, &field) != PK_WIRE_OK || field.number != numbers[i] ||
		    field.type != (i ? PK_WIRE_VARINT : PK_WIRE_BYTES))
			return false;
	return true;
}

static struct pk_pf_clock *system_clock(const struct pk_perfetto *pf, uint64_t id)
{
	return id < PF_CLOCK_FIRST_OWN ? &pf->origins[pf->origin].clocks[id] : NULL;
}

/* A clock above the range of a sequence's own serves them all; the first sequence keeps it. */
static struct pk_pf_sequence *holder_of(const struct pk_perfetto *pf, uint64_t id)
{
	return id > PF_CLOCK_LAST_OWN ? pf->sequences : pf->sequence;
}

static struct pk_pf_own_clock *own_clock(const struct pk_perfetto *pf, uint64_t id)
{
	const struct pk_pf_sequence *holder = holder_of(pf, id);

	for (size_t i = 0; i < holder->clock_count; i++)
		if (holder->clocks[i].id == id)
			return &holder->clocks[i];
	return NULL;
}

/* When the snapshot was taken: by a clock that is tied, else by a system clock, else by any. */
static uint64_t moment_of(struct pk_perfetto *pf, struct pk_span snapshot)
{
	struct reading reading;
	bool by_system = false;
	uint64_t moment = 0;

	for (struct pk_wire walk = pk_pf_walk(pf, snapshot); next_reading(pf, &walk, &reading);) {
		const struct pk_pf_clock *clock = system_clock(pf, reading.clock.id);

		if (clock && clock->is_tied)
			return reading.ns + clock->offset_ns;
		if (!by_system)
			moment = reading.ns;
		by_system |= clock != NULL;
	}
	return moment;
}

static int set_own_clock(struct pk_perfetto *pf, const struct reading *reading, uint64_t moment)
{
	struct pk_pf_sequence *holder = holder_of(pf, reading->clock.id);
	struct pk_pf_own_clock *clock = own_clock(pf, reading->clock.id);

	if (clock && reading->clock.id > PF_CLOCK_LAST_OWN)
		return 0;
	if (!clock && holder->clock_count > PF_CLOCK_LAST_OWN)
		return 0; /* its events are counted as having no time */
	if (!clock && PK_GROW(holder->clocks, holder->clock_capacity, holder->clock_count + 1) < 0)
		return -ENOMEM;
	if (!clock)
		clock = &holder->clocks[holder->clock_count++];
	*clock = reading->clock;
	clock->offset_ns = clock->is_delta ? moment : moment - reading->ns;
	return 0;
}

int pk_pf_read_snapshot(struct pk_perfetto *pf, struct pk_span snapshot)
{
	uint64_t moment = moment_of(pf, snapshot);
	struct pk_pf_origin *origin = &pf->origins[pf->origin];
	struct reading reading;
	int r = 0;

	if (!origin->primary_clock)
		origin->primary_clock = pk_pf_find(pf, snapshot, PF_SNAPSHOT_PRIMARY_CLOCK).value;
	for (struct pk_wire walk = pk_pf_walk(pf, snapshot);
	     r == 0 && next_reading(pf, &walk, &reading) && !pf->malformed;) {
		struct pk_pf_clock *clock = system_clock(pf, reading.clock.id);

		if (!clock)
			r = set_own_clock(pf, &reading, moment);
		else if (!clock->is_tied)
			*clock = (struct pk_pf_clock){ moment - reading.ns, true };
	}
	return r;
}

bool pk_pf_time(struct pk_perfetto *pf, uint64_t id, uint64_t reading, int64_t *time)
{
	struct pk_pf_own_clock *own;
	struct pk_pf_clock *clock;

	if (!id)
		id = pf->sequence->default_clock;
	if (!id)
		id = pf->origins[pf->origin].primary_clock;
	if (!id)
		id = PF_CLOCK_BOOT;
	if (id == PF_CLOCK_BOOT && reading >= LEAST_UNIX_TIME_NS)
		id = PF_CLOCK_REALTIME;
	clock = system_clock(pf, id);
	if (clock) {
		clock->is_tied = true;
		*time = (int64_t)(reading + clock->offset_ns);
		return reading <= INT64_MAX;
	}
	own = own_clock(pf, id);
	if (!own)
		return false;
	*time = (int64_t)(reading * own->unit_ns + own->offset_ns);
	if (own->is_delta)
		own->offset_ns = (uint64_t)*time;
	return true;
}

void pk_pf_forget_deltas(struct pk_pf_sequence *sequence)
{
	for (size_t i = sequence->clock_count; i--;)
		if (sequence->clocks[i].is_delta)
			sequence->clocks[i] = sequence->clocks[--sequence->clock_count];
}

int64_t pk_pf_absolute(const struct pk_perfetto *pf, size_t track, int64_t time)
{
	const struct pk_pf_origin *origin = &pf->origins[pf->tracks[track].origin];

	return (int64_t)((uint64_t)time - origin->clocks[PF_CLOCK_REALTIME].offset_ns);
}
