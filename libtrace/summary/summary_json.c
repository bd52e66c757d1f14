/* SPDX-License-Identifier: MIT */
/* The summary as JSON. It is written in pieces, since ranks times steps may be millions. */
#include <inttypes.h>

#include "common/text.h"
#include "libtrace/summary/findings.h"

#define SUMMARY_VERSION 1
#define PIECE_SIZE 65536
/* A wrong world size must not fill the disk. */
#define MOST_MISSING_RANKS (1 << 20)

struct writer {
	const struct pk_summary *summary;
	pk_summary_write_fn write;
	void *user;
	struct pk_buf text;
	int result;
	bool is_first; /* nothing has followed the last opening bracket */
};

typedef void add_item_fn(struct writer *writer, size_t index);

static void flush(struct writer *writer)
{
	if (writer->result >= 0)
		writer->result =
			writer->text.failed
				? -ENOMEM
				: writer->write(writer->user, writer->text.data, writer->text.len);
	writer->text.len = 0;
}

/* Starts an element, or a member if it has a key. gap is the white space before it. */
static void start(struct writer *writer, const char *gap, const char *key)
{
	if (writer->text.len >= PIECE_SIZE)
		flush(writer);
	if (!writer->is_first)
		pk_buf_puts(&writer->text, ",");
	if (!writer->is_first || *gap == '\n')
		pk_buf_puts(&writer->text, gap);
	if (key)
		pk_buf_printf(&writer->text, "\"%s\": ", key);
	writer->is_first = false;
}

static void open_with(struct writer *writer, const char *bracket)
{
	pk_buf_puts(&writer->text, bracket);
	writer->is_first = true;
}

static void close_with(struct writer *writer, const char *bracket)
{
	pk_buf_puts(&writer->text, bracket);
	writer->is_first = false;
}

/* Every figure is a count or a duration, so a negative one means that there is none. */
static void add_number(struct writer *writer, const char *key, int64_t value)
{
	start(writer, " ", key);
	if (value < 0)
		pk_buf_puts(&writer->text, "null");
	else
		pk_buf_printf(&writer->text, "%" PRId64, value);
}

static void add_text(struct writer *writer, const char *key, const char *value)
{
	start(writer, " ", key);
	pk_buf_puts(&writer->text, value ? "\"" : "null");
	if (value) {
		pk_buf_add_escaped_ascii(&writer->text, value);
		pk_buf_puts(&writer->text, "\"");
	}
}

static void add_device(struct writer *writer, const struct pk_summary_device *device)
{
	start(writer, "\n   ", NULL);
	open_with(writer, "{");
	add_text(writer, "name", device->name);
	add_number(writer, "span_ns", device->span_ns);
	add_number(writer, "compute_ns", device->compute_ns);
	add_number(writer, "communication_ns", device->communication_ns);
	add_number(writer, "exposed_communication_ns", device->exposed_communication_ns);
	add_number(writer, "exposed_memory_ns", device->exposed_memory_ns);
	add_number(writer, "idle_ns", device->idle_ns);
	close_with(writer, "}");
}

static void add_rank(struct writer *writer, size_t index)
{
	const struct pk_summary_rank *rank = pk_summary_get_rank(writer->summary, index);

	add_text(writer, "label", rank->label);
	add_number(writer, "rank", rank->rank);
	start(writer, " ", "compared");
	pk_buf_puts(&writer->text, rank->compared ? "true" : "false");
	add_number(writer, "span_ns", rank->span_ns);
	add_number(writer, "waited_ns", rank->waited_ns);
	add_number(writer, "caused_ns", rank->caused_ns);
	start(writer, " ", "devices");
	open_with(writer, "[");
	for (size_t i = 0; i < rank->device_count; i++)
		add_device(writer, pk_summary_get_device(writer->summary, index, i));
	close_with(writer, "]");
}

static void add_part(struct writer *writer, const struct pk_summary_part *part)
{
	const struct pk_summary_rank *rank = pk_summary_get_rank(writer->summary, part->rank_index);

	start(writer, "\n   ", NULL);
	open_with(writer, "{");
	add_text(writer, "label", rank->label);
	add_number(writer, "rank", rank->rank);
	add_number(writer, "duration_ns", part->duration_ns);
	add_number(writer, "compute_ns", part->compute_ns);
	add_number(writer, "waited_ns", part->waited_ns);
	close_with(writer, "}");
}

