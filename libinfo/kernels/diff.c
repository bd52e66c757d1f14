/* SPDX-License-Identifier: MIT */
/* Compares a run's dispatches with those of a golden log. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/names.h"
#include "common/options.h"
#include "common/text.h"
#include "libinfo/kernels/fields.h"
#include "libinfo/lines.h"

/* More than this many of one kind would bury the others. */
#define MAX_DESCRIBED 20

enum kind {
	COUNT,
	ORDER,
	MISSING,
	EXTRA,
	TIME,
	KINDS
};

struct step {
	size_t name;
	uint64_t line;
};

struct tally {
	uint64_t expected, actual;
};

struct pk_kernel_diff {
	struct pk_hooks hooks;
	bool unordered;
	struct pk_names names;
	struct tally *tallies; /* by the name's number */
	size_t tallies_capacity;
	struct step *golden;
	size_t golden_capacity;
	/* Dispatches without times are wrong only if others have them, which the end shows. */
	uint64_t untimed;
	struct pk_error first_untimed;
	struct pk_kernel_diff_summary summary;
	struct pk_kernel_difference described[KINDS][MAX_DESCRIBED];
	size_t described_count[KINDS];
};

void pk_kernel_diff_free(struct pk_kernel_diff *diff)
{
	if (!diff)
		return;
	for (int kind = 0; kind < KINDS; kind++)
		for (size_t i = 0; i < diff->described_count[kind]; i++)
			free((char *)diff->described[kind][i].message);
	pk_names_free(&diff->names);
	free(diff->tallies);
	free(diff->golden);
	free(diff);
}

/* Takes message, which is NULL if memory ran out. */
static int differ(struct pk_kernel_diff *diff, enum kind kind, char *message, struct pk_error *err)
{
	static const char names[KINDS][8] = { "count", "order", "missing", "extra", "time" };

	if (!message)
		return pk_fail_nomem(err);
	diff->summary.differences++;
	if (diff->described_count[kind] == MAX_DESCRIBED)
		free(message);
	else
		diff->described[kind][diff->described_count[kind]++] =
			(struct pk_kernel_difference){ names[kind], message };
	return 0;
}

static ssize_t number_name(struct pk_kernel_diff *diff, const char *name)
{
	size_t count = diff->names.count;

	if (PK_GROW(diff->tallies, diff->tallies_capacity, count + 1) < 0)
		return -ENOMEM;
	diff->tallies[count] = (struct tally){ 0 };
	return pk_names_add(&diff->names, name, pk_kernel_name_length(name));
}

static int read_golden(struct pk_kernel_diff *diff, struct pk_kernels *golden, struct pk_error *err)
{
	const struct pk_kernel *kernel;
	int r;

	while ((r = pk_kernels_next(golden, &kernel, err)) > 0) {
		ssize_t name = number_name(diff, kernel->name);
		size_t at = diff->summary.expected++;

		if (name < 0)
			return pk_fail_nomem(err);
		diff->tallies[name].expected++;
		if (at % 4096 == 0 && pk_progress(&diff->hooks, "reading", at, 0, err) < 0)
			return -ECANCELED;
		if (diff->unordered)
			continue;
		if (PK_GROW(diff->golden, diff->golden_capacity, at + 1) < 0)
			return pk_fail_nomem(err);
		diff->golden[at] = (struct step){ (size_t)name, kernel->line };
	}
	return r;
}

int pk_kernel_diff_open(struct pk_kernels *golden, const struct pk_kernel_diff_opts *opts,
			struct pk_kernel_diff **out, struct pk_error *err)
{
	struct pk_kernel_diff_opts ours;
	struct pk_kernel_diff *diff;
	int r = pk_options_copy(&ours, sizeof(ours), opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	if (ours.flags & ~(unsigned)PK_KERNEL_DIFF_UNORDERED)
		return pk_fail(err, -EINVAL, "unknown flags");
	diff = calloc(1, sizeof(*diff));
	if (!diff)
		return pk_fail_nomem(err);
	diff->hooks = (struct pk_hooks){ ours.warn, ours.progress, ours.user, NULL };
	diff->unordered = ours.flags & PK_KERNEL_DIFF_UNORDERED;
	r = read_golden(diff, golden, err);
	if (r < 0)
		pk_kernel_diff_free(diff);
	else
		*out = diff;
	return r;
}

/* Only the first mismatch is told: after one missing dispatch, all that follow are out of place. */
static int check_order(struct pk_kernel_diff *diff, const struct pk_kernel *kernel, size_t name,
		       struct pk_error *err)
{
	uint64_t position = diff->summary.actual;
	const struct step *step;

