/* SPDX-License-Identifier: MIT */
/* What vendors put in an event's args: correlations, sizes, groups, peers and numbers. */
#include "libtrace/classify/classify.h"
#include "libtrace/classify/rules.h"

/* The digits after a key, of which all but its closing quote is behind; or NULL. */
static const char *digits_after(const char *p)
{
	if (*p++ != '"')
		return NULL;
	while (pk_is_space(*p))
		p++;
	if (*p++ != ':')
		return NULL;
	while (pk_is_space(*p))
		p++;
	p += *p == '"';
	return pk_is_digit(*p) ? p : NULL;
}

/* The key may end in "_id". A search costs far less than a walk. */
static const char *find_digits(struct pk_span args, const char *key)
{
	const char *p, *digits = NULL;

	while (!digits && args.at && (p = pk_span_find(args, key))) {
		args = pk_span_between(p + strlen(key), pk_span_end(args));
		digits = digits_after(args.at +
				      (pk_span_has_prefix(args, "_id") ? strlen("_id") : 0));
	}
	return digits;
}

/* Ascend's tasks have no category, and their connection is apart from the ids of PyTorch's queue.
 */
const char *pk_find_correlation(const struct pk_json_event *event, bool *is_second_kind)
{
	struct pk_span args = pk_event_get(event, PK_ARGS);
	const char *digits = find_digits(args, "\"correlation");

	*is_second_kind = !digits && !pk_unquoted(pk_event_get(event, PK_CAT)).len;
	return *is_second_kind ? find_digits(args, "\"connection") : digits;
}

enum key {
	BYTES,
	OPERATION,
	GROUP,
	RANKS,
	MEMBERS,
	SEQUENCE,
	PEER,
	ELEMENTS_IN,
	ELEMENTS_OUT,
	TYPE,
	DIMENSIONS,
	TYPES,
	STEP,
	ALLOCATED,
	RESERVED,
	DEVICE_TYPE,
	DEVICE,
	SOURCE_OPERATION,
	HLO_OPERATION,
	KEY_COUNT
};

static void find_args(const struct pk_json_event *event, struct pk_span values[KEY_COUNT])
{
	static const struct {
		const char *name;
		enum key key;
	} keys[] = {
		{ "bytes", BYTES },
		{ "copy_bytes", BYTES },
		{ "Collective name", OPERATION },
		{ "Process Group Name", GROUP },
		{ "Process Group Ranks", RANKS },
		{ "Group size", MEMBERS },
		{ "Seq", SEQUENCE },
		{ "Dst Rank", PEER },
		{ "Src Rank", PEER },
		{ "dst rank", PEER },
		{ "In msg nelems", ELEMENTS_IN },
		{ "count", ELEMENTS_IN },
		{ "Out msg nelems", ELEMENTS_OUT },
		{ "dtype", TYPE },
		{ "data_type", TYPE },
		{ "Input Dims", DIMENSIONS },
		{ "Input type", TYPES },
		{ "step_num", STEP },
		{ "Total Allocated", ALLOCATED },
		{ "Total Reserved", RESERVED },
		{ "Device Type", DEVICE_TYPE },
		{ "Device Id", DEVICE },
		{ "name", SOURCE_OPERATION },
		{ "hlo_op", HLO_OPERATION },
	};

	for (struct pk_walk walk = pk_walk_start(pk_event_get(event, PK_ARGS));
	     walk.in_object && pk_walk_next(&walk);)
		for (size_t i = 0; i < PK_COUNT(keys); i++)
			if (walk.key.at[1] == *keys[i].name &&
			    pk_span_equals(pk_unquoted(walk.key), keys[i].name))
				values[keys[i].key] = walk.value;
}

/* -1 unless it is a whole number from 0 to most. */
static int64_t count_in(struct pk_span value, int64_t most)
{
	int64_t number;

	return value.at && pk_span_i64(value, &number) && number >= 0 && number <= most ? number
											: -1;
}

static int64_t width_of(struct pk_span type)
{
	static const struct {
		const char *names;
		int64_t width;
	} widths[] = {
		{ "double|long|long int|int64|uint64|fp64|float64|complexfloat", 8 },
		{ "float|int|int32|uint32|fp32|float32", 4 },
		{ "half|bfloat16|short|short int|int16|uint16|fp16|bfp16|bf16|float16", 2 },
		{ "byte|char|unsigned char|signed char|bool|int8|uint8|float8*", 1 },
	};
	char lower[32];
	size_t len;

	type = pk_unquoted(type);
	if (!type.at)
		return -1;
	if (pk_span_has_prefix(type, "c10::"))
		type = pk_span_from(type, strlen("c10::"));
	for (len = 0; len < PK_MIN(type.len, sizeof(lower)); len++)
		lower[len] = pk_to_lower(type.at[len]);
	for (size_t i = 0; i < PK_COUNT(widths); i++)
		if (pk_fits((struct pk_span){ lower, len }, widths[i].names))
			return widths[i].width;
	return -1;
}

/* -1 if either is unknown. */
static int64_t product(int64_t a, int64_t b)
{
	int64_t result;

	return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &result) ? -1 : result;
}

static struct pk_span first_element(struct pk_span list)
{
	struct pk_walk walk = pk_walk_start(list);

