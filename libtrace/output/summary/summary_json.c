/* SPDX-License-Identifier: MIT */
/* The summary as JSON. Users keep it as a baseline, so a key never changes its meaning. */
#include "libtrace/output/summary/printer.h"

/* A wrong world size must not fill the disk. */
#define MOST_MISSING_RANKS (1 << 20)

typedef void add_item_fn(struct pk_printer *out, const struct pk_summary *summary, size_t index);

static void add_summary(struct pk_printer *out, const struct pk_summary *summary);

static void add_budget(struct pk_printer *out, const char *key,
		       const struct pk_summary_budget *budget)
{
	pk_print_open(out, " ", key, "{");
	pk_print_number(out, "compute_ns", budget->compute_ns);
	pk_print_number(out, "transfer_ns", budget->transfer_ns);
	pk_print_number(out, "wait_ns", budget->wait_ns);
	pk_print_number(out, "copy_ns", budget->copy_ns);
	pk_print_number(out, "idle_ns", budget->idle_ns);
	pk_print_close(out, "}");
}

static void add_strings(struct pk_printer *out, const char *gap, const char *key,
			const char *const *strings, size_t count)
{
	pk_print_open(out, gap, key, "[");
	for (size_t i = 0; i < count; i++)
		pk_print_string(out, NULL, strings[i]);
	pk_print_close(out, "]");
}

static void add_finding(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_finding *finding = pk_summary_get_finding(summary, index);

	pk_print_string(out, "kind", pk_finding_kind_name(finding->kind));
	pk_print_string(out, "who", pk_finding_who_name(finding->who));
	pk_print_number(out, "gain_ns", finding->gain_ns);
	pk_print_open(out, " ", "ranks", "[");
	for (size_t i = 0; i < finding->rank_count; i++)
		pk_print_number(out, NULL, finding->ranks[i]);
	pk_print_close(out, "]");
	add_strings(out, " ", "labels", finding->labels, finding->label_count);
	add_strings(out, " ", "slices", finding->slices, finding->slice_count);
	pk_print_number(out, "worst_step", finding->worst_step);
	pk_print_string(out, "text", finding->text);
	pk_print_string(out, "advice", finding->advice);
	pk_print_string(out, "command", finding->command);
}

static void add_doubt(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_doubt *doubt = pk_summary_get_doubt(summary, index);

	pk_print_string(out, "kind", pk_doubt_kind_name(doubt->kind));
	pk_print_string(out, "text", doubt->text);
}

static void add_idle(struct pk_printer *out, const struct pk_summary *summary)
{
	pk_print_open(out, "\n ", "idle", "[");
	for (enum pk_idle_reason reason = 0; reason < PK_IDLE_REASONS; reason++) {
		const struct pk_idle_time *idle = &summary->idle[reason];

		if (!idle->step_ns)
			continue;
		pk_print_open(out, "\n  ", NULL, "{");
		pk_print_string(out, "reason", pk_idle_reason_name(reason));
		pk_print_number(out, "step_ns", idle->step_ns);
		pk_print_number(out, "noise_ns", idle->noise_ns);
		pk_print_string(out, "slice", idle->slice);
		pk_print_close(out, "}");
	}
	pk_print_close(out, "]");
}

static void add_fact(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	pk_print_string(out, "what", summary->facts[index].what);
	pk_print_string(out, "value", summary->facts[index].value);
}

static void add_step_kind(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_step_kind *kind = &summary->step_kinds[index];

	pk_print_string(out, "name", kind->name);
	pk_print_number(out, "steps", (int64_t)kind->steps);
	pk_print_number(out, "mean_ns", kind->mean_ns);
	add_budget(out, "budget", &kind->budget);
	pk_print_cell(out, "tokens_per_second", PK_COLUMN_REAL,
		      pk_rate_cell(kind->tokens_per_second));
}

static void add_device(struct pk_printer *out, const struct pk_summary_device *device)
{
	pk_print_open(out, "\n   ", NULL, "{");
	pk_print_string(out, "name", device->name);
	pk_print_number(out, "span_ns", device->span_ns);
	pk_print_number(out, "compute_ns", device->compute_ns);
	pk_print_number(out, "communication_ns", device->communication_ns);
	pk_print_number(out, "exposed_communication_ns", device->exposed_communication_ns);
	pk_print_number(out, "exposed_memory_ns", device->exposed_memory_ns);
	pk_print_number(out, "idle_ns", device->idle_ns);
	pk_print_close(out, "}");
}

