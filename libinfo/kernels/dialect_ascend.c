/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/dialect_ascend.h"

#include "libinfo/numbers.h"

/* As kernel_details, op_summary and task_time call them. */
static const char headings[ASCEND_COLUMNS][3][16] = {
	[ASCEND_NAME] = { "name", "opname", "kernelname" },
	[ASCEND_START] = { "starttimeus", "taskstarttimeus", "taskstartus" },
	[ASCEND_DURATION] = { "durationus", "taskdurationus", "tasktimeus" },
	[ASCEND_CORE] = { "acceleratorcore", "tasktype", "kerneltype" },
	[ASCEND_TYPE] = { "type", "optype" },
	[ASCEND_DEVICE] = { "deviceid" },
	[ASCEND_STREAM] = { "streamid" },
	[ASCEND_TASK] = { "taskid" },
};

void pk_ascend_csv_free(struct pk_ascend_csv *csv)
{
	pk_csv_free(&csv->row);
	pk_buf_free(&csv->type);
}

/* Only the letters and digits of a heading count, in any case. */
static bool is_spelled(struct pk_span heading, const char *word)
{
	if (!*word)
		return false;
	for (size_t i = 0; i < heading.len; i++)
		if ((pk_is_letter(heading.at[i]) || pk_is_digit(heading.at[i])) &&
		    pk_to_lower(heading.at[i]) != *word++)
			return false;
	return !*word;
}

static enum pk_ascend_column column_named(struct pk_span heading)
{
	for (enum pk_ascend_column column = 0; column < ASCEND_COLUMNS; column++)
		for (size_t i = 0; i < PK_COUNT(headings[column]); i++)
			if (is_spelled(heading, headings[column][i]))
				return column;
	return ASCEND_COLUMNS;
}

static int take_header(struct pk_ascend_csv *csv, char separator, struct pk_error *err)
{
	static const char vital[][24] = { [ASCEND_NAME] = "name",
					  [ASCEND_START] = "start in us",
					  [ASCEND_DURATION] = "duration in us",
					  [ASCEND_CORE] = "core or task type" };
	size_t column_of[ASCEND_COLUMNS] = { 0 };
	const char *missing = NULL;
	const struct pk_span *repeated = NULL;

	for (size_t i = 0; i < csv->row.count; i++) {
		enum pk_ascend_column column = column_named(csv->row.cells[i].value);

		if (column == ASCEND_COLUMNS)
			continue;
		if (column_of[column])
			repeated = &csv->row.cells[i].value;
		column_of[column] = i + 1;
	}
	for (size_t i = 0; i < PK_COUNT(vital); i++) {
		if (!column_of[i] && missing)
			return 0;
		if (!column_of[i])
			missing = vital[i];
	}
	if (missing)
		return pk_fail(err, -EBADMSG, "the header has no column for the kernel's %s",
			       missing);
	if (repeated)
		return pk_fail(err, -EBADMSG,
			       "the column '%.*s' repeats an earlier one; remove one",
			       PK_QUOTED(*repeated));
	memcpy(csv->column_of, column_of, sizeof(column_of));
	csv->column_count = pk_csv_width(&csv->row);
	csv->separator = separator;
	return 1;
}

int pk_ascend_csv_read_header(struct pk_ascend_csv *csv, struct pk_span line, struct pk_error *err)
{
	if (!pk_span_find(line, "us") && !pk_span_find(line, "US") && !pk_span_find(line, "Us"))
		return 0;
	for (const char *separator = PK_CSV_SEPARATORS; *separator; separator++) {
		int r = pk_csv_split(&csv->row, line, *separator, err);

		if (r == 0)
			r = take_header(csv, *separator, err);
		if (r != 0)
			return r;
	}
	return 0;
}

/* An absent value is empty. The writer puts a tab after a time, to keep spreadsheets off it. */
static struct pk_csv_cell cell_of(const struct pk_ascend_csv *csv, enum pk_ascend_column column)
{
	struct pk_csv_cell cell = { .value = pk_span_of("") };

	if (csv->column_of[column])
		cell = csv->row.cells[csv->column_of[column] - 1];
	cell.value = pk_span_trim(cell.value);
	if (pk_span_is_like(cell.value, "N/A"))
		cell.value.len = 0;
	return cell;
}

/* Collectives are left out, as they are from the vendor's op_statistic table. */
static bool is_kernel(struct pk_span name, struct pk_span core)
{
	static const char others[][16] = { "HCCL", "COMMUNICATION", "MEMCPY", "MEMSET",
					   "SDMA", "RDMA",	    "EVENT",  "NOTIFY" };

	for (size_t i = 0; i < PK_COUNT(others); i++)
		if (pk_span_starts_like(core, others[i]))
			return false;
	if (name.len)
		return !pk_span_starts_like(name, "hcom_");
	return pk_span_starts_like(core, "KERNEL_AI") || pk_span_starts_like(core, "KERNEL_MIX") ||
	       pk_span_starts_like(core, "AI_") || pk_span_starts_like(core, "MIX_");
}

