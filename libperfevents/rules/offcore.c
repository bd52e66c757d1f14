/* SPDX-License-Identifier: MIT */
#include "libperfevents/rules/rules.h"

#include "common/text.h"
#include "libperfevents/strings.h"

#define REQUEST "OFFCORE_RESPONSE:request="
#define RESPONSE ":response="

const char *pk_ev_offcore_without_index(struct pk_ev_pool *pool, const char *name)
{
	if (!pk_starts_with(name, "OFFCORE_RESPONSE_0"))
		return name;
	return pk_ev_replace(pool, name, "OFFCORE_RESPONSE_0", "OFFCORE_RESPONSE");
}

const char *pk_ev_offcore_with_dots(struct pk_ev_pool *pool, const char *name)
{
	const char *request, *last = NULL;

	if (!pk_starts_with(name, REQUEST))
		return name;
	request = name + strlen(REQUEST);
	for (const char *at = request; (at = strstr(at, RESPONSE)); at++)
		last = at;
	if (!last)
		return name;
	return pk_ev_format(pool, "OFFCORE_RESPONSE.%.*s.%s", (int)(last - request), request,
			    last + strlen(RESPONSE));
}
