/* SPDX-License-Identifier: MIT */
/*
 * All members start as one job, which each rule splits further. A job has one world size and each
 * rank once, and its ranks ran at one time, unless their calls prove that only the clocks differ.
 */
#include "libtrace/plan/job/separate.h"

#include <stdlib.h>

#include "common/dir.h"
#include "libtrace/json/value.h"

/* How far apart members may seem whose calls could not show that their clocks differ. */
#define UNPROVEN_GAP_NS (60 * PK_FAR_APART_NS)
/* A clock that reads less does not tell the date: this is in 2001. */
#define EARLIEST_DATE_NS ((pk_wide)PK_BILLION * PK_BILLION)

static const char *path_of(const struct pk_member *member)
{
	return member->traces->plan->info.path;
}

/* Members stay together if they have equal keys. Returns whether any job was split, or -ENOMEM. */
static int split(struct pk_job *job, const uint64_t *keys)
{
	struct pk_names jobs = { 0 };
	size_t before = job->job_count;
	ssize_t number = 0;

	for (size_t i = 0; number >= 0 && i < job->member_count; i++) {
		uint64_t key[] = { job->members[i].job, keys[i] };

		number = pk_names_add(&jobs, key, sizeof(key));
		job->members[i].job = (uint32_t)number;
	}
	job->job_count = jobs.count;
	pk_names_free(&jobs);
	return number < 0 ? -ENOMEM : job->job_count > before;
}

static uint64_t world_size_of(const struct pk_member *member)
{
	int64_t size = 0;

	for (size_t i = 0; i < member->trace_count; i++)
		size = PK_MAX(size, member->traces[i].plan->found->world_size);
	return (uint64_t)size;
}

/* One that states no size, such as a server's front end, goes with its folder, or with the first.
 */
static int split_by_world_size(struct pk_job *job, uint64_t *keys)
{
	uint64_t *sizes = calloc(job->member_count + 1, sizeof(*sizes)), first = 0;
	struct pk_names folders = { 0 };
	ssize_t folder = sizes ? 0 : -ENOMEM;

	for (size_t i = 0; folder >= 0 && i < job->member_count; i++) {
		const char *path = path_of(&job->members[i]);
		uint64_t size = world_size_of(&job->members[i]);

		folder = pk_names_add(&folders, path, pk_path_base(path) - path);
		keys[i] = (uint64_t)folder;
		if (folder >= 0 && !sizes[folder])
			sizes[folder] = size;
		first = first ? first : size;
	}
	for (size_t i = 0; folder >= 0 && i < job->member_count; i++) {
		uint64_t size = world_size_of(&job->members[i]);

		keys[i] = size ? size : sizes[keys[i]] ? sizes[keys[i]] : first;
	}
	pk_names_free(&folders);
	free(sizes);
	return folder < 0 ? -ENOMEM : split(job, keys);
}

uint32_t *pk_number_ranks(const struct pk_job *job)
{
	uint32_t *numbers = calloc(job->member_count + 1, sizeof(*numbers));
	struct pk_names ranks = { 0 };
	ssize_t number = 0;

	for (size_t i = 0; numbers && number >= 0 && i < job->member_count; i++) {
		const struct pk_member *member = &job->members[i];
		int64_t rank = pk_takes_all_for_one_job(job) ? -1 : member->traces->plan->info.rank;
		int64_t key[] = { member->job, rank >= 0 ? rank : -1 - (int64_t)i };

		number = pk_names_add(&ranks, key, sizeof(key));
		numbers[i] = (uint32_t)number;
	}
	pk_names_free(&ranks);
	if (number >= 0)
		return numbers;
	free(numbers);
	return NULL;
}

/* The length of the path's first folders, or of all if it has fewer. */
static size_t folders_length(const char *path, size_t depth)
{
	size_t len = 0;

	for (size_t i = 0; depth && path[i]; i++) {
		if (path[i] == '/' || path[i] == ':') {
			len = i + 1;
			depth--;
		}
	}
	return len;
}

/* Members of one job and rank are twins. A zeroed one is empty. */
struct twins {
	uint32_t *ranks;
	bool *in_job;
};

static int find_twins(const struct pk_job *job, struct twins *twins)
{
	uint32_t known = 0;

	free(twins->ranks);
	free(twins->in_job);
	twins->ranks = pk_number_ranks(job);
	twins->in_job = calloc(job->job_count + 1, sizeof(*twins->in_job));
	if (!twins->ranks || !twins->in_job)
		return -ENOMEM;
	for (size_t i = 0; i < job->member_count; i++) {
		twins->in_job[job->members[i].job] |= twins->ranks[i] < known;
		known += twins->ranks[i] == known;
	}
	return 0;
}

