/* SPDX-License-Identifier: MIT */
/* MPI calls in an nsys export, with their groups and peers under the names that Kineto uses. */
#include <inttypes.h>
#include <stdio.h>

#include "libtrace/input/database/nsys.h"

#define ABSENT INT64_MIN
#define COMMUNICATORS "MPI_COMMUNICATORS"

static const char *const call_tables[] = { "MPI_COLLECTIVES_EVENTS", "MPI_P2P_EVENTS",
					   "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS" };

/* In place of a member's place in its group, for facts of the whole group. */
enum {
	GROUP_SIZE = -1,
	IS_WORLD = -2
};

struct call {
	struct pk_new_event event;
	bool has_end;
	int64_t name_id, group, bytes, peer, tag, root;
	int64_t first_peer; /* of MPI_Sendrecv, which sends to that and receives from the other */
};

struct mpi {
	struct pk_nsys *nsys;
	struct pk_id_map groups; /* from a group and a place in it to the global rank */
	int64_t world_size;
	/* A call has a row for each of its requests, so it waits here until another's comes. */
	struct call held;
	struct pk_buf held_name;
	bool is_holding;
};

static int note_member(void *context, struct pk_db *db, struct pk_error *err)
{
	struct mpi *mpi = context;
	int64_t group = pk_db_int_or(db, 0, ABSENT), size = pk_db_int_or(db, 1, -1);
	int64_t place = pk_db_int_or(db, 2, -1), rank = pk_db_int_or(db, 3, -1);
	bool is_world = pk_db_int_or(db, 4, -1) == 0 && place == rank;

	if (is_world && size <= INT32_MAX)
		mpi->world_size = PK_MAX(mpi->world_size, size);
	if (group == ABSENT || place < 0)
		return 0;
	if (pk_id_map_set(&mpi->groups, group, GROUP_SIZE, size) < 0 ||
	    pk_id_map_set(&mpi->groups, group, IS_WORLD, is_world) < 0 ||
	    pk_id_map_set(&mpi->groups, group, place, rank) < 0)
		return pk_fail_nomem(err);
	return 0;
}

static void add_number(const struct mpi *mpi, const char *key, int64_t number)
{
	if (number != ABSENT)
		pk_emit_arg_signed(mpi->nsys->emitter, key, number);
}

/* A file lists only its own processes' places, so in a smaller group the rank is often unknown. */
static void add_global_rank(const struct mpi *mpi, const char *key, int64_t place)
{
	int64_t group = mpi->held.group, rank;

	if (place < 0)
		return;
	rank = pk_id_map_get(&mpi->groups, group, IS_WORLD) > 0
		       ? place
		       : pk_id_map_get(&mpi->groups, group, place);
	if (rank >= 0)
		add_number(mpi, key, rank);
}

static void add_group(const struct mpi *mpi)
{
	int64_t size = pk_id_map_get(&mpi->groups, mpi->held.group, GROUP_SIZE);

	if (mpi->held.group != ABSENT)
		pk_emit_arg_group(mpi->nsys->emitter, mpi->held.group, size);
}

static int emit_held(struct mpi *mpi, struct pk_error *err)
{
	struct call *call = &mpi->held;
	struct pk_span name = { mpi->held_name.data, mpi->held_name.len };
	bool sends = pk_span_find(name, "send") || pk_span_find(name, "Send");
	bool receives = pk_span_find(name, "recv") || pk_span_find(name, "Recv");

	mpi->is_holding = false;
	add_number(mpi, "bytes", call->bytes);
	add_number(mpi, "peer", call->peer);
	add_number(mpi, "tag", call->tag);
	add_number(mpi, "root", call->root);
	add_group(mpi);
	if (sends)
		add_global_rank(mpi, "Dst Rank", receives ? call->first_peer : call->peer);
	if (receives)
		add_global_rank(mpi, "Src Rank", call->peer);
	call->event.name = name;
	return call->has_end ? pk_emit_slice(mpi->nsys->emitter, &call->event, err)
			     : pk_emit_instant(mpi->nsys->emitter, &call->event, err);
}

