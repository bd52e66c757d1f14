/* SPDX-License-Identifier: MIT */
#include "libinfo/run/facts.h"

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

/* Finding a fact by its name. */

static const struct pk_run_fact *fact_at(size_t index)
{
	size_t count;
	const struct pk_run_fact *facts = pk_run_setup_facts(&count);

	if (index >= count) {
		index -= count;
		facts = pk_run_time_facts(&count);
	}
	return index < count ? &facts[index] : NULL;
}

const struct pk_run_key *pk_run_get_key(size_t index)
{
	const struct pk_run_fact *fact = fact_at(index);

	return fact ? &fact->key : NULL;
}

int pk_run_get(struct pk_run *run, const char *key, const struct pk_run_value **value,
	       struct pk_error *err)
{
	const struct pk_run_fact *fact;
	size_t index = 0;
	int r;

	while ((fact = fact_at(index)) && strcmp(fact->key.name, key) != 0)
		index++;
	r = fact ? fact->get(run, fact->source, err) : pk_run_stored_value(run, key, err);
	*value = r < 0 ? NULL : &run->value;
	return r;
}

int pk_run_get_integer(struct pk_run *run, const char *key, int64_t *value, struct pk_error *err)
{
	const struct pk_run_value *found;
	int r = pk_run_get(run, key, &found, err);

	*value = 0;
	if (r < 0)
		return r;
	if (found->type != PK_RUN_INTEGER && found->type != PK_RUN_BOOLEAN)
		return pk_fail(err, -EINVAL, "%s: %s is '%.60s', not an integer", run->path, key,
			       found->text);
	*value = found->integer;
	return 0;
}