/* Sets, for each job, whether the keys tell all of its twins apart. */
static int check_keys(const struct pk_job *job, const struct twins *twins, const uint64_t *keys,
		      bool *are_apart)
{
	struct pk_names seen = { 0 };
	ssize_t r = 0;

	memcpy(are_apart, twins->in_job, job->job_count * sizeof(*are_apart));
	for (size_t i = 0; r >= 0 && i < job->member_count; i++) {
		uint64_t key[] = { twins->ranks[i], keys[i] };
		size_t known = seen.count;

		r = pk_names_add(&seen, key, sizeof(key));
		are_apart[job->members[i].job] &= seen.count > known;
	}
	pk_names_free(&seen);
	return r < 0 ? -ENOMEM : 0;
}

/* Splits the jobs whose twins the keys tell apart. Returns as split() does. */
static int split_twins(struct pk_job *job, struct twins *twins, uint64_t *keys)
{
	bool *are_apart = calloc(job->member_count + 1, sizeof(*are_apart));
	int r = are_apart ? check_keys(job, twins, keys, are_apart) : -ENOMEM;

	for (size_t i = 0; r == 0 && i < job->member_count; i++)
		keys[i] = are_apart[job->members[i].job] ? keys[i] : 0;
	free(are_apart);
	r = r < 0 ? r : split(job, keys);
	return r > 0 && find_twins(job, twins) < 0 ? -ENOMEM : r;
}

static bool has_twins(const struct pk_job *job, const struct twins *twins)
{
	return memchr(twins->in_job, true, job->job_count);
}

/* The outermost folders that hold each rank once are the jobs, as in engine0/ and engine1/. */
static int split_by_folders(struct pk_job *job, struct twins *twins, uint64_t *keys)
{
	bool is_deeper = true;
	int r = 0;

	for (size_t depth = 1; r >= 0 && is_deeper && has_twins(job, twins); depth++) {
		is_deeper = false;
		for (size_t i = 0; i < job->member_count; i++) {
			const char *path = path_of(&job->members[i]);
			size_t len = folders_length(path, depth);

			keys[i] = pk_span_hash(0, (struct pk_span){ path, len });
			is_deeper |= folders_length(path, depth + 1) > len;
		}
		r = split_twins(job, twins, keys);
	}
	return PK_MIN(r, 0);
}

/* A trace, stretched at both ends by how far it may seem to miss the others of its run. */
struct recording {
	pk_wide start, end;
	int64_t leeway;
	uint32_t job, member;
};

static int by_job_and_start(const void *a, const void *b)
{
	const struct recording *left = a, *right = b;
	int order = PK_COMPARE(left->job, right->job);

	order = order ? order : PK_COMPARE(left->start, right->start);
	return order ? order : PK_COMPARE(left->member, right->member);
}

/* 0 if the member's time says nothing of its run. */
static int64_t leeway_of(const struct pk_member *member)
{
	if (!pk_interval_exists(member->traces->plan->found->seen.time))
		return 0;
	if (member->island)
		return PK_FAR_APART_NS / 2;
	return member->origin >= EARLIEST_DATE_NS ? UNPROVEN_GAP_NS / 2 : 0;
}

static size_t list_recordings(const struct pk_job *job, bool is_strict, struct recording *list)
{
	size_t count = 0;

	for (uint32_t i = 0; i < job->member_count; i++) {
		const struct pk_member *member = &job->members[i];
		int64_t leeway = is_strict ? PK_FAR_APART_NS / 2 : leeway_of(member);

		for (size_t k = 0; leeway && k < member->trace_count; k++) {
			const struct pk_trace_plan *trace = member->traces[k].plan;
			struct pk_interval time = trace->found->seen.time;

			if (pk_interval_exists(time))
				list[count++] = (struct recording){
					pk_shared_time(trace, time.start) - leeway,
					pk_shared_time(trace, time.end) + leeway, leeway,
					member->job, i
				};
		}
	}
	qsort(list, count, sizeof(*list), by_job_and_start);
	return count;
}

/* sets is a forest, in which each member points towards the first of its set. */
static uint64_t first_of_set(uint64_t *sets, uint64_t member)
{
	while (sets[member] != member) {
		sets[member] = sets[sets[member]];
		member = sets[member];
	}
	return member;
}

static void unite(uint64_t *sets, uint64_t a, uint64_t b)
{
	a = first_of_set(sets, a);
	b = first_of_set(sets, b);
	sets[PK_MAX(a, b)] = PK_MIN(a, b);
}

/* Gives each member the first of its island, or itself. */
static int key_by_island(const struct pk_job *job, uint64_t *keys)
{
	size_t *firsts = calloc(job->member_count + 1, sizeof(*firsts));

	if (!firsts)
		return -ENOMEM;
	for (size_t i = job->member_count; i-- > 0;)
		firsts[job->members[i].island] = i;
	for (size_t i = 0; i < job->member_count; i++)
		keys[i] = job->members[i].island ? firsts[job->members[i].island] : i;
	free(firsts);
	return 0;
}

