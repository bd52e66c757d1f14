/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/collectives.h"

#include "libtrace/survey/marking/note_facts.h"

/* A kernel's own name comes this early, before its template's and its function's parameters. */
#define LONGEST_STEM 96

#define TEXT(literal)                        \
	{                                    \
		literal, sizeof(literal) - 1 \
	}

static const struct {
	struct pk_span prefix;
	enum pk_library library;
} host_calls[] = {
	{ TEXT("gloo:"), PK_GLOO },
	{ TEXT("hcom_"), PK_HCCL },
	{ TEXT("MPI_"), PK_MPI },
};

/*
 * These may follow a return type, a namespace or the start of a mangled name. "nccl:all_reduce" and
 * "ncclAllReduce" are not among them, as they end when the work is queued.
 */
static const struct {
	struct pk_span part;
	enum pk_library library;
} kernels[] = {
	{ TEXT("ncclKernel"), PK_NCCL },
	{ TEXT("ncclDevKernel"), PK_NCCL },
	{ TEXT("ncclSymk"), PK_NCCL },
	{ TEXT("rcclGenericKernel"), PK_NCCL },
	{ TEXT("rccl_main_kernel"), PK_NCCL },
	{ TEXT("mscclKernel"), PK_NCCL },
	{ TEXT("multimem_all_reduce_kernel"), PK_SERVING },
	{ TEXT("cross_device_reduce"), PK_SERVING },
	{ TEXT("-op"), PK_HCCL }, /* MindSpore's Default/AllReduce-op534_0 */
};

/* In lower case and without underscores, as producers differ in those. The first that fits counts.
 */
static const struct {
	const char *word;
	enum pk_operation operation;
} operations[] = {
	{ "mpii", PK_ONE_SIDED }, /* MPI_Iallreduce only starts the work */
	{ "allreduce", PK_ALL_REDUCE },
	{ "crossdevicereduce", PK_ALL_REDUCE },
	{ "allgather", PK_ALL_GATHER },
	{ "reducescatter", PK_REDUCE_SCATTER },
	{ "barrier", PK_BARRIER },
	{ "alltoall", PK_ALL_TO_ALL },
	{ "sendrecv", PK_SEND_OR_RECEIVE },
	{ "send", PK_SEND },
	{ "recv", PK_RECEIVE },
	{ "receive", PK_RECEIVE },
	{ "broadcast", PK_ONE_SIDED },
	{ "reduce", PK_ONE_SIDED },
	{ "gather", PK_ONE_SIDED },
	{ "scatter", PK_ONE_SIDED },
	{ "generic", PK_ANY_OPERATION },
	{ "rcclmainkernel", PK_ANY_OPERATION },
	{ "mscclkernel", PK_ANY_OPERATION },
};

static bool starts_with(struct pk_span text, struct pk_span prefix)
{
	return text.len >= prefix.len && *text.at == *prefix.at &&
	       memcmp(text.at, prefix.at, prefix.len) == 0;
}

/* Most events are PyTorch's operators, Python's functions and CUDA's calls. */
static bool is_host_category(struct pk_span category)
{
	return pk_span_has_prefix(category, "cpu_") || pk_span_has_prefix(category, "pyth") ||
	       pk_span_has_prefix(category, "cuda");
}

static bool starts_kernel_part(char letter)
{
	return letter == 'n' || letter == 'r' || letter == 'm' || letter == 'c' || letter == '-';
}

static enum pk_library library_of_kernel(struct pk_span name)
{
	const char *end = name.at + name.len;

	for (const char *p = name.at; p < end && *p != '<'; p++) {
		if (!starts_kernel_part(*p))
			continue;
		/* Each of the words starts one of its own, unlike most such letters. */
		if (*p != '-' && p > name.at && (p[-1] | 0x20) >= 'a' && (p[-1] | 0x20) <= 'z')
			continue;
		for (size_t i = 0; i < PK_COUNT(kernels); i++)
			if (starts_with((struct pk_span){ p, end - p }, kernels[i].part))
				return kernels[i].library;
	}
	return PK_NO_LIBRARY;
}

