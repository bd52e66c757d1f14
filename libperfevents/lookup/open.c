/* SPDX-License-Identifier: MIT */
/* Opening a source of any kind. */
#include "libperfevents/lookup/load.h"
#include "libperfevents/paths.h"
#include "libperfevents/rules/rules.h"

static const char *asked_core(const struct pk_ev_loader *loader, const char *path)
{
	const struct pk_events_opts *opts = &loader->settings.opts;
	struct pk_ev_pool *pool = &loader->events->pool;

	for (size_t i = 0; i < opts->unit_count; i++) {
		const char *unit = pk_ev_lower(pool, opts->units[i]);

		if (pk_ev_is_core_unit(unit) && !pk_ev_is_of_other_core(pool, path, unit))
			return unit;
	}
	return NULL;
}

static int load_lone_file(struct pk_ev_loader *loader, const char *path)
{
	int r = pk_progress(&loader->settings.hooks, "reading", 0, 1, loader->err);

	pk_ev_arch_find(&loader->arch, &loader->events->pool, path);
	return r < 0 ? r : pk_ev_load_file(loader, path, NULL);
}

static int refuse_empty(const struct pk_ev_loader *loader, const char *path)
{
	const struct pk_events_opts *opts = &loader->settings.opts;
	const char *units = "";

	for (size_t i = 0; i < opts->unit_count; i++)
		units = pk_ev_format(&loader->events->pool, "%s%s%s", units,
				     i ? " or " : " of the unit ", opts->units[i]);
	return pk_fail(loader->err, -ENODATA, "%s: holds no events%s%s", path, units,
		       !*units && pk_ev_is_folder(path)
			       ? "; name the folder of one model, or one with a mapfile.csv"
			       : "");
}

static int load_source(struct pk_ev_loader *loader, const char *path)
{
	if (pk_events_is_tree(path))
		return pk_ev_load_cpu(loader, path);
	loader->asked_core = asked_core(loader, path);
	return pk_ev_is_folder(path) ? pk_ev_load_folder(loader, path)
				     : load_lone_file(loader, path);
}

int pk_events_open(const char *path, const struct pk_events_opts *opts, struct pk_events **out,
		   struct pk_error *err)
{
	struct pk_ev_loader loader;
	int r = pk_ev_load_start(&loader, opts, err);

	if (r == 0)
		r = load_source(&loader, path);
	if (r == 0 && !loader.events->count && !pk_events_metric_count(loader.events))
		r = refuse_empty(&loader, path);
	return pk_ev_load_finish(&loader, r, out);
}
