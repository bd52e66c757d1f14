/* SPDX-License-Identifier: MIT */
/* Tells what an event or a process is. Only this folder, and a format's reader, know vendors'
 * names. */
#pragma once

#include "libtrace/json/scan.h"
#include "libtrace/model/event_info.h"
#include "libtrace/model/source.h"

/* The rules that may apply to a category, for pk_classify(). A trace has few, so keep the result.
 */
uint64_t pk_rules_of_category(struct pk_span category);
/* For a slice, an instant or a begin. Only the user's own patterns make it depend on digits. */
struct pk_class pk_classify(const struct pk_env *env, uint64_t rules,
			    const struct pk_json_event *event);
/* How much of the name tells what it is, and not which call of it. */
size_t pk_telling_length(struct pk_span name, struct pk_class is);

/* These run in a plain merge too, where the length of a category rules out most events. */
#define PK_IS_LITERAL(span, text) \
	((span).len == sizeof(text) - 1 && memcmp((span).at, text, sizeof(text) - 1) == 0)

static inline bool pk_is_kineto_kernel(const struct pk_json_event *event)
{
	struct pk_span cat = pk_event_get(event, PK_CAT);

	return PK_IS_LITERAL(cat, "\"kernel\"") || PK_IS_LITERAL(cat, "\"Kernel\"");
}

static inline bool pk_is_kineto_work(const struct pk_json_event *event)
{
	return pk_is_kineto_kernel(event) ||
	       pk_span_has_prefix(pk_event_get(event, PK_CAT), "\"gpu_");
}

bool pk_names_launch(struct pk_span name);

static inline bool pk_is_kineto_launch(const struct pk_json_event *event)
{
	struct pk_span cat = pk_event_get(event, PK_CAT);

	return (PK_IS_LITERAL(cat, "\"cuda_runtime\"") || PK_IS_LITERAL(cat, "\"cuda_driver\"") ||
		PK_IS_LITERAL(cat, "\"Runtime\"")) &&
	       pk_names_launch(pk_unquoted(pk_event_get(event, PK_NAME)));
}

/* args.c: the digits of what joins a launch to its work, or NULL. Two kinds of it never meet. */
const char *pk_find_correlation(const struct pk_json_event *event, bool *is_second_kind);
/* Reads what pk_has_detail() promises. The detail's text is added to text, still escaped. */
void pk_read_detail(const struct pk_json_event *event, struct pk_class is, struct pk_detail *detail,
		    struct pk_buf *text);

/* meanings.c: "prefill" or "decode" if a marker's name says so, or NULL. Sets tokens, or 0. */
const char *pk_step_phase(const char *name, int64_t *tokens);

enum pk_loader_kind {
	PK_LOADER_UNKNOWN,
	PK_LOADER_IN_PROCESS,
	PK_LOADER_WITH_WORKERS,
};

enum pk_loader_kind pk_loader_kind(const char *name);
/* Whether an operator or a call is there to copy. */
bool pk_names_copy(const char *name);

/* Gives each fact of a trace's metadata, still escaped. what is NULL for the device's model. */
#define PK_MOST_SETUP_FACTS 7
typedef int (*pk_setup_fn)(void *context, const char *what, struct pk_span value);
int pk_find_setup(struct pk_span metadata, pk_setup_fn take, void *context);

/* processes.c: these go by names, for which a pid may stand in. The source must be complete. */
enum pk_process_kind {
	PK_PROCESS_OTHER, /* the host's, or a device's that only its events give away */
	PK_PROCESS_DEVICE,
	PK_PROCESS_COLLECTIVES, /* Ascend's: collectives on some tracks, and their parts on others
				 */
	PK_PROCESS_ANALYSIS,	/* Ascend's own account of the device's time */
};

enum pk_process_kind pk_process_kind(const struct pk_source *source,
				     const struct pk_process *process);
/* Whether the track shows what a device did. It needs pk_needs_event_info(). */
/* Still escaped, and empty if it has none. */
struct pk_span pk_process_labels(const struct pk_source *source, const struct pk_process *process);
bool pk_is_device_track(const struct pk_source *source, const struct pk_track *track);
/* What the device behind a process is called, as in "GPU 0". The caller frees it. May be NULL. */
char *pk_device_name(const struct pk_source *source, const struct pk_process *process);
/* "GPU", "NPU" or the like. */
const char *pk_device_kind(const char *device_name);