enum pk_library pk_collective_library(const struct pk_env *env, const struct pk_json_event *event)
{
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));
	struct pk_span category = pk_unquoted(pk_event_get(event, PK_CAT));

	/* An annotation on the device only repeats the host's. */
	if (pk_event_phase(event) != 'X' || !name.len ||
	    pk_span_has_prefix(category, "gpu_user_annotation"))
		return PK_NO_LIBRARY;
	for (size_t i = 0; i < env->opts.collective_count; i++)
		if (pk_span_matches(event->fields[PK_NAME], env->opts.collectives[i]))
			return PK_USERS_OWN;
	for (size_t i = 0; i < PK_COUNT(host_calls); i++)
		if (starts_with(name, host_calls[i].prefix))
			return host_calls[i].library;
	return is_host_category(category) ? PK_NO_LIBRARY : library_of_kernel(name);
}

/* Old releases of NCCL use cudaLaunchKernel, but noting all of those would slow the survey. */
bool pk_may_launch_collective(const struct pk_json_event *event)
{
	static const struct pk_span launches[] = {
		TEXT("cudaLaunchKernelEx"), TEXT("cuLaunchKernelEx"),	TEXT("cudaGraphLaunch"),
		TEXT("cuGraphLaunch"),	    TEXT("hipExtLaunchKernel"), TEXT("hipGraphLaunch"),
	};
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));

	if (!name.len || (*name.at != 'c' && *name.at != 'h'))
		return false;
	for (size_t i = 0; i < PK_COUNT(launches); i++)
		if (starts_with(name, launches[i]))
			return true;
	return false;
}

/* Leaves *operation alone if the name does not tell. */
static void find_operation(struct pk_span name, uint16_t *operation)
{
	const char *slash = name.len ? memrchr(name.at, '/', name.len) : NULL;
	char letters[LONGEST_STEM + 1];
	size_t len = 0;

	for (size_t i = slash ? slash + 1 - name.at : 0;
	     i < name.len && name.at[i] != '<' && len < LONGEST_STEM; i++)
		if (name.at[i] != '_')
			letters[len++] = (char)(name.at[i] | 0x20);
	letters[len] = '\0';
	for (size_t i = 0; i < PK_COUNT(operations); i++) {
		if (strstr(letters, operations[i].word)) {
			*operation = (uint16_t)operations[i].operation;
			return;
		}
	}
}

bool pk_is_collective(const struct pk_env *env, const struct pk_json_event *event)
{
	static const char *const rooted[] = { "MPI_Bcast", "MPI_Reduce", "MPI_Gather",
					      "MPI_Scatter", "hcom_" };
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));
	enum pk_library library = pk_collective_library(env, event);
	uint16_t operation = PK_ONE_SIDED;

	if (library != PK_MPI && library != PK_HCCL)
		return library != PK_NO_LIBRARY;
	for (size_t i = 0; i < PK_COUNT(rooted); i++)
		if (pk_span_has_prefix(name, rooted[i]))
			return true;
	find_operation(name, &operation);
	return operation != PK_ONE_SIDED;
}

/* What PyTorch adds to a collective's kernel. */
struct told {
	struct pk_span operation, group, ranks, seq, peer;
};

static struct told read_args(struct pk_span args)
{
	struct told told = { 0 };

	for (struct pk_walk walk = pk_walk_start(args); walk.in_object && pk_walk_next(&walk);) {
		if (pk_span_is(walk.key, "Collective name"))
			told.operation = pk_unquoted(walk.value);
		else if (pk_span_is(walk.key, "Process Group Name"))
			told.group = walk.value;
		else if (pk_span_is(walk.key, "Process Group Ranks"))
			told.ranks = walk.value;
		else if (pk_span_is(walk.key, "Seq"))
			told.seq = walk.value;
		else if (pk_span_is(walk.key, "Dst Rank") || pk_span_is(walk.key, "Src Rank"))
			told.peer = walk.value;
	}
	return told;
}

