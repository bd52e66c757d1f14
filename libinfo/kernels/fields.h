/* SPDX-License-Identifier: MIT */
/* The fields of a dispatch, and the names that the dialects give them. */
#pragma once

#include <profkit/info.h>

#include "common/span.h"

/* What a key or heading means: an enum pk_kernel_field, or one of these. */
enum {
	ROLE_NAME = PK_KERNEL_CORRELATION_ID + 1,
	ROLE_GUID,
	ROLE_TIMES,	    /* time(dispatch,begin,end,complete) */
	ROLE_KIND,	    /* which of v3's record types a row is */
	ROLE_COUNTER_NAME,  /* v3 has a row for each counter */
	ROLE_COUNTER_VALUE, /* and this is its value */
	ROLE_IGNORED,
	ROLE_COUNTER, /* any unknown name */
};

#define FIELD_BIT(field) (UINT64_C(1) << (field))
#define BOTH_TIMES (FIELD_BIT(PK_KERNEL_START) | FIELD_BIT(PK_KERNEL_END))

/*
 * Only the letters and digits of the key count, in any case. A field's name with a suffix such as
 * "_1" is that field in a later pass, and is ignored.
 */
int pk_kernel_role(struct pk_span key);
/* field is any but PK_KERNEL_GPU. */
void pk_kernel_set(struct pk_kernel *kernel, int field, uint64_t value);
/* The length of a name less the .kd suffix, which each dialect spells in its own way. */
size_t pk_kernel_name_length(const char *name);