/* Sets, for each job, the member that was recorded last. Returns the longest gap that is left. */
static int64_t unite_overlapping(const struct recording *list, size_t count, uint64_t *sets,
				 uint32_t *lasts)
{
	const struct recording *latest = list;
	pk_wide gap = 0;

	for (const struct recording *next = list; next < list + count; next++) {
		bool is_same_job = next->job == latest->job;

		if (is_same_job && next->start <= latest->end)
			unite(sets, next->member, latest->member);
		else if (is_same_job &&
			 first_of_set(sets, next->member) != first_of_set(sets, latest->member))
			gap = PK_MAX(gap,
				     next->start + next->leeway - latest->end + latest->leeway);
		if (!is_same_job || next->end > latest->end)
			latest = next;
		lasts[next->job] = latest->member;
	}
	return pk_narrow(gap);
}

/* Gives equal keys to members that ran at one time or share an island. Returns a gap or -ENOMEM. */
static int64_t key_by_time(const struct pk_job *job, bool is_strict, uint64_t *keys)
{
	struct recording *list = calloc(job->trace_count + 1, sizeof(*list));
	uint32_t *lasts = calloc(job->job_count + 1, sizeof(*lasts));
	int64_t gap = list && lasts ? key_by_island(job, keys) : -ENOMEM;

	if (gap == 0)
		gap = unite_overlapping(list, list_recordings(job, is_strict, list), keys, lasts);
	for (size_t i = 0; gap >= 0 && i < job->member_count; i++)
		keys[i] = first_of_set(keys, i);
	for (size_t i = 0; gap >= 0 && !is_strict && i < job->member_count; i++)
		if (!leeway_of(&job->members[i]))
			keys[i] = keys[lasts[job->members[i].job]];
	free(list);
	free(lasts);
	return gap;
}

static int split_before_pairing(struct pk_job *job, struct twins *twins, uint64_t *keys,
				struct pk_separation *why)
{
	int r = split_by_world_size(job, keys);
	int64_t gap;

	why->by_world_size = r > 0;
	if (r < 0 || find_twins(job, twins) < 0)
		return -ENOMEM;
	why->by_rank = has_twins(job, twins);
	if (!why->by_rank)
		return 0;
	gap = key_by_time(job, true, keys);
	r = gap < 0 ? -ENOMEM : split_twins(job, twins, keys);
	why->by_gap_ns = r > 0 ? gap : 0;
	return r < 0 ? r : split_by_folders(job, twins, keys);
}

/* No island has twins. One that repeats a rank of an earlier one is a job of its own. */
static int split_by_islands(struct pk_job *job, const struct twins *twins, uint64_t *keys)
{
	bool *is_seen = calloc(job->member_count + 1, sizeof(*is_seen));
	bool *repeats = calloc(job->member_count + 1, sizeof(*repeats));
	int r = is_seen && repeats ? key_by_island(job, keys) : -ENOMEM;

	for (size_t i = 0; r == 0 && i < job->member_count; i++) {
		repeats[keys[i]] |= is_seen[twins->ranks[i]];
		is_seen[twins->ranks[i]] = true;
	}
	for (size_t i = 0; r == 0 && i < job->member_count; i++)
		keys[i] = repeats[keys[i]] ? keys[i] + 1 : 0;
	free(is_seen);
	free(repeats);
	return r < 0 ? r : split(job, keys);
}

static int split_after_pairing(struct pk_job *job, struct twins *twins, uint64_t *keys,
			       struct pk_separation *why)
{
	int64_t gap = key_by_time(job, false, keys);
	int r = gap < 0 ? -ENOMEM : split(job, keys);

	if (r > 0)
		why->by_gap_ns = PK_MAX(why->by_gap_ns, gap);
	if (r < 0 || find_twins(job, twins) < 0)
		return -ENOMEM;
	return split_by_islands(job, twins, keys);
}

static int apply(struct pk_job *job, struct pk_separation *why,
		 int (*rules)(struct pk_job *, struct twins *, uint64_t *, struct pk_separation *))
{
	struct twins twins = { 0 };
	uint64_t *keys;
	int r;

	if (job->member_count < 2 || pk_takes_all_for_one_job(job))
		return 0;
	keys = calloc(job->member_count + 1, sizeof(*keys));
	r = keys ? rules(job, &twins, keys, why) : -ENOMEM;
	free(keys);
	free(twins.ranks);
	free(twins.in_job);
	return PK_MIN(r, 0);
}

int pk_separate_jobs(struct pk_job *job, struct pk_separation *why)
{
	job->job_count = job->member_count > 0;
	return apply(job, why, split_before_pairing);
}

int pk_separate_jobs_further(struct pk_job *job, struct pk_separation *why)
{
	return apply(job, why, split_after_pairing);
}
