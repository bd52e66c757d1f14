/* SPDX-License-Identifier: MIT */
/* What some names say beyond their class, and what metadata says of the set-up. */
#include "common/text.h"
#include "libtrace/classify/classify.h"
#include "libtrace/classify/rules.h"

/* The number that follows the word, or -1. */
static int64_t number_after(const char *name, const char *word)
{
	const char *at = name ? strstr(name, word) : NULL;
	struct pk_span rest = pk_span_of(at ? at + strlen(word) : "");
	int64_t number;

	rest.len = pk_span_digits(rest);
	return pk_span_i64(rest, &number) && number <= INT32_MAX ? number : -1;
}

/* execute_context_1(512)_generation_3(3), or execute_515_context_1(sq512...)_generation_3(...). */
static const char *phase_of_vllm(const char *name, int64_t *tokens)
{
	const char *context = strstr(name, "context_"), *generation = strstr(name, "generation_");
	int64_t prompts = number_after(name, context ? "context_" : "new_");

	*tokens = number_after(name, "execute_");
	if (*tokens < 0)
		*tokens = number_after(context, "(") + number_after(generation, "(");
	return prompts < 0 ? NULL : prompts ? "prefill" : "decode";
}

/* step[DECODE bs=32], or step[EXTEND bs=2 toks=1024]. */
static const char *phase_of_sglang(const char *name, int64_t *tokens)
{
	bool decodes = strstr(name, "DECODE");

	*tokens = number_after(name, decodes ? "bs=" : "toks=");
	return decodes ? "decode" : strstr(name, "EXTEND") ? "prefill" : NULL;
}

const char *pk_step_phase(const char *name, int64_t *tokens)
{
	const char *phase = NULL;

	*tokens = 0;
	if (pk_starts_with(name, "execute_"))
		phase = phase_of_vllm(name, tokens);
	else if (pk_starts_with(name, "step["))
		phase = phase_of_sglang(name, tokens);
	*tokens = PK_MAX(*tokens, 0);
	return phase;
}

enum pk_loader_kind pk_loader_kind(const char *name)
{
	if (strstr(name, "_SingleProcessDataLoaderIter"))
		return PK_LOADER_IN_PROCESS;
	return strstr(name, "_MultiProcessingDataLoaderIter") ? PK_LOADER_WITH_WORKERS
							      : PK_LOADER_UNKNOWN;
}

bool pk_names_copy(const char *name)
{
	return pk_fits(pk_span_of(name), "aten::to|aten::_to_copy|aten::copy_|*Memcpy*");
}

int pk_find_setup(struct pk_span metadata, pk_setup_fn take, void *context)
{
	static const struct {
		const char *what, *object, *key;
	} facts[PK_MOST_SETUP_FACTS] = {
		{ "CUDA runtime", NULL, "cuda_runtime_version" },
		{ "CUDA driver", NULL, "cuda_driver_version" },
		{ "HIP runtime", NULL, "hip_runtime_version" },
		{ "HIP driver", NULL, "hip_driver_version" },
		{ "backend", "distributedInfo", "backend" },
		{ "NCCL", "distributedInfo", "nccl_version" },
		{ "recorded with stacks", NULL, "with_stack" },
	};
	struct pk_walk devices = pk_walk_start(pk_span_member(metadata, "deviceProperties"));
	struct pk_span value = pk_walk_next(&devices) ? pk_span_member(devices.value, "name")
						      : (struct pk_span){ 0 };
	int r = pk_unquoted(value).len ? take(context, NULL, pk_unquoted(value)) : 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(facts); i++) {
		value = pk_span_member(facts[i].object ? pk_span_member(metadata, facts[i].object)
						       : metadata,
				       facts[i].key);
		if (value.at)
			r = take(context, facts[i].what, pk_unquoted(value));
	}
	return r;
}
