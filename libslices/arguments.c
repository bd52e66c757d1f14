/* SPDX-License-Identifier: MIT */
#include "libslices/set.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/options.h"

int pk_slices_check_flags(unsigned flags, unsigned known, struct pk_error *err)
{
	if (flags & ~known)
		return pk_fail(err, -EINVAL, "a flag is set that profkit %s does not know",
			       pk_version());
	return 0;
}

int pk_slices_read_opts(const struct pk_slices_opts *theirs, struct pk_slices_opts *ours,
			struct pk_hooks *hooks, struct pk_error *err)
{
	const unsigned known = PK_SLICES_RECURSIVE | PK_SLICES_FORCE | PK_SLICES_UNZIP;
	int r = pk_options_copy(ours, sizeof(*ours), theirs, err);

	*hooks = (struct pk_hooks){ .warn = ours->warn,
				    .progress = ours->progress,
				    .user = ours->user };
	return r < 0 ? r : pk_slices_check_flags(ours->flags, known, err);
}

int pk_slices_open_root(const char *path, int *fd, struct pk_error *err)
{
	struct stat st;

	*fd = -1;
	if (stat(path, &st) < 0)
		return pk_fail_errno(err, "%s", path);
	if (S_ISDIR(st.st_mode))
		return 0;
	if (!S_ISREG(st.st_mode))
		return pk_fail(
			err, -EINVAL,
			"%s: neither a folder nor a regular file; save an archive to a file first",
			path);
	*fd = open(path, O_RDONLY | O_CLOEXEC);
	return *fd < 0 ? pk_fail_errno(err, "%s", path) : 0;
}
