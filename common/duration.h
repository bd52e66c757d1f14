/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/* A duration for a message, such as "20.4 ms", in a struct so that it can be an argument. */
struct pk_duration {
	char text[32];
};
struct pk_duration pk_duration(int64_t ns);
