/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/arch.h"

#include <stdlib.h>

#include "common/dir.h"
#include "common/text.h"
#include "libperfevents/cpu_id.h"
#include "libperfevents/cpu_map.h"
#include "libperfevents/paths.h"

static enum pk_ev_vendor vendor_of_pattern(const char *pattern)
{
	if (pk_ev_is_midr(pattern))
		return PK_EV_ARM;
	/* Only x86 has "Vendor-family-model". */
	return pk_is_letter(*pattern) && strchr(pattern, '-') ? PK_EV_INTEL : PK_EV_OTHER_VENDOR;
}

/* False if the folder is not the top of an architecture. PK_EV_INTEL stands for all of x86. */
static bool find_vendor_of_top(struct pk_ev_pool *pool, const char *folder,
			       enum pk_ev_vendor *vendor)
{
	static const char *const others[] = { "nds32", "powerpc", "riscv", "s390", NULL };
	struct pk_ev_cpu_map map;

	if (pk_ev_folder_has(folder, PK_EV_MAPFILE) &&
	    pk_ev_cpu_map_read(&map, pool, folder, NULL) == 0 && map.count)
		*vendor = vendor_of_pattern(map.lines[0].pattern);
	else if (pk_ev_folder_has(folder, "common-and-microarch.json") ||
		 pk_ev_is(pk_path_base(folder), "arm64"))
		*vendor = PK_EV_ARM;
	else if (pk_ev_is_one_of(pk_path_base(folder), others))
		*vendor = PK_EV_OTHER_VENDOR;
	else
		return false;
	return true;
}

void pk_ev_arch_find(struct pk_ev_arch *arch, struct pk_ev_pool *pool, const char *path)
{
	const char *folder = pk_ev_real_path(pool, path);

	*arch = (struct pk_ev_arch){ .pool = pool };
	if (!pk_ev_is_folder(folder))
		folder = pk_ev_parent(pool, folder);
	for (int depth = 0; depth <= PK_EV_MAX_DEPTH; depth++) {
		if (find_vendor_of_top(pool, folder, &arch->vendor)) {
			arch->top = arch->vendor == PK_EV_INTEL ? NULL : folder;
			return;
		}
		folder = pk_ev_parent(pool, folder);
	}
}

/* Only Intel names counters and periods. AMD's names start in lower case, and POWER's with PM_. */
enum pk_ev_vendor pk_ev_arch_vendor(const struct pk_ev_arch *arch, const struct pk_ev_file *file)
{
	bool has_capital = false, has_umask = false, is_power = true;

	if (file->is_wrapped)
		return PK_EV_INTEL;
	for (size_t i = 0; i < file->events.count; i++) {
		const struct pk_ev_record *event = file->events.items[i];
		const char *name = pk_ev_name(event);

		if (pk_ev_get(event, "Counter") || pk_ev_get(event, "SampleAfterValue"))
			return PK_EV_INTEL;
		has_capital |= *name != pk_to_lower(*name);
		has_umask |= pk_ev_get(event, "UMask") != NULL;
		is_power &= !*name || pk_starts_with(name, "PM_");
	}
	if (arch->top && !has_umask)
		return arch->vendor;
	if (is_power && !has_umask)
		return PK_EV_OTHER_VENDOR;
	return has_capital ? PK_EV_INTEL : PK_EV_AMD;
}

static int add_standard_file(struct pk_ev_arch *arch, const char *path, struct pk_error *err)
{
	struct pk_ev_file file;
	int r = pk_ev_read_file(arch->pool, path, PK_EV_IN_FOLDER, &file, err);

	for (size_t i = 0; r == 0 && i < file.events.count; i++) {
		struct pk_ev_record *record = file.events.items[i];
		const char *name =
			*pk_ev_name(record) ? pk_ev_name(record) : pk_ev_get(record, "MetricName");

		if (name)
			r = pk_ev_index_put(&arch->standard, pk_ev_lower(arch->pool, name), record,
					    err);
	}
	free(file.events.items);
	return r;
}

int pk_ev_arch_read_standard(struct pk_ev_arch *arch, struct pk_error *err)
{
	struct pk_ev_paths files;
	int r;

	if (!arch->top || arch->has_read_standard)
		return 0;
	arch->has_read_standard = true;
	r = pk_ev_json_files(arch->pool, arch->top, &files, err);
	for (size_t i = 0; r == 0 && i < files.count; i++)
		r = add_standard_file(arch, files.items[i], err);
	return r;
}

int pk_ev_arch_resolve(struct pk_ev_arch *arch, struct pk_ev_record *record, struct pk_error *err)
{
	static const char *const codes[] = { "ConfigCode", "EventCode", "EventidCode" };
	const char *name = pk_ev_get(record, "ArchStdEvent");
	const struct pk_ev_record *standard;
	int r = name ? pk_ev_arch_read_standard(arch, err) : 0;

	if (!name || r < 0)
		return r;
	if (!arch->standard.keys.count)
		return pk_fail(err, -EBADMSG,
			       "%s: ArchStdEvent %s needs the architecture's standard events; "
			       "leave the folder in its tree, such as arch/arm64",
			       record->file, name);
	standard = pk_ev_index_get(&arch->standard, pk_ev_lower(record->pool, name));
	if (!standard)
		return pk_fail(err, -EBADMSG, "%s: ArchStdEvent %s is in no file of %s",
			       record->file, name, arch->top);
	for (size_t i = 0; i < standard->count; i++) {
		const char *own = pk_ev_get(record, standard->fields[i].key);

		if (!own || !*own)
			pk_ev_set(record, standard->fields[i].key, standard->fields[i].value);
	}
	for (size_t i = 0; i < PK_COUNT(codes); i++)
		pk_ev_set(record, codes[i], pk_ev_get(standard, codes[i]));
	return 0;
}
