/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/job/evidence.h"

#include <stdlib.h>

#include "libtrace/plan/job/separate.h"

/* Beyond this, ends that scatter as widely as their offset are not of the same calls. */
#define WILD_SPREAD_NS 10000000
/* What a call of unknown kind must show. */
#define LEAST_TIGHT_MATCHES 4

static void free_arrays(struct pk_evidence *evidence)
{
	free(evidence->runs);
	free(evidence->run_calls);
	free(evidence->matches);
	free(evidence->scratch);
}

static int make_room(struct pk_evidence *evidence, size_t count)
{
	if (count <= evidence->capacity)
		return 0;
	free_arrays(evidence);
	evidence->capacity = PK_MAX(count, 2 * evidence->capacity);
	evidence->runs = calloc(evidence->capacity, sizeof(*evidence->runs));
	evidence->run_calls = calloc(evidence->capacity, sizeof(*evidence->run_calls));
	evidence->matches = calloc(evidence->capacity, sizeof(*evidence->matches));
	evidence->scratch = calloc(evidence->capacity, sizeof(*evidence->scratch));
	return evidence->runs && evidence->run_calls && evidence->matches && evidence->scratch
		       ? 0
		       : -ENOMEM;
}

static int by_value(const void *a, const void *b)
{
	return PK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Two groups in lock step would agree perfectly on a wrong offset, so the group must be told. */
static bool tells_of_clocks(const struct pk_member *member, const struct pk_member_call *call)
{
	return call->operation <= PK_SEND_OR_RECEIVE && pk_names_partners(member, call);
}

static int split_into_runs(struct pk_evidence *evidence, struct pk_job *job,
			   const struct pk_member *member)
{
	const struct pk_member_call *calls = evidence->calls.list;
	uint64_t *order = (uint64_t *)evidence->scratch;
	size_t count = 0;

	for (size_t i = 0; i < evidence->calls.count; i++) {
		ssize_t series;

		if (!tells_of_clocks(member, &calls[i]))
			continue;
		series = pk_told_series(job, member, &calls[i]);
		if (series < 0)
			return -ENOMEM;
		order[count++] = (uint64_t)series << 32 | i;
	}
	pk_sort_if_needed(order, count, sizeof(*order), by_value);
	evidence->run_count = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t place = (uint32_t)order[i];

		if (!i || order[i] >> 32 != order[i - 1] >> 32 ||
		    calls[place].participant != calls[(uint32_t)order[i - 1]].participant)
			evidence->runs[evidence->run_count++] =
				(struct pk_own_run){ { &evidence->run_calls[i], 0 },
						     .series = (uint32_t)(order[i] >> 32) };
		evidence->run_calls[i] = pk_run_call_of(member, &calls[place], place);
		evidence->runs[evidence->run_count - 1].run.count++;
	}
	return 0;
}

int pk_evidence_load(struct pk_evidence *evidence, struct pk_job *job,
		     const struct pk_member *member, struct pk_error *err)
{
	int r = pk_progress(&job->plan->env->hooks, "matching", 0, 0, err);

	if (r == 0)
		r = pk_member_load(job, member, &evidence->calls, err);
	if (r == 0 && (make_room(evidence, evidence->calls.count) < 0 ||
		       split_into_runs(evidence, job, member) < 0))
		r = pk_fail_nomem(err);
	return r;
}

static void add_matches(struct pk_evidence *evidence, struct pk_run ours, struct pk_run theirs)
{
	for (const struct pk_run_call *call = ours.calls; call < ours.calls + ours.count; call++)
		if (call->partner != PK_UNPAIRED)
			evidence->matches[evidence->match_count++] =
				(struct pk_match){ call->end,
						   theirs.calls[call->partner].end - call->end,
						   evidence->calls.list[call->number].trace };
}

/* A small send may end long before its receive, and an uneven all-to-all at any time. */
static bool ends_agree(struct pk_evidence *evidence, struct pk_run ours, struct pk_run theirs,
		       enum pk_operation operation)
{
	struct pk_clock_estimate clock;

