/* SPDX-License-Identifier: MIT */
#include "libperfevents/cpu_id.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>

#include "common/io.h"
#include "common/text.h"
#include "libperfevents/bounds.h"

/* A MIDR's variant and revision, the N and M of "rNpM". */
#define MIDR_REVISION UINT64_C(0xf0000f)

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static const char *read_host_cpu(struct pk_ev_pool *pool)
{
	unsigned vendor[3], signature, unused, family, model;

	if (!__get_cpuid(0, &unused, &vendor[0], &vendor[2], &vendor[1]) ||
	    !__get_cpuid(1, &signature, &unused, &unused, &unused))
		return NULL;
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	return pk_ev_format(pool, "%.12s-%u-%X-%X", (const char *)vendor, family, model,
			    signature & 0xf);
}
#else
static const char *read_host_cpu(struct pk_ev_pool *pool)
{
	static const char path[] = "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1";
	struct pk_buf text = { 0 };
	const char *id = NULL;

	if (pk_read_file(path, PK_EV_MAX_CSV_BYTES, &text, NULL) == 0)
		id = pk_ev_copy(pool, text.data, strcspn(text.data, "\n"));
	pk_buf_free(&text);
	return id;
}
#endif

const char *pk_ev_host_cpu(struct pk_ev_pool *pool)
{
	const char *id = getenv("PERF_CPUID");

	return id && *id ? id : read_host_cpu(pool);
}

bool pk_ev_is_midr(const char *pattern)
{
	uint64_t value;

	return pk_starts_with(pattern, "0x") && strlen(pattern) == strlen("0x") + 16 &&
	       pk_ev_parse_number(pattern, 16, &value);
}

/* A line serves its own revision and the later ones. */
static bool midr_fits(const char *pattern, const char *id)
{
	uint64_t first, midr;

	return pk_ev_parse_number(pattern, 16, &first) && pk_ev_parse_number(id, 16, &midr) &&
	       !((first ^ midr) & ~MIDR_REVISION) && midr >= first;
}

/* The length of "GenuineIntel-6-55" in "GenuineIntel-6-55-4". */
static size_t length_without_stepping(const char *id)
{
	size_t len = 0;

	for (int dashes = 0; id[len]; len++)
		if (id[len] == '-' && ++dashes == 3)
			break;
	return len;
}

int pk_ev_cpu_fits(const char *pattern, const char *id)
{
	regmatch_t match;
	regex_t regex;
	int r;

	if (pk_ev_is_midr(pattern))
		return midr_fits(pattern, id);
	if (strlen(pattern) > PK_EV_MAX_NAME)
		return -EBADMSG;
	r = regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE);
	if (r != 0)
		return r == REG_ESPACE ? -ENOMEM : -EBADMSG;
	errno = 0;
	r = regexec(&regex, id, 1, &match, 0);
	/* glibc says "no match" also when memory runs out, and the next line would then be taken.
	 */
	if (r == REG_NOMATCH && errno == ENOMEM)
		r = REG_ESPACE;
	regfree(&regex);
	if (r != 0)
		return r == REG_NOMATCH ? 0 : -ENOMEM;
	return match.rm_so == 0 &&
	       (!id[match.rm_eo] || (size_t)match.rm_eo == length_without_stepping(id));
}
