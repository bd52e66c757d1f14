/* SPDX-License-Identifier: MIT */
#include "libslices/gzip_sum.h"

#include <endian.h>
#include <string.h>

#define POLYNOMIAL 0xedb88320U

/* tables[n][b] is the effect of byte b followed by n zeros, so that eight bytes take one step. */
void pk_slices_gzip_sum_start(struct gzip_sum *sum)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (int zeros = 0; zeros < 8; zeros++) {
			for (int bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
			sum->tables[zeros][byte] = crc;
		}
	}
	sum->crc = UINT32_MAX;
	sum->length = 0;
}

void pk_slices_gzip_sum_add(struct gzip_sum *sum, const void *inflated, size_t len)
{
	const unsigned char *bytes = inflated;
	uint32_t(*t)[256] = sum->tables, crc = sum->crc;
	uint64_t word;

	sum->length += (uint32_t)len;
	for (; len >= sizeof(word); bytes += sizeof(word), len -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		word = le64toh(word) ^ crc;
		crc = t[7][word & 0xff] ^ t[6][word >> 8 & 0xff] ^ t[5][word >> 16 & 0xff] ^
		      t[4][word >> 24 & 0xff] ^ t[3][word >> 32 & 0xff] ^ t[2][word >> 40 & 0xff] ^
		      t[1][word >> 48 & 0xff] ^ t[0][word >> 56];
	}
	for (; len; len--)
		crc = crc >> 8 ^ t[0][(crc ^ *bytes++) & 0xff];
	sum->crc = crc;
}

void pk_slices_gzip_sum_trailer(const struct gzip_sum *sum,
				unsigned char trailer[GZIP_TRAILER_BYTES])
{
	const uint32_t fields[] = { htole32(~sum->crc), htole32(sum->length) };

	memcpy(trailer, fields, GZIP_TRAILER_BYTES);
}
