/* SPDX-License-Identifier: MIT */
/* The first pass over an XSpace: its planes, their lines and their names, but not their events. */
#include "libtrace/input/protobuf/xspace.h"
#include "libtrace/io/bounds.h"

#define MOST_COMPLAINTS 5

struct plane {
	uint32_t number;
	bool is_skipped;
	bool is_environment, is_device;
	int64_t device;
};

static enum pk_xs_meaning meaning_of(struct pk_span name)
{
	static const char *const names[PK_XS_MEANINGS] = {
		[PK_XS_CORRELATION] = "correlation_id",
		[PK_XS_PRODUCER_TYPE] = "_pt",
		[PK_XS_PRODUCER] = "_p",
		[PK_XS_CONSUMER_TYPE] = "_ct",
		[PK_XS_CONSUMER] = "_c",
		[PK_XS_KERNEL] = "kernel_details",
		[PK_XS_COPY] = "memcpy_details",
		[PK_XS_FILL] = "memset_details",
		[PK_XS_STEP] = "step_num",
		[PK_XS_START_TIME] = "profile_start_time",
		[PK_XS_MODEL] = "device_type_string",
		[PK_XS_ALLOCATED] = "bytes_allocated",
		[PK_XS_ALLOCATOR] = "allocator_name",
		[PK_XS_CHIP] = "index_on_host",
	};

	for (enum pk_xs_meaning i = 0; i < PK_XS_MEANINGS; i++)
		if (names[i] && pk_span_equals(name, names[i]))
			return i;
	if (pk_span_equals(name, "gpu_device_name"))
		return PK_XS_MODEL;
	return pk_span_opens_with(name, '_') ? PK_XS_HIDDEN : PK_XS_PLAIN;
}

const struct pk_xs_entry *pk_xs_entry(const struct pk_xspace *xs, uint32_t plane, uint32_t table,
				      uint64_t id)
{
	const uint64_t key[] = { (uint64_t)plane << 32 | table, id };
	ssize_t number = pk_names_find(&xs->entry_ids, key, sizeof(key));

	return number < 0 ? NULL : &xs->entries[number];
}

int64_t pk_xs_device_number(struct pk_span plane_name)
{
	const char *colon = plane_name.len ? memrchr(plane_name.at, ':', plane_name.len) : NULL;
	struct pk_span rest =
		colon ? pk_span_between(colon + 1, pk_span_end(plane_name)) : plane_name;
	uint64_t number = 0;

	pk_parse_u64(rest.at, PK_MIN(pk_span_digits(rest), 9), &number);
	return (int64_t)number;
}

static int add_text(struct pk_xspace *xs, struct pk_span text, uint32_t *number,
		    struct pk_error *err)
{
	ssize_t added = pk_names_add(&xs->texts, text.at, text.len);

	*number = (uint32_t)added;
	return added < 0 ? pk_fail_nomem(err) : 0;
}

static int stash_key(struct pk_xspace *xs, struct pk_span name, struct pk_xs_entry *entry,
		     struct pk_error *err)
{
	struct pk_buf *copy = &xs->scratch;

	entry->meaning = meaning_of(name);
	copy->len = 0;
	pk_buf_add(copy, name.at, name.len);
	return copy->failed ? pk_fail_nomem(err)
			    : pk_stash_put(&xs->keys, (struct pk_span){ copy->data, copy->len + 1 },
					   &entry->place, err);
}

static int read_entry(struct pk_xspace *xs, const struct plane *plane,
		      const struct pk_field_walk *walk, struct pk_error *err)
{
	bool malformed = false;
	const uint64_t key[] = { (uint64_t)plane->number << 32 | walk->field.number,
				 pk_wire_find(walk->field.bytes, XS_ENTRY_ID, &malformed).value };
	struct pk_span value = pk_wire_find(walk->field.bytes, XS_ENTRY_VALUE, &malformed).bytes;
	struct pk_span name = pk_wire_find(value, XS_KEY_NAME, &malformed).bytes;
	struct pk_xs_entry entry = { 0 };
	ssize_t number;
	int r;

	if (malformed)
		return pk_field_lose(walk, "a name is damaged", 0, err);
	r = walk->field.number == XS_PLANE_KEY ? stash_key(xs, name, &entry, err)
					       : pk_stash_put(&xs->kinds, value, &entry.place, err);
	if (r < 0)
		return r;
	if (PK_GROW(xs->entries, xs->entry_capacity, xs->entry_ids.count + 1) < 0)
		return pk_fail_nomem(err);
	number = pk_names_add(&xs->entry_ids, key, sizeof(key));
	if (number < 0)
		return pk_fail_nomem(err);
	xs->entries[number] = entry;
	return 0;
}

/* Only the start time and a device's model are read: other stats can hold the command line. */
static int read_plane_stat(struct pk_xspace *xs, const struct plane *plane, struct pk_span stat,
			   struct pk_error *err)
{
	bool malformed = false;
	const struct pk_xs_entry *key = pk_xs_entry(
		xs, plane->number, XS_PLANE_KEY, pk_wire_find(stat, XS_STAT_KEY, &malformed).value);
	uint64_t start_ns = pk_wire_find(stat, XS_STAT_UNSIGNED, &malformed).value |
			    pk_wire_find(stat, XS_STAT_SIGNED, &malformed).value;

	if (key && key->meaning == PK_XS_MODEL && plane->is_device)
		pk_emit_device(xs->emitter, plane->device,
			       pk_wire_find(stat, XS_STAT_TEXT, &malformed).bytes);
	if (!key || key->meaning != PK_XS_START_TIME || !plane->is_environment)
		return 0;
	/* Nothing says which planes count from which start. */
	if (xs->start_time_ns && xs->start_time_ns != start_ns)
		return pk_fail(
			err, -EBADMSG,
			"%s: it is several profiles joined together; give them as separate files",
			xs->emitter->source->path);
	xs->start_time_ns = start_ns;
	return 0;
}