static bool is_same_call(const struct call *a, const struct call *b)
{
	return a->event.track == b->event.track && a->event.start_ns == b->event.start_ns &&
	       a->name_id == b->name_id && a->has_end == b->has_end;
}

#define CALL_COLUMNS \
	"start end globalTid textId ?commUid ?size ?recvSize ?remoteRank ?tag ?rootRank"
enum {
	START,
	END,
	THREAD,
	NAME,
	GROUP,
	SENT,
	RECEIVED,
	PEER,
	TAG,
	ROOT
};

static struct call read_call(const struct pk_nsys *nsys, struct pk_db *db)
{
	int64_t sent = pk_db_int_or(db, SENT, ABSENT),
		received = pk_db_int_or(db, RECEIVED, ABSENT);
	int64_t start = pk_db_int(db, START);
	struct call call = {
		.event = { .category = pk_span_of("mpi"),
			   .start_ns = pk_nsys_time(nsys, start),
			   .end_ns = pk_nsys_time(nsys, pk_db_int_or(db, END, start)) },
		.has_end = !pk_db_is_null(db, END),
		.name_id = pk_db_int_or(db, NAME, ABSENT),
		.group = pk_db_int_or(db, GROUP, ABSENT),
		.bytes = PK_MAX(sent, received),
		.peer = pk_db_int_or(db, PEER, ABSENT),
		.tag = pk_db_int_or(db, TAG, ABSENT),
		.root = pk_db_int_or(db, ROOT, ABSENT),
		.first_peer = ABSENT,
	};

	pk_db_set_row_error(db, pk_slice_defect(&call.event));
	return call;
}

static int convert_row(void *context, struct pk_db *db, struct pk_error *err)
{
	struct mpi *mpi = context;
	struct call call = read_call(mpi->nsys, db);
	uint64_t thread = pk_db_int_or(db, THREAD, 0);
	struct pk_span name = pk_nsys_name(db, NAME);
	int r = 0;

	if (pk_db_has_row_error(db))
		return 0;
	call.event.track = pk_nsys_host_track(mpi->nsys, PK_NSYS_THREAD, thread, err);
	if (call.event.track < 0)
		return call.event.track;
	if (mpi->is_holding && is_same_call(&mpi->held, &call)) {
		call.first_peer = mpi->held.peer;
		call.bytes = PK_MAX(call.bytes, mpi->held.bytes);
		call.event.end_ns = PK_MAX(call.event.end_ns, mpi->held.event.end_ns);
	} else if (mpi->is_holding) {
		r = emit_held(mpi, err);
	}
	mpi->held = call;
	mpi->is_holding = true;
	mpi->held_name.len = 0;
	pk_buf_add(&mpi->held_name, name.at, name.len);
	return r == 0 && mpi->held_name.failed ? pk_fail_nomem(err) : r;
}

static void emit_world_size(const struct mpi *mpi)
{
	char json[64];

	(void)snprintf(json, sizeof(json), "{\"world_size\":%" PRId64 "}", mpi->world_size);
	if (mpi->world_size > 1)
		pk_emit_member(mpi->nsys->emitter, "distributedInfo", pk_span_of(json));
}

int pk_nsys_convert_mpi(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err)
{
	struct mpi mpi = { .nsys = nsys };
	int r = pk_db_scan(db, COMMUNICATORS, "?commUid ?size ?localRank ?rank ?parentHandle", NULL,
			   note_member, &mpi, err);

	for (size_t i = 0; r == 0 && i < PK_COUNT(call_tables); i++)
		r = pk_db_scan(db, call_tables[i], CALL_COLUMNS, NULL, convert_row, &mpi, err);
	if (r == 0 && mpi.is_holding)
		r = emit_held(&mpi, err);
	emit_world_size(&mpi);
	pk_id_map_free(&mpi.groups);
	pk_buf_free(&mpi.held_name);
	return r;
}

bool pk_nsys_is_mpi_table(const char *table)
{
	for (size_t i = 0; i < PK_COUNT(call_tables); i++)
		if (strcmp(table, call_tables[i]) == 0)
			return true;
	return strcmp(table, COMMUNICATORS) == 0;
}
