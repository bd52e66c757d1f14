/* SPDX-License-Identifier: MIT */
#include "libtrace/model/calls.h"

#include <stdlib.h>

#include "common/error.h"

#define SPILL_COUNT 4096

int pk_calls_add(struct pk_calls *calls, const struct pk_call *call)
{
	if (PK_GROW(calls->pending, calls->pending_capacity, calls->pending_count + 1) < 0)
		return -ENOMEM;
	calls->pending[calls->pending_count++] = *call;
	return 0;
}

static int call_by_process(const void *a, const void *b)
{
	const struct pk_call *left = a, *right = b;
	int order = PK_COMPARE(left->process, right->process);

	return order ? order : PK_COMPARE(left->mark, right->mark);
}

static int flush(struct pk_calls *calls, struct pk_spool *spool, struct pk_error *err)
{
	const struct pk_call *all = calls->pending;
	size_t count = calls->pending_count;
	uint64_t offset;
	int r;

	if (!count)
		return 0;
	calls->pending_count = 0;
	pk_sort_if_needed(calls->pending, count, sizeof(*all), call_by_process);
	r = pk_spool_write(spool, all, count * sizeof(*all), &offset, err);
	for (size_t i = 0; r == 0 && i < count; i++) {
		if (i && all[i].process == all[i - 1].process)
			calls->blocks[calls->block_count - 1].count++;
		else if (PK_GROW(calls->blocks, calls->block_capacity, calls->block_count + 1) < 0)
			r = pk_fail_nomem(err);
		else
			calls->blocks[calls->block_count++] =
				(struct pk_call_block){ offset + i * sizeof(*all), 1,
							all[i].process };
	}
	return r;
}

int pk_calls_spill(struct pk_calls *calls, struct pk_spool *spool, struct pk_error *err)
{
	return calls->pending_count >= SPILL_COUNT ? flush(calls, spool, err) : 0;
}

static int block_by_process(const void *a, const void *b)
{
	const struct pk_call_block *left = a, *right = b;
	int order = PK_COMPARE(left->process, right->process);

	return order ? order : PK_COMPARE(left->offset, right->offset);
}

int pk_calls_finish(struct pk_calls *calls, struct pk_spool *spool, struct pk_error *err)
{
	int r = flush(calls, spool, err);

	free(calls->pending);
	calls->pending = NULL;
	calls->pending_capacity = 0;
	pk_sort_if_needed(calls->blocks, calls->block_count, sizeof(*calls->blocks),
			  block_by_process);
	return r;
}

static size_t first_block_of(const struct pk_calls *calls, uint32_t process)
{
	size_t low = 0, high = calls->block_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (calls->blocks[middle].process < process)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int pk_calls_read(const struct pk_calls *calls, const struct pk_spool *spool, uint32_t process,
		  struct pk_buf *buf, struct pk_error *err)
{
	int r = 0;

	for (size_t i = first_block_of(calls, process);
	     r == 0 && i < calls->block_count && calls->blocks[i].process == process; i++) {
		size_t len = calls->blocks[i].count * sizeof(struct pk_call);
		char *to = pk_buf_reserve(buf, len);

		if (!to)
			return pk_fail_nomem(err);
		r = pk_spool_read(spool, to, len, calls->blocks[i].offset, err);
		buf->len += len;
	}
	return r;
}

void pk_calls_free(struct pk_calls *calls)
{
	free(calls->pending);
	free(calls->blocks);
	*calls = (struct pk_calls){ 0 };
}
