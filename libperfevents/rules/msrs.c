/* SPDX-License-Identifier: MIT */
#include "libperfevents/rules/rules.h"

static const struct pk_ev_msr msrs[] = {
	{ 0x1a6, 0x1a7, "offcore_rsp", NULL },
	{ 0x3e0, 0x3e3, "offcore_rsp", "Nova Lake" },
	{ 0x3f6, 0x3f6, "ldlat", NULL },
	{ 0x3f7, 0x3f7, "frontend", NULL },
};

const struct pk_ev_msr *pk_ev_find_msr(uint64_t index)
{
	for (size_t i = 0; i < PK_COUNT(msrs); i++)
		if (index >= msrs[i].first && index <= msrs[i].last)
			return &msrs[i];
	return NULL;
}
