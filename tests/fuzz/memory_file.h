/* SPDX-License-Identifier: MIT */
/* Gives a fuzzer's input to a reader that takes a descriptor. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

#include "common/io.h"

static inline int memory_file(const uint8_t *data, size_t len)
{
	int fd = memfd_create("fuzz", MFD_CLOEXEC);

	if (fd < 0 || pk_pwrite_all(fd, data, len, 0) < 0)
		abort();
	return fd;
}
