/* SPDX-License-Identifier: MIT */
/* Chooses a run's folder and opens it. */
#include "libinfo/run/run.h"

#include <stdlib.h>

#include "common/options.h"
#include "libinfo/run/anchors.h"

void pk_run_clear_findings(struct pk_run *run)
{
	while (run->finding_count)
		free((char *)run->findings[--run->finding_count].message);
}

void pk_run_free(struct pk_run *run)
{
	if (!run)
		return;
	for (int kind = 0; kind < FILE_KINDS; kind++)
		pk_run_file_free(&run->files[kind]);
	pk_run_clear_findings(run);
	pk_buf_free(&run->text);
	free(run->findings);
	free(run->path);
	pk_packed_release(run->packed);
	free(run);
}

/* Real files list one device. Among several, the folder's own is the one. */
static struct json_object *find_device(const struct pk_run *run, int64_t number)
{
	struct json_object *list;

	if (pk_run_find(run, "info.DeviceInfo", &list, NULL) < 0 ||
	    !json_object_is_type(list, json_type_array))
		return NULL;
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);
		struct json_object *id = json_object_object_get(entry, "id");

		if (id && json_object_get_int64(id) == number)
			return entry;
	}
	return json_object_array_get_idx(list, 0);
}

static int load_files(struct pk_run *run, int64_t number, struct pk_error *err)
{
	struct pk_dir listing;
	int r = pk_store_list(run->packed, run->path, &listing, err);

	for (int kind = 0; r == 0 && kind < FILE_KINDS; kind++) {
		run->files[kind].packed = run->packed;
		r = pk_run_file_load(&run->files[kind], kind, run->path, &listing, number, err);
		if (r < 0 || kind != FILE_INFO)
			continue;
		r = pk_run_need_file(run, FILE_INFO, err);
		if (run->files[FILE_INFO].number != NO_NUMBER)
			number = run->files[FILE_INFO].number;
	}
	pk_dir_free(&listing);
	if (r == 0)
		run->device = find_device(run, number);
	return r;
}

static int open_folder(struct pk_packed *packed, const char *path, int64_t number,
		       const struct pk_hooks *hooks, struct pk_run **out, struct pk_error *err)
{
	struct pk_run *run = calloc(1, sizeof(*run));
	int r;

	if (!run)
		return pk_fail_nomem(err);
	run->hooks = *hooks;
	run->packed = pk_packed_hold(packed);
	run->path = strdup(path);
	r = run->path ? load_files(run, number, err) : pk_fail_nomem(err);
	if (r == 0)
		r = pk_run_vet_host_rate(run, err);
	if (r < 0) {
		pk_run_free(run);
		return r;
	}
	for (const struct pk_run_file *file = run->files; file < run->files + FILE_KINDS; file++)
		if (file->doubt && !file->failure.code)
			pk_warn(hooks, "%s: %s", file->path, file->doubt);
	*out = run;
	return 0;
}

static int open_host_in(struct pk_packed *packed, const char *prof, const struct pk_hooks *hooks,
			struct pk_run **host, struct pk_error *err)
{
	char *path = pk_store_join(packed, prof, "host");
	struct stat st;
	int r;

	if (!path)
		return pk_fail_nomem(err);
	if (pk_store_stat(packed, path, &st) < 0 && errno == ENOENT)
		r = pk_fail(err, -ENODATA, "%s: missing; the run has no host folder", path);
	else
		r = open_folder(packed, path, NO_NUMBER, hooks, host, err);
	free(path);
	return r;
}

int pk_run_open_host(const struct pk_run *run, const struct pk_hooks *hooks, struct pk_run **host,
		     struct pk_error *err)
{
	const char *name = NULL;
	int64_t number;
	char *parent;
	int r = pk_store_split(run->packed, run->path, &parent, &name, err);

	*host = NULL;
	if (r < 0)
		return r;
	/* Under any other name, a host folder beside it need not be of the same run. */
	if (pk_run_numbered_name(name, "device_", &number))
		r = open_host_in(run->packed, parent, hooks, host, err);
	else
		r = pk_fail(err, -ENODATA, "%s: not named device_N, so it has no host folder",
			    run->path);
	free(parent);
	return r;
}