	return pk_walk_next(&walk) ? walk.value : (struct pk_span){ 0 };
}

static int64_t bytes_of_first_input(const struct pk_span *values)
{
	struct pk_span shape = first_element(values[DIMENSIONS]);
	int64_t bytes = shape.at ? width_of(first_element(values[TYPES])) : -1;

	for (struct pk_walk walk = pk_walk_start(shape); pk_walk_next(&walk);)
		bytes = product(bytes, count_in(walk.value, INT64_MAX));
	return bytes;
}

static void read_size(const struct pk_span *values, struct pk_detail *detail)
{
	int64_t elements = PK_MAX(count_in(values[ELEMENTS_IN], INT64_MAX),
				  count_in(values[ELEMENTS_OUT], INT64_MAX));

	if (detail->bytes < 0)
		detail->bytes = product(elements, width_of(values[TYPE]));
	if (detail->bytes < 0) {
		detail->bytes = bytes_of_first_input(values);
		detail->counts_input = true;
	}
}

/* Takes the next run of digits from the text. */
static struct pk_span take_digits(struct pk_span *text)
{
	struct pk_span digits;

	while (text->len && !pk_is_digit(*text->at))
		*text = pk_span_from(*text, 1);
	digits = (struct pk_span){ text->at, pk_span_digits(*text) };
	*text = pk_span_from(*text, digits.len);
	return digits;
}

/* hcom_allReduce__GROUP_INDEX_ITERATION, where an older release leaves out the last. */
static void read_hccl_name(struct pk_span name, struct pk_detail *detail, struct pk_buf *text)
{
	struct pk_span group = take_digits(&name);
	int64_t index = count_in(take_digits(&name), UINT32_MAX);
	int64_t iteration = count_in(take_digits(&name), INT32_MAX);

	if (index < 0)
		return;
	if (!text->len)
		pk_buf_add(text, group.at, group.len);
	detail->number = PK_MAX(iteration, 0) << 32 | index;
}

static void read_collective(const struct pk_span *values, struct pk_span name,
			    struct pk_detail *detail, struct pk_buf *text)
{
	struct pk_span group = pk_unquoted(values[GROUP]), ranks = pk_unquoted(values[RANKS]);

	pk_buf_add(text, group.at, group.len);
	if (group.len && ranks.len)
		pk_buf_puts(text, " ");
	pk_buf_add(text, ranks.at, ranks.len);
	detail->members = (int32_t)PK_MAX(count_in(values[MEMBERS], INT32_MAX), 0);
	detail->number = count_in(values[SEQUENCE], INT64_MAX);
	if (values[OPERATION].at)
		detail->operation = (uint8_t)pk_operation_of(pk_unquoted(values[OPERATION]),
							     PK_UNKNOWN_OPERATION);
	read_size(values, detail);
	if (pk_span_has_prefix(name, "hcom_"))
		read_hccl_name(name, detail, text);
}

/* The digits that end a user's name may be the step's number. timeline/steps.c decides. */
static int64_t step_number(const struct pk_span *values, struct pk_span name, struct pk_class is)
{
	int64_t stated = count_in(values[STEP], INT64_MAX);
	size_t digits_at = name.len;

	if (is.marker_kind == PK_MARKER_VLLM || is.marker_kind == PK_MARKER_SGLANG)
		return -1;
	if (stated >= 0 && is.marker_kind != PK_MARKER_PYTORCH)
		return stated;
	while (digits_at && pk_is_digit(name.at[digits_at - 1]))
		digits_at--;
	return count_in(pk_span_from(name, digits_at), INT64_MAX);
}

/* PyTorch's type of device 0 is the host. */
static void read_memory(const struct pk_span *values, struct pk_detail *detail)
{
	detail->bytes = count_in(values[ALLOCATED], INT64_MAX);
	detail->number = count_in(values[RESERVED], INT64_MAX);
	if (count_in(values[DEVICE_TYPE], INT32_MAX) > 0)
		detail->peer = (int32_t)PK_MAX(count_in(values[DEVICE], INT32_MAX), 0);
}

static void add_unquoted(struct pk_buf *text, struct pk_span value)
{
	pk_buf_add(text, pk_unquoted(value).at, pk_unquoted(value).len);
}

void pk_read_detail(const struct pk_json_event *event, struct pk_class is, struct pk_detail *detail,
		    struct pk_buf *text)
{
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));
	struct pk_span values[KEY_COUNT] = { 0 };

	find_args(event, values);
	*detail = PK_NO_DETAIL;
	detail->bytes = count_in(values[BYTES], INT64_MAX);
	detail->peer = (int32_t)count_in(values[PEER], INT32_MAX);
	if (is.kind == PK_COLLECTIVE || (is.traits & PK_ENQUEUES))
		read_collective(values, name, detail, text);
	else if (is.kind == PK_STEP_MARKER)
		detail->number = step_number(values, name, is);
	else if (is.kind == PK_MEMORY_SAMPLE)
		read_memory(values, detail);
	else if (is.kind == PK_OPERATOR)
		add_unquoted(text, values[DIMENSIONS]);
	else if (pk_states_operator(is))
		add_unquoted(
			text,
			values[values[SOURCE_OPERATION].at ? SOURCE_OPERATION : HLO_OPERATION]);
}
