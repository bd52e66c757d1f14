/* SPDX-License-Identifier: MIT */
/* Reads a source's records, and hands each event to the sorter that it needs. */
#include <stdlib.h>

#include "libtrace/model/event_reader.h"
#include "libtrace/model/phase.h"
#include "libtrace/timeline/builder.h"

/* The order of entries at one time: a flow's end must meet its slice on the side that it looks to.
 */
enum {
	BEFORE_SLICES,
	AS_SLICES,
	AFTER_SLICES
};

struct gathering {
	struct pk_builder *builder;
	struct pk_event_reader events;
	struct pk_names texts;
	uint32_t *numbers; /* among texts, for each of the block's */
	size_t number_capacity;
	uint32_t wanted_kinds;
	struct pk_entry last_slice;
	bool holds_slice;    /* back, as it may yet get a flow to carry */
	uint64_t next_to_it; /* the mark that would follow it, or one of its flows */
};

struct event {
	const struct pk_event_info *info;
	uint64_t mark;
	int64_t ts;
	uint32_t track, detail;
};

static uint32_t kinds_wanted(const struct pk_builder *builder)
{
	const struct pk_env *env = builder->env;

	if (builder->is_whole || pk_sums_up(env))
		return UINT32_MAX;
	if (!pk_matches_calls(env) && !env->opts.each_kernel)
		return 1U << PK_STEP_MARKER;
	/* Where a runtime's calls launch all work, the rest of the host only explains a delay. */
	return builder->source->has_kernel
		       ? ~(1U << PK_OPERATOR | 1U << PK_PYTHON | 1U << PK_MEMORY_SAMPLE)
		       : UINT32_MAX;
}

/*
 * Some names mean what they say only in one process. Ascend's tools repeat the name of a collective
 * on the host and among the device's tasks.
 */
static inline struct pk_class class_on_track(const struct pk_builder *builder, uint32_t track,
					     struct pk_class is)
{
	const struct pk_track *found = &builder->source->tracks[track];
	bool is_idle = found->is_timeless;
	enum pk_process_kind process;

	if (!found->is_device && !is_idle && is.kind >= PK_LAUNCH)
		return is;
	process = builder->process_kinds[found->process];
	if (is.kind == PK_STATED_COMPUTE || is.kind == PK_STATED_COMMUNICATION)
		is_idle |= process != PK_PROCESS_ANALYSIS;
	if (is.kind == PK_COLLECTIVE && process != PK_PROCESS_COLLECTIVES &&
	    is.library != PK_USERS_OWN)
		is_idle |= found->is_device
				   ? builder->has_collectives_process
					     [pk_process_of(builder->source, track)->trace_number]
				   : is.library == PK_HCCL;
	if (is_idle || (found->is_device && is.kind == PK_OTHER))
		is.kind = found->is_device ? PK_DEVICE_NOTE : PK_OTHER;
	is.traits |= found->is_device ? PK_ON_DEVICE : 0;
	return is;
}

static void note_anchor(const struct pk_builder *builder, const struct pk_item *item)
{
	struct pk_interval *anchor = &pk_trace_of(builder->source, (uint32_t)item->key)->anchor;

	if (item->time < anchor->start && !builder->source->tracks[item->key].is_timeless)
		*anchor = (struct pk_interval){ item->time, item->end };
}

static inline void prepare_slice(const struct pk_builder *builder, struct pk_entry *slice)
{
	struct pk_item *item = &slice->item;

	if ((slice->is.traits & PK_IS_ANCHOR) &&
	    (!(item->flags & PK_ENTRY_PAIRED) || slice->end_mark != PK_NO_MARK))
		note_anchor(builder, item);
	item->precedence = AS_SLICES;
	if (pk_holds_nothing(slice->is) || pk_is_runtime_call(slice->is))
		item->mark |= PK_INNERMOST;
}

int pk_add_to_track(struct pk_builder *builder, struct pk_entry *slice, struct pk_error *err)
{
	prepare_slice(builder, slice);
	return pk_sorter_add(&builder->tracks, &slice->item, err);
}

static inline void fill_entry(const struct gathering *all, const struct event *event,
			      struct pk_entry *entry)
{
	const struct pk_event_info *info = event->info;

