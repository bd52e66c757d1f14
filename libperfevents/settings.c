/* SPDX-License-Identifier: MIT */
#include "libperfevents/settings.h"

#include "common/options.h"
#include "libperfevents/strings.h"

int pk_ev_settings_read(struct pk_ev_settings *settings, const struct pk_events_opts *given,
			enum pk_ev_uses uses, struct pk_error *err)
{
	struct pk_events_opts *opts = &settings->opts;
	bool is_tree = uses == PK_EV_USES_TREE_OPTIONS;
	unsigned known_flags = PK_EVENTS_FIX_ENCODINGS | (is_tree ? PK_EVENTS_MAPFILE_HEADER : 0);
	int r = pk_options_copy(opts, sizeof(*opts), given, err);

	if (r < 0)
		return r;
	if (pk_ev_is(opts->unit, ""))
		opts->unit = NULL;
	if ((opts->flags & ~known_flags) || (opts->unit && uses != PK_EV_USES_UNIT) ||
	    (opts->platform_count && !is_tree))
		return pk_fail(err, -EINVAL, "an option is set that this call has no use for");
	if (opts->platform_count && !opts->platforms)
		return pk_fail(err, -EINVAL, "platform_count is set, but platforms is NULL");
	if (opts->unit && !pk_ev_is_text(opts->unit, strlen(opts->unit)))
		return pk_fail(err, -EINVAL, "the unit is not UTF-8 text");
	settings->hooks = (struct pk_hooks){ opts->warn, opts->progress, opts->user, NULL };
	settings->fix = opts->flags & PK_EVENTS_FIX_ENCODINGS;
	return 0;
}
