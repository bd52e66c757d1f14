/* SPDX-License-Identifier: MIT */
#include "libtrace/model/event_reader.h"

#include <stdlib.h>

static int list_texts(struct pk_event_reader *reader)
{
	const char *text = (const char *)(reader->details + reader->block->detail_count);
	const char *end = text + reader->block->texts_len;

	for (reader->text_count = 0; text < end;
	     text += reader->texts[reader->text_count++].len + 1) {
		if (PK_GROW(reader->texts, reader->text_capacity, reader->text_count + 1) < 0)
			return -ENOMEM;
		reader->texts[reader->text_count] = pk_span_of(text);
	}
	return 0;
}

int pk_event_reader_load(struct pk_event_reader *reader, const struct pk_env *env,
			 const struct pk_source *source, size_t block, struct pk_error *err)
{
	const struct pk_block *found = &source->blocks[block];
	size_t count = found->mark_count, size = sizeof(*reader->records);
	size_t len =
		count * size + found->detail_count * sizeof(*reader->details) + found->texts_len;
	int r;

	reader->block = found;
	if (PK_GROW(reader->marks, reader->mark_capacity, count) < 0 ||
	    PK_GROW(reader->records, reader->record_capacity, len / size + 1) < 0)
		return pk_fail_nomem(err);
	reader->details = (const void *)(reader->records + count);
	r = pk_load_marks(env, source, found, reader->marks, 0, err);
	if (r == 0)
		r = pk_load_block_part(
			env,
			(struct pk_block_part){ found, reader->records, size, len - count * size },
			found->records_offset, err);
	return r == 0 && list_texts(reader) < 0 ? pk_fail_nomem(err) : r;
}

void pk_event_reader_free(struct pk_event_reader *reader)
{
	free(reader->marks);
	free(reader->records);
	free(reader->texts);
}
