/* SPDX-License-Identifier: MIT */
/* The reader of dispatch logs: it finds each record's lines and hands them to their dialect. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/options.h"
#include "libinfo/kernels/dialect_ascend.h"
#include "libinfo/kernels/dialect_csv.h"
#include "libinfo/kernels/dialect_text.h"
#include "libinfo/kernels/launch.h"
#include "libinfo/kernels/other_logs.h"
#include "libinfo/kernels/passes.h"
#include "libinfo/kernels/reader.h"
#include "libinfo/kernels/timeline.h"
#include "libinfo/lines.h"

/* An indented trace describes its devices before its first event. */
#define LINES_OF_TRACE_HEAD 4096

struct pk_kernels {
	char *name;
	struct pk_hooks hooks;
	unsigned flags;
	int own_fd; /* -1 if the descriptor is the caller's */
	pid_t application;
	struct pk_info_lines lines;
	struct pk_kernel_csv csv;
	struct pk_ascend_csv ascend;
	struct pk_kernel_record record;
	struct pk_kernel_passes passes;
	struct pk_other_logs others;
	struct pk_kernel_timeline timeline;
	bool has_ended;
	bool is_binary; /* by what came before any sign of a profiler */
	bool told_of_rounding, told_of_odd_counter;
	struct pk_error failure; /* the one that ended the reading */
};

void pk_kernels_free(struct pk_kernels *log)
{
	if (!log)
		return;
	/* Only read from, so a failed close loses nothing. */
	if (log->own_fd >= 0)
		close(log->own_fd);
	pk_info_application_stop(log->application);
	pk_info_lines_free(&log->lines);
	pk_kernel_csv_free(&log->csv);
	pk_ascend_csv_free(&log->ascend);
	pk_kernel_record_free(&log->record);
	pk_kernel_passes_free(&log->passes);
	pk_other_logs_free(&log->others);
	pk_kernel_timeline_free(&log->timeline);
	free(log->name);
	free(log);
}

static int blame(const struct pk_kernels *log, uint64_t line, int r, struct pk_error *err)
{
	return r == -EBADMSG || r == -E2BIG ? pk_info_blame_line(log->name, line, r, err) : r;
}

bool pk_kernels_is_ascend(const struct pk_kernels *log)
{
	return log->ascend.separator;
}

/* It spares a long search, and keeps a trace from counting as a log without dispatches. */
static bool is_line_of_trace(struct pk_span line)
{
	return pk_span_find(line, "\"traceEvents\"") || pk_span_find(line, "\"ph\":") ||
	       pk_span_find(line, "\"rocprofiler-sdk-tool\"");
}

