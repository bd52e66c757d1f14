/* SPDX-License-Identifier: MIT */
/* A start log. The values that are read must survive being written out and read again. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libinfo/run/start_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	struct pk_span text = { (const char *)data, len };
	struct pk_start_log log, again;
	struct pk_error err;
	char clean[256];

	if (pk_run_log_written_size(text) > len)
		abort();
	if (pk_run_log_parse(text, "log", &log, &err) < 0)
		return 0;
	len = 0;
	for (int key = 0; key < LOG_KEYS; key++)
		if (log.has[key])
			len += snprintf(clean + len, sizeof(clean) - len, "%s: %" PRIu64 "\n",
					pk_run_log_key(key), log.values[key]);
	if (pk_run_log_parse((struct pk_span){ clean, len }, "log", &again, &err) < 0)
		abort();
	for (int key = 0; key < LOG_KEYS; key++)
		if (again.has[key] != log.has[key] || again.values[key] != log.values[key])
			abort();
	return 0;
}
