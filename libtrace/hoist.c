/* SPDX-License-Identifier: MIT */
/* VizTracer's viewer and the users of ROCm's script look for some metadata at the top level. */
#include "libtrace/write.h"

struct key_union {
	struct pk_names keys;
	struct pk_buf members;
};

struct hoisted {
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

static void note_viztracer(struct hoisted *hoisted, struct pk_span metadata)
{
	struct pk_span version = pk_span_member(metadata, "version");

	hoisted->overflow |= pk_span_opens_with(pk_span_member(metadata, "overflow"), 't');
	if (version.at && !hoisted->viztracer_version.len)
		pk_buf_add(&hoisted->viztracer_version, version.at, version.len);
}

static void note_other_data(struct hoisted *hoisted, const char *stem, struct pk_span object)
{
	for (struct pk_walk walk = pk_walk_start(object); walk.in_object && pk_walk_next(&walk);)
		add_member(&hoisted->other_data, walk.key, stem, walk.value);
}

static int gather(const struct pk_merge *job, const struct pk_part *part, struct hoisted *hoisted,
		  struct pk_buf *text, struct pk_error *err)
{
	struct pk_walk walk;
	int r;

	text->len = 0;
	pk_buf_puts(text, "{");
	r = pk_spooled_append_to(&part->metadata, &job->spool, text, err);
	pk_buf_puts(text, "}");
	if (r < 0 || text->failed)
		return r < 0 ? r : pk_fail_nomem(err);
	for (walk = pk_walk_start((struct pk_span){ text->data, text->len });
	     pk_walk_next(&walk);) {
		if (pk_span_is(walk.key, "file_info")) {
			hoisted->has_file_info = true;
			unite(&hoisted->files, pk_span_member(walk.value, "files"));
			unite(&hoisted->functions, pk_span_member(walk.value, "functions"));
		} else if (pk_span_is(walk.key, "viztracer_metadata")) {
			note_viztracer(hoisted, walk.value);
		} else if (hoisted->has_other_data && pk_span_is(walk.key, "otherData")) {
			note_other_data(hoisted, part->info.label, walk.value);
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

static void add_hoisted(struct pk_buf *text, const struct hoisted *hoisted)
{
	if (hoisted->viztracer_version.len || hoisted->viztracer_version.failed)
		add_between(text,
			    ",\n\"viztracer_metadata\":{\"version\":", &hoisted->viztracer_version,
			    hoisted->overflow ? ",\"overflow\":true}" : ",\"overflow\":false}");
	if (hoisted->has_file_info) {
		add_between(text, ",\n\"file_info\":{\"files\":{", &hoisted->files.members, "}");
		add_between(text, ",\"functions\":{", &hoisted->functions.members, "}}");
	}
	if (hoisted->has_other_data)
		add_between(text, ",\n\"otherData\":{", &hoisted->other_data, "}");
}

static void free_union(struct key_union *all)
{
	pk_names_free(&all->keys);
	pk_buf_free(&all->members);
}

int pk_write_hoisted(struct pk_sink *sink, struct pk_error *err)
{
	const struct pk_merge *job = sink->job;
	struct hoisted hoisted = { .has_other_data = pk_job_has(job, PK_MERGE_ROCM_SCRIPT) };
	struct pk_buf text = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < job->included_count; i++)
		r = gather(job, job->parts[i], &hoisted, &text, err);
	add_hoisted(&sink->own.text, &hoisted);
	pk_buf_free(&text);
	free_union(&hoisted.files);
	free_union(&hoisted.functions);
	pk_buf_free(&hoisted.viztracer_version);
	pk_buf_free(&hoisted.other_data);
	return r;
}
