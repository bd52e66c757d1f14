/* SPDX-License-Identifier: MIT */
/*
 * An id settles a pairing. Without one, profilers that start at different moments make the k-th
 * calls of two ranks different calls. But the gaps between calls are irregular, and only the right
 * shift of one run against the other makes them agree. Where gaps are too even or too noisy for
 * that, a step's number pairs the calls of that step.
 */
#include "libtrace/plan/job/pairing.h"

#include <stdlib.h>

/* How many gaps a shift is judged by. */
#define MOST_GAPS 15
#define LEAST_GAPS 3
/* Gaps on a device that differ by more prove nothing. On the host there is no such bound. */
#define DEVICE_MISFIT_NS 200000

struct keyed {
	uint64_t key;
	uint32_t place;
};

/* Our call i is their call i + by. */
struct shift {
	ptrdiff_t by;
	size_t first, gaps; /* of ours, where the runs overlap */
	int64_t misfit;	    /* the median difference of the gaps */
	int64_t at_best;    /* the same, but the lower of the middle two */
};

static void unpair(struct pk_run run)
{
	for (size_t i = 0; i < run.count; i++)
		run.calls[i].partner = PK_UNPAIRED;
}

static int by_key(const void *a, const void *b)
{
	const struct keyed *left = a, *right = b;
	int order = PK_COMPARE(left->key, right->key);

	return order ? order : PK_COMPARE(left->place, right->place);
}

/* Returns how many calls have such a key. */
static size_t list_keys(struct pk_run run, bool steps, struct keyed *keys)
{
	size_t count = 0;

	for (size_t i = 0; i < run.count; i++) {
		keys[count] =
			(struct keyed){ steps ? run.calls[i].step : run.calls[i].id, (uint32_t)i };
		count += keys[count].key != PK_NO_ID;
	}
	pk_sort_if_needed(keys, count, sizeof(*keys), by_key);
	return count;
}

static size_t count_equal(const struct keyed *keys, const struct keyed *end, uint64_t key)
{
	size_t count = 0;

	while (keys + count < end && keys[count].key == key)
		count++;
	return count;
}

/* Calls of one key are paired in order, if both sides have equally many. */
static enum pk_pairing pair_keys(struct pk_run ours, const struct keyed *own,
				 const struct keyed *own_end, const struct keyed *other,
				 const struct keyed *other_end)
{
	enum pk_pairing result = PK_NOTHING_SHARED;

	while (own < own_end && other < other_end) {
		uint64_t key = PK_MIN(own->key, other->key);
		size_t here = count_equal(own, own_end, key),
		       there = count_equal(other, other_end, key);

		for (size_t i = 0; here == there && i < here; i++)
			ours.calls[own[i].place].partner = other[i].place;
		if (here && there && result != PK_PAIRED_SURELY)
			result = here == there ? PK_PAIRED_SURELY : PK_NO_CLEAR_PAIRING;
		own += here;
		other += there;
	}
	return result;
}

static int pair_by_key(struct pk_run ours, struct pk_run theirs, bool steps)
{
	struct keyed *own = malloc((ours.count + theirs.count) * sizeof(*own)), *other;
	size_t own_count, other_count;
	enum pk_pairing result = PK_NO_CLEAR_PAIRING;

	if (!own)
		return -ENOMEM;
	unpair(ours);
	own_count = list_keys(ours, steps, own);
	other = own + ours.count;
	other_count = own_count ? list_keys(theirs, steps, other) : 0;
	if (other_count)
		result = pair_keys(ours, own, own + own_count, other, other + other_count);
	free(own);
	return (int)result;
}

static int64_t lead_at(struct pk_run ours, struct pk_run theirs, ptrdiff_t own, ptrdiff_t other)
{
	return theirs.calls[other].end - ours.calls[own].end;
}

