/* SPDX-License-Identifier: MIT */
/* The encodings that Intel's converters get wrong: finding, mending and counting them. */
#pragma once

#include "libperfevents/record.h"

enum pk_ev_defect {
	PK_EV_UMASK_EXT,
	PK_EV_EXT_SEL,
	PK_EV_MSR_VALUE,
	PK_EV_EQUAL,
	PK_EV_DEFECT_KINDS,
};

/* Notes the defect in the event. With fix, it also sets the key that mends it. */
void pk_ev_note_defect(struct pk_ev_record *event, enum pk_ev_defect defect, bool fix,
		       const char *key, const char *right_value);
/* The input's UMaskExt, or NULL where it only repeats PortMask and FCMask. */
int pk_ev_umask_extension(const struct pk_ev_record *input, const char **text,
			  struct pk_error *err);

/* Both compare a converted event with its input, which may be the same record. */
int pk_ev_mend_umask(struct pk_ev_record *event, const struct pk_ev_record *input, bool fix,
		     struct pk_error *err);
void pk_ev_mend_other_fields(struct pk_ev_record *event, const struct pk_ev_record *input,
			     bool fix);
/* Sets a umask that owes nothing to the input's, so that nothing of that one counts as lost. */
void pk_ev_overrule_umask(struct pk_ev_record *event, const char *umask);

struct pk_ev_tally {
	size_t events;
	size_t defective;
	size_t by_defect[PK_EV_DEFECT_KINDS];
};

void pk_ev_tally_add(struct pk_ev_tally *tally, const struct pk_ev_list *events);
/* Warns of the wrong encodings, if there are any. */
void pk_ev_tally_warn(const struct pk_ev_tally *tally, const struct pk_hooks *hooks);
