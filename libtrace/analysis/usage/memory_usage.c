/* SPDX-License-Identifier: MIT */
/* How much memory each device holds: its peaks, and for the first ranks its course. */
#include <stdlib.h>

#include "libtrace/analysis/usage/usage.h"
#include "libtrace/classify/classify.h"
#include "libtrace/plan/kept.h"

/* No host has so many. */
#define MOST_DEVICES 256

struct measuring {
	struct pk_pass *pass;
	struct pk_memory_row rows[MOST_DEVICES + 1]; /* the host's first; device is set once used */
};

/* Each point has the peak of its share of the trace's time. */
static int add_point(const struct pk_pass *pass, struct pk_memory_row *row, int64_t time,
		     const struct pk_detail *sample)
{
	struct pk_interval all = pass->trace->found->seen.time;
	int64_t offset = pk_length((struct pk_interval){ all.start, time });
	struct pk_memory_point *point;

	if (!row->points) {
		row->points = malloc(PK_MOST_MEMORY_POINTS * sizeof(*row->points));
		if (!row->points)
			return -ENOMEM;
		for (size_t i = 0; i < PK_MOST_MEMORY_POINTS; i++)
			row->points[i] = (struct pk_memory_point){ 0, -1, -1 };
	}
	point = &row->points[(pk_wide)PK_MIN(offset, pk_length(all)) * (PK_MOST_MEMORY_POINTS - 1) /
			     PK_MAX(pk_length(all), 1)];
	if (sample->bytes > point->allocated_bytes)
		*point = (struct pk_memory_point){ offset, sample->bytes, sample->number };
	return 0;
}

static int take_sample(struct measuring *memory, const struct pk_slice *slice, struct pk_error *err)
{
	struct pk_pass *pass = memory->pass;
	struct pk_memory_row *row;
	struct pk_detail sample;
	int r = pk_timeline_detail(pass->timeline, slice->detail, &sample, err);

	pass->clues.lacks_totals |= sample.bytes < 0;
	if (r < 0 || sample.bytes < 0 || sample.peer >= MOST_DEVICES)
		return r;
	row = &memory->rows[sample.peer + 1];
	if (!row->device)
		*row = (struct pk_memory_row){ pass->rank_index, "", .peak_reserved_bytes = -1 };
	row->peak_allocated_bytes = PK_MAX(row->peak_allocated_bytes, sample.bytes);
	row->peak_reserved_bytes = PK_MAX(row->peak_reserved_bytes, sample.number);
	if (pass->rank_index < PK_MOST_MEMORY_CURVES &&
	    add_point(pass, row, slice->time.start, &sample) < 0)
		return pk_fail_nomem(err);
	return 0;
}

static int take_track(struct measuring *memory, const struct pk_track *track, struct pk_error *err)
{
	int r = 0;

	for (pk_slice_id id = track->first_slice;
	     r == 0 && id < track->first_slice + track->slice_count; id++) {
		struct pk_slice slice;

		r = pk_timeline_slice(memory->pass->timeline, id, &slice, err);
		if (r == 0 && slice.is.kind == PK_MEMORY_SAMPLE &&
		    pk_is_kept(memory->pass->source, slice.mark))
			r = take_sample(memory, &slice, err);
	}
	return r;
}

/* A sample numbers its device, and the source's devices tell what they are called. */
static char *name_device(const struct pk_source *source, int number)
{
	const char *model = source->device_count ? source->devices->name : "";

	if (number < 0)
		return strdup("CPU");
	return pk_format("%s %d", pk_device_kind(model), number);
}

static int share_row(struct pk_pass *pass, struct pk_memory_row *row, int number)
{
	struct pk_usage *usage = pass->usage;
	struct pk_summary *summary = usage->summary;

	for (size_t i = 0; row->points && i < PK_MOST_MEMORY_POINTS; i++)
		if (row->points[i].allocated_bytes >= 0)
			row->points[row->point_count++] = row->points[i];
	row->device = pk_texts_adopt(&summary->texts, name_device(pass->source->found, number));
	if (!row->device ||
	    PK_GROW(summary->memory, usage->memory_capacity, summary->memory_count + 1) < 0)
		return -ENOMEM;
	summary->memory[summary->memory_count++] = *row;
	row->points = NULL;
	return 0;
}

int pk_measure_memory(struct pk_pass *pass, struct pk_error *err)
{
	const struct pk_track *tracks = pass->source->found->tracks;
	struct measuring *memory;
	int r = 0;

	if (!pk_has_kind(pass->clues.kinds, PK_MEMORY_SAMPLE))
		return 0;
	memory = calloc(1, sizeof(*memory));
	if (!memory)
		return pk_fail_nomem(err);
	memory->pass = pass;
	for (size_t i = 0; r == 0 && i < pass->track_count; i++)
		if (pk_has_kind(tracks[pass->tracks[i]].kinds, PK_MEMORY_SAMPLE))
			r = take_track(memory, &tracks[pass->tracks[i]], err);
	pthread_mutex_lock(&pass->usage->lock);
	for (int i = 0; i <= MOST_DEVICES; i++) {
		if (r == 0 && memory->rows[i].device &&
		    share_row(pass, &memory->rows[i], i - 1) < 0)
			r = pk_fail_nomem(err);
		free(memory->rows[i].points);
	}
	pthread_mutex_unlock(&pass->usage->lock);
	free(memory);
	return r;
}

static int by_place(const struct pk_memory_row *left, const struct pk_memory_row *right)
{
	int order = PK_COMPARE(left->rank_index, right->rank_index);

	order = order ? order : PK_COMPARE(*left->device == 'C', *right->device == 'C');
	return order ? order : strverscmp(left->device, right->device);
}

static int by_place_and_peak(const void *a, const void *b)
{
	const struct pk_memory_row *left = a, *right = b;
	int order = by_place(left, right);

	return order ? order : PK_COMPARE(right->peak_allocated_bytes, left->peak_allocated_bytes);
}

/* Of a rank's files, the one with the highest peak gives the course. */
void pk_order_memory(struct pk_summary *summary)
{
	struct pk_memory_row *rows = summary->memory;
	size_t count = 0, curves = 0;

	pk_sort_if_needed(rows, summary->memory_count, sizeof(*rows), by_place_and_peak);
	for (size_t i = 0; i < summary->memory_count; i++) {
		bool repeats = count && by_place(&rows[count - 1], &rows[i]) == 0;

		if (repeats || (rows[i].points && curves++ >= PK_MOST_MEMORY_CURVES)) {
			free(rows[i].points);
			rows[i].points = NULL;
			rows[i].point_count = 0;
		}
		if (repeats)
			rows[count - 1].peak_reserved_bytes = PK_MAX(
				rows[count - 1].peak_reserved_bytes, rows[i].peak_reserved_bytes);
		else
			rows[count++] = rows[i];
	}
	summary->memory_count = count;
}
