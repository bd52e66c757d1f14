/* SPDX-License-Identifier: MIT */
/* What the markers of serving engines say of their steps. */
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/classify/classify.h"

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
