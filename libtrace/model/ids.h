/* SPDX-License-Identifier: MIT */
/*
 * Makes flow, async, object and stack frame ids unique to their input.
 *
 * A table of every id would grow with the file. Instead an id's text is split into a page, which is
 * all but its last digits, and a place on that page. Counters and timestamps share few pages, and
 * only pages are numbered. The new id is page * 10^8 + place, so 21817 may become 300021817.
 */
#pragma once

#include "common/digits.h"
#include "common/error.h"
#include "libtrace/io/bounds.h"
#include "libtrace/json/scan.h"
#include "libtrace/model/digests.h"
#include "libtrace/model/phase.h"

/* A zeroed set is empty. */
struct pk_id_pages {
	struct pk_digests others; /* than the plain page: that of the integers below 10^8 */
};

/* Above all pages. Flows that reuse an id get theirs from here on. */
#define PK_SPARE_ID_BASE ((PK_MAX_ID_PAGES + 1ULL) * PK_EIGHT_DIGITS)
/* Perfetto numbers s/t/f flows from 0 in the space of bind_id, so these go far above. */
#define PK_BIND_ID_BASE (1ULL << 52)

/* Fills ids with those of the event that need remapping, and returns their number. */
#define PK_MAX_EVENT_IDS 5
size_t pk_event_ids(const struct pk_json_event *event, struct pk_span ids[PK_MAX_EVENT_IDS]);

#define PK_FLOW_ID_ROOM 64
/*
 * Perfetto takes no id2 on a flow. This is the id that stands for it, if the event is a flow's and
 * has no other. The text may be in room.
 */
struct pk_span pk_id_for_flow_id2(const struct pk_json_event *event, char room[PK_FLOW_ID_ROOM]);

/* Both return 0 or -ENOMEM. An id's text must be followed by scan padding. */
int pk_id_pages_add(struct pk_id_pages *pages, struct pk_span id);
int pk_id_pages_merge(struct pk_id_pages *into, const struct pk_id_pages *from);
/* A hash that is the same for the same id, and keeps ids that count upwards in order. */
uint64_t pk_id_key(struct pk_span id);
/* The id in the output, where the plain page has the number first; 0 if it was never added. */
uint64_t pk_id_remap(const struct pk_id_pages *pages, uint64_t first, struct pk_span id);
/* Fails, for a merge with more than PK_MAX_ID_PAGES. */
int pk_refuse_ids(const char *path, struct pk_error *err);
void pk_id_pages_free(struct pk_id_pages *pages);
