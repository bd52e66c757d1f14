/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/record.h"

#include <stdio.h>
#include <stdlib.h>

#include "libinfo/digits.h"

/* A double holds every integer up to here. */
#define EXACT_IN_DOUBLE (UINT64_C(1) << 53)

void pk_kernel_record_begin(struct pk_kernel_record *record, const char *log, uint64_t line)
{
	record->kernel = (struct pk_kernel){ .log = log, .line = line };
	record->name.len = record->gpu.len = record->counter_text.len = 0;
}

void pk_kernel_record_free(struct pk_kernel_record *record)
{
	pk_buf_free(&record->name);
	pk_buf_free(&record->gpu);
	pk_buf_free(&record->counter_text);
	free(record->counters);
}

static bool is_missing(struct slice value)
{
	return !value.len || slice_is(value, "None") || slice_is(value, "N/A") ||
	       slice_is(value, "NaN");
}

static bool read_hex(struct slice text, uint64_t *value)
{
	if (text.len < 3 || text.len > 18 || !slice_starts(text, "0x"))
		return false;
	*value = 0;
	for (size_t i = 2; i < text.len; i++) {
		char c = to_lower(text.text[i]);

		if (!is_digit(c) && (c < 'a' || c > 'f'))
			return false;
		*value = *value << 4 | (unsigned)(is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	return true;
}

/* "12.0" is what a data frame makes of a column with a gap. "12.000" may be twelve thousand. */
static bool read_whole_float(struct slice text, uint64_t *value)
{
	size_t digits = slice_digits(text);
	struct slice rest = slice_from(text, digits);

	return (slice_is(rest, ".0") || slice_is(rest, ",0") || slice_is(rest, ".00") ||
		slice_is(rest, ",00")) &&
	       pk_parse_u64(text.text, digits, value);
}

static int set_unusual_number(struct pk_kernel_record *record, int field, struct slice text,
			      struct pk_error *err)
{
	uint64_t value;
	bool was_float = read_whole_float(text, &value);

	if (was_float ? value <= EXACT_IN_DOUBLE
		      : read_hex(text, &value) || slice_to_u64(text, &value)) {
		pk_kernel_set(&record->kernel, field, value);
	} else if (was_float || slice_is_scientific(text)) {
		record->kernel.rounded |= FIELD_BIT(field);
		snprintf(record->rounded_example, sizeof(record->rounded_example), "%.*s",
			 QUOTED(text));
	} else if (!is_missing(text)) {
		return pk_fail(err, -EBADMSG, "%s is '%.*s', not a plain whole number below 2^64",
			       pk_kernel_field_name(field), QUOTED(text));
	}
	return 0;
}

/* prof-info's own CSV puts an apostrophe before text that a spreadsheet would run. */
static bool has_formula_guard(struct slice text)
{
	size_t at = 0;

	while (at < text.len && text.text[at] == '\'')
		at++;
	return at && at < text.len && text.text[at] && strchr("=+-@", text.text[at]);
}

static int set_text(struct pk_buf *to, struct pk_info_cell cell, struct pk_error *err)
{
	if (memchr(cell.value.text, '\0', cell.value.len))
		return pk_fail(err, -EBADMSG, "the record holds a NUL byte");
	cell.value = slice_trim(cell.value);
	if (cell.quoted && has_formula_guard(cell.value))
		cell.value = slice_from(cell.value, 1);
	to->len = 0;
	pk_info_cell_copy(&cell, to);
	return to->failed ? pk_fail_nomem(err) : 0;
}

/* The label 2.0, from a data frame, is the GPU 2. */
static int set_gpu(struct pk_kernel_record *record, struct pk_info_cell cell, struct pk_error *err)
{
	uint64_t number;

	if (read_whole_float(cell.value, &number))
		cell.value.len = slice_digits(cell.value);
	return is_missing(cell.value) ? 0 : set_text(&record->gpu, cell, err);
}

int pk_kernel_record_set(struct pk_kernel_record *record, int role, const struct pk_info_cell *cell,
			 struct pk_error *err)
{
	uint64_t value;

	if (role == ROLE_NAME)
		return set_text(&record->name, *cell, err);
	if (role == PK_KERNEL_GPU)
		return set_gpu(record, *cell, err);
	if (!slice_to_u64(cell->value, &value))
		return set_unusual_number(record, role, slice_trim(cell->value), err);
	pk_kernel_set(&record->kernel, role, value);
	return 0;
}

/* JSON's grammar, so that a value can stand in any output as it is. */
static bool is_number(struct slice text, bool decimal_comma)
{
	size_t digits;

	text = slice_from(text, slice_starts(text, "-"));
	digits = slice_digits(text);
	if (!digits || (digits > 1 && text.text[0] == '0'))
		return false;
	text = slice_from(text, digits);
	if (slice_starts(text, ".") || (decimal_comma && slice_starts(text, ","))) {
		digits = slice_digits(slice_from(text, 1));
		if (!digits)
			return false;
		text = slice_from(text, digits + 1);
	}
	if (!slice_starts(text, "e"))
		return !text.len;
	text = slice_from(text, slice_starts(text, "e+") || slice_starts(text, "e-") ? 2 : 1);
	return text.len && slice_digits(text) == text.len;
}

static void note_odd_counter(struct pk_kernel_record *record, struct slice name, struct slice value)
{
	if (record->odd_counter_line || !name.len || is_missing(value))
		return;
	snprintf(record->odd_counter, sizeof(record->odd_counter), "%.*s is '%.*s'", QUOTED(name),
		 QUOTED(value));
	record->odd_counter_line = record->kernel.line;
}

int pk_kernel_record_add_counter(struct pk_kernel_record *record, struct slice name,
				 struct slice value, struct pk_error *err)
{
	struct pk_buf *text = &record->counter_text;
	size_t len = name.len + value.len + 2;
	char *to;

	if (!name.len || !is_number(value, record->decimal_comma) ||
	    memchr(name.text, '\0', name.len)) {
		note_odd_counter(record, name, value);
		return 0;
	}
	if (text->len + len > PK_KERNEL_MAX_COUNTER_BYTES)
		return pk_fail(err, -E2BIG,
			       "the counters of one dispatch pass the limit of %d bytes",
			       PK_KERNEL_MAX_COUNTER_BYTES);
	to = pk_buf_reserve(text, len);
	if (!to)
		return pk_fail_nomem(err);
	to = mempcpy(to, name.text, name.len);
	*to++ = '\0';
	for (size_t i = 0; i < value.len; i++)
		*to++ = value.text[i] == ',' ? '.' : value.text[i];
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
	kernel->present |= record->gpu.len ? FIELD_BIT(PK_KERNEL_GPU) : 0;
	multiply_dimensions(kernel, PK_KERNEL_GRID_SIZE, PK_KERNEL_GRID_X, kernel->grid);
	multiply_dimensions(kernel, PK_KERNEL_WORKGROUP_SIZE, PK_KERNEL_WORKGROUP_X,
			    kernel->workgroup);
	return 1;
}
