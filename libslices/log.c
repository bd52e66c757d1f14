/* SPDX-License-Identifier: MIT */
#include "libslices/commit.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/io.h"
#include "common/output.h"
#include "common/text.h"
#include "libslices/set.h"

#define TITLE_MARK "title:"
#define TITLE_RULE "===================="

static void add_line(struct pk_buf *report, const char *line)
{
	if (pk_starts_with(line, TITLE_MARK))
		pk_buf_printf(report, TITLE_RULE "%s" TITLE_RULE "\n", line + strlen(TITLE_MARK));
	else
		pk_buf_printf(report, "%s\n", line);
}

/* Control characters are escaped, so that no file name can pass for a line of its own. */
static void add_field(struct pk_buf *report, const char *label, const char *text)
{
	struct pk_buf line = { 0 };

	pk_buf_puts(&line, label);
	for (size_t len; *text; text += PK_MAX(len, 1)) {
		len = pk_printable_length(text);
		if (len)
			pk_buf_add(&line, text, len);
		else
			pk_buf_printf(&line, "\\x%02x", (unsigned char)*text);
	}
	if (line.failed)
		report->failed = true;
	else
		add_line(report, line.data);
	pk_buf_free(&line);
}

void pk_slices_add_record(struct pk_buf *report, const struct pk_slices *set,
			  const struct stream *stream, const char *result)
{
	add_field(report, TITLE_MARK, stream->info.name);
	add_field(report, "source: ", pk_slices_locate(set, stream, "").text);
	add_field(report, "result: ", result);
	pk_buf_printf(report, "slices: %" PRIu64 "\nbytes: %" PRIu64 "\nstate: %s\n",
		      stream->info.slices, stream->info.bytes,
		      pk_slices_state_name(stream->info.state));
	for (size_t i = 0; i < stream->info.problem_count; i++)
		add_field(report, stream->problems[i].fault ? "fault: " : "warning: ",
			  stream->problems[i].message);
}

static int replace(const char *path, const struct pk_buf *report, struct pk_error *err)
{
	struct pk_output out;
	int r = report->failed ? pk_fail_nomem(err) : pk_output_open(&out, path, err);

	if (r < 0)
		return r;
	r = pk_output_write(&out, report->data, report->len, err);
	if (r == 0)
		r = pk_output_commit(&out, err);
	pk_output_discard(&out);
	return r;
}

static int append(int fd, const char *path, const struct pk_buf *report, struct pk_error *err)
{
	struct stat before;
	int r;

	if (fstat(fd, &before) < 0)
		return pk_fail_errno(err, "cannot write %s", path);
	if (pk_write_all(fd, report->data, report->len) == 0)
		return 0;
	r = pk_fail_errno(err, "cannot write %s", path);
	if (S_ISREG(before.st_mode) && ftruncate(fd, before.st_size) < 0)
		pk_error_prefix(err, "a part of a record remains: ");
	return r;
}

int pk_slices_append_report(const char *path, const struct pk_buf *report, struct pk_error *err)
{
	bool is_new;
	int fd, r;

	if (report->failed)
		return pk_fail_nomem(err);
	if (strcmp(path, "-") == 0)
		return replace(path, report, err);
	fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	is_new = fd >= 0;
	if (!is_new && errno == EEXIST)
		fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0)
		return pk_fail_errno(err, "cannot write %s", path);
	r = append(fd, path, report, err);
	if (close(fd) < 0 && r == 0)
		r = pk_fail_errno(err, "cannot write %s", path);
	if (r < 0 && is_new)
		unlink(path);
	return r;
}

int pk_slices_report(const char *path, const char *const *lines, size_t line_count, unsigned flags,
		     struct pk_error *err)
{
	struct pk_buf report = { 0 };
	int r = pk_slices_check_flags(flags, PK_SLICES_REPORT_START, err);

	for (size_t i = 0; r == 0 && i < line_count; i++) {
		if (lines && lines[i])
			add_line(&report, lines[i]);
		else
			r = pk_fail(err, -EINVAL, "%s: line %zu of the report is NULL", path,
				    i + 1);
	}
	if (r == 0)
		r = flags & PK_SLICES_REPORT_START ? replace(path, &report, err)
						   : pk_slices_append_report(path, &report, err);
	pk_buf_free(&report);
	return r;
}
