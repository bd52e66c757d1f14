/* SPDX-License-Identifier: MIT */
#include "libtrace/classify/classify.h"

#include "libtrace/classify/rules.h"

#define LONGEST_CATEGORY 64

uint64_t pk_rules_of_category(struct pk_span category)
{
	char lower[LONGEST_CATEGORY];
	size_t len = PK_MIN(category.len, sizeof(lower));
	uint64_t rules = 0;

	for (size_t i = 0; i < len; i++)
		lower[i] = pk_to_lower(category.at[i]);
	for (size_t i = 0; pk_rules[i].categories || pk_rules[i].arg; i++)
		if (pk_fits((struct pk_span){ lower, len }, pk_rules[i].categories))
			rules |= UINT64_C(1) << i;
	return rules;
}

/* A search costs far less than a walk, and most events lack the key. */
static struct pk_span arg_of(const struct pk_json_event *event, const char *quoted_key)
{
	struct pk_span args = pk_event_get(event, PK_ARGS);

	if (args.at && pk_span_find(args, quoted_key))
		for (struct pk_walk walk = pk_walk_start(args);
		     walk.in_object && pk_walk_next(&walk);)
			if (pk_span_equals(walk.key, quoted_key))
				return pk_unquoted(walk.value);
	return (struct pk_span){ 0 };
}

static struct pk_class by_category(uint64_t rules, const struct pk_json_event *event,
				   struct pk_span name)
{
	for (; rules; rules &= rules - 1) {
		const struct pk_rule *rule = &pk_rules[__builtin_ctzll(rules)];
		struct pk_span value = { 0 };
		struct pk_class is = rule->is;

		if (!pk_fits(name, rule->names) ||
		    (rule->arg &&
		     (!(value = arg_of(event, rule->arg)).at || !pk_fits(value, rule->values))))
			continue;
		if (is.kind == PK_COLLECTIVE)
			is.operation = (uint8_t)pk_operation_of(value, PK_UNKNOWN_OPERATION);
		return is;
	}
	return (struct pk_class){ .kind = PK_OTHER };
}

static struct pk_class by_name(const struct pk_name_rule *rules, struct pk_span name,
			       struct pk_class so_far)
{
	struct pk_class is;

	while (rules->names && !pk_fits(name, rules->names))
		rules++;
	if (!rules->names)
		return so_far;
	is = rules->is;
	if (is.kind == PK_OTHER)
		is.kind = so_far.kind;
	return is;
}

/* Any slice may have the name of a library's kernel, but only a kernel is taken at a plain word. */
static struct pk_class by_words(struct pk_span name, struct pk_class so_far)
{
	const struct pk_word_rule *rule = pk_find_words(name, pk_communicating_kernels);

	if (rule->library == PK_NO_LIBRARY ||
	    (so_far.kind != PK_KERNEL && rule->library != PK_NCCL &&
	     !pk_fits(name, "*_kernel*|*cross_device_reduce*")))
		return so_far;
	return (struct pk_class){ .kind = PK_COLLECTIVE,
				  so_far.traits,
				  { (uint8_t)rule->library },
				  (uint8_t)rule->operation };
}

static struct pk_class by_rules(uint64_t rules, const struct pk_json_event *event,
				struct pk_span name)
{
	struct pk_class is = by_category(rules, event, name), named;

	switch (is.kind) {
	case PK_KERNEL:
		return by_words(name, is);
	case PK_RUNTIME_CALL:
		return by_name(pk_runtime_calls, name, is);
	case PK_PYTHON:
		return by_name(pk_frames, name, is);
	case PK_OPERATOR:
		return by_name(pk_host_slices, name, is);
	case PK_STEP_MARKER:
		named = by_name(pk_host_slices, name, is);
		return named.kind == is.kind && named.marker_kind > is.marker_kind ? named : is;
	case PK_OTHER:
		is = by_name(pk_host_slices, name, is);
		return is.kind == PK_OTHER && !is.traits ? by_words(name, is) : is;
	default:
		return is;
	}
}

static bool matches_any(struct pk_span name, const char *const *globs, size_t count)
{
	while (count--)
		if (pk_span_matches(name, globs[count]))
			return true;
	return false;
}

/* The user's steps take the place of the known ones. A device only repeats the host's annotations.
 */
static struct pk_class by_options(const struct pk_merge_opts *opts, struct pk_span name,
				  struct pk_class is)
{
	if (opts->step_name_count && is.kind == PK_STEP_MARKER)
		is = (struct pk_class){ .kind = PK_OTHER };
	if (!(is.traits & PK_ON_DEVICE) &&
	    matches_any(name, opts->step_names, opts->step_name_count))
		is = (struct pk_class){ .kind = PK_STEP_MARKER,
					is.traits & PK_IS_FRAME,
					{ PK_MARKER_USERS_OWN } };
	else if (is.kind != PK_DEVICE_NOTE &&
		 matches_any(name, opts->collectives, opts->collective_count))
		is = (struct pk_class){
			.kind = PK_COLLECTIVE, is.traits, { PK_USERS_OWN }, PK_BARRIER
		};
	if (opts->align == PK_MERGE_ALIGN_EVENT && pk_span_is(name, opts->align_event))
		is.traits |= PK_IS_ANCHOR;
	return is;
}

struct pk_class pk_classify(const struct pk_env *env, uint64_t rules,
			    const struct pk_json_event *event)
{
	struct pk_span quoted = pk_event_get(event, PK_NAME), name = pk_unquoted(quoted);
	struct pk_class is = by_rules(rules, event, name);

	if (is.kind == PK_COLLECTIVE || (is.traits & PK_ENQUEUES))
		is.operation = (uint8_t)pk_operation_of(name, is.operation);
	return by_options(&env->opts, quoted, is);
}

/* PyTorch's ranges for nsys go on as in "aten::to, seq = 5, op_id = 81". */
size_t pk_telling_length(struct pk_span name, struct pk_class is)
{
	const char *comma =
		is.kind == PK_OPERATOR && name.len ? memchr(name.at, ',', name.len) : NULL;

	return comma && pk_fits(pk_span_between(comma, pk_span_end(name)), ", seq = *|, op_id = *")
		       ? (size_t)(comma - name.at)
		       : name.len;
}

bool pk_names_launch(struct pk_span name)
{
	return name.len && memchr(name.at, 'L', name.len) &&
	       by_name(pk_runtime_calls, name, (struct pk_class){ .kind = PK_SYNC }).kind < PK_SYNC;
}
