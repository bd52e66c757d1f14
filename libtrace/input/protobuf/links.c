/* SPDX-License-Identifier: MIT */
#include "libtrace/input/protobuf/links.h"

#define ENDS_PER_READ 512
#define ODD_MIXER UINT64_C(0x9e3779b97f4a7c15)

struct flow_end {
	uint64_t event, flow;
	uint32_t phase, name;
};

void pk_links_init(struct pk_links *links, struct pk_emitter *emitter)
{
	*links = (struct pk_links){ emitter, .links.env = emitter->env, .ends.env = emitter->env };
}

int pk_links_add(struct pk_links *links, const struct pk_link *link, struct pk_error *err)
{
	struct pk_item item = { .key = link->id ^ link->scope * ODD_MIXER,
				.time = link->time,
				.precedence = link->role != PK_LINK_SOURCE,
				.mark = link->order,
				.tag = link->event,
				.kind = (uint8_t)link->role,
				.flags = (uint16_t)link->name };
	int r = pk_sorter_add(&links->links, &item, err);

	if (r < 0 || link->role != PK_LINK_SOURCE)
		return r;
	/* A device's clock can put work before its launch. This copy is there for such a target. */
	item.time = INT64_MIN;
	item.mark = ~(uint64_t)link->time;
	return pk_sorter_add(&links->links, &item, err);
}

static int add_flow(struct pk_links *links, const struct pk_item *to, struct pk_error *err)
{
	/* A flow's end comes before the start of the next. */
	struct pk_item end = {
		.key = links->from.tag, .mark = ++links->flow_count, .kind = 's', .flags = to->flags
	};
	int r = pk_sorter_add(&links->ends, &end, err);

	end.key = to->tag;
	end.kind = 'f';
	return r < 0 ? r : pk_sorter_add(&links->ends, &end, err);
}

static int follow(void *context, const struct pk_item *link, struct pk_error *err)
{
	struct pk_links *links = context;
	int r = 0;

	links->has_from &= links->from.key == link->key;
	if (links->has_from && link->kind != PK_LINK_SOURCE && links->from.tag != link->tag)
		r = add_flow(links, link, err);
	if (link->kind != PK_LINK_TARGET) {
		links->from = *link;
		links->has_from = link->kind != PK_LINK_LAST_STEP;
	}
	return r;
}

static int keep_end(void *context, const struct pk_item *item, struct pk_error *err)
{
	const struct flow_end end = { item->key, item->mark, item->kind, item->flags };
	struct pk_links *links = context;

	pk_buf_add(&links->sorted_ends.tail, &end, sizeof(end));
	return pk_spooled_spill(&links->sorted_ends, links->emitter->env->spool, err);
}

int pk_links_resolve(struct pk_links *links, struct pk_error *err)
{
	int r = pk_sorter_drain(&links->links, follow, links, err);

	if (r == 0)
		r = pk_sorter_drain(&links->ends, keep_end, links, err);
	return r < 0 ? r : pk_spooled_finish(&links->sorted_ends, links->emitter->env->spool, err);
}

/* Returns 1, or 0 if no end is left. */
static int peek(struct pk_links *links, struct flow_end *end, struct pk_error *err)
{
	struct pk_buf *fetched = &links->fetched;

	if (links->used == fetched->len) {
		size_t size = PK_MIN(ENDS_PER_READ * sizeof(*end),
				     links->sorted_ends.size - links->fetched_size);
		int r;

		links->used = fetched->len = 0;
		if (!size)
			return 0;
		if (!pk_buf_reserve(fetched, size))
			return pk_fail_nomem(err);
		r = pk_spooled_read(&links->sorted_ends, links->emitter->env->spool, fetched->data,
				    size, links->fetched_size, err);
		if (r < 0)
			return r;
		fetched->len = size;
		links->fetched_size += size;
	}
	memcpy(end, fetched->data + links->used, sizeof(*end));
	return 1;
}

int pk_links_emit(struct pk_links *links, uint64_t event, struct pk_error *err)
{
	static const char *const names[] = { "flow", "launch", "handoff" };
	struct flow_end end;
	int r;

	while ((r = peek(links, &end, err)) > 0 && end.event <= event) {
		if (end.event == event)
			pk_emit_flow(links->emitter, (char)end.phase, names[end.name], end.flow);
		links->used += sizeof(end);
	}
	return PK_MIN(r, 0);
}

void pk_links_free(struct pk_links *links)
{
	pk_sorter_free(&links->links);
	pk_sorter_free(&links->ends);
	pk_spooled_release(&links->sorted_ends, links->emitter->env->spool, links->sorted_ends.size,
			   0);
	pk_spooled_free(&links->sorted_ends);
	pk_buf_free(&links->fetched);
}