static int choose_folder(const char *path, const struct pk_runs *runs,
			 const struct pk_run_opts *opts, const struct pk_run_folder **chosen,
			 struct pk_error *err)
{
	const struct pk_run_folder *first = pk_runs_get(runs, 0), *folder, *device = NULL,
				   *host = NULL;
	size_t devices = 0;

	for (size_t i = 0; (folder = pk_runs_get(runs, i)); i++) {
		if (strcmp(folder->run, first->run) != 0)
			return pk_fail(err, -EINVAL,
				       "%s: it holds several runs; name one, such as %s", path,
				       first->run);
		if (folder->device == NO_NUMBER) {
			host = folder;
		} else if (!(opts->flags & PK_RUN_DEVICE) || folder->device == opts->device) {
			device = folder;
			devices++;
		}
	}
	if (!device && (!host || (opts->flags & PK_RUN_DEVICE)))
		return pk_fail(err, -ENODATA, "%s: it has no folder device_%u", path, opts->device);
	if (devices > 1 && !(opts->flags & PK_RUN_HOST))
		return pk_fail(err, -EINVAL, "%s: the run has %zu devices; name one, such as %s",
			       path, devices, device->path);
	*chosen = !device || (host && (opts->flags & PK_RUN_HOST)) ? host : device;
	return 0;
}

static int open_chosen(const struct pk_runs *runs, const struct pk_run_folder *folder,
		       const struct pk_run_opts *opts, struct pk_run **out, struct pk_error *err)
{
	const struct pk_hooks hooks = { opts->warn, opts->progress, opts->user, NULL };
	bool wants_host = opts->flags & PK_RUN_HOST, is_device = folder->device != NO_NUMBER;
	int r = wants_host && is_device
			? open_host_in(runs->packed, folder->run, &hooks, out, err)
			: open_folder(runs->packed, folder->path, folder->device, &hooks, out, err);

	if (r < 0)
		return r;
	(*out)->flags = opts->flags;
	if (!wants_host || is_device || !(*out)->device)
		return 0;
	pk_run_free(*out);
	*out = NULL;
	return pk_fail(err, -ENODATA, "%s: the run has no host folder", folder->path);
}

static int read_opts(struct pk_run_opts *ours, const struct pk_run_opts *theirs,
		     struct pk_error *err)
{
	int r = pk_options_copy(ours, sizeof(*ours), theirs, err);

	if (r < 0)
		return r;
	if (ours->flags & ~(unsigned)(PK_RUN_HOST | PK_RUN_DEVICE | PK_RUN_SKIP_SLICES))
		return pk_fail(err, -EINVAL, "unknown flags");
	if ((ours->flags & PK_RUN_HOST) && (ours->flags & PK_RUN_DEVICE))
		return pk_fail(err, -EINVAL, "choose the host or a device, not both");
	return 0;
}

int pk_runs_open_folder(const struct pk_runs *runs, size_t index, const struct pk_run_opts *opts,
			struct pk_run **out, struct pk_error *err)
{
	struct pk_run_opts ours;
	int r = read_opts(&ours, opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	if (index >= runs->count)
		return pk_fail(err, -EINVAL, "there is no folder %zu", index);
	if (ours.flags & PK_RUN_DEVICE)
		return pk_fail(err, -EINVAL, "the index chooses the device");
	return open_chosen(runs, &runs->folders[index], &ours, out, err);
}

int pk_run_open(const char *path, const struct pk_run_opts *opts, struct pk_run **out,
		struct pk_error *err)
{
	const struct pk_run_folder *folder = NULL;
	struct pk_run_opts ours;
	struct pk_runs *runs;
	int r = read_opts(&ours, opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	r = pk_runs_open(path, &ours, &runs, err);
	if (r == 0)
		r = choose_folder(path, runs, &ours, &folder, err);
	if (r == 0)
		r = open_chosen(runs, folder, &ours, out, err);
	pk_runs_free(runs);
	return r;
}
