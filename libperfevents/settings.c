/* SPDX-License-Identifier: MIT */
#include "libperfevents/settings.h"

#include "common/options.h"
#include "libperfevents/strings.h"

static bool has_needless_option(const struct pk_events_opts *opts, enum pk_ev_uses uses)
{
	bool is_tree = uses == PK_EV_USES_TREE_OPTIONS,
	     is_source = uses == PK_EV_USES_SOURCE_OPTIONS;
	unsigned known_flags = PK_EVENTS_LIKE_INTEL | PK_EVENTS_FIX_ENCODINGS |
			       (is_tree ? PK_EVENTS_MAPFILE_HEADER : 0) |
			       (is_source ? PK_EVENTS_METRICS : 0);

	return (opts->flags & ~known_flags) || (opts->platform_count && !is_tree) ||
	       (opts->unit && uses != PK_EV_USES_UNIT && !is_source) ||
	       ((opts->cpu || opts->unit_count) && !is_source);
}

static int read_units(struct pk_events_opts *opts, struct pk_error *err)
{
	if (opts->unit_count && (opts->unit || !opts->units))
		return pk_fail(err, -EINVAL, "unit_count needs units to be set, and unit not");
	if (opts->unit) {
		opts->units = &opts->unit;
		opts->unit_count = 1;
	}
	for (size_t i = 0; i < opts->unit_count; i++)
		if (!opts->units[i] || !pk_ev_is_text(opts->units[i], strlen(opts->units[i])))
			return pk_fail(err, -EINVAL, "the unit is not UTF-8 text");
	return 0;
}

int pk_ev_settings_read(struct pk_ev_settings *settings, const struct pk_events_opts *given,
			enum pk_ev_uses uses, struct pk_error *err)
{
	struct pk_events_opts *opts = &settings->opts;
	int r = pk_options_copy(opts, sizeof(*opts), given, err);

	if (r < 0)
		return r;
	if (pk_ev_is(opts->unit, ""))
		opts->unit = NULL;
	if (has_needless_option(opts, uses))
		return pk_fail(err, -EINVAL, "an option is set that this call has no use for");
	if (opts->platform_count && !opts->platforms)
		return pk_fail(err, -EINVAL, "platform_count is set, but platforms is NULL");
	settings->hooks = (struct pk_hooks){ opts->warn, opts->progress, opts->user, NULL };
	if (!(opts->flags & PK_EVENTS_LIKE_INTEL))
		opts->flags |= PK_EVENTS_FIX_ENCODINGS | PK_EVENTS_MAPFILE_HEADER;
	settings->fix = opts->flags & PK_EVENTS_FIX_ENCODINGS;
	return read_units(opts, err);
}
