/* SPDX-License-Identifier: MIT */
/* Nsight Systems' own reports, whose format is closed. Each gets the command that exports it. */
#include <stdlib.h>
#include <unistd.h>

#include "libtrace/input/emit.h"

#define REPORT "a raw Nsight Systems report"

static bool is_report(const struct pk_env *env, struct pk_span head, enum pk_look look)
{
	(void)env, (void)look;
	return pk_span_has_prefix(head, "NVIDIA Tegra Profiler Report");
}

/* Returns 1, 0 or -ENOMEM. */
static int has_export(const struct pk_source *report)
{
	const char *dot = strrchr(report->path, '.');
	char *path;
	bool exists;

	if (!report->store.is_file || !dot)
		return 0;
	path = pk_format("%.*s.sqlite", (int)(dot - report->path), report->path);
	if (!path)
		return -ENOMEM;
	exists = access(path, F_OK) == 0;
	free(path);
	return exists;
}

static void add_shell_word(struct pk_buf *command, const char *path)
{
	pk_buf_puts(command, *path == '-' ? "'./" : "'");
	for (; *path; path++) {
		if (*path == '\'')
			pk_buf_puts(command, "'\\'");
		pk_buf_add(command, path, 1);
	}
	pk_buf_puts(command, "'");
}

/* The source's notes own the text, and are told only of a source that is merged. */
static int advise_export(struct pk_source *report)
{
	struct pk_buf advice = { 0 };
	ssize_t note;

	pk_buf_puts(&advice, REPORT "; export it with: nsys export --type sqlite ");
	if (report->store.is_file)
		add_shell_word(&advice, report->path);
	else
		pk_buf_puts(&advice, "FILE");
	note = advice.failed ? -ENOMEM : pk_names_add(&report->notes, advice.data, advice.len);
	pk_buf_free(&advice);
	if (note < 0)
		return -ENOMEM;
	report->looks_like = pk_names_get(&report->notes, note, NULL);
	return 0;
}

static int describe(struct pk_emitter *emitter, struct pk_error *err)
{
	struct pk_source *report = emitter->source;
	int r = has_export(report);

	if (r > 0)
		report->looks_like = REPORT ", whose export is the .sqlite file beside it";
	else if (r == 0)
		r = advise_export(report);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

const struct pk_input_format pk_nsys_report_format = { .bid = is_report, .convert = describe };