/* In integers, since a Unix time in nanoseconds does not fit a double. */
static bool read_microseconds(struct pk_span text, bool decimal_comma, uint64_t *ns)
{
	size_t digits = pk_span_digits(text);
	struct pk_span fraction = pk_span_from(text, PK_MIN(digits + 1, text.len));
	uint64_t whole, part = 0;

	if (digits < text.len && text.at[digits] != '.' &&
	    !(decimal_comma && text.at[digits] == ','))
		return false;
	if (pk_span_digits(fraction) < fraction.len ||
	    !read_u64((struct pk_span){ text.at, digits }, &whole) || whole >= INT64_MAX / 1000)
		return false;
	for (size_t i = 0; i < 4; i++)
		part = part * 10 + (i < fraction.len ? (unsigned)(fraction.at[i] - '0') : 0);
	*ns = whole * 1000 + (part + 5) / 10;
	return true;
}

static int read_time(const struct pk_ascend_csv *csv, enum pk_ascend_column column, uint64_t *ns,
		     struct pk_error *err)
{
	const char *what = column == ASCEND_START ? "start" : "duration";
	struct pk_span text = cell_of(csv, column).value;

	if (read_microseconds(text, csv->separator != ',', ns))
		return 0;
	if (!text.len)
		return pk_fail(err, -EBADMSG, "the kernel has no %s", what);
	if (is_scientific(text))
		return pk_fail(
			err, -EBADMSG,
			"a spreadsheet rounded the %s to %.*s; use the file that the profiler wrote",
			what, PK_QUOTED(text));
	return pk_fail(err, -EBADMSG, "the %s is '%.*s', not a plain number of microseconds", what,
		       PK_QUOTED(text));
}

static int read_kernel(struct pk_ascend_csv *csv, struct pk_kernel_record *record,
		       struct pk_error *err)
{
	bool is_named = cell_of(csv, ASCEND_NAME).value.len;
	const struct {
		int role;
		struct pk_csv_cell cell;
	} fields[] = {
		{ ROLE_NAME, cell_of(csv, is_named ? ASCEND_NAME : ASCEND_CORE) },
		{ PK_KERNEL_GPU, cell_of(csv, ASCEND_DEVICE) },
		{ PK_KERNEL_STREAM_ID, cell_of(csv, ASCEND_STREAM) },
		{ PK_KERNEL_DISPATCH_ID, cell_of(csv, ASCEND_TASK) },
	};
	const struct pk_csv_cell type = cell_of(csv, ASCEND_TYPE);
	uint64_t start, duration;
	int r = read_time(csv, ASCEND_START, &start, err);

	if (r == 0)
		r = read_time(csv, ASCEND_DURATION, &duration, err);
	for (size_t i = 0; r == 0 && i < PK_COUNT(fields); i++)
		r = pk_kernel_record_set(record, fields[i].role, &fields[i].cell, err);
	if (r != 0)
		return r;
	pk_kernel_set(&record->kernel, PK_KERNEL_START, start);
	pk_kernel_set(&record->kernel, PK_KERNEL_END, start + duration);
	csv->type.len = 0;
	pk_csv_copy(&type, &csv->type);
	if (csv->type.failed)
		return pk_fail_nomem(err);
	record->kernel.type = csv->type.len ? csv->type.data : "";
	return pk_kernel_record_finish(record, err);
}

/* Returns 1 if the line has the header's shape, or 0 if it is blank. */
static int split_row(struct pk_ascend_csv *csv, struct pk_span line, struct pk_error *err)
{
	const struct pk_csv_row *row = &csv->row;
	int r = pk_csv_split(&csv->row, line, csv->separator, err);

	if (r < 0)
		return r;
	if (row->open_quote)
		return pk_fail(err, -EBADMSG, "the row is cut or damaged: a quote is not closed");
	if (!pk_csv_width(row))
		return 0;
	if (row->count < csv->column_count || pk_csv_width(row) > csv->column_count)
		return pk_fail(err, -EBADMSG, "the row has %zu columns, but the header has %zu",
			       row->count, csv->column_count);
	return 1;
}

int pk_ascend_csv_read(struct pk_ascend_csv *csv, struct pk_kernel_record *record,
		       struct pk_span line, struct pk_error *err)
{
	int r = split_row(csv, line, err), header;

	if (r > 0)
		r = is_kernel(cell_of(csv, ASCEND_NAME).value, cell_of(csv, ASCEND_CORE).value)
			    ? read_kernel(csv, record, err)
			    : 0;
	if (r != -EBADMSG)
		return r;
	/* Files that were joined with cat each bring their header. */
	header = pk_ascend_csv_read_header(csv, line, err);
	return header ? PK_MIN(header, 0) : r;
}