static int read_line_field(struct pk_xspace *xs, struct pk_xs_line *line,
			   struct pk_field_walk *walk, struct pk_error *err)
{
	uint32_t number = walk->field.number;
	int r;

	if (number == XS_LINE_ID)
		line->id = walk->field.value;
	if (number == XS_LINE_TIME)
		line->time_ns = (int64_t)walk->field.value;
	if ((number != XS_LINE_NAME && number != XS_LINE_DISPLAY_NAME) || !walk->field.bytes.len)
		return 0;
	r = pk_field_load(walk, err);
	return r < 0 ? r : add_text(xs, walk->field.bytes, &line->name, err);
}

/* A damaged line is kept up to its last whole field. */
static int read_line(struct pk_xspace *xs, const struct plane *plane,
		     const struct pk_field_walk *outer, struct pk_error *err)
{
	struct pk_field_walk walk = pk_field_enter(outer);
	struct pk_xs_line line = { walk.next, walk.next, .plane = plane->number };
	bool has_events = false;
	int r = 0;

	while (r == 0 && (r = pk_field_next(&walk, err)) > 0) {
		line.end = walk.start;
		has_events |= walk.field.number == XS_LINE_EVENT;
		r = read_line_field(xs, &line, &walk, err);
	}
	if (r == 0)
		r = pk_fields_reach(walk.fields, walk.end, err);
	if (walk.next <= walk.fields->stream.offset)
		line.end = walk.next;
	if (has_events && xs->line_count == PK_MAX_TRACKS)
		return pk_fail(err, -E2BIG, "%s: more than the limit of %d lines",
			       xs->emitter->source->path, PK_MAX_TRACKS);
	if (has_events && PK_GROW(xs->lines, xs->line_capacity, xs->line_count + 1) < 0)
		return pk_fail_nomem(err);
	if (has_events)
		xs->lines[xs->line_count++] = line;
	return pk_fields_recover(walk.fields, r, err);
}

static int read_plane_field(struct pk_xspace *xs, struct plane *plane, struct pk_field_walk *walk,
			    struct pk_error *err)
{
	uint32_t number = walk->field.number;
	bool is_entry = number == XS_PLANE_KIND || number == XS_PLANE_KEY;
	int r;

	if (number == XS_PLANE_LINE)
		return read_line(xs, plane, walk, err);
	if (number != XS_PLANE_NAME && !(is_entry && !plane->is_skipped) &&
	    !(number == XS_PLANE_STAT && (plane->is_environment || plane->is_device)))
		return 0;
	r = pk_field_load(walk, err);
	if (r < 0 || is_entry)
		return r < 0 ? r : read_entry(xs, plane, walk, err);
	if (number == XS_PLANE_STAT)
		return read_plane_stat(xs, plane, walk->field.bytes, err);
	/* The compiled programs, which can be most of the file. */
	plane->is_skipped = pk_span_equals(walk->field.bytes, "/host:metadata");
	plane->is_environment = pk_span_equals(walk->field.bytes, "Task Environment");
	plane->is_device = pk_span_has_prefix(walk->field.bytes, "/device:");
	plane->device = pk_xs_device_number(walk->field.bytes);
	return add_text(xs, walk->field.bytes, &xs->plane_names[plane->number], err);
}

static int read_plane(struct pk_xspace *xs, const struct pk_field_walk *outer, struct pk_error *err)
{
	struct pk_field_walk walk = pk_field_enter(outer);
	struct plane plane = { .number = (uint32_t)xs->plane_count };
	int r = 0;

	if (PK_GROW(xs->plane_names, xs->plane_capacity, xs->plane_count + 1) < 0)
		return pk_fail_nomem(err);
	xs->plane_names[xs->plane_count++] = 0;
	while (r == 0 && (r = pk_field_next(&walk, err)) > 0)
		r = read_plane_field(xs, &plane, &walk, err);
	return pk_fields_recover(walk.fields, r, err);
}

/* The profiler's own word that it dropped events, or could not trace a device. */
static int pass_on_complaint(struct pk_xspace *xs, struct pk_field_walk *walk, struct pk_error *err)
{
	int r = pk_field_load(walk, err);

	if (r == 0 && xs->emitter->source->notes.count < MOST_COMPLAINTS)
		pk_emit_note(xs->emitter, "its profiler reported: %.*s",
			     (int)PK_MIN(walk->field.bytes.len, 200), walk->field.bytes.at);
	return r;
}

int pk_xs_outline(struct pk_xspace *xs, struct pk_error *err)
{
	struct pk_fields fields;
	struct pk_field_walk walk;
	uint32_t unnamed;
	int r = pk_fields_open(&fields, xs->emitter, &walk, err);

	/* Text 0 is the name of whatever has none. */
	if (r == 0)
		r = add_text(xs, pk_span_of(""), &unnamed, err);
	while (r == 0 && (r = pk_field_next(&walk, err)) > 0) {
		uint32_t number = walk.field.number;

		if (number == XS_SPACE_PLANE)
			r = read_plane(xs, &walk, err);
		else if (number == XS_SPACE_ERROR || number == XS_SPACE_WARNING)
			r = pass_on_complaint(xs, &walk, err);
		else
			r = 0;
	}
	r = pk_fields_recover(&fields, r, err);
	pk_fields_close(&fields);
	return r;
}