	entry->item = (struct pk_item){ event->track, event->ts,    event->mark,	 event->ts,
					info->link,   event->track, .flags = info->flags };
	entry->end_mark = PK_NO_MARK;
	entry->name = all->numbers[info->name];
	entry->category = all->numbers[info->category];
	entry->detail = event->detail;
	entry->is = class_on_track(all->builder, event->track, info->is);
	entry->flow_link = 0;
}

static int release_slice(struct gathering *all, struct pk_error *err)
{
	bool holds_slice = all->holds_slice;

	all->holds_slice = false;
	return holds_slice ? pk_sorter_add(&all->builder->tracks, &all->last_slice.item, err) : 0;
}

static int gather_slice(struct gathering *all, const struct event *event, struct pk_error *err)
{
	struct pk_entry *slice = &all->last_slice;
	int r = release_slice(all, err);

	fill_entry(all, event, slice);
	if (event->info->phase == 'X')
		slice->item.end = pk_end_after(event->ts, event->info->duration);
	prepare_slice(all->builder, slice);
	all->holds_slice = (all->wanted_kinds >> slice->is.kind & 1) ||
			   (slice->is.traits & (PK_ENQUEUES | PK_IS_ANCHOR));
	all->next_to_it = all->holds_slice ? event->mark + 1 : PK_NO_MARK;
	return r;
}

static int sort_flow(struct gathering *all, const struct event *event, unsigned flags,
		     struct pk_error *err)
{
	const struct pk_item *slice = &all->last_slice.item;
	struct pk_entry end;

	fill_entry(all, event, &end);
	end.item.flags = (uint16_t)(flags | PK_ENTRY_IS_FLOW);
	end.item.precedence = flags & PK_EVENT_TO_NEXT ? BEFORE_SLICES : AFTER_SLICES;
	if (flags & PK_ENTRY_ATTACHED) {
		end.item.precedence = AS_SLICES;
		end.item.end = slice->end;
		end.item.mark |= slice->mark & PK_INNERMOST;
	}
	all->builder->has_loose_flows[event->track] = true;
	return pk_sorter_add(&all->builder->tracks, &end.item, err);
}

/*
 * Kineto and our own readers write a flow's end right after its slice. That tells apart slices that
 * start together, and saves sorting the end.
 */
static int gather_flow(struct gathering *all, const struct event *event, struct pk_error *err)
{
	struct pk_item *slice = &all->last_slice.item;
	unsigned flags = event->info->flags | (event->info->phase == 't' ? PK_ENTRY_GOES_ON : 0);

	if (event->mark != all->next_to_it || event->track != slice->key ||
	    event->ts != slice->time)
		return sort_flow(all, event, flags, err);
	all->next_to_it++;
	if (event->mark != (slice->mark & ~PK_INNERMOST) + 1)
		return sort_flow(all, event, flags | PK_ENTRY_ATTACHED, err);
	/* Where it only repeats the slice's correlation, analyses can do without. */
	if (!all->builder->is_whole && !all->builder->source->format &&
	    (slice->flags & PK_EVENT_CORRELATED) && slice->tag == event->info->flow_number)
		return 0;
	slice->flags |= PK_ENTRY_HAS_FLOW;
	slice->kind = (uint8_t)flags;
	all->last_slice.flow_link = event->info->link;
	return 0;
}

static int gather_half(struct pk_builder *builder, struct pk_entry *half,
		       const struct pk_event_info *info, struct pk_error *err)
{
	half->item.flags |= pk_phase_is(info->phase, PK_PHASE_END) ? PK_ENTRY_IS_END : 0;
	half->name_hash = info->name_hash;
	return pk_sorter_add(&builder->halves, &half->item, err);
}

static int gather_async(struct pk_builder *builder, struct pk_entry *entry,
			const struct pk_event_info *info, struct pk_error *err)
{
	if (pk_phase_is(info->phase, PK_PHASE_END) && (info->is.traits & PK_IS_ANCHOR))
		note_anchor(builder, &entry->item);
	if (!builder->is_whole)
		return 0;
	entry->item.key = info->link | PK_ASYNC_ID;
	if (pk_phase_is(info->phase, PK_PHASE_BEGIN | PK_PHASE_END))
		return gather_half(builder, entry, info, err);
	/* An instant's record has no hash of its name. */
	return pk_add_async_span(builder, entry, info->link, entry->item.track, err);
}

