/* SPDX-License-Identifier: MIT */
/* The list of tables, and those that only show what the summary holds. */
#include "libtrace/analysis/table.h"

static const struct pk_column step_columns[] = {
	{ "rank", PK_COLUMN_INTEGER },	       { "step", PK_COLUMN_INTEGER },
	{ "duration_ns", PK_COLUMN_DURATION }, { "compute_ns", PK_COLUMN_DURATION },
	{ "transfer_ns", PK_COLUMN_DURATION }, { "wait_ns", PK_COLUMN_DURATION },
	{ "copy_ns", PK_COLUMN_DURATION },     { "idle_ns", PK_COLUMN_DURATION },
	{ "label", PK_COLUMN_TEXT },
};

/* A recording without steps is one step, which has no number. */
static int step_rows(const struct pk_plan *plan, const struct pk_summary *summary,
		     struct pk_row_sink *sink, struct pk_error *err)
{
	int r = 0;

	(void)plan;
	for (size_t i = 0; r == 0 && i < summary->part_count; i++) {
		const struct pk_listed_part *part = &summary->parts[i];

		const struct pk_summary_rank *rank = &summary->ranks[part->told.rank_index].told;
		const struct pk_summary_budget *budget = &part->told.budget;
		const struct pk_cell cells[PK_COUNT(step_columns)] = {
			pk_known_cell(rank->rank),
			pk_known_cell(part->step),
			pk_integer_cell(part->told.duration_ns),
			pk_integer_cell(budget->compute_ns),
			pk_integer_cell(budget->transfer_ns),
			pk_integer_cell(budget->wait_ns),
			pk_integer_cell(budget->copy_ns),
			pk_integer_cell(budget->idle_ns),
			pk_text_cell(rank->label),
		};

		r = pk_emit_row(sink, cells, err);
	}

	return r;
}

static const struct pk_column idle_columns[] = {
	{ "rank", PK_COLUMN_INTEGER }, { "device", PK_COLUMN_TEXT },
	{ "reason", PK_COLUMN_TEXT },  { "total_ns", PK_COLUMN_DURATION },
	{ "label", PK_COLUMN_TEXT },
};

static int idle_rows(const struct pk_plan *plan, const struct pk_summary *summary,
		     struct pk_row_sink *sink, struct pk_error *err)
{
	int r = 0;

	(void)plan;
	for (size_t i = 0; r == 0 && i < summary->idle_row_count * PK_IDLE_REASONS; i++) {
		const struct pk_idle_row *row = &summary->idle_rows[i / PK_IDLE_REASONS];
		const struct pk_summary_rank *rank = &summary->ranks[row->rank_index].told;
		enum pk_idle_reason reason = i % PK_IDLE_REASONS;
		const struct pk_cell cells[PK_COUNT(idle_columns)] = {
			pk_known_cell(rank->rank),
			pk_text_cell(row->device),
			pk_text_cell(pk_idle_reason_name(reason)),
			pk_integer_cell(row->total_ns[reason]),
			pk_text_cell(rank->label),
		};

		if (row->total_ns[reason])
			r = pk_emit_row(sink, cells, err);
	}
	return r;
}

static const struct pk_column operator_columns[] = {
	{ "name", PK_COLUMN_TEXT },	    { "calls", PK_COLUMN_INTEGER },
	{ "total_ns", PK_COLUMN_DURATION }, { "kind", PK_COLUMN_TEXT },
	{ "step_ns", PK_COLUMN_DURATION },  { "noise_ns", PK_COLUMN_DURATION },
	{ "step_calls", PK_COLUMN_REAL },   { "is_launch", PK_COLUMN_INTEGER },
};

static int operator_rows(const struct pk_plan *plan, const struct pk_summary *summary,
			 struct pk_row_sink *sink, struct pk_error *err)
{
	int r = 0;

	(void)plan;
	for (size_t i = 0; r == 0 && i < summary->overview.operator_count; i++) {
		const struct pk_summary_operator *row = &summary->operators[i];
		const struct pk_cell cells[PK_COUNT(operator_columns)] = {
			pk_text_cell(row->name),
			pk_integer_cell((int64_t)row->calls),
			pk_integer_cell(row->total_ns),
			pk_text_cell(pk_finding_kind_name(row->kind)),
			pk_integer_cell(row->step_ns),
			pk_integer_cell(row->noise_ns),
			pk_rate_cell(row->step_calls),
			pk_integer_cell(row->is_launch),
		};

		r = pk_emit_row(sink, cells, err);
	}
	return r;
}

