/* SPDX-License-Identifier: MIT */
/* The .done file, in which the collector records a slice's size as it closes the slice. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Real ones have under 80 bytes. Read one more than this, so that the excess shows. */
#define DONE_MAX_BYTES 4096

enum done_verdict {
	DONE_HAS_SIZE,
	DONE_EMPTY,
	DONE_MALFORMED,
};

enum done_verdict pk_slices_parse_done(const char *text, size_t len, uint64_t *size);
