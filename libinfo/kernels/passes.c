/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/passes.h"

#include <stdlib.h>

/* In the file, a pass is its struct pk_kernel and then its counters' text. */
struct pk_held_pass {
	uint64_t offset;
	size_t later_pass; /* of the same dispatch; 0 if there is none */
	uint32_t counter_bytes;
	uint32_t name, gpu, guid;
	bool is_first;
};

/* What is the same in every pass of a dispatch, and a number whose meaning is the table's. */
struct key {
	uint64_t dispatch_id, grid_size, workgroup_size, name, gpu, detail;
};

static ssize_t number_of(struct pk_kernel_passes *passes, const char *text)
{
	return pk_names_add(&passes->texts, text, strlen(text));
}

static ssize_t number_of_counters(struct pk_kernel_passes *passes, const struct pk_kernel *kernel)
{
	struct pk_buf *list = &passes->scratch;

	list->len = 0;
	for (size_t i = 0; i < kernel->counter_count; i++)
		pk_buf_add(list, kernel->counters[2 * i], strlen(kernel->counters[2 * i]) + 1);
	return list->failed ? -ENOMEM : pk_names_add(&passes->texts, list->data, list->len);
}

/* What is kept for the key, which starts as 0; or NULL. */
static size_t *value_of(struct pk_names *keys, size_t **values, size_t *capacity,
			const struct key *key)
{
	ssize_t number;

	if (pk_grow(values, capacity, keys->count + 1, sizeof(**values)) < 0)
		return NULL;
	(*values)[keys->count] = 0;
	number = pk_names_add(keys, key, sizeof(*key));
	return number < 0 ? NULL : &(*values)[number];
}

/* The same counters again are no further pass, but another process's dispatch with the same id. */
static int link_to_dispatch(struct pk_kernel_passes *passes, const struct pk_kernel *kernel,
			    struct pk_held_pass *pass)
{
	ssize_t counters = number_of_counters(passes, kernel);
	struct key key = { kernel->dispatch_id, kernel->grid_size, kernel->workgroup_size,
			   pass->name,		pass->gpu,	   (uint64_t)counters };
	size_t *seen = value_of(&passes->sightings, &passes->times_seen, &passes->sighting_capacity,
				&key),
	       *last;

	if (counters < 0 || !seen)
		return -ENOMEM;
	key.detail = ++*seen;
	last = value_of(&passes->dispatches, &passes->last_pass, &passes->dispatch_capacity, &key);
	if (!last)
		return -ENOMEM;
	pass->is_first = !*last;
	if (*last)
		passes->held[*last - 1].later_pass = passes->count;
	*last = passes->count + 1;
	return 0;
}

int pk_kernel_passes_add(struct pk_kernel_passes *passes, const struct pk_kernel_record *record,
			 struct pk_error *err)
{
	const struct pk_kernel *kernel = &record->kernel;
	struct pk_spooled *records = &passes->records;
	ssize_t name = number_of(passes, kernel->name), gpu = number_of(passes, kernel->gpu);
	ssize_t guid = number_of(passes, kernel->guid);
	struct pk_held_pass pass = { .offset = records->size + records->tail.len,
				     .counter_bytes = (uint32_t)record->counter_text.len,
				     .name = (uint32_t)name,
				     .gpu = (uint32_t)gpu,
				     .guid = (uint32_t)guid };

	if (name < 0 || gpu < 0 || guid < 0 ||
	    PK_GROW(passes->held, passes->capacity, passes->count + 1) < 0 ||
	    link_to_dispatch(passes, kernel, &pass) < 0)
		return pk_fail_nomem(err);
	if (!passes->count)
		pk_spool_init(&passes->spool, UINT64_MAX);
	passes->held[passes->count++] = pass;
	pk_buf_add(&records->tail, kernel, sizeof(*kernel));
	pk_buf_add(&records->tail, record->counter_text.data, record->counter_text.len);
	return pk_spooled_spill(records, &passes->spool, err);
}

static int append_counters(struct pk_kernel_passes *passes, const struct pk_held_pass *pass,
			   struct pk_kernel_record *record, struct pk_error *err)
{
	struct pk_buf *bytes = &passes->scratch;
	size_t size = sizeof(record->kernel) + pass->counter_bytes;
	struct pk_kernel kernel;
	int r;

	bytes->len = 0;
	if (!pk_buf_reserve(bytes, size))
		return pk_fail_nomem(err);
	r = pk_spooled_read(&passes->records, &passes->spool, bytes->data, size, pass->offset, err);
	if (r < 0)
		return r;
	memcpy(&kernel, bytes->data, sizeof(kernel));
	if (pass->is_first)
		record->kernel = kernel;
	else
		record->kernel.counter_count += kernel.counter_count;
	r = pk_kernel_record_admit_counters(record, pass->counter_bytes, err);
	if (r == 0)
		pk_buf_add(&record->counter_text, bytes->data + sizeof(kernel),
			   pass->counter_bytes);
	return r;
}

int pk_kernel_passes_take(struct pk_kernel_passes *passes, struct pk_kernel_record *record,
			  struct pk_error *err)
{
	const struct pk_held_pass *pass;
	int r;

	while (passes->next < passes->count && !passes->held[passes->next].is_first)
		passes->next++;
	if (passes->next == passes->count)
		return 0;
	pass = &passes->held[passes->next++];
	pk_kernel_record_begin(record, NULL, 0);
	pk_buf_puts(&record->name, pk_names_get(&passes->texts, pass->name, NULL));
	pk_buf_puts(&record->gpu, pk_names_get(&passes->texts, pass->gpu, NULL));
	pk_buf_puts(&record->guid, pk_names_get(&passes->texts, pass->guid, NULL));
	r = pk_spooled_finish(&passes->records, &passes->spool, err);
	for (; r == 0 && pass; pass = pass->later_pass ? &passes->held[pass->later_pass] : NULL)
		r = append_counters(passes, pass, record, err);
	if (record->name.failed || record->gpu.failed || record->guid.failed ||
	    record->counter_text.failed)
		return pk_fail_nomem(err);
	return r < 0 ? r : 1;
}

void pk_kernel_passes_free(struct pk_kernel_passes *passes)
{
	if (passes->count)
		pk_spool_close(&passes->spool);
	pk_spooled_free(&passes->records);
	pk_names_free(&passes->texts);
	pk_names_free(&passes->sightings);
	pk_names_free(&passes->dispatches);
	pk_buf_free(&passes->scratch);
	free(passes->held);
	free(passes->times_seen);
	free(passes->last_pass);
}
