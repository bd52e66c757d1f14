/* SPDX-License-Identifier: MIT */
#include "common/duration.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/shared.h"

PK_SHARED struct pk_duration pk_duration(int64_t ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = { { "days", 86400000000000 }, { "h", 3600000000000 }, { "s", 1000000000 },
		      { "ms", 1000000 },	  { "us", 1000 },	  { "ns", 1 } };
	uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns, step;
	struct pk_duration result;
	size_t unit = 0;

	while (units[unit].ns > PK_MAX(size, 1))
		unit++;
	step = units[unit].ns;
	if (step == 1)
		snprintf(result.text, sizeof(result.text), "%" PRId64 " ns", ns);
	else
		snprintf(result.text, sizeof(result.text), "%s%" PRIu64 ".%u %s", ns < 0 ? "-" : "",
			 size / step, (unsigned)(size % step * 10 / step), units[unit].name);
	return result;
}
