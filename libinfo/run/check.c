/* SPDX-License-Identifier: MIT */
/* Tells whether a run's folder is whole and its clocks can be trusted. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/text.h"
#include "libinfo/run/anchors.h"

/* Reading the two clocks is no single step, and whole runs differ by several hundred us. */
#define USUAL_OFFSET_ERROR_NS 1000000

struct check {
	struct pk_run *run;
	struct pk_error why; /* the latest failure of any step */
	int errors;
	bool out_of_memory;
};

/* Takes message. */
static void add(struct check *check, enum pk_run_severity severity, const char *kind, char *message)
{
	struct pk_run *run = check->run;

	if (!message ||
	    PK_GROW(run->findings, run->findings_capacity, run->finding_count + 1) < 0) {
		check->out_of_memory = true;
		free(message);
		return;
	}
	run->findings[run->finding_count++] = (struct pk_run_finding){ severity, kind, message };
	check->errors += severity == PK_RUN_ERROR;
}

/* Turns a step's failure into a finding, once: several steps may need the same file. */
static void report(struct check *check, int r, enum pk_run_severity severity, const char *kind)
{
	const struct pk_run *run = check->run;

	check->out_of_memory |= r == -ENOMEM;
	if (r >= 0 || r == -ENOMEM)
		return;
	for (size_t i = 0; i < run->finding_count; i++)
		if (strcmp(run->findings[i].message, check->why.message) == 0)
			return;
	add(check, severity, kind, strdup(check->why.message));
}

static void check_anchors(struct check *check)
{
	struct pk_run *run = check->run;

	/* The files first, as a conversion stops at the first that it lacks. */
	for (int kind = FILE_START; kind < (run->device ? FILE_KINDS : FILE_DEVICE_LOG); kind++)
		if (kind != FILE_END)
			report(check, pk_run_need_file(run, kind, &check->why), PK_RUN_ERROR,
			       "anchor");
	for (int id = run->device ? PK_CLOCK_DEVICE_COUNT : PK_CLOCK_HOST_COUNT; id < PK_CLOCK_UNIX;
	     id++) {
		struct pk_clock *clock;

		report(check, pk_clock_open(run, id, PK_CLOCK_UNIX, NULL, &clock, &check->why),
		       PK_RUN_ERROR, "anchor");
		pk_clock_free(clock);
	}
}

static void check_files(struct check *check)
{
	const struct pk_run *run = check->run;
	int r = pk_run_need_file(run, FILE_END, &check->why);

	report(check, r, PK_RUN_WARNING, r == -ENODATA ? "interrupted" : "file");
	report(check, pk_run_need_file(run, FILE_SAMPLE, &check->why), PK_RUN_WARNING, "file");
	for (const struct pk_run_file *file = run->files; file < run->files + FILE_KINDS; file++)
		if (file->doubt && !file->failure.code)
			add(check, PK_RUN_WARNING, "file",
			    pk_format("%s: %s", file->path, file->doubt));
}

static void check_version(struct check *check)
{
	struct pk_run *run = check->run;
	int64_t matched;
	int r = pk_run_get_integer(run, "version_matched", &matched, &check->why);

	if (r == 0 && !matched) {
		r = pk_run_read_text(run, "info.version", &check->why);
		if (r == 0)
			r = pk_run_refuse_value(run, "info.version",
						"1.0, so the files may mean something else",
						&check->why);
	}
	report(check, r, PK_RUN_WARNING, "version");
}

static bool is_already_reported(const struct pk_run *run, const char *path)
{
	for (const struct pk_run_file *file = run->files; file < run->files + FILE_KINDS; file++)
		if (strcmp(file->path, path) == 0)
			return file->failure.code ||
			       (file->doubt && file != &run->files[FILE_INFO]);
	return false;
}

static void check_size(struct check *check, const char *path)
{
	uint64_t stated = 0;
	struct stat st;
	int r = pk_run_done_size(check->run->packed, path, &stated, &check->why);

	if (r == 0 && pk_store_stat(check->run->packed, path, &st) < 0)
		r = pk_fail_errno(&check->why, "%s, which has a .done file", path);
	else if (r == 0 && (uint64_t)st.st_size != stated)
		r = pk_fail(&check->why, -EBADMSG,
			    "%s: it has %" PRIu64 " bytes, but its .done file states %" PRIu64,
			    path, (uint64_t)st.st_size, stated);
	if (r == -ENOMEM)
		check->out_of_memory = true;
	else if (r < 0)
		add(check, PK_RUN_WARNING, "size", strdup(check->why.message));
}

/* Returns 0 or -ECANCELED. */
static int check_sizes(struct check *check, const char *folder, struct pk_error *err)
{
	struct pk_dir listing;
	int r = pk_store_list(check->run->packed, folder, &listing, &check->why);

	report(check, r == -ENOENT ? 0 : r, PK_RUN_WARNING, "file");
	r = 0;
	for (size_t i = 0; r == 0 && i < listing.count; i++) {
		const char *name = listing.entries[i]->d_name;
		char *path;

		if (!pk_ends_with(name, ".done") || name[0] == '.' ||
		    ((check->run->flags & PK_RUN_SKIP_SLICES) && strstr(name, ".slice_")))
			continue;
		path = pk_store_join(check->run->packed, folder, name);
		check->out_of_memory |= !path;
		if (path) {
			path[strlen(path) - strlen(".done")] = '\0';
			if (!is_already_reported(check->run, path))
				check_size(check, path);
		}
		free(path);
		r = pk_progress(&check->run->hooks, "checking", i, listing.count, err);
	}
	pk_dir_free(&listing);
	return r;
}

static void check_offset(struct check *check, const char *key, const char *kind, const char *what)
{
	char us[PK_INFO_NUMBER_SIZE];
	int64_t ns;
	int r = pk_run_get_integer(check->run, key, &ns, NULL);
	bool large = ns > USUAL_OFFSET_ERROR_NS || ns < -USUAL_OFFSET_ERROR_NS;

	/* What keeps it from being known is a finding of its own. */
	check->out_of_memory |= r == -ENOMEM;
	if (r < 0)
		return;
	*pk_info_decimal_format(us, ns, '.') = '\0';
	add(check, large ? PK_RUN_WARNING : PK_RUN_NOTE, kind,
	    pk_format("%s: the Unix time offset %s by %s us%s", check->run->path, what, us,
		      large ? "; Unix times are uncertain by as much" : ""));
}

int pk_run_check(struct pk_run *run, struct pk_error *err)
{
	struct check check = { .run = run };
	char *data = pk_store_join(run->packed, run->path, "data");
	int r;

	if (!data)
		return pk_fail_nomem(err);
	pk_run_clear_findings(run);
	check_anchors(&check);
	check_files(&check);
	check_version(&check);
	r = check_sizes(&check, run->path, err);
	if (r == 0)
		r = check_sizes(&check, data, err);
	free(data);
	if (r < 0)
		return r;
	check_offset(&check, "offset_gap_ns", "offset-gap", "differs from the host's");
	check_offset(&check, "offset_shift_ns", "offset-shift", "moved from start to end");
	return check.out_of_memory ? pk_fail_nomem(err) : check.errors;
}

const struct pk_run_finding *pk_run_get_finding(const struct pk_run *run, size_t index)
{
	return index < run->finding_count ? &run->findings[index] : NULL;
}
