/* SPDX-License-Identifier: MIT */
/* The quantities that tie a run's clocks together. Each fails rather than guess. */
#pragma once

#include "libinfo/run/run.h"

/* Rates are whole millihertz, which holds nine decimals of the MHz that the files state. */
#define TICK_NS_TIMES_RATE INT64_C(1000000000000)
/* At this rate, which is also that of a host that states none, its records already hold ns. */
#define RATE_OF_NS TICK_NS_TIMES_RATE

#define RATE_FORM "a rate in MHz from 0.001 to 100000, with up to nine decimals"
bool pk_run_parse_rate(const char *mhz, int64_t *rate);
/* key is one such as "device.hwts_frequency". */
int pk_run_device_rate(struct pk_run *run, const char *key, int64_t *rate, struct pk_error *err);
int pk_run_host_rate(struct pk_run *run, int64_t *rate, struct pk_error *err);
/* Notes a doubt on info.json if its host rate is neither empty nor a rate. */
int pk_run_vet_host_rate(struct pk_run *run, struct pk_error *err);

int pk_run_log_value(const struct pk_run *run, enum run_file_kind kind, enum start_log_key key,
		     int128 *value, struct pk_error *err);
/* The host's monotonic time at the anchor. host_rate is 0 for the stated one. */
int pk_run_anchor_ns(struct pk_run *run, int64_t host_rate, int128 *ns, struct pk_error *err);
/* Unix time less monotonic time, as kind, which is FILE_START or FILE_END, gives it. */
int pk_run_unix_offset(struct pk_run *run, enum run_file_kind kind, int128 *ns,
		       struct pk_error *err);
