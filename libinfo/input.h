/* SPDX-License-Identifier: MIT */
/* The bytes of a file or pipe: as stored, out of gzip, or out of an archive of one file. */
#pragma once

#include <sys/types.h>

#include "common/buf.h"
#include "common/error.h"

/* How long a wait for another process may keep the progress callback from cancelling it. */
#define PK_INFO_WAIT_MS 100

struct pk_info_input {
	int fd;
	const char *name;
	const struct pk_hooks *hooks;
	uint64_t bytes_read, size; /* as stored */
	off_t origin;
	bool may_block, started;
	struct pk_buf head; /* read to tell the packing, and not yet unpacked */
	struct pk_gzip *gzip;
	struct pk_archive *archive;
};

/* fd, name and hooks stay the caller's. */
void pk_info_input_init(struct pk_info_input *input, int fd, const char *name,
			const struct pk_hooks *hooks);
/*
 * Returns up to len bytes, or 0 at the end. len is at least a tar's block. -EBADMSG is damage, and
 * -EILSEQ an archive that cannot stand for one file.
 */
ssize_t pk_info_input_read(struct pk_info_input *input, char *to, size_t len, struct pk_error *err);
/* Opens the whole of a regular file as input->archive, for the caller to walk. */
int pk_info_input_open_archive(struct pk_info_input *input, struct pk_error *err);
/* pk_archive_next(), with progress told. */
int pk_info_input_next_member(struct pk_info_input *input, struct pk_error *err);
void pk_info_input_free(struct pk_info_input *input);