static int gather_event(struct gathering *all, size_t index, uint32_t detail, struct pk_error *err)
{
	const struct pk_mark *mark = &all->events.marks[index];
	const struct pk_event_info *info = &all->events.records[index];
	const struct event event = { info, all->events.block->first_mark + index, mark->ts,
				     all->builder->source->tracks[mark->track].first_track,
				     detail };
	struct pk_entry entry;

	if (pk_phase_is(info->phase, PK_PHASE_SLICE))
		return gather_slice(all, &event, err);
	if (pk_phase_is(info->phase, PK_PHASE_FLOW))
		return all->wanted_kinds >> PK_KERNEL & 1 ? gather_flow(all, &event, err) : 0;
	if (!pk_phase_is(info->phase, PK_PHASE_BEGIN | PK_PHASE_END | PK_PHASE_ASYNC))
		return 0;
	fill_entry(all, &event, &entry);
	return (pk_phase_is(info->phase, PK_PHASE_ASYNC) ? gather_async : gather_half)(
		all->builder, &entry, info, err);
}

static int number_texts(struct gathering *all)
{
	if (PK_GROW(all->numbers, all->number_capacity, all->events.text_count + 1) < 0)
		return -ENOMEM;
	all->numbers[0] = 0;
	for (size_t i = 1; i < all->events.text_count; i++) {
		ssize_t number = pk_names_add(&all->texts, all->events.texts[i].at,
					      all->events.texts[i].len);

		if (number < 0)
			return -ENOMEM;
		all->numbers[i] = (uint32_t)number;
	}
	return 0;
}

static int add_details(struct gathering *all, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < all->events.block->detail_count; i++) {
		struct pk_detail detail = all->events.details[i];

		detail.text = all->numbers[detail.text];
		r = pk_row_table_add(&all->builder->source->timeline.details,
				     all->builder->env->spool, &detail, sizeof(detail), err);
	}
	return r;
}

static int gather_block(struct gathering *all, size_t block, struct pk_error *err)
{
	const struct pk_builder *builder = all->builder;
	uint32_t details = (uint32_t)builder->source->timeline.details.count;
	int r = pk_event_reader_load(&all->events, builder->env, builder->source, block, err);

	if (r == 0)
		r = number_texts(all) < 0 ? pk_fail_nomem(err) : add_details(all, err);
	for (size_t i = 0; r == 0 && i < all->events.block->mark_count; i++) {
		uint32_t detail =
			all->events.records[i].flags & PK_EVENT_HAS_DETAIL ? ++details : 0;

		if ((all->events.marks[i].flags & (PK_MARK_TIMED | PK_MARK_METADATA)) ==
		    PK_MARK_TIMED)
			r = gather_event(all, i, detail, err);
	}
	return r < 0 ? r
		     : pk_env_advance(builder->env, "sorting", all->events.block->mark_count, err);
}

static int write_texts(struct gathering *all, struct pk_error *err)
{
	struct pk_timeline_tables *tables = &all->builder->source->timeline;
	struct pk_spool *spool = all->builder->env->spool;
	int r = pk_row_table_finish(&tables->details, spool, err);

	tables->texts.count = all->texts.count;
	tables->texts.bytes.tail = all->texts.text;
	all->texts.text = (struct pk_buf){ 0 };
	return r < 0 ? r : pk_spooled_finish(&tables->texts.bytes, spool, err);
}

int pk_gather_events(struct pk_builder *builder, struct pk_error *err)
{
	struct gathering all = { builder, .wanted_kinds = kinds_wanted(builder),
				 .next_to_it = PK_NO_MARK };
	int r = pk_names_add(&all.texts, "", 0) < 0 ? pk_fail_nomem(err) : 0;

	for (size_t i = 0; r == 0 && i < builder->source->block_count; i++)
		r = gather_block(&all, i, err);
	if (r == 0)
		r = release_slice(&all, err);
	if (r == 0)
		r = write_texts(&all, err);
	pk_event_reader_free(&all.events);
	pk_names_free(&all.texts);
	free(all.numbers);
	return r;
}
