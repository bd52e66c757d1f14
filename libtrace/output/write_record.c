/* SPDX-License-Identifier: MIT */
/* What the plan did to each trace, as the record that every format carries. */
#include "libtrace/model/record.h"
#include "libtrace/output/format.h"

int pk_write_record(const struct pk_plan *plan, struct pk_span further_tracks, struct pk_buf *text,
		    struct pk_sink *sink, struct pk_error *err)
{
	struct pk_buf pids = { 0 };
	bool has_drift = false;
	int r = 0;

	for (size_t i = 0; i < plan->included_count; i++)
		has_drift |= plan->traces[i]->recorded_drift.ppb != 0;
	pk_record_start(text, has_drift);
	for (size_t i = 0; r == 0 && i < plan->included_count; i++) {
		const struct pk_trace_plan *trace = plan->traces[i];
		struct pk_record_entry entry = { trace->found,
						 &trace->info,
						 .label_given = trace->label_given,
						 .rank_is_from_path = trace->rank_is_from_path,
						 .drift = trace->recorded_drift,
						 .is_thinned = trace->is_thinned };

		entry.is_cut = trace->kept.events < trace->found->seen.events ||
			       pk_env_has(plan->env, PK_MERGE_STRIP_ARGS | PK_MERGE_STRIP_METADATA);
		pids.len = 0;
		for (size_t k = 0; k < trace->process_count; k++)
			pk_buf_printf(&pids, "%s%s", k ? "," : "",
				      plan->processes[trace->first_process + k]->pid_text);
		entry.pids = (struct pk_span){ pids.data, pids.len };
		r = pids.failed ? pk_fail_nomem(err)
				: pk_record_add(plan->env, text, &entry, i == 0, err);
		if (r == 0 && sink)
			r = pk_sink_spill(sink, err);
	}
	pk_record_end(text, plan->written, plan->written_count, further_tracks);
	pk_buf_free(&pids);
	return r;
}