static const struct pk_column collective_columns[] = {
	{ "kind", PK_COLUMN_TEXT },
	{ "group", PK_COLUMN_TEXT },
	{ "members", PK_COLUMN_INTEGER },
	{ "ranks_seen", PK_COLUMN_INTEGER },
	{ "calls", PK_COLUMN_INTEGER },
	{ "bytes", PK_COLUMN_BYTES },
	{ "transfer_ns", PK_COLUMN_DURATION },
	{ "wait_ns", PK_COLUMN_DURATION },
	{ "bus_gb_s", PK_COLUMN_REAL },
	{ "step_ns", PK_COLUMN_DURATION },
	{ "noise_ns", PK_COLUMN_DURATION },
	{ "step_calls", PK_COLUMN_REAL },
};

static int collective_rows(const struct pk_plan *plan, const struct pk_summary *summary,
			   struct pk_row_sink *sink, struct pk_error *err)
{
	int r = 0;

	(void)plan;
	for (size_t i = 0; r == 0 && i < summary->collective_count; i++) {
		const struct pk_collective_row *row = &summary->collectives[i];
		const struct pk_cell cells[PK_COUNT(collective_columns)] = {
			pk_text_cell(row->kind),	   pk_text_cell(row->group),
			pk_known_cell(row->members),	   pk_integer_cell(row->ranks_seen),
			pk_integer_cell(row->calls),	   pk_known_cell(row->bytes),
			pk_integer_cell(row->transfer_ns), pk_integer_cell(row->wait_ns),
			pk_rate_cell(row->bus_gb_s),	   pk_integer_cell(row->step_ns),
			pk_integer_cell(row->noise_ns),	   pk_rate_cell(row->step_calls),
		};

		r = pk_emit_row(sink, cells, err);
	}
	return r;
}

static const struct pk_column memory_columns[] = {
	{ "rank", PK_COLUMN_INTEGER },
	{ "device", PK_COLUMN_TEXT },
	{ "peak_allocated_bytes", PK_COLUMN_BYTES },
	{ "peak_reserved_bytes", PK_COLUMN_BYTES },
	{ "label", PK_COLUMN_TEXT },
};

static int memory_rows(const struct pk_plan *plan, const struct pk_summary *summary,
		       struct pk_row_sink *sink, struct pk_error *err)
{
	int r = 0;

	(void)plan;
	for (size_t i = 0; r == 0 && i < summary->memory_count; i++) {
		const struct pk_memory_row *row = &summary->memory[i];
		const struct pk_summary_rank *rank = &summary->ranks[row->rank_index].told;
		const struct pk_cell cells[PK_COUNT(memory_columns)] = {
			pk_known_cell(rank->rank),
			pk_text_cell(row->device),
			pk_known_cell(row->peak_allocated_bytes),
			pk_known_cell(row->peak_reserved_bytes),
			pk_text_cell(rank->label),
		};

		r = pk_emit_row(sink, cells, err);
	}
	return r;
}

static const struct pk_table steps = { "steps", step_columns, PK_COUNT(step_columns), step_rows };
static const struct pk_table idle = { "idle", idle_columns, PK_COUNT(idle_columns), idle_rows };
static const struct pk_table operators = { "operators", operator_columns,
					   PK_COUNT(operator_columns), operator_rows };
static const struct pk_table collectives = { "collectives", collective_columns,
					     PK_COUNT(collective_columns), collective_rows };
static const struct pk_table memory = { "memory", memory_columns, PK_COUNT(memory_columns),
					memory_rows };

static const struct pk_table *const tables[] = { &steps,       &idle,	&operators,
						 &collectives, &memory, &pk_work_table };

const char *pk_table_name(size_t index)
{
	return index < PK_COUNT(tables) ? tables[index]->name : NULL;
}

const struct pk_table *pk_table_named(const char *name)
{
	for (size_t i = 0; i < PK_COUNT(tables); i++)
		if (strcmp(tables[i]->name, name) == 0)
			return tables[i];
	return NULL;
}

const struct pk_column *pk_table_get_column(const char *table, size_t index)
{
	const struct pk_table *found = table ? pk_table_named(table) : NULL;

	return found && index < found->column_count ? &found->columns[index] : NULL;
}
