/* SPDX-License-Identifier: MIT */
/* The check that ends a gzip file (RFC 1952). libarchive reads past it without comparing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GZIP_TRAILER_BYTES 8

struct gzip_sum {
	uint32_t tables[8][256];
	uint32_t crc;
	uint32_t length; /* modulo 2^32, as in the file */
};

void pk_slices_gzip_sum_start(struct gzip_sum *sum);
void pk_slices_gzip_sum_add(struct gzip_sum *sum, const void *inflated, size_t len);
/* What a gzip file of the bytes so far must end with. */
void pk_slices_gzip_sum_trailer(const struct gzip_sum *sum,
				unsigned char trailer[GZIP_TRAILER_BYTES]);
