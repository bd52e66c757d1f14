/* SPDX-License-Identifier: MIT */
/* What the analyses have to say: findings, doubts and hints. */
#pragma once

#include <profkit/summary.h>

#include "common/buf.h"

#define PK_MOST_SLICES 5

/*
 * Owns texts until it is freed. A zeroed one is empty. A failed allocation gives NULL and sets
 * failed, so a run of additions needs one check, at its end.
 */
struct pk_texts {
	char **list;
	size_t count, capacity;
	bool failed;
};

/* Takes the result of an allocation, which may be NULL. */
const char *pk_texts_adopt(struct pk_texts *texts, char *text);
/* Takes what buf holds, and empties it. */
const char *pk_texts_take(struct pk_texts *texts, struct pk_buf *buf);
/* The copy of NULL is NULL, and no failure. */
const char *pk_texts_copy(struct pk_texts *texts, const char *text);
void pk_texts_free(struct pk_texts *texts);

/* A zeroed one is empty. It copies what it is given, and pk_findings_finish() tells of failure. */
struct pk_findings {
	struct pk_summary_finding *list;
	struct pk_summary_doubt *doubts;
	const char **hints;
	size_t count, doubt_count, hint_count;
	size_t capacity, doubt_capacity, hint_capacity;
	size_t rank_capacity, label_capacity; /* of the last finding */
	struct pk_texts texts;
};

/* Starts a finding. worst_step is -1 if it has none. The next four add to the last finding. */
void pk_findings_add(struct pk_findings *findings, enum pk_finding_kind kind,
		     enum pk_finding_who who, int64_t gain_ns, int64_t worst_step);
/* In any order, and a number may come twice. rank is -1 if unknown, and label may be NULL. */
void pk_finding_add_rank(struct pk_findings *findings, int64_t rank, const char *label);
/* The clearest first. It ignores NULL, repeats, and any past PK_MOST_SLICES. */
void pk_finding_add_slice(struct pk_findings *findings, const char *name);
/* Takes what both buffers hold, as whole sentences, and empties them. */
void pk_finding_say(struct pk_findings *findings, struct pk_buf *text, struct pk_buf *advice);

/* Ignores a text that it has already. */
PK_PRINTF(3)
void pk_findings_doubt(struct pk_findings *findings, enum pk_doubt_kind kind, const char *format,
		       ...);
/* The text must be a literal. */
void pk_findings_hint(struct pk_findings *findings, const char *text);
bool pk_findings_have_doubt(const struct pk_findings *findings, enum pk_doubt_kind kind);

/*
 * After the last addition: puts the largest gain first, gives each finding with a worst step its
 * command, and sets the overview's three counts. command_start is from pk_command_start(), or is
 * NULL for no commands. Returns 0, or -ENOMEM if any addition has failed.
 */
int pk_findings_finish(struct pk_findings *findings, const char *command_start,
		       struct pk_summary_overview *overview);
void pk_findings_free(struct pk_findings *findings);
