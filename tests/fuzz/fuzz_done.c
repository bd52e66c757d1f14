/* SPDX-License-Identifier: MIT */
/* A .done file. A size that is read must survive being written out and read again. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libslices/done.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	uint64_t size, again;
	char clean[64];

	if (pk_slices_parse_done((const char *)data, len, &size) != DONE_HAS_SIZE)
		return 0;
	len = snprintf(clean, sizeof(clean), "filesize:%" PRIu64 "\n", size);
	if (pk_slices_parse_done(clean, len, &again) != DONE_HAS_SIZE || again != size)
		abort();
	return 0;
}
