/* SPDX-License-Identifier: MIT */
#include "libinfo/fact.h"

#include <inttypes.h>

int pk_run_give(struct pk_run *run, enum pk_run_type type, int64_t integer, struct pk_error *err)
{
	run->value = (struct pk_run_value){ type, run->text.data, integer };
	return run->text.failed ? pk_fail_nomem(err) : 0;
}

int pk_run_give_text(struct pk_run *run, const char *text, struct pk_error *err)
{
	pk_buf_free(&run->text);
	pk_buf_puts(&run->text, text);
	return pk_run_give(run, PK_RUN_TEXT, 0, err);
}

int pk_run_give_integer(struct pk_run *run, int128 value, struct pk_error *err)
{
	if (!fits_int64(value))
		return pk_fail(err, -ERANGE, "%s: the value is beyond 2^63", run->path);
	pk_buf_free(&run->text);
	pk_buf_printf(&run->text, "%" PRId64, (int64_t)value);
	return pk_run_give(run, PK_RUN_INTEGER, (int64_t)value, err);
}

int pk_run_give_boolean(struct pk_run *run, bool value, struct pk_error *err)
{
	int r = pk_run_give_text(run, value ? "true" : "false", err);

	return r < 0 ? r : pk_run_give(run, PK_RUN_BOOLEAN, value, err);
}

int pk_run_stored_text(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_read_text(run, source, err);

	return r < 0 ? r : pk_run_give(run, PK_RUN_TEXT, 0, err);
}

int pk_run_stored_integer(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t value;
	int r = pk_run_read_integer(run, source, &value, err);

	return r < 0 ? r : pk_run_give_integer(run, value, err);
}

int pk_run_stored_value(struct pk_run *run, const char *source, struct pk_error *err)
{
	struct json_object *found;
	int r = pk_run_find(run, source, &found, err);

	if (r == 0)
		r = pk_run_stored_text(run, source, err);
	if (r < 0 || json_object_is_type(found, json_type_string))
		return r;
	if (json_object_is_type(found, json_type_boolean))
		return pk_run_give_boolean(run, json_object_get_boolean(found), err);
	if (json_object_is_type(found, json_type_int) && json_object_get_uint64(found) <= INT64_MAX)
		return pk_run_give_integer(run, json_object_get_int64(found), err);
	return pk_run_give(run, PK_RUN_JSON, 0, err);
}
