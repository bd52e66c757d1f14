/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/marking/note_details.h"

#include "libtrace/survey/collectives.h"
#include "libtrace/survey/step_markers.h"

/* Most of the host's slices are shorter. A delay that they add up to shows in one around them. */
#define SHORTEST_NAMED_NS 50000

static enum pk_role role_of_category(struct pk_span category)
{
	static const struct {
		const char *name;
		enum pk_role role;
	} known[] = {
		{ "kernel", PK_ROLE_COMPUTE_KERNEL },
		{ "gpu_memcpy", PK_ROLE_MEMORY },
		{ "gpu_memset", PK_ROLE_MEMORY },
		{ "memory_copy", PK_ROLE_MEMORY },
		{ "memcpy", PK_ROLE_MEMORY },
		{ "memset", PK_ROLE_MEMORY },
		{ "python_function", PK_ROLE_PYTHON },
		{ "gpu_user_annotation", PK_ROLE_NONE },
		{ "gpu_graph", PK_ROLE_GRAPH },
		{ "cuda_sync", PK_ROLE_NONE },
		{ "Trace", PK_ROLE_NONE },
	};

	for (size_t i = 0; i < PK_COUNT(known); i++)
		if (pk_span_is_like(category, known[i].name))
			return known[i].role;
	return PK_ROLE_HOST;
}

/* NULL for lack of memory. */
static const struct pk_met_category *meet(struct pk_detail_list *list, struct pk_span category)
{
	struct pk_met_category *met =
		&list->met[(category.len * 5 + (unsigned char)*category.at) % PK_COUNT(list->met)];
	ssize_t word;

	if (met->len_plus_one == category.len + 1 &&
	    memcmp(met->text, category.at, category.len) == 0)
		return met;
	word = pk_names_add(&list->words, category.at, category.len);
	if (word < 0)
		return NULL;
	*met = (struct pk_met_category){ .word = (uint32_t)word,
					 .role = role_of_category(category) };
	if (category.len <= sizeof(met->text)) {
		memcpy(met->text, category.at, category.len);
		met->len_plus_one = category.len + 1;
	}
	return met;
}

/* The other tasks of an NPU copy, wait and signal. */
static bool is_npu_kernel(struct pk_span task_type)
{
	static const char *const starts[] = { "AI_",  "AIV",	   "AIC",	 "MIX_AI",   "DSA",
					      "DVPP", "KERNEL_AI", "KERNEL_MIX", "FFTS_PLUS" };

	for (size_t i = 0; i < PK_COUNT(starts); i++)
		if (pk_span_has_prefix(task_type, starts[i]))
			return true;
	return false;
}

/* With --hip-trace, rocprof names what is no kernel after its kind of command. */
static enum pk_role role_of_hip_command(struct pk_span name)
{
	static const char *const copies[] = { "CopyHostTo", "CopyDeviceTo", "CopyBufferTo",
					      "CopyImage",  "FillBuffer",   "FillImage" };
	static const char *const others[] = {
		"Marker",	    "InternalMarker",	    "Barrier",
		"<barrier packet>", "Unknown command type", "StreamWait",
		"StreamWrite"
	};

	for (size_t i = 0; i < PK_COUNT(copies); i++)
		if (pk_span_has_prefix(name, copies[i]))
			return PK_ROLE_MEMORY;
	for (size_t i = 0; i < PK_COUNT(others); i++)
		if (pk_span_equals(name, others[i]))
			return PK_ROLE_NONE;
	return PK_ROLE_COMPUTE_KERNEL;
}