static int64_t misfit_at(struct pk_run ours, struct pk_run theirs, ptrdiff_t by, size_t gap)
{
	ptrdiff_t own = (ptrdiff_t)gap;

	return llabs(lead_at(ours, theirs, own + 1, own + 1 + by) -
		     lead_at(ours, theirs, own, own + by));
}

/* The misfits are only worked out if one is below bound, and are otherwise bound. */
static struct shift try_shift(struct pk_run ours, struct pk_run theirs, ptrdiff_t by, int64_t bound)
{
	struct shift shift = { by, .first = (size_t)PK_MAX(-by, 0), .misfit = bound,
			       .at_best = bound };
	int64_t misfits[MOST_GAPS];
	size_t count, stride, above = 0;

	shift.gaps = PK_MIN(ours.count, theirs.count - by) - shift.first - 1;
	count = PK_MIN(shift.gaps, MOST_GAPS);
	if (!count)
		return shift;
	stride = shift.gaps / count;
	for (size_t i = 0; i < count; i++) {
		misfits[i] = misfit_at(ours, theirs, by, shift.first + i * stride + i % stride);
		if (misfits[i] >= bound && ++above > count / 2)
			return shift;
	}
	shift.misfit = PK_MAX(pk_select(misfits, count, count / 2), PK_CLOCK_RESOLUTION_NS);
	shift.at_best = PK_MAX(pk_select(misfits, count, (count - 1) / 2), PK_CLOCK_RESOLUTION_NS);
	return shift;
}

/* Few gaps may agree by chance, so they must agree that much better than any others. */
static int64_t margin_for(size_t gaps)
{
	return gaps >= 12 ? 4 : gaps >= 6 ? 8 : 32;
}

/* Returns whether one shift is clearly the best. */
static bool find_shift(struct pk_run ours, struct pk_run theirs, struct shift *best)
{
	int64_t rival = INT64_MAX;

	*best = (struct shift){ .misfit = INT64_MAX, .at_best = INT64_MAX };
	if (PK_MIN(ours.count, theirs.count) <= LEAST_GAPS)
		return false;
	for (ptrdiff_t by = LEAST_GAPS + 1 - (ptrdiff_t)ours.count;
	     by < (ptrdiff_t)theirs.count - LEAST_GAPS; by++) {
		struct shift shift = try_shift(ours, theirs, by, PK_MAX(rival, best->misfit));

		rival = PK_MIN(rival, shift.misfit < best->misfit ? best->at_best : shift.at_best);
		if (shift.misfit < best->misfit)
			*best = shift;
	}
	return rival != INT64_MAX && best->misfit <= rival / margin_for(best->gaps);
}

/* A call that is lost midway changes the shift, so the halves are tried if the whole has none. */
static bool find_shift_of_part(struct pk_run ours, struct pk_run theirs, struct shift *shift)
{
	size_t half = ours.count / 2;

	if (find_shift(ours, theirs, shift))
		return true;
	if (half < MOST_GAPS)
		return false;
	if (find_shift((struct pk_run){ ours.calls, half }, theirs, shift))
		return true;
	if (!find_shift((struct pk_run){ ours.calls + half, ours.count - half }, theirs, shift))
		return false;
	shift->first += half;
	shift->by -= (ptrdiff_t)half;
	return true;
}

static bool is_within(struct pk_run run, ptrdiff_t place)
{
	return place >= 0 && (size_t)place < run.count;
}

/* After a pause the clocks may have drifted by a whole gap, so the next gaps must agree. */
static bool next_gaps_agree(struct pk_run ours, struct pk_run theirs, ptrdiff_t own,
			    ptrdiff_t other, int way, int64_t slack)
{
	int agreeing = 0, tried = 0;

	for (; tried <= LEAST_GAPS && is_within(ours, own + way) && is_within(theirs, other + way);
	     tried++) {
		agreeing += misfit_at(ours, theirs, other - own, (size_t)PK_MIN(own, own + way)) <=
			    slack;
		own += way;
		other += way;
	}
	return agreeing >= LEAST_GAPS;
}

