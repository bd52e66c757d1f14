/* SPDX-License-Identifier: MIT */
/* What each letter of ph means to a merge. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	PK_PHASE_SLICE = 1, /* or an instant: whole in one event, on its thread's track */
	PK_PHASE_BEGIN = 2,
	PK_PHASE_END = 4,
	PK_PHASE_ASYNC = 8, /* paired by id, not by track */
	PK_PHASE_FLOW = 16,
	PK_PHASE_GLOBAL_ID = 32,  /* counter and V8 profile ids are already scoped by their pid */
	PK_PHASE_NEEDS_ARGS = 64, /* they are what the event is for */
};

/* Whether the phase has any of these traits. */
static inline bool pk_phase_is(char phase, unsigned traits)
{
	enum {
		ASYNC = PK_PHASE_ASYNC | PK_PHASE_GLOBAL_ID,
		FLOW = PK_PHASE_FLOW | PK_PHASE_GLOBAL_ID
	};
	/* clang-format off */
	static const uint8_t table[UINT8_MAX + 1] = {
		['X'] = PK_PHASE_SLICE, ['i'] = PK_PHASE_SLICE,
		['I'] = PK_PHASE_SLICE, ['R'] = PK_PHASE_SLICE,
		['B'] = PK_PHASE_BEGIN, ['E'] = PK_PHASE_END,
		['b'] = ASYNC | PK_PHASE_BEGIN, ['n'] = ASYNC, ['e'] = ASYNC | PK_PHASE_END,
		['S'] = ASYNC | PK_PHASE_BEGIN, ['T'] = ASYNC, ['p'] = ASYNC,
		['F'] = ASYNC | PK_PHASE_END,
		['s'] = FLOW, ['t'] = FLOW, ['f'] = FLOW,
		['N'] = PK_PHASE_GLOBAL_ID, ['D'] = PK_PHASE_GLOBAL_ID,
		['O'] = PK_PHASE_GLOBAL_ID | PK_PHASE_NEEDS_ARGS,
		['M'] = PK_PHASE_NEEDS_ARGS, ['C'] = PK_PHASE_NEEDS_ARGS, ['P'] = PK_PHASE_NEEDS_ARGS,
	};
	/* clang-format on */

	return table[(unsigned char)phase] & traits;
}
