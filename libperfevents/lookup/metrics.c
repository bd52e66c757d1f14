/* SPDX-License-Identifier: MIT */
/* Finding the names in a metric's formula that lead nowhere. */
#include "common/text.h"
#include "libperfevents/lookup/findings.h"
#include "libperfevents/rules/rules.h"

/*
 * What perf and the kernel provide without an event file, like all names with a dash, such as
 * topdown-retiring. Arm's driver has the two of L2I, which older lists of standard events lack.
 */
static const char *const built_in[] = {
	"aperf",     "branches",	 "cs",	       "cycles",       "duration_time",
	"else",	     "faults",		 "if",	       "instructions", "irperf",
	"l2i_cache", "l2i_cache_refill", "migrations", "mperf",	       "slots",
	"smi",	     "system_time",	 "tsc",	       "user_time",    NULL,
};

struct formula {
	const struct pk_events *events;
	struct pk_ev_pool *pool;
	struct pk_names settled; /* the words that are reported, or that has_event() guards */
	struct pk_buf unknown;
};

/* A word is a name, a number, a #literal or PMU@TERMS@. A backslash makes any character part of it.
 */
static size_t word_length(const char *text)
{
	size_t len = 0;

	for (;;) {
		char c = text[len];

		if (c == '\\' && text[len + 1])
			len += 2;
		else if (pk_is_letter(c) || pk_is_digit(c) || (c && strchr("_.:@#?", c)))
			len++;
		else
			return len;
	}
}

static bool is_listed(const struct formula *formula, const char *name)
{
	return pk_names_find(&formula->events->known, name, strlen(name)) >= 0;
}

static bool is_provided(const char *name)
{
	uint64_t raw;

	return strchr(name, '-') || pk_ev_is_one_of(name, built_in) ||
	       (*name == 'r' && pk_ev_parse_number(name + 1, 16, &raw));
}

static bool is_known_on(const struct formula *formula, const char *pmu, const char *name)
{
	struct pk_ev_pool *pool = formula->pool;

	if (strchr(name, '=') || is_provided(name))
		return true;
	if (pk_starts_with(pmu, "cpu_") && pk_ev_is_core_unit(pmu))
		return is_listed(formula, pk_ev_format(pool, "%s/%s", pmu, name)) ||
		       is_listed(formula, pk_ev_format(pool, "cpu/%s", name));
	/* Other PMUs have events of their own in sysfs, but none that is named like Intel's. */
	return is_listed(formula, name) ||
	       !(pk_ev_is(pmu, "cpu") || strchr(name, '.') || pk_starts_with(name, "unc_"));
}

static bool is_known(const struct formula *formula, const char *word)
{
	struct pk_ev_pool *pool = formula->pool;
	const char *plain = pk_ev_lower(pool, pk_ev_replace(pool, word, "\\", ""));
	const char *at = strchr(plain, '@'), *name;

	if (pk_is_digit(*plain) || *plain == '.' || *plain == '#' || is_listed(formula, plain))
		return true;
	if (at)
		return is_known_on(formula, pk_ev_copy(pool, plain, at - plain),
				   pk_ev_copy(pool, at + 1, strcspn(at + 1, ",@")));
	name = pk_ev_copy(pool, plain, strcspn(plain, ":"));
	return is_listed(formula, name) || is_provided(name);
}

/* False if the word was settled before. */
static bool settle(struct formula *formula, const char *word, size_t len)
{
	size_t count = formula->settled.count;

	formula->pool->failed |= pk_names_add(&formula->settled, word, len) < 0;
	return formula->settled.count > count;
}

static void settle_guarded(struct formula *formula, const char *text)
{
	while ((text = strstr(text, "has_event"))) {
		text += strlen("has_event");
		text += strspn(text, " (");
		settle(formula, text, word_length(text));
	}
}

static void find_unknown(struct formula *formula, const char *text)
{
	while (*text) {
		size_t len = word_length(text);
		const char *end = text + PK_MAX(len, 1);
		bool is_function = len && end[strspn(end, " ")] == '(';

		if (len && !is_function && settle(formula, text, len) &&
		    !is_known(formula, pk_ev_copy(formula->pool, text, len)))
			pk_buf_printf(&formula->unknown, "%s%.*s", formula->unknown.len ? ", " : "",
				      (int)len, text);
		text = end;
	}
}

void pk_ev_check_metrics(const struct pk_events *events, struct pk_events_report *report)
{
	for (size_t i = 0; events->is_whole_model && i < pk_events_metric_count(events); i++) {
		const struct pk_ev_entry *metric = &events->metrics->entries[i];
		struct formula formula = { .events = events, .pool = &report->pool };

		settle_guarded(&formula, metric->event.terms);
		find_unknown(&formula, metric->event.terms);
		report->pool.failed |= formula.unknown.failed;
		if (formula.unknown.len)
			pk_ev_report_add(report, PK_EVENTS_UNKNOWN_EVENT, metric, NULL,
					 pk_ev_format(&report->pool,
						      "the metric names %s, which the model lacks",
						      formula.unknown.data));
		pk_buf_free(&formula.unknown);
		pk_names_free(&formula.settled);
	}
}
