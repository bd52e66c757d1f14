/* SPDX-License-Identifier: MIT */
/*
 * Lets most events skip the scanner.
 *
 * An event's shape is its text, with the comma and spaces before it, but without the values of its
 * digits. Programs repeat themselves, so nine events in ten have the shape of an earlier one. Such
 * an event is valid too, and has its fields in the same places. A comparison of every byte shows
 * that; a hash only says where to look.
 */
#pragma once

#include <stdalign.h>

#include "libtrace/json/scan.h"

#define PK_SHAPE_NOTE_SIZE 64

struct pk_shape {
	/* Where each field starts, from the start of the gap, and its length; 0 if it is absent. */
	alignas(64) uint16_t places[PK_OTHER_FIELD][2];
	uint16_t gap, len; /* len includes the gap */
	uint16_t present;
	alignas(8) char note[PK_SHAPE_NOTE_SIZE]; /* the caller's own */
};

struct pk_shapes;

/* Leaves *shapes NULL if this scanner is quicker without. Returns 0 or -ENOMEM. Use free(). */
int pk_shapes_new(const struct pk_scanner *scanner, struct pk_shapes **shapes);
/*
 * Finds the shapes of the events that start the text, until one is unknown, and returns their
 * number. They last until the next is added. The text is followed by scan padding.
 */
size_t pk_shapes_match(const struct pk_shapes *shapes, struct pk_span text,
		       const struct pk_shape **found, size_t most);
/* Takes an event that the scanner has accepted. NULL if its shape cannot stand for others. */
struct pk_shape *pk_shapes_add(struct pk_shapes *shapes, const char *gap,
			       const struct pk_json_event *event);

static inline struct pk_span pk_shape_field(const struct pk_shape *shape, const char *gap,
					    enum pk_field field)
{
	return (struct pk_span){ gap + shape->places[field][0], shape->places[field][1] };
}

/* Gives what the scanner would. */
static inline void pk_shape_event(const struct pk_shape *shape, const char *gap,
				  struct pk_json_event *event)
{
	event->text = gap + shape->gap;
	event->len = shape->len - shape->gap;
	event->present = shape->present;
#pragma GCC unroll 16
	for (enum pk_field field = 0; field < PK_OTHER_FIELD; field++)
		event->fields[field] = pk_shape_field(shape, gap, field);
}
