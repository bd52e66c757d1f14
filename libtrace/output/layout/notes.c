/* SPDX-License-Identifier: MIT */
#include "libtrace/output/layout/notes.h"

#include <stdlib.h>

#include "libtrace/io/bounds.h"

struct filing {
	struct pk_notes *notes;
	const struct pk_source *source;
	struct pk_spool *spool;
	size_t block; /* the first whose first note is not yet known */
	uint64_t count;
};

static void pass_blocks(struct filing *filing, uint64_t mark)
{
	const struct pk_source *source = filing->source;

	while (filing->block < source->block_count &&
	       source->blocks[filing->block].first_mark <= mark)
		filing->notes->firsts[filing->block++] = filing->count;
}

static int file_note(void *context, const struct pk_item *item, struct pk_error *err)
{
	const struct pk_note note = { item->key & (UINT64_MAX >> 8), item->precedence, item->mark };
	struct filing *filing = context;

	pass_blocks(filing, item->key);
	filing->count++;
	pk_buf_add(&filing->notes->all.tail, &note, sizeof(note));
	return pk_spooled_spill(&filing->notes->all, filing->spool, err);
}

int pk_notes_file(struct pk_notes *notes, struct pk_sorter *added, const struct pk_source *source,
		  struct pk_error *err)
{
	struct filing filing = { notes, source, .spool = added->env->spool };
	int r;

	notes->firsts = calloc(source->block_count + 1, sizeof(*notes->firsts));
	if (!notes->firsts)
		return pk_fail_nomem(err);
	r = pk_sorter_sweep(added, file_note, &filing, err);
	pass_blocks(&filing, PK_NO_MARK);
	notes->firsts[filing.block] = filing.count;
	return r < 0 ? r : pk_spooled_finish(&notes->all, filing.spool, err);
}

int pk_notes_load(const struct pk_notes *notes, const struct pk_env *env, size_t block,
		  struct pk_buf *out, struct pk_error *err)
{
	size_t size = pk_notes_count(notes, block) * sizeof(struct pk_note);
	char *to = pk_buf_reserve(out, size);

	if (!to)
		return pk_fail_nomem(err);
	out->len += size;
	return size ? pk_spooled_read(&notes->all, env->spool, to, size,
				      notes->firsts[block] * sizeof(struct pk_note), err)
		    : 0;
}

void pk_notes_free(struct pk_notes *notes)
{
	free(notes->firsts);
	pk_spooled_free(&notes->all);
}

int pk_check_further_tracks(const struct pk_source *source, size_t count, struct pk_error *err)
{
	if (count > PK_MAX_TRACKS)
		return pk_fail(err, -E2BIG,
			       "%s: its overlapping slices pass the limit of %d tracks",
			       source->path, PK_MAX_TRACKS);
	return 0;
}
