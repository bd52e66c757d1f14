/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/record.h"

#include <stdio.h>
#include <stdlib.h>

#include "libinfo/numbers.h"

/* A double holds every integer up to here. */
#define EXACT_IN_DOUBLE (UINT64_C(1) << 53)

void pk_kernel_record_begin(struct pk_kernel_record *record, const char *log, uint64_t line)
{
	record->kernel = (struct pk_kernel){ .log = log, .line = line, .type = "" };
	record->name.len = record->gpu.len = record->guid.len = record->counter_text.len = 0;
}

void pk_kernel_record_free(struct pk_kernel_record *record)
{
	pk_buf_free(&record->name);
	pk_buf_free(&record->gpu);
	pk_buf_free(&record->guid);
	pk_buf_free(&record->counter_text);
	free(record->counters);
}

static bool is_missing(struct pk_span value)
{
	return !value.len || pk_span_is_like(value, "None") || pk_span_is_like(value, "N/A") ||
	       pk_span_is_like(value, "NaN");
}

static bool read_hex(struct pk_span text, uint64_t *value)
{
	if (text.len < 3 || text.len > 18 || !pk_span_starts_like(text, "0x"))
		return false;
	*value = 0;
	for (size_t i = 2; i < text.len; i++) {
		char c = pk_to_lower(text.at[i]);

		if (!pk_is_digit(c) && (c < 'a' || c > 'f'))
			return false;
		*value = *value << 4 | (unsigned)(pk_is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	return true;
}

/* "12.0" is what a data frame makes of a column with a gap. "12.000" may be twelve thousand. */
static bool read_whole_float(struct pk_span text, uint64_t *value)
{
	size_t digits = pk_span_digits(text);
	struct pk_span rest = pk_span_from(text, digits);

	return (pk_span_is_like(rest, ".0") || pk_span_is_like(rest, ",0") ||
		pk_span_is_like(rest, ".00") || pk_span_is_like(rest, ",00")) &&
	       pk_parse_u64(text.at, digits, value);
}

/* rocprof-compute averages the times of its passes. Again, "12.500" may be a whole number. */
static bool read_average(struct pk_span text, bool decimal_comma, uint64_t *value)
{
	size_t digits = pk_span_digits(text);
	struct pk_span fraction = pk_span_from(text, PK_MIN(digits + 1, text.len));

	if (!fraction.len || pk_span_digits(fraction) < fraction.len ||
	    (text.at[digits] != '.' && !(decimal_comma && text.at[digits] == ',')) ||
	    (digits <= 3 && fraction.len == 3) || !pk_parse_u64(text.at, digits, value) ||
	    *value > EXACT_IN_DOUBLE)
		return false;
	*value += fraction.at[0] >= '5';
	return true;
}

static int set_unusual_number(struct pk_kernel_record *record, int field, struct pk_span text,
			      struct pk_error *err)
{
	uint64_t value;
	bool was_float = read_whole_float(text, &value);

	if (was_float ? value <= EXACT_IN_DOUBLE
		      : read_hex(text, &value) || read_u64(text, &value) ||
				((FIELD_BIT(field) & BOTH_TIMES) &&
				 read_average(text, record->decimal_comma, &value))) {
		pk_kernel_set(&record->kernel, field, value);
	} else if (was_float || is_scientific(text)) {
		record->kernel.rounded |= FIELD_BIT(field);
		snprintf(record->rounded_example, sizeof(record->rounded_example), "%.*s",
			 PK_QUOTED(text));
	} else if (!is_missing(text)) {
		return pk_fail(err, -EBADMSG, "%s is '%.*s', not a plain whole number below 2^64",
			       pk_kernel_field_name(field), PK_QUOTED(text));
	}
	return 0;
}

/* prof-info's own CSV puts an apostrophe before text that a spreadsheet would run. */
static bool has_formula_guard(struct pk_span text)
{
	size_t at = 0;

	while (at < text.len && text.at[at] == '\'')
		at++;
	return at && at < text.len && text.at[at] && strchr("=+-@", text.at[at]);
}

static int set_text(struct pk_buf *to, struct pk_csv_cell cell, struct pk_error *err)
{
	if (memchr(cell.value.at, '\0', cell.value.len))
		return pk_fail(err, -EBADMSG, "the record holds a NUL byte");
	cell.value = pk_span_trim(cell.value);
	if (cell.quoted && has_formula_guard(cell.value))
		cell.value = pk_span_from(cell.value, 1);
	to->len = 0;
	pk_csv_copy(&cell, to);
	return to->failed ? pk_fail_nomem(err) : 0;
}

/* The label 2.0, from a data frame, is the GPU 2. */
static int set_gpu(struct pk_kernel_record *record, struct pk_csv_cell cell, struct pk_error *err)
{
	uint64_t number;

	if (read_whole_float(cell.value, &number))
		cell.value.len = pk_span_digits(cell.value);
	return is_missing(cell.value) ? 0 : set_text(&record->gpu, cell, err);
}

int pk_kernel_record_set(struct pk_kernel_record *record, int role, const struct pk_csv_cell *cell,
			 struct pk_error *err)
{
	uint64_t value;

	if (role == ROLE_NAME)
		return set_text(&record->name, *cell, err);
	if (role == ROLE_GUID)
		return set_text(&record->guid, *cell, err);
	if (role == PK_KERNEL_GPU)
		return set_gpu(record, *cell, err);
	if (!read_u64(cell->value, &value))
		return set_unusual_number(record, role, pk_span_trim(cell->value), err);
	pk_kernel_set(&record->kernel, role, value);
	return 0;
}

/* JSON's grammar, so that a value can stand in any output as it is. */
static bool is_number(struct pk_span text, bool decimal_comma)
{
	size_t digits;

	text = pk_span_from(text, pk_span_starts_like(text, "-"));
	digits = pk_span_digits(text);
	if (!digits || (digits > 1 && text.at[0] == '0'))
		return false;
	text = pk_span_from(text, digits);
	if (pk_span_starts_like(text, ".") || (decimal_comma && pk_span_starts_like(text, ","))) {
		digits = pk_span_digits(pk_span_from(text, 1));
		if (!digits)
			return false;
		text = pk_span_from(text, digits + 1);
	}
	if (!pk_span_starts_like(text, "e"))
		return !text.len;
	text = pk_span_from(
		text, pk_span_starts_like(text, "e+") || pk_span_starts_like(text, "e-") ? 2 : 1);
	return text.len && pk_span_digits(text) == text.len;
}

static void note_odd_counter(struct pk_kernel_record *record, struct pk_span name,
			     struct pk_span value)
{
	if (record->odd_counter_line || !name.len || is_missing(value))
		return;
	snprintf(record->odd_counter, sizeof(record->odd_counter), "%.*s is '%.*s'",
		 PK_QUOTED(name), PK_QUOTED(value));
	record->odd_counter_line = record->kernel.line;
}

int pk_kernel_record_admit_counters(const struct pk_kernel_record *record, size_t bytes,
				    struct pk_error *err)
{
	if (record->counter_text.len + bytes <= PK_KERNEL_MAX_COUNTER_BYTES)
		return 0;
	return pk_fail(err, -E2BIG, "the counters of one dispatch pass the limit of %d bytes",
		       PK_KERNEL_MAX_COUNTER_BYTES);
}

int pk_kernel_record_add_counter(struct pk_kernel_record *record, struct pk_span name,
				 struct pk_span value, struct pk_error *err)
{
	struct pk_buf *text = &record->counter_text;
	size_t len = name.len + value.len + 2;
	char *to;

	if (!name.len || !is_number(value, record->decimal_comma) ||
	    memchr(name.at, '\0', name.len)) {
		note_odd_counter(record, name, value);
		return 0;
	}
	if (pk_kernel_record_admit_counters(record, len, err) < 0)
		return -E2BIG;
	to = pk_buf_reserve(text, len);
	if (!to)
		return pk_fail_nomem(err);
	to = mempcpy(to, name.at, name.len);
	*to++ = '\0';
	for (size_t i = 0; i < value.len; i++)
		*to++ = value.at[i] == ',' ? '.' : value.at[i];
	*to = '\0';
	text->len += len;
	record->kernel.counter_count++;
	return 1;
}

static void multiply_dimensions(struct pk_kernel *kernel, int total, int x, const uint64_t *sizes)
{
	uint64_t all_three = UINT64_C(7) << x, product;

	if (!(kernel->present & FIELD_BIT(total)) && (kernel->present & all_three) == all_three &&
	    !__builtin_mul_overflow(sizes[0], sizes[1], &product) &&
	    !__builtin_mul_overflow(product, sizes[2], &product))
		pk_kernel_set(kernel, total, product);
}

int pk_kernel_record_finish(struct pk_kernel_record *record, struct pk_error *err)
{
	struct pk_kernel *kernel = &record->kernel;
	const char *text = record->counter_text.data;
	size_t strings = 2 * kernel->counter_count;

	if (!record->name.len)
		return pk_fail(err, -EBADMSG, "the record has no kernel name");
	if (PK_GROW(record->counters, record->counters_capacity, strings + 1) < 0)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < strings; i++, text += strlen(text) + 1)
		record->counters[i] = text;
	record->counters[strings] = NULL;
	kernel->counters = record->counters;
	kernel->name = record->name.data;
	kernel->gpu = record->gpu.len ? record->gpu.data : "";
	kernel->guid = record->guid.len ? record->guid.data : "";
	kernel->present |= record->gpu.len ? FIELD_BIT(PK_KERNEL_GPU) : 0;
	multiply_dimensions(kernel, PK_KERNEL_GRID_SIZE, PK_KERNEL_GRID_X, kernel->grid);
	multiply_dimensions(kernel, PK_KERNEL_WORKGROUP_SIZE, PK_KERNEL_WORKGROUP_X,
			    kernel->workgroup);
	return 1;
}
