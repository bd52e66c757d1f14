/* SPDX-License-Identifier: MIT */
/* Finds the values that a run's JSON files store. */
#include "common/text.h"
#include "libinfo/run/run.h"

#define MAX_KEY 256

static const struct root {
	char name[8];
	enum run_file_kind file;
	bool is_device;
} roots[] = {
	{ "info", FILE_INFO, false },	  { "device", FILE_INFO, true },
	{ "sample", FILE_SAMPLE, false }, { "start", FILE_START, false },
	{ "end", FILE_END, false },
};

static const struct root *root_of(const char *key)
{
	struct pk_span name = { key, strcspn(key, ".") };

	for (size_t i = 0; i < PK_COUNT(roots); i++)
		if (pk_span_is_like(name, roots[i].name))
			return &roots[i];
	return NULL;
}

static const char *after_root(const char *key)
{
	const char *dot = strchr(key, '.');

	return dot ? dot + 1 : key;
}

int pk_run_need_file(const struct pk_run *run, enum run_file_kind kind, struct pk_error *err)
{
	const struct pk_error *failure = &run->files[kind].failure;

	if (failure->code && err)
		*err = *failure;
	return failure->code;
}

int pk_run_need_device(const struct pk_run *run, struct pk_error *err)
{
	if (run->device)
		return 0;
	return pk_fail(err, -ENODATA, "%s: it describes no device; name a device_N folder",
		       run->files[FILE_INFO].path);
}

static struct json_object *child(struct json_object *parent, const char *name)
{
	uint64_t index;

	if (json_object_is_type(parent, json_type_object))
		return json_object_object_get(parent, name);
	if (json_object_is_type(parent, json_type_array) &&
	    pk_parse_u64(name, strlen(name), &index))
		return json_object_array_get_idx(parent, index);
	return NULL;
}

static int refuse_missing(const struct pk_run *run, const char *key, struct pk_error *err)
{
	return pk_fail(err, -ENODATA, "%s: it gives no %s", run->files[root_of(key)->file].path,
		       after_root(key));
}

int pk_run_find(const struct pk_run *run, const char *key, struct json_object **found,
		struct pk_error *err)
{
	const struct root *root = root_of(key);
	char names[MAX_KEY], *rest = names;
	int r;

	*found = NULL;
	if (!root || strlen(key) >= sizeof(names))
		return pk_fail(err, -EINVAL, "unknown key '%s'", key);
	r = root->is_device ? pk_run_need_device(run, err) : pk_run_need_file(run, root->file, err);
	if (r < 0)
		return r;
	memcpy(names, key, strlen(key) + 1);
	strsep(&rest, ".");
	for (*found = root->is_device ? run->device : run->files[root->file].json; *found && rest;)
		*found = child(*found, strsep(&rest, "."));
	return *found ? 0 : refuse_missing(run, key, err);
}

int pk_run_read_text(struct pk_run *run, const char *key, struct pk_error *err)
{
	struct json_object *found;
	int r = pk_run_find(run, key, &found, err);

	if (r < 0)
		return r;
	pk_buf_free(&run->text);
	if (json_object_is_type(found, json_type_string))
		pk_buf_puts(&run->text, json_object_get_string(found));
	else
		pk_buf_add_json(&run->text, found, JSON_C_TO_STRING_PLAIN);
	return run->text.failed ? pk_fail_nomem(err) : 0;
}

int pk_run_refuse_value(const struct pk_run *run, const char *key, const char *expected,
			struct pk_error *err)
{
	return pk_fail(err, -EBADMSG, "%s: %s is '%.60s', not %s",
		       run->files[root_of(key)->file].path, after_root(key), run->text.data,
		       expected);
}

int pk_run_read_integer(struct pk_run *run, const char *key, int64_t *value, struct pk_error *err)
{
	int r = pk_run_read_text(run, key, err);
	struct decimal number;
	struct pk_span text;

	if (r < 0)
		return r;
	text = pk_span_trim(pk_span_of(run->text.data));
	if (!text.len || pk_span_is_like(text, "NA"))
		return refuse_missing(run, key, err);
	if (!pk_info_decimal_parse(text, '.', 0, &number) || number.fraction ||
	    !fits_int64(number.whole))
		return pk_run_refuse_value(run, key, "a whole number below 2^63", err);
	*value = (int64_t)number.whole;
	return 0;
}
