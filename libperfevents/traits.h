/* SPDX-License-Identifier: MIT */
/* Where the current rules treat one platform differently from another. */
#pragma once

enum pk_ev_trait {
	PK_EV_NO_COUNTER_FILE = 1 << 0,
	PK_EV_OCCUPANCY_SELECT = 1 << 1,    /* C-state occupancy is chosen by occ_sel, not umask */
	PK_EV_CLIENT_FREE_RUNNING = 1 << 2, /* which free-running counters it has */
	PK_EV_SERVER_FREE_RUNNING = 1 << 3,
	PK_EV_IIO_BANDWIDTH_OUT = 1 << 4, /* other platforms list these events but lack them */
	PK_EV_CLOCK_IN_CBOX = 1 << 5,	  /* the unit of UNC_CLOCK.SOCKET */
	PK_EV_CLOCK_IN_CNCU = 1 << 6,
};

/* The traits of a platform such as "SKL". One that is not listed has none. */
unsigned pk_ev_traits(const char *platform);
