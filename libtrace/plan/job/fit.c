/* SPDX-License-Identifier: MIT */
/*
 * Ranks enter a collective at different times but leave it nearly together, so the median lead of
 * the matched ends is the difference of the clocks. A drift is the slope between the medians of
 * the first and the last third, which is Tukey's resistant line.
 */
#include "libtrace/plan/job/fit.h"

#include <stdlib.h>

#include "common/buf.h"

#define LEAST_MATCHES_FOR_DRIFT 5
#define LEAST_DRIFT_NS 10000
#define SLOPE_ROUNDS 4
/* The most that an ordinary pair of clocks drifts. */
#define USUAL_DRIFT_PPB 100000

int64_t pk_select(int64_t *values, size_t count, size_t place)
{
	/* A pivot at a fixed place would be slow on values that rise and fall again. */
	uint64_t random = count;

	while (count > 1) {
		size_t below = 0, above = count;
		int64_t pivot;

		random = random * 6364136223846793005 + 1442695040888963407;
		pivot = values[(random >> 32) * count >> 32];
		for (size_t i = 0; i < above;) {
			int64_t value = values[i];
			size_t to = value < pivot ? below++ : value > pivot ? --above : i;

			values[i] = values[to];
			values[to] = value;
			i += value <= pivot;
		}
		if (place >= below && place < above)
			return pivot;
		count = place < below ? below : count - above;
		if (place >= above) {
			values += above;
			place -= above;
		}
	}
	return *values;
}

