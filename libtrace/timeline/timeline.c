/* SPDX-License-Identifier: MIT */
/* Reading a timeline. */
#include "libtrace/timeline/timeline.h"

#include <stdlib.h>

static int load_texts(const struct pk_env *env, struct pk_timeline *timeline, struct pk_error *err)
{
	const struct pk_timeline_tables *tables = &timeline->source->timeline;
	int r = pk_spooled_append_to(&tables->texts.bytes, env->spool, &timeline->text, err);
	char *text = timeline->text.data;

	if (r < 0)
		return r;
	timeline->texts = calloc(tables->texts.count + 1, sizeof(*timeline->texts));
	if (!timeline->texts)
		return pk_fail_nomem(err);
	for (; timeline->text_count < tables->texts.count; timeline->text_count++) {
		size_t len = strlen(text);

		if (memchr(text, '\\', len))
			*pk_put_unescaped(text, (struct pk_span){ text, len }) = '\0';
		timeline->texts[timeline->text_count] = text;
		text += len + 1;
	}
	return 0;
}

int pk_timeline_open(const struct pk_env *env, const struct pk_source *source,
		     struct pk_timeline **out, struct pk_error *err)
{
	const struct pk_timeline_tables *tables = &source->timeline;
	struct pk_timeline *timeline = malloc(sizeof(*timeline));
	int r;

	*out = NULL;
	if (!timeline)
		return pk_fail_nomem(err);
	*timeline = (struct pk_timeline){
		.source = source,
		.slices = { &tables->slices, env->spool, .row_size = sizeof(struct pk_slice) },
		.work = { &tables->work, env->spool, .row_size = sizeof(struct pk_work) },
		.flows = { &tables->flows, env->spool, .row_size = sizeof(struct pk_flow) },
		.async_spans = { &tables->async_spans, env->spool,
				 .row_size = sizeof(struct pk_async_span) },
		.details = { &tables->details, env->spool, .row_size = sizeof(struct pk_detail) },
	};
	r = load_texts(env, timeline, err);
	if (r < 0)
		pk_timeline_close(timeline);
	else
		*out = timeline;
	return r;
}

void pk_timeline_close(struct pk_timeline *timeline)
{
	if (!timeline)
		return;
	pk_row_cache_free(&timeline->slices);
	pk_row_cache_free(&timeline->work);
	pk_row_cache_free(&timeline->flows);
	pk_row_cache_free(&timeline->async_spans);
	pk_row_cache_free(&timeline->details);
	pk_buf_free(&timeline->text);
	free(timeline->texts);
	free(timeline);
}

int pk_timeline_detail(struct pk_timeline *timeline, uint32_t number, struct pk_detail *detail,
		       struct pk_error *err)
{
	*detail = PK_NO_DETAIL;
	return number ? pk_row_cache_get(&timeline->details, number - 1, detail, sizeof(*detail),
					 err)
		      : 0;
}

/* Of two calls of a runtime, the outer is the one that the program made. */
static int find_outer_call(struct pk_timeline *timeline, struct pk_owner *owner, pk_slice_id parent,
			   struct pk_error *err)
{
	struct pk_slice outer;
	int r = pk_timeline_slice(timeline, parent, &outer, err);

	if (r == 0 && pk_is_runtime_call(outer.is))
		*owner = (struct pk_owner){ parent, outer.name, false };
	return r;
}

int pk_timeline_owner(struct pk_timeline *timeline, const struct pk_work *work,
		      struct pk_owner *owner, struct pk_error *err)
{
	pk_slice_id id = work->op != PK_NO_SLICE ? work->op : work->launch;
	struct pk_detail stated;
	struct pk_slice slice;
	int r = pk_timeline_detail(timeline,
				   pk_states_operator(work->slice.is) ? work->slice.detail : 0,
				   &stated, err);

	*owner = (struct pk_owner){ work->id, stated.text, stated.text != 0 };
	if (r < 0 || stated.text || id == PK_NO_SLICE ||
	    (r = pk_timeline_slice(timeline, id, &slice, err)) < 0)
		return r;
	*owner = (struct pk_owner){ id, slice.name, id == work->op };
	return pk_is_runtime_call(slice.is) && slice.parent != PK_NO_SLICE
		       ? find_outer_call(timeline, owner, slice.parent, err)
		       : 0;
}

int pk_timeline_seek(struct pk_timeline *timeline, uint32_t track, int64_t time, pk_slice_id *id,
		     struct pk_error *err)
{
	const struct pk_track *found = &timeline->source->tracks[track];
	pk_slice_id low = found->first_slice, high = low + found->slice_count;

	while (low < high) {
		pk_slice_id middle = low + (high - low) / 2;
		struct pk_slice slice;
		int r = pk_timeline_slice(timeline, middle, &slice, err);

		if (r < 0)
			return r;
		if (slice.time.start < time)
			low = middle + 1;
		else
			high = middle;
	}
	*id = low;
	return 0;
}
