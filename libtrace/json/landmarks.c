/* SPDX-License-Identifier: MIT */
#include "libtrace/json/landmarks.h"

#include "common/text.h"
#include "libtrace/json/scan.h"

const char *pk_past_spaces(const char *p)
{
	while (pk_is_space(*p))
		p++;
	return p;
}

bool pk_is_event_key(const char *p)
{
	size_t letters = *p == '"' ? strspn(p + 1, "abcdefghijklmnopqrstuvwxyz") : 0;

	return letters && p[letters + 1] == '"' &&
	       pk_field_of((struct pk_span){ p, letters + 2 }) != PK_OTHER_FIELD;
}

bool pk_is_top_level_key(const char *p)
{
	static const char *const keys[] = {
		"\"traceEvents\"",     "\"baseTimeNanoseconds\"", "\"beginningOfTime\"",
		"\"distributedInfo\"", "\"displayTimeUnit\"",	  "\"traceName\"",
		"\"otherData\"",       "\"viztracer_metadata\"",  "\"stackFrames\"",
		"\"profkit\"",
	};

	for (size_t i = 0; i < PK_COUNT(keys); i++)
		if (pk_starts_with(p, keys[i]))
			return *pk_past_spaces(p + strlen(keys[i])) == ':';
	return false;
}