/* Ascend's tools, rocprof and JAX write no categories. */
static enum pk_role role_without_category(const struct pk_json_event *event, struct pk_span name)
{
	if (pk_span_equals(name, "Computing"))
		return PK_ROLE_NPU_COMPUTING;
	if (pk_span_equals(name, "Communication"))
		return PK_ROLE_NPU_COMMUNICATING;
	for (struct pk_walk walk = pk_walk_start(pk_event_get(event, PK_ARGS));
	     walk.in_object && pk_walk_next(&walk);) {
		struct pk_span key = pk_unquoted(walk.key);

		if (pk_span_equals(key, "Task Type"))
			return is_npu_kernel(pk_unquoted(walk.value)) ? PK_ROLE_NPU_KERNEL
								      : PK_ROLE_NONE;
		if (pk_span_equals(key, "KernelName") || pk_span_equals(key, "kernel_details"))
			return PK_ROLE_COMPUTE_KERNEL;
		if (pk_span_equals(key, "dev-id"))
			return role_of_hip_command(name);
		if (pk_span_equals(key, "memcpy_details") || pk_span_equals(key, "memset_details"))
			return PK_ROLE_MEMORY;
	}
	return PK_ROLE_HOST;
}

/* Collectives and the markers of steps hold the waits, so they explain no delay. */
static enum pk_role role_of_notable(const struct pk_env *env, const struct pk_json_event *event,
				    struct pk_span name, enum pk_role role)
{
	enum pk_library library = pk_collective_library(env, event);
	bool is_hccl = pk_span_has_prefix(name, "hcom_");

	if (role == PK_ROLE_COMPUTE_KERNEL)
		return library != PK_NO_LIBRARY && (library != PK_HCCL || is_hccl)
			       ? PK_ROLE_COMMUNICATION_KERNEL
			       : role;
	if (role != PK_ROLE_HOST)
		return role;
	if (is_hccl)
		return PK_ROLE_HCCL_CALL;
	return library != PK_NO_LIBRARY || pk_may_mark_step(env, event) ? PK_ROLE_NONE : role;
}

int pk_note_detail(const struct pk_env *env, struct pk_detail_list *list, size_t index,
		   const struct pk_json_event *event, const struct pk_mark *mark, int64_t duration)
{
	struct pk_span category =
		pk_event_has(event, PK_CAT) ? pk_unquoted(event->fields[PK_CAT]) : pk_span_of("");
	struct pk_span name =
		pk_event_has(event, PK_NAME) ? pk_unquoted(event->fields[PK_NAME]) : pk_span_of("");
	const struct pk_met_category *met = meet(list, category);
	char phase = pk_event_phase(event);
	enum pk_role role = PK_ROLE_NONE;
	ssize_t word = 0;

	if (!met ||
	    (index >= list->capacity && PK_GROW(list->details, list->capacity, index + 1) < 0))
		return -ENOMEM;
	if (phase == 'X' && (mark->flags & PK_MARK_TIMED))
		role = category.len ? met->role : role_without_category(event, name);
	else if (phase == 'B' && met->role == PK_ROLE_COMPUTE_KERNEL)
		role = PK_ROLE_UNTIMED_KERNEL;
	if (mark->flags & PK_MARK_NOTABLE)
		role = role_of_notable(env, event, name, role);
	if (role <= PK_ROLE_PYTHON && duration < SHORTEST_NAMED_NS)
		role = PK_ROLE_NONE;
	if (role != PK_ROLE_NONE && (word = pk_names_add(&list->words, name.at, name.len)) < 0)
		return -ENOMEM;
	list->details[index] = (struct pk_detail){ PK_MAX(duration, 0), (uint32_t)word,
						   met->word & 0xffffff, role & 0xff };
	return 0;
}

int pk_commit_details(const struct pk_env *env, struct pk_detail_list *list, struct pk_block *block,
		      struct pk_error *err)
{
	const struct pk_buf *words = &list->words.text;
	size_t count = block->mark_count, size = sizeof(*list->details);

	/* One write keeps the two together in the spool. */
	if (PK_GROW(list->details, list->capacity, count + words->len / size + 1) < 0)
		return pk_fail_nomem(err);
	memcpy(list->details + count, words->data, words->len);
	block->words_len = (uint32_t)words->len;
	return pk_spool_write(env->spool, list->details, count * size + words->len,
			      &block->details_offset, err);
}
