/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/load.h"

#include <stdlib.h>

#include "common/text.h"
#include "libperfevents/read.h"
#include "libperfevents/rules/defects.h"
#include "libperfevents/rules/rules.h"

/* A lone file does not name its platform, and the rules for these never clash. */
#define ANY_PLATFORM (PK_EV_CLIENT_FREE_RUNNING | PK_EV_SERVER_FREE_RUNNING)

/* What holds for one file. */
struct reading {
	struct pk_ev_loader *loader;
	const char *core_unit; /* for events that name no unit; or NULL */
	bool is_intel_file;
	enum pk_ev_vendor vendor;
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

static int convert_intel_event(const struct reading *reading, struct pk_ev_record *input, bool fix,
			       struct pk_ev_record **out)
{
	const struct pk_ev_current rules = { ANY_PLATFORM | reading->loader->traits,
					     reading->core_unit, fix };
	int r = pk_ev_apply_current(&rules, input, out, reading->loader->err);

	if (r == 0 && pk_ev_needs_unknown_filter(*out))
		pk_ev_set(*out, "Filter", NULL);
	return r;
}

/* An event as the input means it, and as perf gets it. They may be one record. */
struct forms {
	struct pk_ev_record *meant, *perf;
};

static int forms_of_intel_event(const struct reading *reading, struct pk_ev_record *input,
				struct forms *forms)
{
	int r;

	/* The oldest files have this name for it. */
	if (pk_ev_get(input, "Internal"))
		pk_ev_set(input, "ExtSel", pk_ev_get(input, "Internal"));
	r = convert_intel_event(reading, input, true, &forms->meant);
	forms->perf = forms->meant;
	if (r == 0 && forms->meant->defects && !reading->loader->settings.fix)
		r = convert_intel_event(reading, input, false, &forms->perf);
	return r;
}

static int forms_of_perf_event(const struct reading *reading, struct pk_ev_record *input,
			       struct forms *forms)
{
	if (!pk_ev_get(input, "Unit"))
		pk_ev_set(input, "Unit", reading->core_unit);
	*forms = (struct forms){ pk_ev_clone(input), input };
	if (!forms->meant)
		return pk_fail_nomem(reading->loader->err);
	pk_ev_mend_other_fields(forms->meant, input, true);
	return pk_ev_mend_umask(forms->meant, input, true, reading->loader->err);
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
static int encode(const struct reading *reading, const struct forms *forms,
		  struct pk_ev_entry *entry)
{
	const struct pk_ev_record *hidden = reading->is_intel_file ? forms->perf : forms->meant;
	enum pk_events_kind unused;
	struct pk_event other;
	int r;