/* Walks away from a pair, and steps over a call that either side has lost. */
static void follow(struct pk_run ours, struct pk_run theirs, ptrdiff_t own, struct shift shift,
		   int way, bool may_drift)
{
	ptrdiff_t other = own + shift.by;
	int64_t lead = lead_at(ours, theirs, own, other), since = ours.calls[own].end,
		slack = 8 * shift.misfit;

	while (is_within(ours, own) && is_within(theirs, other)) {
		bool has_next = is_within(ours, own + way) && is_within(theirs, other + way);
		int64_t error = lead_at(ours, theirs, own, other) - lead;
		int64_t next_error = has_next ? lead_at(ours, theirs, own + way, other + way) - lead
					      : INT64_MAX / 2;
		int64_t drift =
			llabs(ours.calls[own].end - since) / (PK_BILLION / PK_MOST_DRIFT_PPB);
		bool fits = llabs(error) <= slack ||
			    (may_drift && llabs(error) <= slack + drift &&
			     next_gaps_agree(ours, theirs, own, other, way, slack));
		bool pairs = fits || llabs(next_error) <= slack;

		if (fits) {
			lead += error;
			since = ours.calls[own].end;
		}
		if (pairs)
			ours.calls[own].partner = (uint32_t)other;
		own += pairs || error * way > 0 ? way : 0;
		other += pairs || error * way < 0 ? way : 0;
	}
}

/* Returns the number of pairs. */
static size_t follow_both_ways(struct pk_run ours, struct pk_run theirs, size_t start,
			       struct shift shift, bool may_drift)
{
	size_t count = 0;

	unpair(ours);
	follow(ours, theirs, (ptrdiff_t)start, shift, 1, may_drift);
	follow(ours, theirs, (ptrdiff_t)start, shift, -1, may_drift);
	for (size_t i = 0; i < ours.count; i++)
		count += ours.calls[i].partner != PK_UNPAIRED;
	return count;
}

static bool pair_by_gaps(struct pk_run ours, struct pk_run theirs, int64_t loosest)
{
	struct shift shift;
	size_t start, pairs;

	if (!find_shift_of_part(ours, theirs, &shift) || shift.misfit > loosest)
		return false;
	/* At least half of the gaps that were tried fit this well. */
	for (start = shift.first; misfit_at(ours, theirs, shift.by, start) > shift.misfit;)
		start++;
	/* A jump across a pause is believed only if it pairs more calls. */
	pairs = follow_both_ways(ours, theirs, start, shift, false);
	if (pairs < ours.count)
		pairs = follow_both_ways(ours, theirs, start, shift,
					 follow_both_ways(ours, theirs, start, shift, true) >
						 pairs);
	/* Gaps that agree by chance do so here and there, and lead to few pairs. */
	return pairs > PK_MAX(LEAST_GAPS, shift.gaps / 2);
}

static int64_t shortest_gap(struct pk_run run)
{
	int64_t gap = INT64_MAX;

	for (size_t i = 1; i < run.count; i++)
		gap = PK_MIN(gap, llabs(run.calls[i].end - run.calls[i - 1].end));
	return gap;
}

/* Whether the clocks as they are give this pairing, which is hard to meet by chance. */
static bool clocks_confirm(struct pk_run ours, struct pk_run theirs, struct shift shift,
			   int64_t lead, int64_t gap)
{
	ptrdiff_t middle = (ptrdiff_t)(shift.first + shift.gaps / 2);
	int64_t slack = PK_MAX(PK_MIN(4 * shift.misfit, gap / 16), gap / 256);

	return shift.gaps &&
	       llabs(lead_at(ours, theirs, middle, middle + shift.by) - lead) <= slack;
}

/*
 * A busy host's ends scatter widely. But if calls fill little of the time, it is hard to meet by
 * chance that nearly all of them overlap.
 */