	if (diff->unordered || diff->described_count[ORDER] || position > diff->summary.expected)
		return 0;
	step = &diff->golden[position - 1];
	if (step->name == name)
		return 0;
	return differ(diff, ORDER,
		      pk_format("dispatch %" PRIu64 " is '%s' (%s: line %" PRIu64
				"), but the golden log has '%s' (line %" PRIu64 ")",
				position, pk_names_get(&diff->names, name, NULL), kernel->log,
				kernel->line, pk_names_get(&diff->names, step->name, NULL),
				step->line),
		      err);
}

static int check_times(struct pk_kernel_diff *diff, const struct pk_kernel *kernel,
		       struct pk_error *err)
{
	struct pk_error why;
	uint64_t ns;
	int r = pk_kernel_duration(kernel, &ns, &why);

	if (r == 0 && ns > 0)
		return 0;
	if (r == 0) {
		pk_error_set(&why, 0, 0, -1, "the dispatch ends at %" PRIu64 ", when it starts",
			     kernel->end_ns);
		pk_info_blame_line(kernel->log, kernel->line, 0, &why);
	} else if (!((kernel->present | kernel->rounded) & BOTH_TIMES)) {
		if (!diff->untimed++)
			diff->first_untimed = why;
		return 0;
	}
	return differ(diff, TIME, pk_format("%s ('%s')", why.message, kernel->name), err);
}

int pk_kernel_diff_add(struct pk_kernel_diff *diff, const struct pk_kernel *kernel,
		       struct pk_error *err)
{
	ssize_t name = number_name(diff, kernel->name);
	int r;

	if (name < 0)
		return pk_fail_nomem(err);
	diff->tallies[name].actual++;
	diff->summary.actual++;
	r = check_order(diff, kernel, (size_t)name, err);
	return r < 0 ? r : check_times(diff, kernel, err);
}

static int compare_tallies(struct pk_kernel_diff *diff, struct pk_error *err)
{
	int r = 0;

	for (size_t name = 0; r == 0 && name < diff->names.count; name++) {
		const struct tally *tally = &diff->tallies[name];

		if (tally->expected != tally->actual)
			r = differ(diff, tally->actual < tally->expected ? MISSING : EXTRA,
				   pk_format("expected %" PRIu64 ", got %" PRIu64 " of '%s'",
					     tally->expected, tally->actual,
					     pk_names_get(&diff->names, name, NULL)),
				   err);
	}
	return r;
}

int pk_kernel_diff_finish(struct pk_kernel_diff *diff,
			  const struct pk_kernel_diff_summary **summary, struct pk_error *err)
{
	uint64_t expected = diff->summary.expected, actual = diff->summary.actual;
	int r = compare_tallies(diff, err);

	if (r == 0 && expected != actual)
		r = differ(diff, COUNT,
			   pk_format("expected %" PRIu64 " dispatch%s, got %" PRIu64, expected,
				     expected == 1 ? "" : "es", actual),
			   err);
	if (r == 0 && diff->untimed && diff->untimed < actual)
		r = differ(diff, TIME,
			   pk_format("%s (%" PRIu64 " in all)", diff->first_untimed.message,
				     diff->untimed),
			   err);
	else if (r == 0 && diff->untimed)
		pk_warn(&diff->hooks, "the run has no times, so only its names were checked");
	*summary = r < 0 ? NULL : &diff->summary;
	return r;
}

const struct pk_kernel_difference *pk_kernel_diff_get(const struct pk_kernel_diff *diff,
						      size_t index)
{
	for (int kind = 0; kind < KINDS; kind++) {
		if (index < diff->described_count[kind])
			return &diff->described[kind][index];
		index -= diff->described_count[kind];
	}
	return NULL;
}
