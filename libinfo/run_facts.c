/* SPDX-License-Identifier: MIT */
/* Finds a run's facts by name. */
#include "libinfo/fact.h"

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