static bool overlaps_confirm(struct pk_run ours, struct pk_run theirs,
			     const struct pk_pairing_terms *terms)
{
	int64_t lead = terms->usual_lead;
	pk_wide filled = 0;
	size_t overlaps = 0;

	for (size_t i = 0; i < ours.count; i++) {
		const struct pk_run_call *own = &ours.calls[i], *other = &theirs.calls[i];

		filled += own->end - own->start + other->end - other->start;
		overlaps += own->start + lead <= other->end && other->start <= own->end + lead;
	}
	return 8 * overlaps >= 7 * ours.count &&
	       filled * (ours.count > LEAST_GAPS ? 2 : 16) < terms->recorded;
}

/* The last resort. Gaps or clocks that speak for a shift which pairs half of the calls rule it out.
 */
static enum pk_pairing pair_by_order(struct pk_run ours, struct pk_run theirs,
				     const struct pk_pairing_terms *terms)
{
	uint64_t own_step = ours.calls->step, other_step = theirs.calls->step;
	ptrdiff_t most = (ptrdiff_t)ours.count / 2;
	int64_t gap = shortest_gap(ours);
	struct shift none;

	if (ours.count != theirs.count ||
	    (own_step != other_step && own_step != PK_NO_ID && other_step != PK_NO_ID))
		return PK_NO_CLEAR_PAIRING;
	none = try_shift(ours, theirs, 0, ours.count > 1 ? INT64_MAX : 0);
	for (ptrdiff_t by = -most; by <= most; by++) {
		struct shift other = try_shift(ours, theirs, by, 4 * none.misfit + 1);
		bool fits = by && (!other.gaps || other.misfit <= 4 * none.misfit);

		if ((other.gaps >= LEAST_GAPS &&
		     other.misfit < none.at_best / margin_for(other.gaps)) ||
		    (fits && clocks_confirm(ours, theirs, other, terms->usual_lead, gap)))
			return PK_NO_CLEAR_PAIRING;
	}
	for (size_t i = 0; i < ours.count; i++)
		ours.calls[i].partner = (uint32_t)i;
	if (clocks_confirm(ours, theirs, none, terms->usual_lead, gap) ||
	    (terms->ends_loosely && overlaps_confirm(ours, theirs, terms)))
		return PK_PAIRED_BY_CLOCKS;
	return PK_PAIRED_BY_ORDER;
}

/*
 * Gaps have paired the calls. On a busy host they may skip one, and pair its neighbour wrongly. So
 * steps count instead if they mostly say the same and pair more.
 */
static int prefer_steps(struct pk_run ours, struct pk_run theirs)
{
	uint32_t *by_gaps = malloc(ours.count * sizeof(*by_gaps));
	size_t gap_pairs = 0, step_pairs = 0, same = 0;
	int r;

	if (!by_gaps)
		return -ENOMEM;
	for (size_t i = 0; i < ours.count; i++)
		by_gaps[i] = ours.calls[i].partner;
	r = pair_by_key(ours, theirs, true);
	for (size_t i = 0; i < ours.count; i++) {
		gap_pairs += by_gaps[i] != PK_UNPAIRED;
		step_pairs += ours.calls[i].partner != PK_UNPAIRED;
		same += by_gaps[i] != PK_UNPAIRED && by_gaps[i] == ours.calls[i].partner;
	}
	for (size_t i = 0; (step_pairs <= gap_pairs || 2 * same <= gap_pairs) && i < ours.count;
	     i++)
		ours.calls[i].partner = by_gaps[i];
	free(by_gaps);
	return r < 0 ? r : PK_PAIRED_SURELY;
}

int pk_pair(struct pk_run ours, struct pk_run theirs, const struct pk_pairing_terms *terms)
{
	int result = pair_by_key(ours, theirs, false);

	if (result != PK_NO_CLEAR_PAIRING)
		return result;
	result = pair_by_key(ours, theirs, true);
	if (result < 0 || result == PK_NOTHING_SHARED)
		return result;
	/* A device lags its host, so a call may seem to be of the next step. Gaps know better. */
	if (pair_by_gaps(ours, theirs,
			 terms->ends_loosely ? pk_job_clamp(INT64_MAX) : DEVICE_MISFIT_NS))
		return result == PK_PAIRED_SURELY ? prefer_steps(ours, theirs) : PK_PAIRED_SURELY;
	unpair(ours);
	return result == PK_PAIRED_SURELY ? pair_by_key(ours, theirs, true)
					  : (int)pair_by_order(ours, theirs, terms);
}

