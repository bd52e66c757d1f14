/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "common/text.h"
#include "libtrace/output/write.h"

/* Keys are JSON text, and so escaped already. */
static void add_name_for_key(struct pk_buf *text, const char *kind, const char *key)
{
	if (!*key || strcmp(key, PK_ABSENT_KEY) == 0)
		pk_buf_printf(text, "no %s", kind);
	else if (!key[strspn(key, "-0123456789")])
		pk_buf_printf(text, "%s %s", kind, key);
	else
		pk_buf_puts(text, key);
}

/* What an earlier merge put after its label, or NULL. */
static const char *name_after_old_label(const struct pk_process *process)
{
	const char *label = pk_process_trace(process)->old_label;

	if (!label || !process->name || !pk_starts_with(process->name, label) ||
	    !pk_starts_with(process->name + strlen(label), ": "))
		return NULL;
	return process->name + strlen(label) + strlen(": ");
}

/* Perfetto ignores process_labels, yet only they tell Kineto's CPU from its GPUs. */
static void add_own_name(struct pk_buf *text, const struct pk_process *process)
{
	const char *earlier = name_after_old_label(process);

	if (earlier || process->name)
		pk_buf_puts(text, earlier ? earlier : process->name);
	else
		add_name_for_key(text, "pid", pk_process_key(process));
	if (!earlier && process->labels)
		pk_buf_printf(text, " (%s)", process->labels);
}

static void add_process(const struct pk_merge *job, size_t place, struct pk_buf *text)
{
	const struct pk_process *process = job->processes[place];
	const char *label = pk_process_trace(process)->info.label;

	pk_buf_printf(
		text,
		"%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%s,\"args\":{\"name\":\"",
		place ? "," : "", process->pid_text);
	if (pk_job_has(job, PK_MERGE_ROCM_SCRIPT)) {
		add_own_name(text, process);
		pk_buf_puts(text, "(");
		pk_buf_add_escaped(text, label);
		pk_buf_puts(text, ")");
	} else {
		pk_buf_add_escaped(text, label);
		pk_buf_puts(text, ": ");
		add_own_name(text, process);
	}
	pk_buf_printf(text,
		      "\"}},\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%s,"
		      "\"args\":{\"sort_index\":%zu}}",
		      process->pid_text, place);
}

/* A lane that lost its tid keeps it as its name. */
static void add_lane(const struct pk_source *source, size_t number, struct pk_buf *text)
{
	const struct pk_process *process = pk_lane_process(source, number);
	const struct pk_lane *lane = &source->lanes[number];

	if (!lane->renumbered || lane->named || !pk_process_trace(process)->info.included)
		return;
	pk_buf_printf(text,
		      ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%s,\"tid\":%" PRIu32
		      ",\"args\":{\"name\":\"",
		      process->pid_text, lane->tid);
	add_name_for_key(text, "tid", pk_lane_tid_key(source, number));
	pk_buf_puts(text, "\"}}");
}

int pk_write_lane_names(struct pk_sink *sink, struct pk_error *err)
{
	const struct pk_merge *job = sink->job;
	int r = 0;

	for (size_t i = 0; r == 0 && i < job->process_count; i++) {
		add_process(job, i, &sink->own.text);
		r = pk_sink_spill(sink, err);
	}
	for (size_t i = 0; i < job->written_source_count; i++) {
		const struct pk_source *source = job->written_sources[i];

		for (size_t lane = 0; r == 0 && lane < source->lane_keys.count; lane++) {
			add_lane(source, lane, &sink->own.text);
			r = pk_sink_spill(sink, err);
		}
	}
	return r;
}
