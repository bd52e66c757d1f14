/* SPDX-License-Identifier: MIT */
/* What processes and tracks are called on the timeline. */
#include "libtrace/plan/plan.h"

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
static const char *name_after_old_label(const struct pk_process_plan *process)
{
	const char *label = process->trace->found->old_label;

	if (!label || !process->found->name || !pk_starts_with(process->found->name, label) ||
	    !pk_starts_with(process->found->name + strlen(label), ": "))
		return NULL;
	return process->found->name + strlen(label) + strlen(": ");
}

/* Perfetto ignores process_labels, yet only they tell Kineto's CPU from its GPUs. */
void pk_add_unlabelled_name(struct pk_buf *text, const struct pk_process_plan *process)
{
	const char *earlier = name_after_old_label(process);

	if (earlier || process->found->name)
		pk_buf_puts(text, earlier ? earlier : process->found->name);
	else
		add_name_for_key(text, "pid", process->found->key);
	if (!earlier && process->found->labels)
		pk_buf_printf(text, " (%s)", process->found->labels);
}

void pk_add_process_name(const struct pk_plan *plan, const struct pk_process_plan *process,
			 struct pk_buf *text)
{
	if (pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT)) {
		pk_add_unlabelled_name(text, process);
		pk_buf_puts(text, "(");
		pk_buf_add_escaped(text, process->trace->info.label);
		pk_buf_puts(text, ")");
	} else {
		pk_buf_add_escaped(text, process->trace->info.label);
		pk_buf_puts(text, ": ");
		pk_add_unlabelled_name(text, process);
	}
}

void pk_add_track_name(const struct pk_source *source, size_t track, struct pk_buf *text)
{
	add_name_for_key(text, "tid", pk_track_tid_key(source, track));
}