	entry->record = reading->is_intel_file ? forms->meant : forms->perf;
	r = pk_ev_encode(entry->record, reading->vendor, &entry->event, &entry->flaw_kind,
			 reading->loader->err);
	other = entry->event;
	if (r == 0 && forms->meant->defects)
		r = pk_ev_encode(hidden, reading->vendor, &other, &unused, reading->loader->err);
	entry->meant_terms = reading->is_intel_file ? entry->event.terms : other.terms;
	entry->perf_terms = reading->is_intel_file ? other.terms : entry->event.terms;
	return r;
}

/* The bits in which a list's item differs from its first, as in "0xB7, 0xBB"; 0 if it has none. */
static uint8_t change_in_list(struct pk_ev_pool *pool, const char *list, size_t index)
{
	const char *item = list;
	uint64_t first, other;

	while (item && index--)
		item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL;
	if (!item || !pk_ev_parse_number(pk_ev_before_comma(pool, list), 16, &first) ||
	    !pk_ev_parse_number(pk_ev_before_comma(pool, item), 16, &other))
		return 0;
	return (uint8_t)(first ^ other);
}

static void note_other_codes(struct pk_ev_entry *entry, const struct pk_ev_record *input)
{
	for (size_t i = 1; i < PK_EV_MAX_CODES; i++)
		entry->code_changes[i] =
			(uint16_t)(change_in_list(input->pool, pk_ev_get(input, "EventCode"), i) |
				   change_in_list(input->pool, pk_ev_get(input, "UMask"), i) << 8);
}

static bool is_wanted(const struct pk_ev_loader *loader, const struct pk_ev_entry *entry)
{
	const struct pk_events_opts *opts = &loader->settings.opts;
	const char *unit = pk_ev_get(entry->record, "Unit"), *pmu = entry->event.pmu;

	for (size_t i = 0; i < opts->unit_count; i++) {
		const char *wanted = opts->units[i];

		if (pk_ev_is_any_case(wanted, pmu) || (unit && pk_ev_is_any_case(wanted, unit)) ||
		    pk_ev_is_any_case(pk_ev_pmu(entry->record->pool, wanted), pmu))
			return true;
	}
	return !opts->unit_count;
}

static void note_name(struct pk_events *events, const char *name)
{
	if (events->metrics && pk_names_add(&events->known, name, strlen(name)) < 0)
		events->pool.failed = true;
}

static int add_event(const struct reading *reading, struct pk_ev_record *input)
{
	const struct pk_ev_loader *loader = reading->loader;
	struct pk_ev_entry entry = { .vendor = reading->vendor };
	struct forms forms;
	int r = reading->is_intel_file ? forms_of_intel_event(reading, input, &forms)
				       : forms_of_perf_event(reading, input, &forms);

	if (r == 0)
		r = encode(reading, &forms, &entry);
	if (r != 0)
		return r;
	describe(&entry);
	note_other_codes(&entry, input);
	note_name(loader->events, entry.lower_name);
	note_name(loader->events,
		  pk_ev_format(input->pool, "%s/%s", entry.event.pmu, entry.lower_name));
	return is_wanted(loader, &entry) ? pk_ev_add_entry(loader->events, &entry, loader->err) : 0;
}

static int add_metric(const struct reading *reading, const struct pk_ev_record *input)
{
	const struct pk_ev_loader *loader = reading->loader;
	const char *formula = pk_ev_get(input, "MetricExpr");
	struct pk_ev_record *record = pk_ev_clone(input);
	struct pk_ev_entry entry = { .record = record };

	if (!record)
		return pk_fail_nomem(loader->err);
	pk_ev_set(record, "EventName", pk_ev_get(record, "MetricName"));
	if (!pk_ev_get(record, "Unit"))
		pk_ev_set(record, "Unit", reading->core_unit);
	describe(&entry);
	entry.event.terms = entry.event.terms_with_period = formula ? formula : "";
	note_name(loader->events, entry.lower_name);
	return is_wanted(loader, &entry)
		       ? pk_ev_add_entry(loader->events->metrics, &entry, loader->err)
		       : 0;
}

/* One record may be both an event and a metric. */
static int add_record(const struct reading *reading, struct pk_ev_record *record)
{
	struct pk_ev_loader *loader = reading->loader;
	int r = pk_ev_arch_resolve(&loader->arch, record, loader->err);

	if (r == 0 && loader->events->metrics && pk_ev_get(record, "MetricName"))
		r = add_metric(reading, record);
	return r == 0 && *pk_ev_name(record) ? add_event(reading, record) : r;
}

int pk_ev_load_file(struct pk_ev_loader *loader, const char *path, const char *core_unit)
{
	struct reading reading = { loader, core_unit ? core_unit : loader->asked_core, false, 0 };
	struct pk_events *events = loader->events;
	struct pk_ev_file file;
	int r = pk_ev_read_file(&events->pool, pk_ev_copy(&events->pool, path, strlen(path)),
				events->is_whole_model ? PK_EV_IN_FOLDER : PK_EV_ALSO_PERF_ENTRIES,
				&file, loader->err);

	reading.is_intel_file = has_intel_form(&file);
	reading.vendor = pk_ev_arch_vendor(&loader->arch, &file);
	loader->has_intel_files |= file.is_wrapped;
	for (size_t i = 0; r == 0 && i < file.events.count; i++)
		r = add_record(&reading, file.events.items[i]);
	free(file.events.items);
	return pk_ev_pool_result(&events->pool, r, loader->err);
}

int pk_ev_load_start(struct pk_ev_loader *loader, const struct pk_events_opts *opts,
		     struct pk_error *err)
{
	struct pk_events *events;
	int r;

	*loader = (struct pk_ev_loader){ .err = err };
	r = pk_ev_settings_read(&loader->settings, opts, PK_EV_USES_SOURCE_OPTIONS, err);
	if (r < 0)
		return r;
	events = loader->events = calloc(1, sizeof(*events));
	if (!events)
		return pk_fail_nomem(err);
	if (loader->settings.opts.flags & PK_EVENTS_METRICS)
		events->metrics = pk_ev_alloc(&events->pool, sizeof(*events->metrics));
	return pk_ev_pool_result(&events->pool, 0, err);
}

/* The kernel itself offers Arm's standard events, so a model's metrics use them unlisted. */
static int note_standard_events(struct pk_ev_loader *loader)
{
	const struct pk_names *names = &loader->arch.standard.keys;
	int r = 0;

	if (pk_events_metric_count(loader->events))
		r = pk_ev_arch_read_standard(&loader->arch, loader->err);
	for (size_t i = 0; r == 0 && i < names->count; i++)
		note_name(loader->events, pk_names_get(names, i, NULL));
	return r;
}

int pk_ev_load_finish(struct pk_ev_loader *loader, int result, struct pk_events **out)
{
	struct pk_events *events = loader->events;

	if (result == 0)
		result = note_standard_events(loader);
	if (result == 0) {
		/* Intel keeps its metrics in files of another form, which are not read. */
		if (loader->has_intel_files && !pk_events_metric_count(events))
			events->metrics = NULL;
		pk_ev_sort_entries(events);
		pk_ev_sort_entries(events->metrics);
	}
	pk_ev_index_free(&loader->arch.standard);
	return pk_ev_hand_over(events, result, out, loader->err);
}
