/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/streams.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/shared.h"

/* A kernel may start before the one ahead of it has ended, so one or two prove nothing. */
#define FEWEST_COVERED 3
/* A file in the order of the kernels' ends has the long one after those that it covers. */
#define REMEMBERED 8

struct interval {
	uint64_t start, end;
};

struct pk_kernel_stream {
	size_t device;
	uint64_t calls;
	struct interval recent[REMEMBERED];
	struct interval longest;
	size_t name;	  /* of the longest */
	uint64_t covered; /* by the longest */
};

static uint64_t length(struct interval time)
{
	return time.end - time.start;
}

static bool covers(struct interval outer, struct interval inner)
{
	return inner.start > outer.start && inner.end < outer.end;
}

static void add_call(struct pk_kernel_stream *stream, struct interval time, size_t name)
{
	if (length(time) > length(stream->longest)) {
		stream->longest = time;
		stream->name = name;
		stream->covered = 0;
		for (size_t i = 0; i < REMEMBERED; i++)
			stream->covered += covers(time, stream->recent[i]);
	}
	stream->covered += covers(stream->longest, time);
	stream->recent[stream->calls++ % REMEMBERED] = time;
}

static bool key_has_parts(const struct pk_buf *key, const char *const *parts, size_t count)
{
	const char *at = key->data;

	for (size_t i = 0; i < count; at += strlen(at) + 1, i++)
		if (strcmp(at, parts[i]) != 0)
			return false;
	return true;
}

/* The key starts with the log's name and its NUL, so it also serves as that name. */
static ssize_t add_device(struct pk_kernel_streams *streams, const struct pk_kernel *kernel)
{
	const char *const parts[] = { kernel->log ? kernel->log : "",
				      kernel->guid ? kernel->guid : "",
				      kernel->gpu ? kernel->gpu : "" };
	struct pk_buf *key = &streams->key;

	if (key->len && streams->device >= 0 && key_has_parts(key, parts, PK_COUNT(parts)))
		return streams->device;
	key->len = 0;
	for (size_t i = 0; i < PK_COUNT(parts); i++)
		pk_buf_add(key, parts[i], strlen(parts[i]) + 1);
	streams->device =
		key->failed ? -ENOMEM : pk_names_add(&streams->devices, key->data, key->len);
	return streams->device;
}

int pk_kernel_streams_add(struct pk_kernel_streams *streams, const struct pk_kernel *kernel,
			  size_t name)
{
	ssize_t device = add_device(streams, kernel), number;
	const uint64_t key[] = { (uint64_t)device, kernel->track, kernel->stream_id,
				 kernel->queue_id, kernel->pid };
	size_t count = streams->keys.count;

	if (device < 0)
		return -ENOMEM;
	/* A queue, unlike a stream, may run several kernels at once. */
	if (!kernel->track && !pk_kernel_has(kernel, PK_KERNEL_STREAM_ID))
		return 0;
	if (PK_GROW(streams->list, streams->capacity, count + 1) < 0)
		return -ENOMEM;
	number = pk_names_add(&streams->keys, key, sizeof(key));
	if (number < 0)
		return -ENOMEM;
	if ((size_t)number == count)
		streams->list[number] = (struct pk_kernel_stream){ .device = (size_t)device };
	add_call(&streams->list[number], (struct interval){ kernel->start_ns, kernel->end_ns },
		 name);
	return 0;
}

size_t pk_kernel_streams_overruns(const struct pk_kernel_streams *streams,
				  struct pk_kernel_overrun *longest)
{
	size_t count = 0;

	for (size_t i = 0; i < streams->keys.count; i++) {
		const struct pk_kernel_stream *stream = &streams->list[i];

		if (stream->covered < FEWEST_COVERED)
			continue;
		if (!count++ || length(stream->longest) > longest->duration_ns)
			*longest = (struct pk_kernel_overrun){
				pk_names_get(&streams->devices, stream->device, NULL), stream->name,
				length(stream->longest), stream->covered
			};
	}
	return count;
}

void pk_kernel_streams_free(struct pk_kernel_streams *streams)
{
	pk_names_free(&streams->devices);
	pk_names_free(&streams->keys);
	pk_buf_free(&streams->key);
	free(streams->list);
}