static void add_step(struct writer *writer, size_t index)
{
	const struct pk_summary_step *step = pk_summary_get_step(writer->summary, index);

	add_number(writer, "step", step->step);
	add_number(writer, "duration_ns", step->duration_ns);
	start(writer, " ", "ranks");
	open_with(writer, "[");
	for (size_t i = 0; i < step->rank_count; i++)
		add_part(writer, pk_summary_get_part(writer->summary, index, i));
	close_with(writer, "]");
}

static void add_straggler(struct writer *writer, size_t index)
{
	static const char *const causes[] = { "unknown", "compute", "host" };
	const struct pk_summary_straggler *straggler = &writer->summary->stragglers[index];

	add_text(writer, "label", straggler->label);
	add_number(writer, "rank", straggler->rank);
	add_number(writer, "caused_ns", straggler->caused_ns);
	add_text(writer, "cause", causes[straggler->cause]);
	add_number(writer, "worst_step", straggler->worst_step);
	add_text(writer, "slice", straggler->slice);
	add_text(writer, "evidence", straggler->evidence);
	add_text(writer, "command", straggler->command);
}

static void add_kernel(struct writer *writer, size_t index)
{
	const struct pk_summary_kernel *kernel = &writer->summary->kernels[index];

	add_text(writer, "name", kernel->name);
	add_number(writer, "calls", (int64_t)kernel->calls);
	add_number(writer, "total_ns", kernel->total_ns);
}

static void add_category(struct writer *writer, size_t index)
{
	const struct pk_summary_category *category = &writer->summary->categories[index];

	add_text(writer, "name", category->name);
	add_number(writer, "events", (int64_t)category->events);
	add_number(writer, "bytes", (int64_t)category->bytes);
}

static void add_list(struct writer *writer, const char *key, size_t count, add_item_fn *add_item)
{
	start(writer, "\n ", key);
	open_with(writer, "[");
	for (size_t i = 0; writer->result >= 0 && i < count; i++) {
		start(writer, "\n  ", NULL);
		open_with(writer, "{");
		add_item(writer, i);
		close_with(writer, "}");
	}
	close_with(writer, "]");
}

static void add_missing_ranks(struct writer *writer)
{
	const struct pk_summary_gap *gap;
	size_t count = 0;

	start(writer, "\n ", "missing_ranks");
	open_with(writer, "[");
	for (size_t i = 0; (gap = pk_summary_get_gap(writer->summary, i)); i++)
		for (int64_t rank = gap->first; rank <= gap->last && count++ < MOST_MISSING_RANKS;
		     rank++)
			add_number(writer, NULL, rank);
	close_with(writer, "]");
	add_number(writer, "missing_rank_count", writer->summary->overview.missing_rank_count);
}

int pk_summary_write_json(const struct pk_summary *summary, pk_summary_write_fn write, void *user,
			  struct pk_error *err)
{
	static const char *const verdicts[] = { "undecided", "healthy", "held_up" };
	const struct pk_summary_overview *overview = &summary->overview;
	struct writer writer = { .summary = summary, .write = write, .user = user };

	open_with(&writer, "{");
	add_number(&writer, "version", SUMMARY_VERSION);
	add_text(&writer, "verdict", verdicts[overview->verdict]);
	add_text(&writer, "conclusion", overview->conclusion);
	add_missing_ranks(&writer);
	add_list(&writer, "stragglers", overview->straggler_count, add_straggler);
	add_list(&writer, "ranks", overview->rank_count, add_rank);
	add_list(&writer, "steps", overview->step_count, add_step);
	add_list(&writer, "kernels", overview->kernel_count, add_kernel);
	add_list(&writer, "categories", overview->category_count, add_category);
	close_with(&writer, "}\n");
	flush(&writer);
	pk_buf_free(&writer.text);
	if (writer.result == -ENOMEM)
		return pk_fail_nomem(err);
	return writer.result < 0 ? pk_fail(err, writer.result, "cannot write the summary") : 0;
}
