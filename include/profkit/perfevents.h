/* SPDX-License-Identifier: MIT */
/*
 * libperfevents converts Intel's event files to the pmu-events files of Linux perf, and looks up,
 * checks and compares the events of either kind.
 * profkit/base.h has the rules on errors, options, ownership and threads.
 */
#ifndef PROFKIT_PERFEVENTS_H
#define PROFKIT_PERFEVENTS_H

#include <profkit/base.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pk_events_flag {
	PK_EVENTS_FIX_ENCODINGS = 1 << 0,  /* mend encodings even with PK_EVENTS_LIKE_INTEL */
	PK_EVENTS_MAPFILE_HEADER = 1 << 1, /* and give mapfile.csv the line that perf skips */
	PK_EVENTS_METRICS = 1 << 2,	   /* also read perf's metrics, to check and compare them */
	PK_EVENTS_LIKE_INTEL = 1 << 3 /* the same bytes as Intel's converters, faults included */
};

/* A call refuses, with -EINVAL, a flag, unit or platform that it has no use for. */
struct pk_events_opts {
	size_t size;
	pk_warn_fn warn;
	pk_progress_fn progress;
	void *user;
	unsigned flags;	  /* enum pk_events_flag */
	unsigned threads; /* for a tree; default: the CPUs that the process may use */
	/*
	 * pk_events_convert() gives every event this Unit. pk_events_open() keeps only the events
	 * of this Unit or PMU, and a core PMU such as "cpu_atom" also takes those that name none.
	 */
	const char *unit;
	const char *const
		*platforms; /* for a tree: "SKL" or "skylake", in any case; default: all */
	size_t platform_count;
	/*
	 * The model to read from a tree: "GenuineIntel-6-8F", a MIDR such as "0x410fd490", or a
	 * name such as "skylake". Default: $PERF_CPUID, or this machine. Other sources ignore it.
	 */
	const char *cpu;
	const char *const *units; /* when reading, several units to keep, in place of unit */
	size_t unit_count;
};

/* The outcome of a conversion. */
struct pk_events_summary {
	size_t platforms; /* 0 unless a tree was converted */
	size_t files;
	size_t events;
	size_t misencoded; /* written with a wrong encoding, under PK_EVENTS_LIKE_INTEL */
	size_t mended;	   /* that Intel's converter would get wrong */
};

/*
 * These three write into outdir, which they create. All files appear or none does, and no input is
 * overwritten. They return 0 and, unless out is NULL, a summary in *out, which the caller frees.
 */

/* One event file, by the rules of Intel's json-to-perf-json.py. */
PK_API int pk_events_convert(const char *path, const char *outdir,
			     const struct pk_events_opts *opts, struct pk_events_summary **out,
			     struct pk_error *err);
/* The two core files of a hybrid processor, by the rules of hybrid-json-to-perf-json.py. */
PK_API int pk_events_convert_hybrid(const char *atom_path, const char *core_path,
				    const char *outdir, const struct pk_events_opts *opts,
				    struct pk_events_summary **out, struct pk_error *err);
/*
 * A checkout of Intel's perfmon repository, by the rules of create_perf_json.py. A mapfile.csv in
 * outdir keeps all but the lines of the converted models.
 */
PK_API int pk_events_convert_tree(const char *perfmon, const char *outdir,
				  const struct pk_events_opts *opts, struct pk_events_summary **out,
				  struct pk_error *err);
PK_API void pk_events_summary_free(struct pk_events_summary *summary);

/* Only flaw is ever NULL. */
struct pk_event {
	const char *name;
	const char *pmu;  /* "cpu", "cpu_atom", "uncore_cha"... */
	const char *file; /* the path that it was read from */
	const char *brief_description;
	const char *long_description;
	const char *terms;	       /* perf's event string: "event=0xe,cmask=1,umask=0x1" */
	const char *terms_with_period; /* the same, with the period if there is one */
	const char *flaw;	       /* why perf cannot use the terms; or NULL */
	uint64_t period;	       /* 0 if there is none */
	uint64_t config;	       /* the fields of struct perf_event_attr */
	uint64_t config1;
	int has_config; /* 0 where the bits are unknown, as for uncore events, and after a flaw */
	int deprecated;
};

/* The events of one source, ordered by name in lower case and then by PMU. */
struct pk_events;

/*
 * Reads an event file, the folder of one model, or opts.cpu's model of a tree; each may be Intel's
 * or perf's. Intel's events get the encoding that the file means, and pmu-events get the one that
 * perf gives them. PK_EVENTS_LIKE_INTEL only tells pk_events_check() how Intel's file will be
 * converted. Returns 0 and a handle in *out, which the caller frees. -ENODATA means that the source
 * holds no events, or none of that unit or CPU.
 */
PK_API int pk_events_open(const char *path, const struct pk_events_opts *opts,
			  struct pk_events **out, struct pk_error *err);
PK_API size_t pk_events_count(const struct pk_events *events);
/* NULL past the last. */
PK_API const struct pk_event *pk_events_get(const struct pk_events *events, size_t index);
PK_API void pk_events_free(struct pk_events *events);
/* 0 without PK_EVENTS_METRICS. */
PK_API size_t pk_events_metric_count(const struct pk_events *events);
/* The name of the model if it came from a tree, else NULL. */
PK_API const char *pk_events_model(const struct pk_events *events);

/* The models of a perfmon checkout or of perf's pmu-events, ordered bytewise by name. */
struct pk_events_tree;