static int by_value(const void *a, const void *b)
{
	return PK_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void pk_sort_values(int64_t *values, size_t count)
{
	pk_sort_if_needed(values, count, sizeof(*values), by_value);
}

bool pk_sorted_values_have(const int64_t *values, size_t count, int64_t value)
{
	return bsearch(&value, values, count, sizeof(*values), by_value);
}

int64_t pk_median(int64_t *values, size_t count)
{
	int64_t upper = pk_select(values, count, count / 2);

	return count % 2 ? upper : (upper + pk_select(values, count / 2, count / 2 - 1)) / 2;
}

size_t pk_square_root(size_t number)
{
	size_t root = 1;

	while ((root + 1) * (root + 1) <= number)
		root++;
	return root;
}

struct fit {
	const struct pk_match *matches;
	size_t count;
	int64_t *scratch;
};

static int64_t residual(const struct pk_match *match, const struct pk_clock_estimate *clock)
{
	return pk_job_clamp(match->lead - clock->offset - pk_drift_at(clock->drift, match->time));
}

int64_t pk_fit_bias(const struct pk_match *matches, size_t count, int64_t *scratch,
		    const struct pk_clock_estimate *clock)
{
	for (size_t i = 0; i < count; i++)
		scratch[i] = residual(&matches[i], clock);
	return pk_median(scratch, count);
}

/* Sets the offset that goes with the clock's drift, and the spread and noise that are left. */
static void settle(struct fit fit, struct pk_clock_estimate *clock)
{
	size_t root = pk_square_root(fit.count),
	       outer = fit.count / 2 - PK_MIN(fit.count / 2, root + 1);
	int64_t low, high;

	clock->offset += pk_fit_bias(fit.matches, fit.count, fit.scratch, clock);
	for (size_t i = 0; i < fit.count; i++)
		fit.scratch[i] = residual(&fit.matches[i], clock);
	/* The true median lies between these two, some nineteen times in twenty. */
	low = pk_select(fit.scratch, fit.count, outer);
	high = pk_select(fit.scratch, fit.count, fit.count - 1 - outer);
	for (size_t i = 0; i < fit.count; i++)
		fit.scratch[i] = llabs(fit.scratch[i]);
	clock->spread = pk_median(fit.scratch, fit.count);
	/* One rank may always leave later, which no number of matches averages out. */
	clock->noise = PK_MAX(-low, high) + clock->spread;
	clock->noise += clock->noise / (int64_t)fit.count * 4;
}

static int64_t time_at(struct fit fit, size_t place)
{
	for (size_t i = 0; i < fit.count; i++)
		fit.scratch[i] = fit.matches[i].time;
	return pk_select(fit.scratch, fit.count, place);
}

static int64_t median_within(struct fit fit, struct pk_interval time,
			     const struct pk_clock_estimate *clock)
{
	size_t count = 0;

	for (size_t i = 0; i < fit.count; i++)
		if (fit.matches[i].time >= time.start && fit.matches[i].time <= time.end)
			fit.scratch[count++] = residual(&fit.matches[i], clock);
	return pk_median(fit.scratch, count);
}

/* Returns how far the line rises over the thirds that gave it, or 0 if no clock could drift so. */
static int64_t fit_slope(struct fit fit, struct pk_clock_estimate *line)
{
	size_t third = (fit.count + 1) / 3, last = fit.count - 1;
	struct pk_interval early = { INT64_MIN, time_at(fit, third - 1) };
	struct pk_interval late = { time_at(fit, fit.count - third), INT64_MAX };
	int64_t run = (time_at(fit, last - (third - 1) / 2) + time_at(fit, last - third / 2) -
		       time_at(fit, (third - 1) / 2) - time_at(fit, third / 2)) /
		      2;

	for (int round = 0; run && round < SLOPE_ROUNDS; round++) {
		pk_wide rise = median_within(fit, late, line) - median_within(fit, early, line);
		pk_wide ppb = line->drift.ppb + rise * PK_BILLION / run;

		if (ppb > PK_MOST_DRIFT_PPB || ppb < -PK_MOST_DRIFT_PPB)
			return 0;
		line->drift.ppb = (int64_t)ppb;
	}
	return llabs((int64_t)((pk_wide)line->drift.ppb * run * 3 / 2 / PK_BILLION));
}

static struct pk_interval span_of(struct fit fit)
{
	struct pk_interval span = PK_NO_INTERVAL;

	for (size_t i = 0; i < fit.count; i++)
		span = (struct pk_interval){ PK_MIN(span.start, fit.matches[i].time),
					     PK_MAX(span.end, fit.matches[i].time) };
	return span;
}

/* A drift is taken only if it stands well clear of the scatter. If not, it counts as noise. */
static void try_drift(struct fit fit, struct pk_interval span, struct pk_clock_estimate *clock)
{
	struct pk_clock_estimate line = *clock;
	int64_t change;

	/* With so little scatter no drift could be worth correcting. */
	if (fit.count < LEAST_MATCHES_FOR_DRIFT || clock->noise < LEAST_DRIFT_NS / 8)
		return;
	line.drift.pivot = span.start + (span.end - span.start) / 2;
	change = fit_slope(fit, &line);
	if (!change)
		return;
	settle(fit, &line);
	if (change > LEAST_DRIFT_NS && change > 2 * line.noise &&
	    change > line.spread + line.spread / (int64_t)pk_square_root(fit.count) * 20) {
		*clock = line;
		/* The ends of a line are less sure than its middle, and the more so the further
		 * out. */
		clock->doubt = pk_job_clamp(
			(pk_wide)line.noise * 2 *
				llabs((int64_t)pk_drift_at(line.drift, span.end)) / change +
			line.noise);
	} else {
		clock->doubt = change / 2;
	}
}

void pk_fit_clock(const struct pk_match *matches, size_t count, struct pk_interval extent,
		  int64_t *scratch, struct pk_clock_estimate *clock)
{
	struct fit fit = { matches, count, scratch };
	struct pk_interval span = span_of(fit);
	int64_t beyond = PK_MAX(PK_MAX(span.start - extent.start, extent.end - span.end), 0);
	pk_wide ppb;

	*clock = (struct pk_clock_estimate){ .matches = count };
	settle(fit, clock);
	clock->flat_spread = clock->spread;
	try_drift(fit, span, clock);
	clock->doubt += PK_CLOCK_RESOLUTION_NS;
	/* Outside the matches, the clocks may part by as much drift as the noise could hide. */
	ppb = (pk_wide)2 * (clock->noise + clock->doubt) * PK_BILLION / (span.end - span.start + 1);
	clock->doubt += (int64_t)(PK_MIN(ppb, USUAL_DRIFT_PPB) * beyond / PK_BILLION);
	clock->swing = PK_MAX(llabs((int64_t)pk_drift_at(clock->drift, extent.start)),
			      llabs((int64_t)pk_drift_at(clock->drift, extent.end)));
}
