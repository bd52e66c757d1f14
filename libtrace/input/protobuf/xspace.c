/* SPDX-License-Identifier: MIT */
#include "libtrace/input/protobuf/xspace.h"

#include <stdlib.h>

static bool is_plane_name(struct pk_span name)
{
	static const char *const prefixes[] = { "/host:", "/device:", "#Chip", "Task Environment" };

	for (size_t i = 0; i < PK_COUNT(prefixes); i++)
		if (pk_span_has_prefix(name, prefixes[i]))
			return true;
	return false;
}

/* The first field is a plane, whose name follows its id, if it has one. */
static bool bid(const struct pk_env *env, struct pk_span head, enum pk_look look)
{
	struct pk_wire_field field;

	(void)env;
	(void)look;
	if (pk_wire_read_head(&head, &field) != PK_WIRE_OK || field.number != XS_SPACE_PLANE ||
	    field.type != PK_WIRE_BYTES || pk_wire_read_head(&head, &field) != PK_WIRE_OK)
		return false;
	if (field.number == XS_PLANE_ID && pk_wire_read_head(&head, &field) != PK_WIRE_OK)
		return false;
	head.len = PK_MIN(head.len, field.bytes.len);
	return field.number == XS_PLANE_NAME && is_plane_name(head);
}

/* Lines count from the profile's start, unless the writer left them as Unix times. */
static void set_time_base(const struct pk_xspace *xs)
{
	int64_t latest = 0;

	for (size_t i = 0; i < xs->line_count; i++)
		latest = PK_MAX(latest, xs->lines[i].time_ns);
	if (xs->start_time_ns <= INT64_MAX && (uint64_t)latest < xs->start_time_ns / 2)
		pk_emit_time_base(xs->emitter, (int64_t)xs->start_time_ns);
	else if (!xs->start_time_ns && xs->emitter->source->loss_count)
		pk_emit_note(xs->emitter, "its start time was not found, so it may need --align");
}

static void free_xspace(struct pk_xspace *xs)
{
	pk_names_free(&xs->texts);
	free(xs->plane_names);
	free(xs->lines);
	pk_names_free(&xs->entry_ids);
	free(xs->entries);
	pk_stash_free(&xs->kinds);
	pk_stash_free(&xs->keys);
	pk_buf_free(&xs->scratch);
	pk_links_free(&xs->links);
}

static int convert(struct pk_emitter *emitter, struct pk_error *err)
{
	struct pk_xspace xs = { emitter, .kinds.env = emitter->env, .keys.env = emitter->env };
	int r;

	pk_links_init(&xs.links, emitter);
	r = pk_xs_outline(&xs, err);
	if (r == 0) {
		set_time_base(&xs);
		r = pk_xs_find_links(&xs, err);
	}
	if (r == 0)
		r = pk_links_resolve(&xs.links, err);
	if (r == 0)
		r = pk_xs_emit_events(&xs, err);
	free_xspace(&xs);
	return r < 0 ? r : 1;
}

const struct pk_input_format pk_xspace_format = { .bid = bid, .convert = convert };
