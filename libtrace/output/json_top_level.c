/* SPDX-License-Identifier: MIT */
/* VizTracer's viewer and the users of ROCm's script look for some metadata at the top level. */
#include "libtrace/output/json_trace.h"

struct key_union {
	struct pk_names keys;
	struct pk_buf members;
};

struct top_level {
	bool has_file_info, has_other_data, overflow;
	struct key_union files, functions;
	struct pk_buf viztracer_version, other_data;
};

static void add_member(struct pk_buf *members, struct pk_span key, const char *stem,
		       struct pk_span value)
{
	pk_buf_puts(members, members->len ? ",\n" : "");
	pk_buf_add(members, key.at, key.len - 1);
	if (stem) {
		pk_buf_puts(members, "(");
		pk_buf_add_escaped(members, stem);
		pk_buf_puts(members, ")");
	}
	pk_buf_puts(members, "\":");
	pk_buf_add(members, value.at, value.len);
}

static void unite(struct key_union *all, struct pk_span object)
{
	for (struct pk_walk walk = pk_walk_start(object); walk.in_object && pk_walk_next(&walk);) {
		size_t known = all->keys.count;

		all->members.failed |= pk_names_add(&all->keys, walk.key.at, walk.key.len) < 0;
		if (all->keys.count > known)
			add_member(&all->members, walk.key, NULL, walk.value);
	}
}

static void note_viztracer(struct top_level *top, struct pk_span metadata)
{
	struct pk_span version = pk_span_member(metadata, "version");

	top->overflow |= pk_span_opens_with(pk_span_member(metadata, "overflow"), 't');
	if (version.at && !top->viztracer_version.len)
		pk_buf_add(&top->viztracer_version, version.at, version.len);
}

static void note_other_data(struct top_level *top, const char *stem, struct pk_span object)
{
	for (struct pk_walk walk = pk_walk_start(object); walk.in_object && pk_walk_next(&walk);)
		add_member(&top->other_data, walk.key, stem, walk.value);
}

static int gather(const struct pk_plan *plan, const struct pk_trace_plan *trace,
		  struct top_level *top, struct pk_buf *text, struct pk_error *err)
{
	struct pk_walk walk;
	int r;

	text->len = 0;
	pk_buf_puts(text, "{");
	r = pk_spooled_append_to(&trace->found->metadata, plan->env->spool, text, err);
	pk_buf_puts(text, "}");
	if (r < 0 || text->failed)
		return r < 0 ? r : pk_fail_nomem(err);
	for (walk = pk_walk_start((struct pk_span){ text->data, text->len });
	     pk_walk_next(&walk);) {
		if (pk_span_is(walk.key, "file_info")) {
			top->has_file_info = true;
			unite(&top->files, pk_span_member(walk.value, "files"));
			unite(&top->functions, pk_span_member(walk.value, "functions"));
		} else if (pk_span_is(walk.key, "viztracer_metadata")) {
			note_viztracer(top, walk.value);
		} else if (top->has_other_data && pk_span_is(walk.key, "otherData")) {
			note_other_data(top, trace->info.label, walk.value);
		}
	}
	return 0;
}

static void add_between(struct pk_buf *text, const char *before, const struct pk_buf *more,
			const char *after)
{
	pk_buf_puts(text, before);
	pk_buf_add(text, more->data, more->len);
	pk_buf_puts(text, after);
	text->failed |= more->failed;
}

static void add_top_level(struct pk_buf *text, const struct top_level *top)
{
	if (top->viztracer_version.len || top->viztracer_version.failed)
		add_between(text,
			    ",\n\"viztracer_metadata\":{\"version\":", &top->viztracer_version,
			    top->overflow ? ",\"overflow\":true}" : ",\"overflow\":false}");
	if (top->has_file_info) {
		add_between(text, ",\n\"file_info\":{\"files\":{", &top->files.members, "}");
		add_between(text, ",\"functions\":{", &top->functions.members, "}}");
	}
	if (top->has_other_data)
		add_between(text, ",\n\"otherData\":{", &top->other_data, "}");
}

static void free_union(struct key_union *all)
{
	pk_names_free(&all->keys);
	pk_buf_free(&all->members);
}

int pk_write_top_level(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err)
{
	struct top_level top = { .has_other_data = pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT) };
	struct pk_buf text = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->included_count; i++)
		r = gather(plan, plan->traces[i], &top, &text, err);
	add_top_level(&sink->own.text, &top);
	pk_buf_free(&text);
	free_union(&top.files);
	free_union(&top.functions);
	pk_buf_free(&top.viztracer_version);
	pk_buf_free(&top.other_data);
	return r;
}
