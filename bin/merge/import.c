/* SPDX-License-Identifier: MIT */
/* Brings libinfo's kernel dispatches into libtrace's merge. */
#include <profkit/dispatch_logs.h>

#include "bin/merge/merge.h"

int merge_import(void *user, int fd, const char *name, struct pk_merge_import *import,
		 struct pk_error *err)
{
	const struct pk_kernels_opts opts = { .size = sizeof(opts), .progress = cli_progress };

	(void)user;
	return pk_merge_dispatch_logs_with(&opts, fd, name, import, err);
}
