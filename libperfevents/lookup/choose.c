/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/models.h"

#include "common/dir.h"
#include "libperfevents/cpu_id.h"

#define STEPPINGS 16

static const struct pk_ev_model *model_named(const struct pk_events_tree *tree, const char *name)
{
	for (size_t i = 0; i < tree->count; i++) {
		const struct pk_ev_model *model = &tree->models[i];

		if (pk_ev_is_any_case(name, model->name) ||
		    pk_ev_is_any_case(name, model->platform ? model->platform->name
							    : pk_path_base(model->name)))
			return model;
	}
	return NULL;
}

static int model_of_id(const struct pk_events_tree *tree, const char *id,
		       const struct pk_ev_model **model, struct pk_error *err)
{
	const struct pk_ev_cpu_line *line = NULL;
	int r = 0;

	for (size_t i = 0; r == 0 && !line && i < tree->map_count; i++)
		r = pk_ev_cpu_map_find(&tree->maps[i], id, &line, err);
	*model = NULL;
	for (size_t i = 0; line && i < tree->count; i++)
		if (pk_ev_is(tree->models[i].name, line->folder))
			*model = &tree->models[i];
	return r;
}

/* Skylake-X and Cascade Lake share a model number. */
static int refuse_without_stepping(struct pk_events_tree *tree, const char *id,
				   struct pk_error *err)
{
	const struct pk_ev_model *model, *last = NULL;
	const char *choices = "";
	size_t dashes = 0;

	for (const char *at = id; *at; at++)
		dashes += *at == '-';
	for (unsigned stepping = 0; dashes == 2 && stepping < STEPPINGS; stepping++) {
		const char *longer = pk_ev_format(&tree->pool, "%s-%X", id, stepping);
		int r = model_of_id(tree, longer, &model, err);

		if (r < 0)
			return r;
		if (model && model != last)
			choices = pk_ev_format(&tree->pool, "%s%s%s for %s", choices,
					       *choices ? " or " : "", longer, model->name);
		last = model;
	}
	return *choices ? pk_fail(err, -ENODATA, "%s: the CPU %s needs its stepping, as in %s",
				  tree->path, id, choices)
			: 0;
}

static int refuse_cpu(struct pk_events_tree *tree, const char *id, bool is_host,
		      struct pk_error *err)
{
	struct pk_buf names = { 0 };
	int r = refuse_without_stepping(tree, id, err);

	if (r < 0)
		return r;
	for (size_t i = 0; i < tree->count; i++)
		pk_buf_printf(&names, " %s", tree->models[i].name);
	r = names.failed ? pk_fail_nomem(err)
			 : pk_fail(err, -ENODATA,
				   "%s has no model for %s CPU %s; give --cpu an ID or one of%s",
				   tree->path, is_host ? "this machine's" : "the", id, names.data);
	pk_buf_free(&names);
	return r;
}

static int load_from_tree(struct pk_ev_loader *loader, struct pk_events_tree *tree)
{
	const char *given = loader->settings.opts.cpu;
	const char *id = given ? given : pk_ev_host_cpu(&tree->pool);
	const struct pk_ev_model *model;
	int r = 0;

	if (!id)
		return pk_fail(loader->err, -ENODATA,
			       "%s: cannot identify this machine's CPU; use --cpu", tree->path);
	model = model_named(tree, id);
	if (!model)
		r = model_of_id(tree, id, &model, loader->err);
	if (r == 0)
		r = model ? pk_ev_load_model(loader, model)
			  : refuse_cpu(tree, id, !given, loader->err);
	return pk_ev_pool_result(&tree->pool, r, loader->err);
}

int pk_ev_load_cpu(struct pk_ev_loader *loader, const char *path)
{
	const struct pk_hooks *hooks = &loader->settings.hooks;
	const struct pk_events_opts opts = { .size = sizeof(opts),
					     .warn = hooks->warn,
					     .user = hooks->user };
	struct pk_events_tree *tree;
	int r = pk_events_tree_open(path, &opts, &tree, loader->err);

	if (tree)
		r = load_from_tree(loader, tree);
	pk_events_tree_free(tree);
	return r;
}
