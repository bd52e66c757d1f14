/* SPDX-License-Identifier: MIT */
/* Applies a conversion to numbers and to text. */
#include "libinfo/clock/clock.h"

#include <float.h>
#include <inttypes.h>

#include "libinfo/numbers.h"

#define OUT_OF_RANGE \
	"is out of range: a count is never negative, and a result lies within 2^63 ns or ticks"

static inline __attribute__((always_inline)) bool
apply(const struct pk_clock *clock, const struct decimal *value, int64_t *result)
{
	int128 distance = value->whole - clock->origin, divisor = clock->divisor, whole, remainder;

	if (distance > clock->reach || distance < -clock->reach ||
	    (value->whole < 0 && clock->from.is_count && !clock->is_duration))
		return false;
	whole = clock->base +
		divide_down(distance * clock->factor + clock->addend, divisor, &remainder);
	/* Only a time has a fraction, and then divisor and factor are below 2^47: this fits. */
	if (value->fraction) {
		divisor *= value->scale;
		whole += divide_down(remainder * value->scale + value->fraction * clock->factor,
				     divisor, &remainder);
	}
	whole = clock->truncates ? round_toward_zero(whole, remainder)
				 : round_half_even(whole, remainder, divisor);
	if (value->whole < clock->first_value)
		whole = clock->first_result;
	*result = (int64_t)whole;
	return fits_int64(whole) && (whole >= 0 || !clock->to.is_count || clock->is_duration);
}

int pk_clock_convert(const struct pk_clock *clock, const int64_t *values, int64_t *results,
		     size_t count, struct pk_error *err)
{
	for (size_t i = 0; i < count; i++) {
		int64_t result;

		if (!apply(clock, &(struct decimal){ values[i], 0, 1 }, &result))
			return pk_fail_line(err, -ERANGE, i + 1, "%" PRId64 " " OUT_OF_RANGE,
					    values[i]);
		results[i] = result;
	}
	return 0;
}

static int refuse_text(const struct pk_clock *clock, struct pk_span text, struct pk_error *err)
{
	if (is_scientific(text))
		return pk_fail(
			err, -EBADMSG,
			"'%.*s' has an exponent, so a spreadsheet may have rounded it; give all its digits",
			PK_QUOTED(text));
	if (text.len && pk_span_digits(text) == text.len)
		return pk_fail(err, -ERANGE, "%.*s " OUT_OF_RANGE, PK_QUOTED(text));
	return pk_fail(err, -EBADMSG, "'%.*s' is not %s", PK_QUOTED(text),
		       clock->from.is_count ? "a count: a whole number in plain digits"
					    : "a time: plain digits, with up to 18 decimals");
}

/* Reads the lines that are like the first: as many digits, and the same ending. */
static size_t read_batch(struct pk_span text, uint64_t values[PK_CLOCK_BATCH], size_t *width)
{
	size_t digits = pk_span_digits(text), count = 0;
	bool crlf = digits < text.len && text.at[digits] == '\r';
	const char *line = text.at;

	*width = digits + crlf + 1;
	for (; count < PK_CLOCK_BATCH && (count + 1) * *width <= text.len; count++, line += *width)
		if (line[digits] != (crlf ? '\r' : '\n') || line[*width - 1] != '\n' ||
		    !read_u64((struct pk_span){ line, digits }, &values[count]))
			break;
	return count;
}

/* Each step is a long chain of arithmetic. In its own loop, the CPU overlaps several values. */
size_t pk_clock_convert_batch(const struct pk_clock *clock, struct pk_span *text, char **to)
{
	uint64_t values[PK_CLOCK_BATCH], unit = clock->from.in_us ? 1000 : 1;
	int64_t results[PK_CLOCK_BATCH];
	size_t width, parsed = read_batch(*text, values, &width), count;

	for (count = 0; count < parsed; count++) {
		struct decimal value = { (int128)values[count] * unit, 0, 1 };

		if (!apply(clock, &value, &results[count]))
			break;
	}
	*text = pk_span_from(*text, count * width);
	*to = pk_info_decimal_format_lines(*to, results, count, clock->to.in_us ? '.' : '\0');
	return count;
}

/* pandas holds a column with a gap in it as doubles, and writes each count as N.0. */
static int drop_float_ending(struct pk_span *text, char point, struct pk_error *err)
{
	uint64_t count;

	if (text->len < 3 || text->at[text->len - 2] != point || text->at[text->len - 1] != '0' ||
	    !read_u64((struct pk_span){ text->at + (*text->at == '-'),
					text->len - 2 - (*text->at == '-') },
		      &count))
		return 0;
	if (count >= UINT64_C(1) << DBL_MANT_DIG)
		return pk_fail(
			err, -EBADMSG,
			"'%.*s' is past 2^53 and has a point, so a float may have rounded it; export the column as integers",
			PK_QUOTED(*text));
	text->len -= 2;
	return 0;
}

int pk_clock_convert_span(const struct pk_clock *clock, struct pk_span text, char point, char **to,
			  struct pk_error *err)
{
	struct decimal value;
	int64_t result;

	if (clock->from.is_count && drop_float_ending(&text, point, err) < 0)
		return -EBADMSG;
	/* A count takes no other fraction, since 1.000 may be a thousand. */
	if (!pk_info_decimal_parse(text, clock->from.is_count ? '\0' : point,
				   clock->from.in_us ? 3 : 0, &value))
		return refuse_text(clock, text, err);
	if (!apply(clock, &value, &result))
		return pk_fail(err, -ERANGE, "%.*s " OUT_OF_RANGE, PK_QUOTED(text));
	*to = pk_info_decimal_format(*to, result, clock->to.in_us ? point : '\0');
	return 0;
}

int pk_clock_convert_text(const struct pk_clock *clock, const char *text,
			  char result[PK_CLOCK_TEXT_SIZE], struct pk_error *err)
{
	int r = pk_clock_convert_span(clock, pk_span_trim(pk_span_of(text)), '.', &result, err);

	*result = '\0';
	return r;
}