size_t pk_pair_by_time(struct pk_run ours, struct pk_run theirs, int64_t tolerance)
{
	ptrdiff_t other = 0;
	size_t count = 0;

	unpair(ours);
	for (ptrdiff_t own = 0; is_within(ours, own) && is_within(theirs, other); own++) {
		while (is_within(theirs, other + 1) &&
		       llabs(lead_at(ours, theirs, own, other + 1)) <=
			       llabs(lead_at(ours, theirs, own, other)))
			other++;
		if (llabs(lead_at(ours, theirs, own, other)) <= tolerance) {
			ours.calls[own].partner = (uint32_t)other++;
			count++;
		}
	}
	return count;
}

/*
 * Pairs our calls from own up to own_end with theirs from other up to other_end. A rank may come
 * after the others have timed out, so a lone call of one step on each side need not overlap.
 */
static void pair_between(struct pk_run ours, size_t own, size_t own_end, struct pk_run theirs,
			 size_t other, size_t other_end, int64_t tolerance)
{
	bool is_lone = own && own + 1 == own_end && other + 1 == other_end;

	while (own < own_end && other < other_end) {
		struct pk_run_call *call = &ours.calls[own];
		const struct pk_run_call *next = &theirs.calls[other];
		bool is_early = call->end + tolerance < next->start;
		bool is_late = next->end + tolerance < call->start;

		if (call->id != PK_NO_ID && next->id != PK_NO_ID) {
			is_early = call->id < next->id;
			is_late = call->id > next->id;
		} else if (is_lone && call->step != PK_NO_ID && call->step == next->step) {
			is_early = is_late = false;
		}
		if (!is_early && !is_late)
			call->partner = (uint32_t)other;
		own += !is_late;
		other += !is_early;
	}
}

/* Two threads that start their calls at one moment may do so in either order. Their ends tell. */
static void uncross(struct pk_run_call *first, struct pk_run theirs)
{
	struct pk_run_call *second = first + 1;
	const struct pk_run_call *one = &theirs.calls[first->partner], *two = one + 1;

	if (first->id == PK_NO_ID &&
	    PK_MIN(second->start - first->start, two->start - one->start) <= PK_SAME_END_NS &&
	    second->start < first->end && two->start < one->end &&
	    2 * (llabs(first->end - two->end) + llabs(second->end - one->end)) <
		    llabs(first->end - one->end) + llabs(second->end - two->end)) {
		first->partner++;
		second->partner--;
	}
}

void pk_pair_the_rest(struct pk_run ours, struct pk_run theirs, int64_t tolerance)
{
	size_t own = 0, other = 0;

	/* Ids may pair calls out of their order, and then there is no telling what lies between. */
	for (size_t i = 0; i < ours.count; i++) {
		if (ours.calls[i].partner == PK_UNPAIRED)
			continue;
		if (ours.calls[i].partner < other)
			return;
		other = ours.calls[i].partner + 1;
	}
	other = 0;
	for (size_t i = 0; i <= ours.count; i++) {
		size_t partner = i < ours.count ? ours.calls[i].partner : theirs.count;

		if (partner == PK_UNPAIRED)
			continue;
		pair_between(ours, own, i, theirs, other, partner, tolerance);
		own = i + 1;
		other = partner + 1;
	}
	for (struct pk_run_call *call = ours.calls; call + 1 < ours.calls + ours.count; call++)
		if (call[1].partner != PK_UNPAIRED && call[1].partner == (size_t)call->partner + 1)
			uncross(call, theirs);
}
