/* SPDX-License-Identifier: MIT */
/* The table restates Intel's data: see NOTICE. */
#include "libperfevents/rules/rules.h"

#include "libperfevents/strings.h"

static const struct {
	const char *name;
	unsigned traits;
} platforms[] = {
	{ "ADL", PK_EV_NO_COUNTER_FILE | PK_EV_CLIENT_FREE_RUNNING },
	{ "ADLN", PK_EV_NO_COUNTER_FILE | PK_EV_CLIENT_FREE_RUNNING },
	{ "ARL", PK_EV_NO_COUNTER_FILE | PK_EV_CLIENT_FREE_RUNNING | PK_EV_CLOCK_IN_CNCU },
	{ "BDW", PK_EV_OCCUPANCY_SELECT | PK_EV_CLOCK_IN_CBOX },
	{ "BDW-DE", PK_EV_OCCUPANCY_SELECT },
	{ "BDX", PK_EV_OCCUPANCY_SELECT },
	{ "EMR", PK_EV_SERVER_FREE_RUNNING },
	{ "GRR", PK_EV_NO_COUNTER_FILE },
	{ "HSW", PK_EV_OCCUPANCY_SELECT | PK_EV_CLOCK_IN_CBOX },
	{ "HSX", PK_EV_OCCUPANCY_SELECT },
	{ "ICX", PK_EV_SERVER_FREE_RUNNING },
	{ "IVB", PK_EV_OCCUPANCY_SELECT },
	{ "IVT", PK_EV_OCCUPANCY_SELECT },
	{ "JKT", PK_EV_OCCUPANCY_SELECT },
	{ "LNL", PK_EV_NO_COUNTER_FILE },
	{ "MTL", PK_EV_NO_COUNTER_FILE | PK_EV_CLIENT_FREE_RUNNING | PK_EV_CLOCK_IN_CNCU },
	{ "SKL", PK_EV_CLOCK_IN_CBOX },
	{ "SNB", PK_EV_OCCUPANCY_SELECT },
	{ "SNR", PK_EV_SERVER_FREE_RUNNING },
	{ "SPR", PK_EV_SERVER_FREE_RUNNING | PK_EV_IIO_BANDWIDTH_OUT },
	{ "SRF", PK_EV_NO_COUNTER_FILE },
	{ "TGL", PK_EV_CLIENT_FREE_RUNNING },
};

unsigned pk_ev_traits(const char *platform)
{
	for (size_t i = 0; i < PK_COUNT(platforms); i++)
		if (pk_ev_is_any_case(platform, platforms[i].name))
			return platforms[i].traits;
	return 0;
}
