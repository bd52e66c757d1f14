/* SPDX-License-Identifier: MIT */
#include "bin/hints.h"

#include <string.h>
#include <sys/stat.h>

#include <profkit/info.h>

#include "bin/cli.h"
#include "common/span.h"

/* The line must be safe to paste. */
static const char *as_shell_word(const char *path)
{
	for (const char *p = path; *p; p++)
		if (!pk_is_letter(*p) && !pk_is_digit(*p) && !strchr("_-./,:=+@%", *p))
			return "PATH";
	return *path == '-' ? "PATH" : path;
}

void hint_command(const char *purpose, const char *before, const char *path, const char *after)
{
	cli_note("%s, run: %s %s%s", purpose, before, as_shell_word(path), after);
}

static bool is_kernel_log(const char *path)
{
	const struct pk_kernels_opts opts = { .size = sizeof(opts), .flags = PK_KERNELS_ASCEND };
	struct pk_kernels *log;
	int r = pk_kernels_open(path, &opts, &log, NULL);

	pk_kernels_free(log);
	return r == 0;
}

void hint_for_recording(const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0 || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return;
	if (S_ISREG(st.st_mode) && is_kernel_log(path)) {
		hint_command("it is a log of kernels; to sum them", "prof-info kernels", path,
			     " --stats");
		return;
	}
	hint_command("if it holds traces, to see why the job is slow", "prof-merge", path,
		     " --summary");
	hint_command("to sum their kernels", "prof-info kernels", path, " --stats");
}