	if (operation < PK_ALL_TO_ALL)
		return true;
	evidence->match_count = 0;
	add_matches(evidence, ours, theirs);
	pk_fit_clock(evidence->matches, evidence->match_count, (struct pk_interval){ 0 },
		     evidence->scratch, &clock);
	if (operation == PK_SEND_OR_RECEIVE)
		return clock.matches >= LEAST_TIGHT_MATCHES && clock.spread <= PK_TIGHT_SPREAD_NS;
	return (clock.matches > 2 || operation == PK_ANY_OPERATION) &&
	       clock.spread <= PK_BUSY_SPREAD_NS;
}

static int pair_run(struct pk_evidence *evidence, struct pk_own_run *own, struct pk_run theirs,
		    struct pk_pairing_terms terms)
{
	const struct pk_member_call *first = &evidence->calls.list[own->run.calls->number];
	int pairing;

	terms.ends_loosely = pk_ends_loosely(first->library);
	pairing = theirs.count ? pk_pair(own->run, theirs, &terms) : PK_NOTHING_SHARED;
	if (pairing < 0)
		return pairing;
	own->pairing = pairing;
	own->ends_agree = pairing >= PK_PAIRED_BY_ORDER &&
			  ends_agree(evidence, own->run, theirs, first->operation);
	return 0;
}

static void note_obstacle(struct pk_member *member, const struct pk_own_run *own)
{
	enum pk_obstacle obstacle = own->pairing >= PK_PAIRED_BY_ORDER	  ? PK_ENDS_DISAGREE
				    : own->pairing == PK_NO_CLEAR_PAIRING ? PK_UNCLEAR_PAIRING
									  : PK_NO_SHARED_CALLS;

	member->obstacle = PK_MAX(member->obstacle, obstacle);
}

static struct pk_interval extent_of(const struct pk_member *member, size_t first, size_t last)
{
	return (struct pk_interval){
		pk_member_time(member, first, member->traces[first].plan->found->seen.time.start),
		pk_member_time(member, last, member->traces[last].plan->found->seen.time.end)
	};
}

static int by_trace(const void *a, const void *b)
{
	const struct pk_match *left = a, *right = b;
	int order = PK_COMPARE(left->trace, right->trace);

	return order ? order : PK_COMPARE(left->time, right->time);
}

/*
 * A clock may be set between two recordings, or the rank may have moved to another node. If one
 * file's own matches contradict the rank's clock, each file that has matches goes by them.
 */
static void refit_files(struct pk_evidence *evidence, struct pk_member *member)
{
	const struct pk_match *end = evidence->matches + evidence->match_count;
	struct pk_clock_estimate whole = member->traces->clock, own;
	bool is_contradicted = false;

	qsort(evidence->matches, evidence->match_count, sizeof(*end), by_trace);
	for (int pass = 0; pass < 1 + is_contradicted; pass++) {
		for (const struct pk_match *first = evidence->matches, *next = first; first < end;
		     first = next) {
			while (next < end && next->trace == first->trace)
				next++;
			pk_fit_clock(first, next - first,
				     extent_of(member, first->trace, first->trace),
				     evidence->scratch, &own);
			if (pass)
				member->traces[first->trace].clock = own;
			else if (own.matches > 2)
				is_contradicted |=
					llabs(pk_fit_bias(first, next - first, evidence->scratch,
							  &whole)) > 2 * (own.noise + own.doubt);
		}
	}
}

/* Gathers the matches of the runs that were paired so. The result has what they bring along. */
static struct pk_clock_estimate gather(struct pk_evidence *evidence,
				       const struct pk_known_calls *known, enum pk_pairing pairing)
{
	struct pk_clock_estimate given = { .by_order = pairing == PK_PAIRED_BY_ORDER };

	evidence->match_count = 0;
	for (struct pk_own_run *own = evidence->runs; own < evidence->runs + evidence->run_count;
	     own++) {
		own->is_evidence = own->ends_agree && own->pairing == pairing;
		if (!own->is_evidence)
			continue;
		add_matches(evidence, own->run, known[own->channel].run);
		given.noise = PK_MAX(given.noise, known[own->channel].noise);
		given.doubt = PK_MAX(given.doubt, known[own->channel].doubt);
	}
	return given;
}

