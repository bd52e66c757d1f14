/* SPDX-License-Identifier: MIT */
/*
 * Turns the ids that events carry into flows of two ends each, in bounded memory. An id that has
 * no partner draws nothing. Add all links, resolve them, and then emit the events in order.
 */
#pragma once

#include "libtrace/input/emit.h"
#include "libtrace/io/sorter.h"

enum pk_link_role {
	PK_LINK_SOURCE, /* each target gets a flow from the latest source, or else the first */
	PK_LINK_TARGET,
	PK_LINK_STEP, /* gets a flow from the step before it */
	PK_LINK_LAST_STEP,
};

enum pk_flow_name {
	PK_FLOW_PLAIN,
	PK_FLOW_LAUNCH,
	PK_FLOW_HANDOFF
};

struct pk_link {
	uint64_t scope, id;
	enum pk_link_role role;
	enum pk_flow_name name; /* of a flow that ends here */
	int64_t time;
	uint64_t order; /* among equal times */
	uint64_t event; /* any number that grows in the order of emission */
};

struct pk_links {
	struct pk_emitter *emitter;
	struct pk_sorter links, ends;
	struct pk_item from; /* while resolving */
	bool has_from;
	uint64_t flow_count;
	struct pk_spooled sorted_ends;
	struct pk_buf fetched;
	uint64_t fetched_size;
	size_t used;
};

void pk_links_init(struct pk_links *links, struct pk_emitter *emitter);
int pk_links_add(struct pk_links *links, const struct pk_link *link, struct pk_error *err);
int pk_links_resolve(struct pk_links *links, struct pk_error *err);
/* Ties its flows to the event that was just emitted. */
int pk_links_emit(struct pk_links *links, uint64_t event, struct pk_error *err);
void pk_links_free(struct pk_links *links);
