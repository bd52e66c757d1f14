/* SPDX-License-Identifier: MIT */
/* Refuses options that are wrong in themselves, before any input is read, and fills in defaults. */
#include "common/dir.h"
#include "common/options.h"
#include "common/parallel.h"
#include "libtrace/cut/step_choice.h"
#include "libtrace/io/bounds.h"
#include "libtrace/json/number.h"
#include "libtrace/merge.h"
#include "libtrace/model/event_info.h"
#include "libtrace/plan/rank_list.h"

#define UNUSED_FLAG (1 << 6)
#define KNOWN_FLAGS ((2 * PK_MERGE_KEEP_METADATA - 1) & ~UNUSED_FLAG)
#define MOST_LEVEL 9

static const char *objection_to_names(const struct pk_merge_opts *opts)
{
	if (opts->align == PK_MERGE_ALIGN_EVENT && (!opts->align_event || !*opts->align_event))
		return "--align event= needs the event's name";
	for (size_t i = 0; i < opts->label_count; i++)
		if (!opts->labels || !opts->labels[i] || !*opts->labels[i])
			return "a label must not be empty";
	for (size_t i = 0; i < opts->step_name_count; i++)
		if (!opts->step_names || !opts->step_names[i] || !*opts->step_names[i])
			return "--step-name must not be empty";
	for (size_t i = 0; i < opts->collective_count; i++)
		if (!opts->collectives || !opts->collectives[i] || !*opts->collectives[i])
			return "--collective must not be empty";
	for (size_t i = 0; i < opts->drop_process_count; i++)
		if (!opts->drop_processes || !opts->drop_processes[i] || !*opts->drop_processes[i])
			return "--drop-process must not be empty";
	for (size_t i = 0; i < opts->baseline_count; i++)
		if (!opts->baselines || !opts->baselines[i] || !*opts->baselines[i])
			return "--baseline must not be empty";
	for (size_t i = 0; i < opts->offset_count; i++)
		if (!opts->offsets || !opts->offsets[i].label)
			return "an offset needs a label";
	return NULL;
}

static const char *objection(const struct pk_env *env)
{
	const struct pk_merge_opts *opts = &env->opts;

	if ((opts->flags & ~KNOWN_FLAGS) || (unsigned)opts->align > PK_MERGE_ALIGN_AUTO)
		return "a flag or alignment is unknown to this release of libtrace";
	if (!env->output && !pk_needs_names(env))
		return "a merge needs an input and an output";
	if (pk_env_has(env, PK_MERGE_ALLOW_EMPTY) &&
	    (env->output || opts->report || pk_sums_up(env)))
		return "PK_MERGE_ALLOW_EMPTY goes with no output, report or summary";
	if (env->output && opts->baseline_count)
		return "--baseline compares two runs, and writes no merge";
	if (opts->page && ((env->output && pk_same_path(opts->page, env->output)) ||
			   (opts->report && pk_same_path(opts->page, opts->report))))
		return "the page needs a name of its own";
	if ((unsigned)opts->only > PK_MERGE_SIDE_HOST)
		return "--only takes device or host";
	if (opts->min_duration_ns < 0)
		return "--min-dur must not be negative";
	if (opts->format > PK_MERGE_FORMAT_PERFETTO)
		return "the format is unknown to this release of libtrace";
	if (opts->level < 0 || opts->level > MOST_LEVEL)
		return "--level goes from 1 to " PK_TEXT(MOST_LEVEL);
	if ((opts->from_ns && !pk_env_has(env, PK_MERGE_FROM)) ||
	    (opts->to_ns && !pk_env_has(env, PK_MERGE_TO)))
		return "from_ns and to_ns need PK_MERGE_FROM and PK_MERGE_TO";
	if (opts->collective_count && !pk_matches_calls(env) && !pk_spares_landmarks(env))
		return "--collective needs --summary, --align auto or --align collectives";
	if (opts->align_event && opts->align != PK_MERGE_ALIGN_EVENT)
		return "align_event needs PK_MERGE_ALIGN_EVENT";
	if (opts->steps && !pk_is_step_list(opts->steps))
		return "--step takes a number, a range such as 3-5, or slowest";
	if (pk_cuts_steps(env) && pk_env_has(env, PK_MERGE_FROM | PK_MERGE_TO))
		return "--step chooses the time itself, so it does not go with --from or --to";
	if (pk_env_has(env, PK_MERGE_FROM) && pk_env_has(env, PK_MERGE_TO) &&
	    opts->from_ns > opts->to_ns)
		return "--from is later than --to";
	if (opts->ranks && pk_ranks_hold(opts->ranks, 0) < 0)
		return "--ranks takes a list such as 0-3,8";
	if (opts->report && env->output && pk_same_path(opts->report, env->output))
		return "the report and the output need different names";
	return objection_to_names(opts);
}

static enum pk_merge_format format_by_name(const char *name)
{
	static const char *const endings[] = { ".pftrace", ".pftrace.gz", ".perfetto-trace",
					       ".perfetto-trace.gz" };
	size_t len = strlen(name);

	for (size_t i = 0; i < PK_COUNT(endings); i++)
		if (len >= strlen(endings[i]) &&
		    pk_span_is_like(pk_span_of(name + len - strlen(endings[i])), endings[i]))
			return PK_MERGE_FORMAT_PERFETTO;
	return PK_MERGE_FORMAT_JSON;
}

int pk_take_options(struct pk_env *env, const struct pk_merge_opts *given, struct pk_error *err)
{
	struct pk_merge_opts *opts = &env->opts;
	int r = pk_options_copy(opts, sizeof(*opts), given, err);
	const char *problem = r < 0 ? NULL : objection(env);

	if (problem)
		return pk_fail(err, -EINVAL, "%s", problem);
	opts->threads = pk_thread_count(opts->threads);
	opts->level = PK_MAX(opts->level, 1);
	if (opts->format == PK_MERGE_FORMAT_BY_NAME && env->output)
		opts->format = format_by_name(env->output);
	if (!opts->max_temp_bytes)
		opts->max_temp_bytes = PK_DEFAULT_MAX_TEMP;
	return r;
}

int pk_merge_parse_time(const char *text, int64_t *ns, struct pk_error *err)
{
	static const struct {
		const char *name;
		int scale;
	} units[] = { { "ns", 0 }, { "us", 3 }, { "\xc2\xb5s", 3 },
		      { "ms", 6 }, { "s", 9 },	{ "", 0 } };
	size_t unit = 0;
	struct pk_span number;

	while (!pk_ends_with(text, units[unit].name))
		unit++;
	number = (struct pk_span){ text, strlen(text) - strlen(units[unit].name) };
	while (number.len && text[number.len - 1] == ' ')
		number.len--;
	/* Only zero means the same in every unit. */
	if (!pk_parse_decimal(number, units[unit].scale, ns) ||
	    (!*units[unit].name && strcmp(text, "0") != 0))
		return pk_fail(err, -EINVAL, "'%s' is not a time such as 1.5ms, -20us, 3s or 40ns",
			       text);
	return 0;
}
