/* SPDX-License-Identifier: MIT */
#include "libslices/name.h"

#include <string.h>

#include <profkit/slices.h>

#include "common/dir.h"
#include "common/error.h"
#include "common/span.h"
#include "common/text.h"

/* Where the digits of the last .slice_N start, or NULL. */
static const char *last_number(const char *name)
{
	const char *found = NULL;

	while ((name = strstr(name, SLICE_MARK))) {
		name += strlen(SLICE_MARK);
		if (pk_is_digit(*name))
			found = name;
	}
	return found;
}

static enum piece_kind kind_of(const char *ending)
{
	if (!*ending)
		return PIECE_SLICE;
	if (strcmp(ending, ZIP_SUFFIX) == 0)
		return PIECE_ZIP;
	return strcmp(ending, DONE_SUFFIX) == 0 ? PIECE_DONE : PIECE_STRAY;
}

bool pk_slices_is_apple_double(const char *path)
{
	return pk_starts_with(pk_path_base(path), "._");
}

int pk_slices_parse_name(const char *path, struct piece_name *name)
{
	const char *base = pk_path_base(path), *number = last_number(base);

	if (!number || number == base + strlen(SLICE_MARK) || pk_slices_is_apple_double(base) ||
	    pk_ends_with(base, ".complete") || pk_ends_with(base, JOIN_SUFFIX))
		return 0;
	name->stream_len = number - path - strlen(SLICE_MARK);
	name->digits = strspn(number, "0123456789");
	name->kind = kind_of(number + name->digits);
	return pk_parse_u64(number, name->digits, &name->number) ? 1 : -ERANGE;
}

bool pk_slices_may_age(const char *stream)
{
	static const char kept[][20] = {
		"unaging",     "ts_track",	  "training_trace",
		"hash_dic",    "model_load_info", "task_desc_info",
		"id_map_info", "fusion_op_info",  "tensor_data_info",
	};

	for (size_t i = 0; i < PK_COUNT(kept); i++)
		if (strstr(stream, kept[i]))
			return false;
	return true;
}

int pk_slices_number(const char *name, uint64_t *number, struct pk_error *err)
{
	struct piece_name parsed;

	if (pk_slices_parse_name(name, &parsed) != 1 || parsed.kind != PIECE_SLICE)
		return pk_fail(err, -EINVAL, "%s: not the name of a slice, NAME.slice_N", name);
	*number = parsed.number;
	return 0;
}