static void add_rank(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_rank *rank = pk_summary_get_rank(summary, index);

	pk_print_string(out, "label", rank->label);
	pk_print_number(out, "rank", rank->rank);
	pk_print_key(out, " ", "compared");
	pk_buf_puts(&out->text, rank->compared ? "true" : "false");
	pk_print_number(out, "span_ns", rank->span_ns);
	pk_print_number(out, "waited_ns", rank->waited_ns);
	pk_print_number(out, "caused_ns", rank->caused_ns);
	add_budget(out, "budget", &rank->budget);
	pk_print_open(out, " ", "devices", "[");
	for (size_t i = 0; i < rank->device_count; i++)
		add_device(out, pk_summary_get_device(summary, index, i));
	pk_print_close(out, "]");
}

static void add_part(struct pk_printer *out, const struct pk_summary *summary,
		     const struct pk_summary_part *part)
{
	const struct pk_summary_rank *rank = pk_summary_get_rank(summary, part->rank_index);

	pk_print_open(out, "\n   ", NULL, "{");
	pk_print_string(out, "label", rank->label);
	pk_print_number(out, "rank", rank->rank);
	pk_print_number(out, "duration_ns", part->duration_ns);
	pk_print_number(out, "compute_ns", part->compute_ns);
	pk_print_number(out, "waited_ns", part->waited_ns);
	add_budget(out, "budget", &part->budget);
	pk_print_close(out, "}");
}

static void add_step(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_step *step = pk_summary_get_step(summary, index);

	pk_print_number(out, "step", step->step);
	pk_print_number(out, "duration_ns", step->duration_ns);
	pk_print_open(out, " ", "ranks", "[");
	for (size_t i = 0; i < step->rank_count; i++)
		add_part(out, summary, pk_summary_get_part(summary, index, i));
	pk_print_close(out, "]");
}

static void add_straggler(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	static const char *const causes[] = { "unknown", "compute", "host" };
	const struct pk_summary_straggler *straggler = &summary->stragglers[index];

	pk_print_string(out, "label", straggler->label);
	pk_print_number(out, "rank", straggler->rank);
	pk_print_number(out, "caused_ns", straggler->caused_ns);
	pk_print_string(out, "cause", causes[straggler->cause]);
	pk_print_number(out, "worst_step", straggler->worst_step);
	pk_print_string(out, "slice", straggler->slice);
	pk_print_string(out, "evidence", straggler->evidence);
	pk_print_string(out, "command", straggler->command);
}

static void add_kernel(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_kernel *kernel = &summary->kernels[index];

	pk_print_string(out, "name", kernel->name);
	pk_print_number(out, "calls", (int64_t)kernel->calls);
	pk_print_number(out, "total_ns", kernel->total_ns);
	pk_print_string(out, "kind", pk_finding_kind_name(kernel->kind));
	pk_print_number(out, "step_ns", kernel->step_ns);
	pk_print_number(out, "noise_ns", kernel->noise_ns);
	pk_print_cell(out, "step_calls", PK_COLUMN_REAL, pk_rate_cell(kernel->step_calls));
}

static void add_category(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_summary_category *category = &summary->categories[index];

	pk_print_string(out, "name", category->name);
	pk_print_number(out, "events", (int64_t)category->events);
	pk_print_number(out, "bytes", (int64_t)category->bytes);
}

static void add_job(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	add_summary(out, summary->jobs[index]);
}

static void add_list(struct pk_printer *out, const struct pk_summary *summary, const char *key,
		     size_t count, add_item_fn *add_item)
{
	pk_print_open(out, "\n ", key, "[");
	for (size_t i = 0; out->result >= 0 && i < count; i++) {
		pk_print_open(out, "\n  ", NULL, "{");
		add_item(out, summary, i);
		pk_print_close(out, "}");
	}
	pk_print_close(out, "]");
}

/* These tables fail only if the printer does, and that remembers it. */
static void add_table(struct pk_printer *out, const struct pk_summary *summary, const char *name)
{
	pk_print_key(out, "\n ", name);
	pk_print_rows(out, pk_table_named(name), NULL, summary, NULL);
}

static void add_missing_ranks(struct pk_printer *out, const struct pk_summary *summary)
{
	const struct pk_summary_gap *gap;
	size_t count = 0;

	pk_print_open(out, "\n ", "missing_ranks", "[");
	for (size_t i = 0; (gap = pk_summary_get_gap(summary, i)); i++)
		for (int64_t rank = gap->first; rank <= gap->last && count++ < MOST_MISSING_RANKS;
		     rank++)
			pk_print_number(out, NULL, rank);
	pk_print_close(out, "]");
	pk_print_number(out, "missing_rank_count", summary->overview.missing_rank_count);
}