/* So few matches show little of their scatter, and one shows only that the slices overlap. */
static int64_t doubt_of_few_matches(const struct pk_evidence *evidence)
{
	const struct pk_match *last = &evidence->matches[evidence->match_count - 1];
	int64_t checks = (int64_t)evidence->match_count - 1;
	int64_t shortest = checks ? PK_BUSY_SPREAD_NS / (checks * checks) : pk_job_clamp(INT64_MAX);

	for (size_t i = 0; i < evidence->calls.count; i++) {
		struct pk_interval time = evidence->calls.list[i].time;

		if (time.end == evidence->matches->time || time.end == last->time)
			shortest = PK_MIN(shortest, time.end - time.start);
	}
	return shortest;
}

/*
 * Replicas and reruns name their groups and number their calls alike, so only the ends tell them
 * apart. That matters where a rank comes twice, or where a clock would have to be far off.
 */
static bool may_be_another_run(const struct pk_evidence *evidence,
			       const struct pk_clock_estimate *clock, pk_wide move)
{
	bool is_far = move > PK_FAR_APART_NS || -move > PK_FAR_APART_NS;

	return evidence->needs_proof && (evidence->has_twin || is_far) &&
	       clock->spread > pk_usual_spread(evidence->calls.list->library);
}

static bool fit_member(struct pk_evidence *evidence, struct pk_member *member,
		       struct pk_clock_estimate given, pk_wide origin)
{
	struct pk_interval extent = extent_of(member, 0, member->trace_count - 1);
	struct pk_clock_estimate clock;
	pk_wide move;

	pk_fit_clock(evidence->matches, evidence->match_count, extent, evidence->scratch, &clock);
	move = clock.offset + origin - member->origin;
	if (clock.spread > (given.by_order ? PK_BUSY_SPREAD_NS : WILD_SPREAD_NS) &&
	    move <= clock.spread && -move <= clock.spread)
		return false;
	if (may_be_another_run(evidence, &clock, move))
		return false;
	/* If the order misleads, these may be any calls of the recording. */
	if (given.by_order)
		clock.doubt += extent.end - extent.start;
	else if (evidence->match_count <= 3)
		clock.doubt += doubt_of_few_matches(evidence);
	for (size_t i = 0; i < member->trace_count; i++)
		member->traces[i].clock = clock;
	if (member->trace_count > 1)
		refit_files(evidence, member);
	for (struct pk_member_trace *trace = member->traces;
	     trace < member->traces + member->trace_count; trace++) {
		trace->clock.noise = pk_job_clamp((pk_wide)trace->clock.noise + given.noise);
		trace->clock.doubt = pk_job_clamp((pk_wide)trace->clock.doubt + given.doubt);
		trace->clock.by_order = given.by_order;
		trace->move = trace->clock.offset + origin - member->origin;
	}
	return true;
}

int pk_evidence_weigh(struct pk_evidence *evidence, const struct pk_known_calls *known,
		      struct pk_member *member, pk_wide origin)
{
	struct pk_pairing_terms terms = { .usual_lead = pk_job_clamp(member->origin - origin) };

	for (size_t i = 0; i < member->trace_count; i++) {
		struct pk_interval extent = extent_of(member, i, i);

		terms.recorded = pk_job_clamp(terms.recorded + extent.end - extent.start);
	}
	for (struct pk_own_run *own = evidence->runs; own < evidence->runs + evidence->run_count;
	     own++) {
		if (pair_run(evidence, own, known[own->channel].run, terms) < 0)
			return -ENOMEM;
		own->prepended = known[own->channel].prepended;
		note_obstacle(member, own);
	}
	for (enum pk_pairing pairing = PK_PAIRED_SURELY; pairing >= PK_PAIRED_BY_ORDER; pairing--) {
		struct pk_clock_estimate given = gather(evidence, known, pairing);

		if (evidence->match_count)
			return fit_member(evidence, member, given, origin);
	}
	return 0;
}

void pk_evidence_free(struct pk_evidence *evidence)
{
	free_arrays(evidence);
	pk_member_calls_free(&evidence->calls);
}
