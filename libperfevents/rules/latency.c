/* SPDX-License-Identifier: MIT */
#include "libperfevents/rules/rules.h"

#include "common/json.h"
#include "libperfevents/read.h"

#define MAX_EXPONENT 300
#define ZEROS "0000000000000000"

static const char *const figures[][2] = {
	{ "MIN", "RetirementLatencyMin" },
	{ "MAX", "RetirementLatencyMax" },
	{ "MEAN", "RetirementLatencyMean" },
};

/* Writes 0.DIGITS times ten to the power of point in the layout that Python gives a float. */
static const char *lay_out(struct pk_ev_pool *pool, const char *digits, int len, int point)
{
	if (!len)
		return "0.0";
	if (point < -3 || point > 16)
		return pk_ev_format(pool, "%c%s%.*se%+03d", *digits, len > 1 ? "." : "", len - 1,
				    digits + 1, point - 1);
	if (point <= 0)
		return pk_ev_format(pool, "0.%.*s%.*s", -point, ZEROS, len, digits);
	if (point >= len)
		return pk_ev_format(pool, "%.*s%.*s.0", len, digits, point - len, ZEROS);
	return pk_ev_format(pool, "%.*s.%.*s", point, digits, len - point, digits + point);
}

/* Works on the digits, so that neither rounding nor the locale comes into it. NULL if negative. */
static const char *reprint_float(struct pk_ev_pool *pool, const char *text)
{
	size_t mantissa_len = strspn(text, PK_EV_DIGITS ".");
	const char *digits = pk_ev_replace(pool, pk_ev_copy(pool, text, mantissa_len), ".", "");
	const char *exponent = pk_ev_after_any_case(text + mantissa_len, "e");
	int point = (int)strspn(text, PK_EV_DIGITS), len;
	uint64_t shift = 0;

	if (!point ||
	    (exponent && !pk_ev_parse_number(exponent + strspn(exponent, "+-"), 10, &shift)) ||
	    shift > MAX_EXPONENT)
		return NULL;
	point += exponent && *exponent == '-' ? -(int)shift : (int)shift;
	for (; *digits == '0'; digits++)
		point--;
	for (len = (int)strlen(digits); len && digits[len - 1] == '0';)
		len--;
	return lay_out(pool, digits, len, point);
}

/* NULL unless the figure is a number of cycles. */
static const char *reprint(struct pk_ev_pool *pool, struct json_object *figure)
{
	struct pk_buf text = { 0 };
	const char *result = NULL;

	if (json_object_is_type(figure, json_type_int) && json_object_get_int64(figure) >= 0)
		return pk_ev_format(pool, "%lld", (long long)json_object_get_int64(figure));
	if (!json_object_is_type(figure, json_type_double))
		return NULL;
	/* json-c gives back the text that it parsed. */
	pk_buf_add_json(&text, figure, JSON_C_TO_STRING_PLAIN);
	pool->failed |= text.failed;
	if (!text.failed)
		result = reprint_float(pool, text.data);
	pk_buf_free(&text);
	return result;
}

static int add_figures(struct pk_ev_record *event, const char *name, struct json_object *entry,
		       const char *path, struct pk_error *err)
{
	if (!event)
		return pk_fail(err, -EBADMSG, "%s: event %s: the platform has no such event", path,
			       name);
	for (size_t i = 0; i < PK_COUNT(figures); i++) {
		const char *text =
			reprint(event->pool, json_object_object_get(entry, figures[i][0]));

		if (!text)
			return pk_fail(err, -EBADMSG, "%s: event %s: %s: must be a number from 0",
				       path, name, figures[i][0]);
		pk_ev_set_number(event, figures[i][1], text);
	}
	return 0;
}

static int add_entries(const struct pk_ev_index *events, struct json_object *data, const char *path,
		       struct pk_error *err)
{
	struct json_object_iter entry;

	if (!json_object_is_type(data, json_type_object))
		return pk_fail(err, -EBADMSG, "%s: has no latencies under \"Data\"", path);
	json_object_object_foreachC(data, entry)
	{
		int r = add_figures(pk_ev_index_get(events, entry.key), entry.key, entry.val, path,
				    err);

		if (r < 0)
			return r;
	}
	return 0;
}

int pk_ev_add_latencies(const struct pk_ev_index *events, const char *path, struct pk_error *err)
{
	struct json_object *document;
	int r = pk_ev_load_json(path, &document, err);

	if (r == 0)
		r = add_entries(events, json_object_object_get(document, "Data"), path, err);
	json_object_put(document);
	return r;
}
