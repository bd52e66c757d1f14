/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/other_logs.h"

#include <stdlib.h>

struct pk_held_counters {
	uint64_t offset;
	size_t len;
	size_t later; /* of the same dispatch; 0 if there are none */
};

struct pk_known_dispatch {
	size_t first, last;	/* in held, plus one */
	size_t log, times_seen; /* of its id and name, in that log, plus one */
};

static struct pk_known_dispatch *find_or_add(struct pk_other_logs *others,
					     const struct pk_kernel *kernel, uint64_t ordinal)
{
	const uint64_t head[] = { pk_kernel_has(kernel, PK_KERNEL_DISPATCH_ID) ? kernel->dispatch_id
									       : kernel->start_ns,
				  ordinal };
	struct pk_buf *key = &others->scratch;
	ssize_t number;

	key->len = 0;
	pk_buf_add(key, head, sizeof(head));
	pk_buf_add(key, kernel->name, pk_kernel_name_length(kernel->name));
	if (key->failed ||
	    PK_GROW(others->dispatches, others->dispatch_capacity, others->keys.count + 1) < 0)
		return NULL;
	others->dispatches[others->keys.count] = (struct pk_known_dispatch){ 0 };
	number = pk_names_add(&others->keys, key->data, key->len);
	return number < 0 ? NULL : &others->dispatches[number];
}

/* Processes that share a log each count their dispatches from the start. */
static struct pk_known_dispatch *dispatch_of(struct pk_other_logs *others,
					     const struct pk_kernel *kernel)
{
	struct pk_known_dispatch *first = find_or_add(others, kernel, 0);

	if (!first)
		return NULL;
	first->times_seen = first->log == others->log + 1 ? first->times_seen + 1 : 0;
	first->log = others->log + 1;
	return first->times_seen ? find_or_add(others, kernel, first->times_seen) : first;
}

int pk_other_logs_add(struct pk_other_logs *others, const struct pk_kernel *kernel,
		      struct pk_error *err)
{
	struct pk_spooled *text = &others->text;
	struct pk_known_dispatch *dispatch;
	uint64_t offset = text->size + text->tail.len;

	if (!kernel->counter_count)
		return 0;
	dispatch = dispatch_of(others, kernel);
	if (!dispatch || PK_GROW(others->held, others->capacity, others->count + 1) < 0)
		return pk_fail_nomem(err);
	if (!others->count)
		pk_spool_init(&others->spool, UINT64_MAX);
	for (const char *const *word = kernel->counters; *word; word++)
		pk_buf_add(&text->tail, *word, strlen(*word) + 1);
	if (dispatch->last)
		others->held[dispatch->last - 1].later = others->count;
	others->held[others->count++] =
		(struct pk_held_counters){ offset, text->size + text->tail.len - offset, 0 };
	dispatch->last = others->count;
	dispatch->first = dispatch->first ? dispatch->first : dispatch->last;
	return pk_spooled_spill(text, &others->spool, err);
}

static int add_new_counters(struct pk_other_logs *others, const struct pk_held_counters *held,
			    struct pk_names *known, struct pk_kernel_record *record,
			    struct pk_error *err)
{
	char *text;
	int r;

	others->scratch.len = 0;
	text = pk_buf_reserve(&others->scratch, held->len);
	r = text ? pk_spooled_read(&others->text, &others->spool, text, held->len, held->offset,
				   err)
		 : pk_fail_nomem(err);
	for (size_t at = 0; r >= 0 && at < held->len;) {
		struct pk_span name = pk_span_of(text + at);
		struct pk_span value = pk_span_of(name.at + name.len + 1);
		size_t count = known->count;

		if (pk_names_add(known, name.at, name.len) < 0)
			r = pk_fail_nomem(err);
		else if (known->count > count)
			r = pk_kernel_record_add_counter(record, name, value, err);
		at += name.len + value.len + 2;
	}
	return PK_MIN(r, 0);
}

int pk_other_logs_join(struct pk_other_logs *others, struct pk_kernel_record *record,
		       struct pk_error *err)
{
	const struct pk_known_dispatch *dispatch = dispatch_of(others, &record->kernel);
	struct pk_names known = { 0 };
	int r;

	if (!dispatch || !dispatch->first)
		return dispatch ? 1 : pk_fail_nomem(err);
	r = pk_spooled_finish(&others->text, &others->spool, err);
	for (const char *const *name = record->kernel.counters; r == 0 && *name; name += 2)
		r = pk_names_add(&known, *name, strlen(*name)) < 0 ? pk_fail_nomem(err) : 0;
	for (const struct pk_held_counters *held = &others->held[dispatch->first - 1];
	     r == 0 && held; held = held->later ? &others->held[held->later] : NULL)
		r = add_new_counters(others, held, &known, record, err);
	pk_names_free(&known);
	return r < 0 ? r : pk_kernel_record_finish(record, err);
}

void pk_other_logs_free(struct pk_other_logs *others)
{
	if (others->count)
		pk_spool_close(&others->spool);
	pk_spooled_free(&others->text);
	pk_names_free(&others->keys);
	pk_buf_free(&others->scratch);
	free(others->held);
	free(others->dispatches);
}
