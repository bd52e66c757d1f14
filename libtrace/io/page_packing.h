/* SPDX-License-Identifier: MIT */
/*
 * Packs a page of rows for the spool, whatever their fields are. Rows that follow each other differ
 * little, so each column of 32 bits keeps only the bits in which its differences vary. That leaves
 * about a fifth of the bytes, and takes less time than the kernel would need for the rest.
 */
#pragma once

#include <stddef.h>

#define PK_ROWS_PER_PAGE 128
/* A row's size is a multiple of 4, from 16 up to this. */
#define PK_MAX_ROW_SIZE 128
/* No packed page is longer. */
#define PK_PACKED_ROOM(row_size) ((PK_ROWS_PER_PAGE + 2) * (row_size))

/* Takes from 1 to PK_ROWS_PER_PAGE rows. Returns the length of what it wrote. */
size_t pk_pack_page(const void *rows, size_t count, size_t row_size, char *packed);
/* Returns the length of what it read. */
size_t pk_unpack_page(const char *packed, size_t count, size_t row_size, void *rows);
