/* SPDX-License-Identifier: MIT */
/* Opening Intel's files and perf's alike as a list of encoded events. */
#include "libperfevents/lookup/open.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/buf.h"
#include "common/dir.h"
#include "common/text.h"
#include "libperfevents/lookup/encoding.h"
#include "libperfevents/read.h"
#include "libperfevents/rules/defects.h"
#include "libperfevents/rules/rules.h"
#include "libperfevents/settings.h"

/* A lone file does not name its platform. */
#define ANY_PLATFORM (PK_EV_CLIENT_FREE_RUNNING | PK_EV_SERVER_FREE_RUNNING)

struct loader {
	struct pk_events *events;
	struct pk_ev_settings settings;
	const char *default_unit; /* or NULL */
	bool is_intel_file;
	enum pk_ev_vendor vendor;
	struct pk_error *err;
};

/* Intel spells out the fields that are zero, and every converter leaves them out. */
static bool has_intel_form(const struct pk_ev_file *file)
{
	static const char *const keys[] = { "CounterMask", "EdgeDetect", "ExtSel",
					    "Invert",	   "MSRIndex",	 "UMaskExt" };
	static const char *const zeros[] = { "0", "0x00", NULL };
	bool has_zero = false;

	if (file->is_wrapped)
		return true;
	for (size_t i = 0; i < file->events.count; i++) {
		if (pk_ev_get(file->events.items[i], "PerPkg"))
			return false;
		for (size_t k = 0; !has_zero && k < PK_COUNT(keys); k++)
			has_zero =
				pk_ev_is_one_of(pk_ev_get(file->events.items[i], keys[k]), zeros);
	}
	return has_zero;
}

/* AMD's names start in lower case, and its events name no counters and no period. */
static enum pk_ev_vendor find_vendor(const struct pk_ev_file *file)
{
	for (size_t i = 0; i < file->events.count; i++) {
		const struct pk_ev_record *event = file->events.items[i];
		char first = *pk_ev_name(event);

		if (first != pk_to_lower(first) || pk_ev_get(event, "Counter") ||
		    pk_ev_get(event, "SampleAfterValue"))
			return PK_EV_INTEL;
	}
	return file->is_wrapped ? PK_EV_INTEL : PK_EV_AMD;
}

static int convert_intel_event(const struct loader *loader, struct pk_ev_record *input, bool fix,
			       struct pk_ev_record **out)
{
	const struct pk_ev_current rules = { ANY_PLATFORM, loader->default_unit, fix };
	int r = pk_ev_apply_current(&rules, input, out, loader->err);

	if (r == 0 && pk_ev_needs_unknown_filter(*out))
		pk_ev_set(*out, "Filter", NULL);
	return r;
}

/* An event as the input means it, and as perf gets it. They may be one record. */
struct forms {
	struct pk_ev_record *meant, *perf;
};

static int forms_of_intel_event(const struct loader *loader, struct pk_ev_record *input,
				struct forms *forms)
{
	int r;

	/* The oldest files have this name for it. */
	if (pk_ev_get(input, "Internal"))
		pk_ev_set(input, "ExtSel", pk_ev_get(input, "Internal"));
	r = convert_intel_event(loader, input, true, &forms->meant);
	forms->perf = forms->meant;
	if (r == 0 && forms->meant->defects && !loader->settings.fix)
		r = convert_intel_event(loader, input, false, &forms->perf);
	return r;
}

static int forms_of_perf_event(const struct loader *loader, struct pk_ev_record *input,
			       struct forms *forms)
{
	if (!pk_ev_get(input, "Unit"))
		pk_ev_set(input, "Unit", loader->default_unit);
	*forms = (struct forms){ pk_ev_clone(input), input };
	if (!forms->meant)
		return pk_fail_nomem(loader->err);
	pk_ev_mend_other_fields(forms->meant, input, true);
	return pk_ev_mend_umask(forms->meant, input, true, loader->err);
}

static void describe(struct pk_ev_entry *entry)
{
	const struct pk_ev_record *record = entry->record;
	const char *brief = pk_ev_get(record, "BriefDescription");
	const char *full = pk_ev_get(record, "PublicDescription");
	struct pk_event *event = &entry->event;

	event->name = pk_ev_name(record);
	event->pmu = pk_ev_pmu(record->pool, pk_ev_get(record, "Unit"));
	event->file = record->file;
	event->brief_description = brief ? brief : "";
	event->long_description = full ? full : event->brief_description;
	event->deprecated = pk_ev_is(pk_ev_get(record, "Deprecated"), "1");
	entry->lower_name = pk_ev_lower(record->pool, event->name);
}

/* Users see what an Intel file means, and what perf makes of a file of its own. */
static int encode(const struct loader *loader, const struct forms *forms, struct pk_ev_entry *entry)
{
	const struct pk_ev_record *hidden = loader->is_intel_file ? forms->perf : forms->meant;
	enum pk_events_kind unused;
	struct pk_event other;
	int r;

	entry->record = loader->is_intel_file ? forms->meant : forms->perf;
	r = pk_ev_encode(entry->record, loader->vendor, &entry->event, &entry->flaw_kind,
			 loader->err);
	other = entry->event;
	if (r == 0 && forms->meant->defects)
		r = pk_ev_encode(hidden, loader->vendor, &other, &unused, loader->err);
	entry->meant_terms = loader->is_intel_file ? entry->event.terms : other.terms;
	entry->perf_terms = loader->is_intel_file ? other.terms : entry->event.terms;
	return r;
}

