/* SPDX-License-Identifier: MIT */
/* The share of the CPUs that control groups leave this process, as in a container or a batch job.
 */
#pragma once

#include <stdint.h>

#define PK_NO_CPU_QUOTA UINT64_MAX

/*
 * The tightest quota of the process's group and those above it, in CPUs and rounded up. One that
 * cannot be read counts as none. root is put before every path: "", except in tests.
 */
uint64_t pk_cpu_quota(const char *root);
