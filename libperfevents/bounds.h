/* SPDX-License-Identifier: MIT */
/* The limits that docs/prof-events.md states. */
#pragma once

#define PK_EV_MAX_JSON_BYTES ((size_t)32 << 20)
#define PK_EV_MAX_CSV_BYTES ((size_t)4 << 20)
#define PK_EV_MAX_OBJECTS 200000 /* in a JSON file */
#define PK_EV_MAX_KEYS 128	 /* in an event */
#define PK_EV_MAX_NAME 255	 /* bytes in an event's name */
#define PK_EV_MAX_REQUEST \
	((size_t)4 * PK_EV_MAX_NAME) /* bytes in a name or glob that is looked up */
#define PK_EV_MAX_COLUMNS 64
#define PK_EV_MAX_TERMS 32 /* in an event string */
#define PK_EV_MAX_DEPTH 3  /* of a folder of events beneath its mapfile.csv */
