/* SPDX-License-Identifier: MIT */
#include <profkit/base.h>

#include "common/shared.h"

PK_SHARED const char *pk_version(void)
{
	return PACKAGE_VERSION;
}