static bool is_wanted(const struct loader *loader, const struct pk_ev_entry *entry)
{
	const char *wanted = loader->settings.opts.unit, *unit = pk_ev_get(entry->record, "Unit");

	return !wanted || pk_ev_is_any_case(wanted, entry->event.pmu) ||
	       (unit && pk_ev_is_any_case(wanted, unit)) ||
	       pk_ev_is_any_case(pk_ev_pmu(entry->record->pool, wanted), entry->event.pmu);
}

static int add_entry(const struct loader *loader, struct pk_ev_record *input)
{
	struct pk_events *events = loader->events;
	struct pk_ev_entry entry = { .position = events->count };
	struct forms forms;
	int r = loader->is_intel_file ? forms_of_intel_event(loader, input, &forms)
				      : forms_of_perf_event(loader, input, &forms);

	if (r == 0)
		r = encode(loader, &forms, &entry);
	if (r != 0)
		return r;
	describe(&entry);
	if (!is_wanted(loader, &entry))
		return 0;
	if (PK_GROW(events->entries, events->capacity, events->count + 1) < 0)
		return pk_fail_nomem(loader->err);
	events->entries[events->count++] = entry;
	return 0;
}

static int load_file(struct loader *loader, const char *path, size_t number, size_t total)
{
	struct pk_ev_pool *pool = &loader->events->pool;
	struct pk_ev_file file = { 0 };
	int r = pk_progress(&loader->settings.hooks, "reading", number, total, loader->err);

	if (r == 0)
		r = pk_ev_read_file(pool, pk_ev_copy(pool, path, strlen(path)),
				    PK_EV_ALSO_PERF_ENTRIES, &file, loader->err);
	loader->is_intel_file = has_intel_form(&file);
	loader->vendor = find_vendor(&file);
	for (size_t i = 0; r == 0 && i < file.events.count; i++)
		r = add_entry(loader, file.events.items[i]);
	free(file.events.items);
	return pk_ev_pool_result(pool, r, loader->err);
}

static bool may_hold_events(const char *name)
{
	return *name != '.' && pk_ends_with(name, ".json") && !pk_ev_is(name, "metricgroups.json");
}

static int load_folder(struct loader *loader, const char *path)
{
	struct pk_dir dir;
	int r = pk_dir_read(&dir, path, loader->err);

	for (size_t i = 0; r == 0 && i < dir.count; i++) {
		char *file;

		if (!may_hold_events(dir.entries[i]->d_name))
			continue;
		file = pk_path_join(path, dir.entries[i]->d_name);
		r = file ? load_file(loader, file, i, dir.count) : pk_fail_nomem(loader->err);
		free(file);
	}
	pk_dir_free(&dir);
	return r;
}

int pk_ev_compare_entries(const struct pk_ev_entry *a, const struct pk_ev_entry *b)
{
	int order = strcmp(a->lower_name, b->lower_name);

	return order ? order : strcmp(a->event.pmu, b->event.pmu);
}

static int by_identity(const void *a, const void *b)
{
	const struct pk_ev_entry *first = a, *second = b;
	int order = pk_ev_compare_entries(first, second);

	return order ? order : first->position < second->position ? -1 : 1;
}

static int load(struct loader *loader, const char *path)
{
	struct pk_events *events = loader->events;
	const char *unit = loader->settings.opts.unit;
	struct stat st;
	bool is_folder = stat(path, &st) == 0 && S_ISDIR(st.st_mode);
	int r;

	if (unit && pk_ev_is_core_unit(pk_ev_lower(&events->pool, unit)))
		loader->default_unit = pk_ev_lower(&events->pool, unit);
	r = is_folder ? load_folder(loader, path) : load_file(loader, path, 0, 1);
	if (r < 0)
		return r;
	if (!events->count && unit)
		return pk_fail(loader->err, -ENODATA, "%s: holds no events of the unit %s", path,
			       unit);
	if (!events->count)
		return pk_fail(loader->err, -ENODATA, "%s: holds no events%s", path,
			       is_folder ? "; name the folder of one model" : "");
	qsort(events->entries, events->count, sizeof(*events->entries), by_identity);
	return 0;
}

int pk_events_open(const char *path, const struct pk_events_opts *opts, struct pk_events **out,
		   struct pk_error *err)
{
	struct loader loader = { .err = err };
	int r = pk_ev_settings_read(&loader.settings, opts, PK_EV_USES_UNIT, err);

	*out = NULL;
	if (r < 0)
		return r;
	loader.events = calloc(1, sizeof(*loader.events));
	r = loader.events ? load(&loader, path) : pk_fail_nomem(err);
	if (r < 0)
		pk_events_free(loader.events);
	else
		*out = loader.events;
	return r;
}

size_t pk_events_count(const struct pk_events *events)
{
	return events->count;
}

const struct pk_event *pk_events_get(const struct pk_events *events, size_t index)
{
	return index < events->count ? &events->entries[index].event : NULL;
}

void pk_events_free(struct pk_events *events)
{
	if (!events)
		return;
	pk_ev_pool_free(&events->pool);
	free(events->entries);
	free(events);
}
