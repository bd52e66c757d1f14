/* SPDX-License-Identifier: MIT */
/* The JSON account of a merge. */
#include <stdlib.h>

#include "common/json.h"
#include "libtrace/merge.h"

#define REPORT_VERSION 1

/* An object that is being built, and the one flag for failures anywhere in the report. */
struct node {
	struct json_object *object;
	bool *failed;
};

static struct node set(struct node parent, const char *key, struct json_object *value)
{
	return (struct node){ pk_json_set(parent.object, key, value, parent.failed),
			      parent.failed };
}

static struct node append_object(struct node array)
{
	return (struct node){ pk_json_append(array.object, json_object_new_object(), array.failed),
			      array.failed };
}

static void set_number(struct node node, const char *key, int64_t value)
{
	set(node, key, json_object_new_int64(value));
}

static void set_null(struct node node, const char *key)
{
	*node.failed |= !node.object || json_object_object_add(node.object, key, NULL) < 0;
}

static void set_if_known(struct node node, const char *key, int64_t value)
{
	if (value < 0)
		set_null(node, key);
	else
		set_number(node, key, value);
}

static void set_counts(struct node node, uint64_t written, uint64_t filtered, uint64_t lost)
{
	set_number(node, "events_read", (int64_t)(written + filtered + lost));
	set_number(node, "events_written", (int64_t)written);
	set_number(node, "events_filtered", (int64_t)filtered);
	set_number(node, "events_lost", (int64_t)lost);
}

static void add_damage(const struct pk_trace *trace, struct node input)
{
	const struct pk_source *source = trace->source;
	struct node repairs = set(input, "repairs", json_object_new_object());
	struct node losses = set(input, "losses", json_object_new_array());

	for (unsigned kind = 0; kind < PK_REPAIR_KINDS; kind++)
		set_number(repairs, pk_merge_repair_name(kind),
			   (int64_t)pk_trace_repairs(trace, kind));
	for (size_t i = 0; trace == source->traces && i < source->loss_count; i++) {
		const struct pk_loss *loss = &source->losses[i];
		struct node entry = append_object(losses);

		set_if_known(entry, "offset", loss->offset);
		if (loss->line)
			set_number(entry, "line", (int64_t)loss->line);
		set_number(entry, "events", (int64_t)loss->events);
		set(entry, "message", pk_json_text(loss->message));
	}
}

static void add_pid_map(const struct pk_plan *plan, const struct pk_trace_plan *trace,
			struct node input)
{
	struct node map = set(input, "pid_map", json_object_new_object());

	for (size_t i = 0; i < trace->process_count; i++) {
		const struct pk_process_plan *process = plan->processes[trace->first_process + i];
		const char *key = process->found->key;
		char *old = pk_unescape(pk_span_of(key));

		if (old)
			set_number(map, strcmp(key, PK_ABSENT_KEY) == 0 ? "(none)" : old,
				   process->pid);
		*input.failed |= !old;
		free(old);
	}
}

static void add_alignment(const struct pk_merge_input *info, struct node evidence)
{
	set(evidence, "placed", json_object_new_boolean(info->placed));
	set_number(evidence, "matches", (int64_t)info->matches);
	set_if_known(evidence, "spread_ns", info->spread_ns);
	set_if_known(evidence, "uncertainty_ns", info->uncertainty_ns);
	set_number(evidence, "drift_ppb", info->drift_ppb);
	set_number(evidence, "late_ns", info->late_ns);
	set_number(evidence, "caused_ns", info->caused_ns);
	if (info->reason)
		set(evidence, "reason", pk_json_text(info->reason));
}

static void add_input(const struct pk_plan *plan, size_t index, struct node input)
{
	const struct pk_merge_input *info = &plan->traces[index]->info;

	set(input, "path", pk_json_text(info->path));
	set(input, "label", pk_json_text(info->label));
	set_if_known(input, "rank", info->rank);
	set(input, "included", json_object_new_boolean(info->included));
	set_number(input, "offset_ns", info->offset_ns);
	set_counts(input, info->events_written, info->events_filtered, info->events_lost);
	add_damage(plan->traces[index]->found, input);
	add_pid_map(plan, plan->traces[index], input);
	if (info->placed || info->reason)
		add_alignment(info, set(input, "alignment", json_object_new_object()));
}

static void add_summary(const struct pk_plan *plan, const struct pk_merge_summary *summary,
			struct node report)
{
	static const char *const alignments[] = { "clock", "start", "collectives", "event",
						  "auto" };

	set_number(report, "version", REPORT_VERSION);
	if (plan->env->output)
		set(report, "output", pk_json_text(plan->env->output));
	else
		set_null(report, "output");
	set(report, "align", pk_json_text(alignments[plan->env->opts.align]));
	set_number(report, "base_ns", summary->base_ns);
	set_number(report, "span_ns", summary->span_ns);
	set_counts(report, summary->events_written, summary->events_filtered, summary->events_lost);
	if (plan->env->opts.max_slices)
		set_number(report, "min_duration_ns", summary->min_duration_ns);
	if (summary->straggler)
		set(report, "straggler", pk_json_text(summary->straggler->label));
	else
		set_null(report, "straggler");
}

int pk_report(const struct pk_plan *plan, const struct pk_merge_summary *summary,
	      struct pk_output *output, struct pk_error *err)
{
	struct pk_buf text = { 0 };
	struct node report = { json_object_new_object(), &text.failed }, inputs, skipped;
	int r;

	add_summary(plan, summary, report);
	inputs = set(report, "inputs", json_object_new_array());
	for (size_t i = 0; i < plan->trace_count; i++)
		add_input(plan, i, append_object(inputs));
	skipped = set(report, "skipped", json_object_new_array());
	for (size_t i = 0; i < plan->source_count; i++)
		if (plan->sources[i].is_skipped)
			pk_json_append(skipped.object, pk_json_text(plan->sources[i].found->path),
				       &text.failed);
	pk_buf_add_json(&text, report.object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
	pk_buf_puts(&text, "\n");
	json_object_put(report.object);
	r = text.failed ? pk_fail_nomem(err) : pk_output_write(output, text.data, text.len, err);
	pk_buf_free(&text);
	return r;
}