static void add_difference(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	pk_print_string(out, "what", summary->differences[index].what);
	pk_print_string(out, "before", summary->differences[index].before);
	pk_print_string(out, "after", summary->differences[index].after);
}

static void add_change(struct pk_printer *out, const struct pk_summary *summary, size_t index)
{
	const struct pk_change *change = &summary->changes[index];
	bool has_no_calls = change->calls_before + change->calls_after <= 0;

	pk_print_string(out, "kind", pk_finding_kind_name(change->kind));
	pk_print_string(out, "name", change->name);
	pk_print_number(out, "before_ns", change->before_ns);
	pk_print_number(out, "after_ns", change->after_ns);
	pk_print_cell(out, "calls_before", PK_COLUMN_REAL,
		      (struct pk_cell){ has_no_calls, { .real = change->calls_before } });
	pk_print_cell(out, "calls_after", PK_COLUMN_REAL,
		      (struct pk_cell){ has_no_calls, { .real = change->calls_after } });
	pk_print_string(out, "note", change->note);
}

static void add_comparison(struct pk_printer *out, const struct pk_summary *summary)
{
	const struct pk_comparison *comparison = summary->comparison;

	pk_print_open(out, "\n ", "comparison", "{");
	pk_print_string(out, "verdict", pk_comparison_verdict_name(comparison->verdict));
	pk_print_string(out, "conclusion", comparison->conclusion);
	pk_print_number(out, "step_before_ns", comparison->step_before_ns);
	pk_print_number(out, "step_after_ns", comparison->step_after_ns);
	pk_print_number(out, "noise_ns", comparison->noise_ns);
	pk_print_cell(out, "slowdown", PK_COLUMN_REAL,
		      (struct pk_cell){ comparison->verdict == PK_COMPARISON_UNDECIDED,
					{ .real = comparison->slowdown } });
	pk_print_number(out, "stall_count", (int64_t)comparison->stall_count);
	pk_print_number(out, "stall_step", comparison->stall_step);
	pk_print_number(out, "stall_ns", comparison->stall_ns);
	if (comparison->by_steps_alone)
		pk_print_string(out, "budget_before", NULL);
	else
		add_budget(out, "budget_before", &comparison->budget_before);
	add_list(out, summary, "differences", comparison->difference_count, add_difference);
	add_list(out, summary, "changes", comparison->change_count, add_change);
	pk_print_close(out, "}");
}

static void add_summary(struct pk_printer *out, const struct pk_summary *summary)
{
	const struct pk_summary_overview *overview = &summary->overview;

	pk_print_number(out, "version", PK_SUMMARY_VERSION);
	pk_print_string(out, "verdict", pk_summary_verdict_name(overview->verdict));
	pk_print_string(out, "conclusion", overview->conclusion);
	pk_print_string(out, "headline", overview->headline);
	pk_print_string(out, "device_model", overview->device_model);
	pk_print_number(out, "device_count", (int64_t)overview->device_count);
	pk_print_number(out, "mean_step_ns", overview->mean_step_ns);
	pk_print_number(out, "step_noise_ns", overview->step_noise_ns);
	add_budget(out, "budget", &overview->budget);
	if (summary->comparison)
		add_comparison(out, summary);
	add_idle(out, summary);
	add_list(out, summary, "findings", summary->findings.count, add_finding);
	add_list(out, summary, "doubts", summary->findings.doubt_count, add_doubt);
	add_strings(out, "\n ", "hints", summary->findings.hints, summary->findings.hint_count);
	add_list(out, summary, "setup", summary->fact_count, add_fact);
	add_missing_ranks(out, summary);
	add_list(out, summary, "stragglers", overview->straggler_count, add_straggler);
	add_list(out, summary, "step_kinds", overview->step_kind_count, add_step_kind);
	add_list(out, summary, "ranks", overview->rank_count, add_rank);
	add_list(out, summary, "steps", overview->step_count, add_step);
	add_table(out, summary, "operators");
	add_table(out, summary, "collectives");
	add_table(out, summary, "memory");
	add_list(out, summary, "kernels", overview->kernel_count, add_kernel);
	add_list(out, summary, "categories", overview->category_count, add_category);
	add_list(out, summary, "jobs", overview->job_count, add_job);
}

int pk_summary_write_json(const struct pk_summary *summary, pk_summary_write_fn write, void *user,
			  struct pk_error *err)
{
	struct pk_printer out = { .write = write, .user = user };

	pk_print_open(&out, NULL, NULL, "{");
	add_summary(&out, summary);
	pk_print_close(&out, "}\n");
	return pk_printer_finish(&out, err);
}