/* Takes the next run of digits from the text. */
static bool take_number(struct pk_span *text, uint64_t *number)
{
	size_t start = 0, end;

	while (start < text->len && !pk_is_digit(text->at[start]))
		start++;
	for (end = start; end < text->len && pk_is_digit(text->at[end]);)
		end++;
	if (start == end || !pk_parse_u64(text->at + start, end - start, number))
		return false;
	*text = pk_span_from(*text, end);
	return true;
}

/* A long list has "..." in place of its middle. */
static int32_t rank_at(struct pk_span ranks, int32_t place)
{
	const char *dots = ranks.len ? memchr(ranks.at, '.', ranks.len) : NULL;
	uint64_t rank = 0;

	if (dots)
		ranks.len = dots - ranks.at;
	for (int64_t i = 0; i <= place; i++)
		if (!take_number(&ranks, &rank))
			return -1;
	return rank <= INT32_MAX ? (int32_t)rank : -1;
}

static void take_args(struct pk_call *call, struct pk_span args)
{
	struct told told = read_args(args);
	int64_t number;

	find_operation(told.operation, &call->operation);
	if (told.group.at || told.ranks.at)
		call->group = pk_span_hash(pk_span_hash(0, told.group), told.ranks) | 1;
	if (pk_span_i64(told.seq, &number) && number >= 0)
		call->id = (uint64_t)number;
	if (pk_span_i64(told.peer, &number) && number >= 0 && number <= INT32_MAX) {
		call->peer = (int32_t)number;
		call->peer_by_place = rank_at(told.ranks, call->peer);
		/* Each rank counts its own sends and receives. */
		if (call->operation == PK_SEND || call->operation == PK_RECEIVE)
			call->id = PK_NO_ID;
	}
}

/* hcom_allReduce__GROUP_INDEX_ITERATION, where an older release leaves out the last. */
static void take_hccl_name(struct pk_call *call, struct pk_span name)
{
	uint64_t group, index, iteration = 0;

	if (!pk_span_has_prefix(name, "hcom_") || !take_number(&name, &group) ||
	    !take_number(&name, &index))
		return;
	take_number(&name, &iteration);
	call->group = group << 1 | 1;
	call->id = (iteration << 32 ^ index) & INT64_MAX;
}

int pk_note_collective(const struct pk_env *env, struct pk_source *source,
		       const struct pk_mark *mark, uint64_t number,
		       const struct pk_json_event *event)
{
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));
	struct pk_call call = { .time = { mark->ts, pk_event_end(event, mark->ts) },
				.mark = number,
				.id = PK_NO_ID,
				.process = source->lanes[mark->lane].process,
				.peer = -1,
				.peer_by_place = -1,
				.library = (uint16_t)pk_collective_library(env, event),
				.operation = PK_ONE_SIDED };

	/* The profiler lost the time of a call at 0 that lasts for 0. */
	if ((call.library == PK_NO_LIBRARY && !pk_may_launch_collective(event)) ||
	    (!call.time.start && !call.time.end))
		return 0;
	if (!pk_read_correlation(pk_event_get(event, PK_ARGS), &call.correlation))
		call.correlation = PK_NO_ID;
	if (call.library == PK_NO_LIBRARY)
		return call.correlation == PK_NO_ID ? 0 : pk_calls_add(&source->calls, &call);
	find_operation(name, &call.operation);
	take_args(&call, pk_event_get(event, PK_ARGS));
	take_hccl_name(&call, name);
	if (call.library == PK_USERS_OWN) {
		call.operation = PK_BARRIER;
		call.group = pk_span_hash(call.group, name) | 1;
	}
	return pk_calls_add(&source->calls, &call);
}
