/* SPDX-License-Identifier: MIT */
/* host_start.log and dev_start.log: a clock and a counter that were read together. */
#pragma once

#include "common/error.h"
#include "common/span.h"

enum start_log_key {
	LOG_MONOTONIC,
	LOG_COUNT,
	LOG_COUNT_DIFF,
	LOG_KEYS,
};

struct pk_start_log {
	uint64_t values[LOG_KEYS];
	bool has[LOG_KEYS];
};

const char *pk_run_log_key(enum start_log_key key);
/* Reads "key: value" lines up to the second [section]. name is for messages. */
int pk_run_log_parse(struct pk_span text, const char *name, struct pk_start_log *log,
		     struct pk_error *err);
/* The size that the text had when msprof wrote it, with LF endings and no byte-order mark. */
size_t pk_run_log_written_size(struct pk_span text);