/* Databases, protobuf and packed data have control bytes that no program prints. */
static bool has_binary_byte(struct pk_span line)
{
	for (size_t i = 0; i < line.len; i++) {
		unsigned char byte = line.at[i];

		if (byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033'))
			return true;
	}
	return false;
}

static int read_header(struct pk_kernels *log, struct pk_span line, struct pk_error *err)
{
	int r = pk_kernel_csv_read_header(&log->csv, line, err);

	if (r == 0 && (log->flags & PK_KERNELS_ASCEND))
		r = pk_ascend_csv_read_header(&log->ascend, line, err);
	return r;
}

/* Returns 1 at the first line that only a profiler writes, or 0 at the end. */
static int find_profiler(struct pk_kernels *log, struct pk_error *err)
{
	struct pk_info_lines *lines = &log->lines;
	int r;

	while ((r = pk_info_lines_next(lines, err)) > 0) {
		if (pk_kernel_text_starts(lines->line) || pk_kernel_text_is_banner(lines->line)) {
			pk_info_lines_unread(lines);
			return 1;
		}
		if (lines->number <= LINES_OF_TRACE_HEAD && is_line_of_trace(lines->line))
			return pk_fail(err, -ENOMSG, "%s: not a dispatch log: it is a JSON trace",
				       log->name);
		if ((log->flags & PK_KERNELS_ANY_TEXT) && !log->is_binary)
			log->is_binary = has_binary_byte(lines->line);
		r = read_header(log, lines->line, err);
		if (r != 0)
			return blame(log, lines->number, r, err);
	}
	return r;
}

static int recognise(struct pk_kernels *log, struct pk_error *err)
{
	int r = find_profiler(log, err);
	const char *cause = log->lines.number ? "it has no dispatch record, no CSV header with a "
						"kernel name column and no profiler's banner"
					      : "it is empty";

	if (r > 0)
		return 0;
	if (log->is_binary) {
		cause = "it is not text";
	} else if (log->flags & PK_KERNELS_ANY_TEXT) {
		if (r == 0 && log->lines.number)
			pk_warn(&log->hooks, "%s counts as no dispatches: %s", log->name, cause);
		return r;
	}
	if (r == 0)
		return pk_fail(err, -ENOMSG, "%s: not a dispatch log: %s", log->name, cause);
	if (r != -EILSEQ && r != -E2BIG)
		return r;
	if (err)
		err->code = -ENOMSG;
	return -ENOMSG;
}

static int create(const char *name, const struct pk_kernels_opts *opts, struct pk_kernels **out,
		  struct pk_error *err)
{
	struct pk_kernels_opts ours;
	struct pk_kernels *log;
	int r = pk_options_copy(&ours, sizeof(ours), opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	if (!name || (ours.flags & ~(unsigned)(PK_KERNELS_ANY_TEXT | PK_KERNELS_ASCEND)))
		return pk_fail(err, -EINVAL, "%s", name ? "unknown flags" : "the log has no name");
	*out = log = calloc(1, sizeof(*log));
	if (!log)
		return pk_fail_nomem(err);
	log->hooks = (struct pk_hooks){ ours.warn, ours.progress, ours.user, NULL };
	log->flags = ours.flags;
	log->own_fd = -1;
	log->name = strdup(name);
	return log->name ? 0 : pk_fail_nomem(err);
}

/* Ends each way of opening. fd is negative if an earlier step failed with that code. */
static int start_reading(struct pk_kernels **log, int fd, struct pk_error *err)
{
	int r = fd;

	if (fd >= 0) {
		pk_info_lines_init(&(*log)->lines, fd, (*log)->name, &(*log)->hooks);
		r = (*log)->application ? 0 : recognise(*log, err);
	}
	if (r < 0) {
		pk_kernels_free(*log);
		*log = NULL;
	}
	return r;
}

int pk_kernels_open(const char *path, const struct pk_kernels_opts *opts, struct pk_kernels **out,
		    struct pk_error *err)
{
	int r = create(path, opts, out, err);

	if (r >= 0) {
		r = (*out)->own_fd = open(path, O_RDONLY | O_CLOEXEC);
		if (r < 0)
			r = pk_fail_errno(err, "%s", path);
	}
	return start_reading(out, r, err);
}

int pk_kernels_open_fd(int fd, const char *name, const struct pk_kernels_opts *opts,
		       struct pk_kernels **out, struct pk_error *err)
{
	int r = create(name, opts, out, err);

	if (r >= 0)
		r = fd >= 0 ? fd : pk_fail(err, -EINVAL, "%s: not an open file", name);
	return start_reading(out, r, err);
}

int pk_kernels_open_command(const char *const *argv, const char *const *env,
			    const struct pk_kernels_opts *opts, struct pk_kernels **out,
			    struct pk_error *err)
{
	int r = create(argv ? argv[0] : NULL, opts, out, err);

	if (r >= 0)
		r = (*out)->own_fd =
			pk_info_application_start(argv, env, &(*out)->application, err);
	return start_reading(out, r, err);
}

/* Takes the lines after a record for as long as they are its counters. */
static int read_counter_lines(struct pk_kernels *log, bool csv, struct pk_error *err)
{
	struct pk_info_lines *lines = &log->lines;
	int r;

	while ((r = pk_info_lines_next(lines, err)) > 0) {
		r = csv ? pk_kernel_csv_read_counter(&log->csv, &log->record, lines->line, err)
			: pk_kernel_text_read_counters(&log->record, lines->line, err);
		if (r == 0)
			pk_info_lines_unread(lines);
		if (r <= 0)
			return blame(log, lines->number, r, err);
	}
	return r;
}

/* Reads the record that starts in this line. Returns 1, or 0 if there is none or it must wait. */
static int read_record(struct pk_kernels *log, struct pk_error *err)
{
	struct pk_span line = log->lines.line;
	uint64_t number = log->lines.number;
	bool csv = log->csv.separator, more_lines;
	int r = 0;

	pk_kernel_record_begin(&log->record, log->name, number);
	if (pk_kernels_is_ascend(log))
		return blame(log, number, pk_ascend_csv_read(&log->ascend, &log->record, line, err),
			     err);
	if (csv)
		r = pk_kernel_csv_read(&log->csv, &log->record, line, err);
	if (r > 0) {
		more_lines = pk_kernel_csv_has_counter_rows(&log->csv);
	} else if ((r == 0 || r == -EBADMSG) && pk_kernel_text_starts(line)) {
		csv = false;
		pk_kernel_record_begin(&log->record, log->name, number);
		r = pk_kernel_text_read(&log->record, line, err);
		more_lines = r > 0;
	} else {
		r = csv ? r : pk_kernel_csv_read_header(&log->csv, line, err);
		return blame(log, number, PK_MIN(r, 0), err);
	}
	if (r < 0)
		return blame(log, number, r, err);
	r = more_lines ? read_counter_lines(log, csv, err) : 0;
	if (r >= 0)
		r = blame(log, number, pk_kernel_record_finish(&log->record, err), err);
	if (r > 0 && csv && pk_kernel_csv_has_passes(&log->csv))
		r = pk_kernel_passes_add(&log->passes, &log->record, err);
	return r;
}

static void tell_of_rounding(struct pk_kernels *log)
{
	const struct pk_kernel *kernel = &log->record.kernel;
	struct pk_error what;

	pk_error_set(
		&what, 0, 0, -1,
		"a spreadsheet rounded %s, as in %s; they are left out, so use the file that the profiler wrote",
		kernel->rounded & BOTH_TIMES ? "the times" : "some numbers",
		log->record.rounded_example);
	pk_info_blame_line(log->name, kernel->line, 0, &what);
	pk_warn_error(&log->hooks, &what);
	log->told_of_rounding = true;
}

static void tell_of_odd_counter(struct pk_kernels *log)
{
	struct pk_error what;

	pk_error_set(&what, 0, 0, -1, "%s, not a plain number; such counter values are left out",
		     log->record.odd_counter);
	pk_info_blame_line(log->name, log->record.odd_counter_line, 0, &what);
	pk_warn_error(&log->hooks, &what);
	log->told_of_odd_counter = true;
}

static int find_record(struct pk_kernels *log, struct pk_error *err)
{
	int r = 0;

	while (!log->has_ended && (r = pk_info_lines_next(&log->lines, err)) > 0) {
		r = read_record(log, err);
		if (r != 0)
			return r;
	}
	if (r < 0)
		return r;
	log->has_ended = true;
	r = pk_kernel_passes_take(&log->passes, &log->record, err);
	if (r > 0)
		return pk_kernel_record_finish(&log->record, err);
	r = blame(log, log->record.kernel.line, r, err);
	if (r == 0 && log->application)
		r = pk_info_application_wait(&log->application, log->name, &log->hooks, err);
	return r;
}

int pk_kernels_add_counters(struct pk_kernels *log, const char *path, struct pk_error *err)
{
	const struct pk_kernels_opts opts = { sizeof(opts), log->hooks.warn, log->hooks.progress,
					      log->hooks.user, 0 };
	const struct pk_kernel *kernel;
	struct pk_kernels *other;
	struct pk_error what;
	int r = pk_kernels_open(path, &opts, &other, &what);

	while (r >= 0 && (r = pk_kernels_next(other, &kernel, &what)) != 0) {
		if (r == -EBADMSG)
			pk_warn_error(&log->hooks, &what);
		r = r > 0 ? pk_other_logs_add(&log->others, kernel, &what) : r == -EBADMSG ? 0 : r;
	}
	log->others.log++;
	pk_kernels_free(other);
	if (r < 0 && err)
		*err = what;
	return r;
}

int pk_kernels_next(struct pk_kernels *log, const struct pk_kernel **kernel, struct pk_error *err)
{
	int r = log->failure.code ? log->failure.code : find_record(log, &log->failure);

	if (r > 0 && log->others.count)
		r = pk_other_logs_join(&log->others, &log->record, &log->failure);
	*kernel = r > 0 ? &log->record.kernel : NULL;
	if (r > 0 && log->record.kernel.rounded && !log->told_of_rounding)
		tell_of_rounding(log);
	if (r > 0 && log->record.odd_counter_line && !log->told_of_odd_counter)
		tell_of_odd_counter(log);
	if (r < 0 && err)
		*err = log->failure;
	log->failure.code = r < 0 && r != -EBADMSG ? r : 0;
	return r;
}

int pk_kernels_next_slice(struct pk_kernels *log, const struct pk_kernel_slice **slice,
			  struct pk_error *err)
{
	const struct pk_kernel *kernel;
	int r = pk_kernels_next(log, &kernel, err);

	if (r > 0)
		r = pk_kernel_timeline_place(&log->timeline, kernel, err);
	if (r < 0 && err)
		err->code = r;
	*slice = r > 0 ? &log->timeline.slice : NULL;
	return r;
}