/* 1 for a folder with a mapfile.csv, or one with perf's architectures beneath it; else 0. */
PK_API int pk_events_is_tree(const char *path);
/* Takes the options of pk_events_open(). Returns 0 and a handle in *out, which the caller frees. */
PK_API int pk_events_tree_open(const char *path, const struct pk_events_opts *opts,
			       struct pk_events_tree **out, struct pk_error *err);
/* A name such as "skylake" or "arm/neoverse-n2"; NULL past the last. */
PK_API const char *pk_events_tree_model(const struct pk_events_tree *tree, size_t index);
/* As pk_events_open() for that model, but a choice of units may leave the result empty. */
PK_API int pk_events_tree_read(const struct pk_events_tree *tree, size_t index,
			       const struct pk_events_opts *opts, struct pk_events **out,
			       struct pk_error *err);
PK_API void pk_events_tree_free(struct pk_events_tree *tree);

/*
 * These three give the first event that fits if after is NULL, and otherwise the next after that
 * one; NULL when there is no more. Letter case does not matter.
 */

/* A hybrid processor has one name on several PMUs. */
PK_API const struct pk_event *pk_events_find(const struct pk_events *events, const char *name,
					     const struct pk_event *after);
/* glob is an fnmatch(3) pattern for the whole name. */
PK_API const struct pk_event *pk_events_match(const struct pk_events *events, const char *glob,
					      const struct pk_event *after);
/* A NULL config1 fits any. The user, kernel, interrupt and enable bits of config are ignored. */
PK_API const struct pk_event *pk_events_decode(const struct pk_events *events, uint64_t config,
					       const uint64_t *config1,
					       const struct pk_event *after);

/*
 * These two return 0 and, in *out, the events that fit, which may be none. The result borrows from
 * events: free it first. -EINVAL means that the text cannot be read, or that a modifier is wrong.
 */

/*
 * request is a name or a glob, with any modifiers: "uops_issued.*:cmask=1:inv". With a umask, the
 * part of a name before its dot is enough: "br_inst_retired:umask=0x20".
 */
PK_API int pk_events_select(const struct pk_events *events, const char *request,
			    struct pk_events **out, struct pk_error *err);
/*
 * encoding is a config with an optional config1, an event string, perf's "PMU/TERMS/", or a line
 * of "prof-events encode". A string that no event has gives the nearest, with modifiers.
 */
PK_API int pk_events_identify(const struct pk_events *events, const char *encoding,
			      struct pk_events **out, struct pk_error *err);

/* Stores up to max names that are near a misspelt one, nearest first, and returns their number. */
PK_API size_t pk_events_suggest(const struct pk_events *events, const char *name,
				const char **names, size_t max);
/* Reads hexadecimal as "0x1b7", "r1b7", "1b7" or "config=0x1b7". Returns 0 or -EINVAL. */
PK_API int pk_events_parse_config(const char *text, uint64_t *config, struct pk_error *err);

/* Later releases may add kinds at the end. */
enum pk_events_kind {
	/* From pk_events_check(). */
	PK_EVENTS_DUPLICATE,   /* other has the same name and PMU */
	PK_EVENTS_TOO_WIDE,    /* a value does not fit its field */
	PK_EVENTS_UNKNOWN_MSR, /* perf has no term for the MSR */
	PK_EVENTS_BAD_TERM,    /* a filter that perf cannot parse, or half of an MSR setting */
	PK_EVENTS_COLLAPSED,   /* differs from other in the input, but perf encodes both alike */
	PK_EVENTS_LOST,	       /* perf gets another encoding than the input means */
	/* From pk_events_diff(). In the last three, other is the old event. */
	PK_EVENTS_ADDED,
	PK_EVENTS_REMOVED,
	PK_EVENTS_REENCODED,
	PK_EVENTS_AMENDED,  /* same encoding, but other counters, period, errata or the like */
	PK_EVENTS_REWORDED, /* only the descriptions differ */
	/* With PK_EVENTS_METRICS. event and other are then metrics, whose terms are the formula. */
	PK_EVENTS_UNKNOWN_EVENT, /* from pk_events_check(), unless the source is a single file */
	PK_EVENTS_METRIC_ADDED,
	PK_EVENTS_METRIC_REMOVED,
	PK_EVENTS_METRIC_CHANGED
};

struct pk_events_finding {
	enum pk_events_kind kind;
	const struct pk_event *event;
	const struct pk_event *other; /* or NULL */
	const char *detail;
};

/* Findings, ordered by kind and then by event. It borrows the events: free it before them. */
struct pk_events_report;

/* Both return 0, whatever they find, and a report in *out, which the caller frees. */
PK_API int pk_events_check(const struct pk_events *events, struct pk_events_report **out,
			   struct pk_error *err);
PK_API int pk_events_diff(const struct pk_events *old_events, const struct pk_events *new_events,
			  struct pk_events_report **out, struct pk_error *err);
PK_API size_t pk_events_report_count(const struct pk_events_report *report);
/* NULL past the last. */
PK_API const struct pk_events_finding *pk_events_report_get(const struct pk_events_report *report,
							    size_t index);
PK_API void pk_events_report_free(struct pk_events_report *report);
/* A word such as "too_wide"; NULL past the last kind. */
PK_API const char *pk_events_kind_name(enum pk_events_kind kind);

#ifdef __cplusplus
}
#endif

#endif
