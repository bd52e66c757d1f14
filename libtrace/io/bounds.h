/* SPDX-License-Identifier: MIT */
/* What a merge refuses with -E2BIG. The manual states each of these. */
#pragma once

#include <stddef.h>

#define PK_MIB ((size_t)1 << 20)

#define PK_MAX_DEPTH 200
/* One event, or one top-level value that is not streamed. */
#define PK_MAX_VALUE_MIB 64
/*
 * An input's metadata goes into its entry in the "profkit" record. It must stay small and shallow
 * enough for that entry to be read back within the two limits above.
 */
#define PK_MAX_METADATA_MIB 60
#define PK_METADATA_DEPTH 4

#define PK_MAX_TRACKS 1000000
#define PK_MAX_ID_PAGES 40000000
#define PK_MAX_MEMBER_NAMES_MIB 512
/* No refusal: an input's further losses are only counted. */
#define PK_MAX_LISTED_LOSSES 10000
#define PK_DEFAULT_MAX_TEMP ((unsigned long long)256 << 30)

#define PK_STRINGIFY(text) #text
#define PK_TEXT(macro) PK_STRINGIFY(macro)
