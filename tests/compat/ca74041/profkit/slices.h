/* SPDX-License-Identifier: MIT */
/*
 * libslices finds, verifies and joins the files NAME.slice_0, NAME.slice_1... in which a collector
 * writes a stream. profkit/base.h has the rules on errors, options, ownership and threads.
 */
#ifndef PROFKIT_SLICES_H
#define PROFKIT_SLICES_H

#include <profkit/base.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pk_slices_flag {
	PK_SLICES_RECURSIVE = 1 << 0, /* take in every folder beneath, not only data/ */
	PK_SLICES_FORCE = 1 << 1,     /* warn of faults and go on with the slices that exist */
	PK_SLICES_UNZIP = 1 << 2      /* read X.slice_N.zip where X.slice_N is absent */
};

struct pk_slices_opts {
	size_t size;
	pk_warn_fn warn;
	pk_progress_fn progress;
	void *user;
	unsigned flags;		 /* enum pk_slices_flag */
	const char *log;	 /* a file to which each join appends a titled record */
	uint64_t max_temp_bytes; /* for slices out of archives; default: 256 GiB */
};

enum pk_slices_state {
	PK_SLICES_STATE_UNCHECKED, /* not yet inspected */
	PK_SLICES_STATE_VERIFIED,  /* no problem */
	PK_SLICES_STATE_WARNING,   /* problems, but no fault */
	PK_SLICES_STATE_BROKEN	   /* at least one fault */
};

struct pk_slices_stream {
	const char *name;   /* all that precedes the last .slice_N */
	const char *path;   /* the name after its folder, from the top of what was opened */
	const char *result; /* where its latest join is; NULL before one succeeds */
	/* The rest is zero until the stream is inspected, joined or read. */
	enum pk_slices_state state;
	uint64_t slices;   /* those that a join takes */
	uint64_t bytes;	   /* their total size */
	uint64_t verified; /* those among them whose size a .done file confirms */
	size_t problem_count;
};

/* Later releases may add kinds at the end. */
enum pk_slices_problem_kind {
	PK_SLICES_PROBLEM_GAP,	      /* slices are missing, and ageing does not explain it */
	PK_SLICES_PROBLEM_DUPLICATE,  /* several files have one number */
	PK_SLICES_PROBLEM_SIZE,	      /* the size differs from that in the .done file */
	PK_SLICES_PROBLEM_ZIPPED,     /* present only as .zip, and PK_SLICES_UNZIP is not set */
	PK_SLICES_PROBLEM_UNREADABLE, /* not a regular file, or a damaged .zip */
	PK_SLICES_PROBLEM_BAD_DONE,   /* the .done file has text but no clear size */
	PK_SLICES_PROBLEM_AGED,	      /* the first slices are gone, as ageing leaves a stream */
	PK_SLICES_PROBLEM_NO_DONE,    /* no .done file, or an empty one */
	PK_SLICES_PROBLEM_STRAY	      /* no such slice, but a file such as X.slice_N.gz */
};

struct pk_slices_problem {
	enum pk_slices_problem_kind kind;
	int fault;	/* nonzero if it stops a join that is not forced */
	uint64_t first; /* the slice numbers concerned, both included */
	uint64_t last;
	const char *message;
};

/* The streams of one folder or archive. */
struct pk_slices;

/*
 * Lists the streams in the folder at path and its data/ folder, or in the whole of a tar, tar.gz
 * or zip file. The options hold for every call on the handle; of them, only user must outlive this
 * call. Returns 0 and a handle in *out, which the caller frees; it may have no streams.
 */
PK_API int pk_slices_open(const char *path, const struct pk_slices_opts *opts,
			  struct pk_slices **out, struct pk_error *err);
PK_API size_t pk_slices_count(const struct pk_slices *set);
/* Streams are in the natural order of their paths. NULL past the last. */
PK_API const struct pk_slices_stream *pk_slices_get_stream(const struct pk_slices *set,
							   size_t index);
PK_API void pk_slices_free(struct pk_slices *set);

/*
 * Finds the stream whose name is text or, failing that, holds it. The top folder comes before
 * data/, and that before the others. Text with a slash is compared with paths. Returns 0, -ENOENT
 * if none matches or -ENOTUNIQ if several do; the message then lists the streams.
 */
PK_API int pk_slices_select(const struct pk_slices *set, const char *text, size_t *index,
			    struct pk_error *err);

/* Checks a stream, once, and fills in its state and problems. A broken stream is no failure. */
PK_API int pk_slices_inspect(struct pk_slices *set, size_t index, struct pk_error *err);
/* Problems are in the order of the slices. NULL past the last. */
PK_API const struct pk_slices_problem *pk_slices_get_problem(const struct pk_slices *set,
							     size_t index, size_t problem);
/* Words such as "verified" and "gap"; NULL past the last value. */
PK_API const char *pk_slices_state_name(enum pk_slices_state state);
PK_API const char *pk_slices_problem_name(enum pk_slices_problem_kind kind);

/*
 * Verifies a stream and writes it to output, whole or not at all; "-" is standard output. If output
 * is NULL, the result is NAME.join beside the slices, or the slice itself if there is only one; an
 * archive needs an output. The stream's result field has the path, until the stream's next join.
 * -EBADMSG means a fault, a damaged archive or a slice that changed after it was inspected.
 */
PK_API int pk_slices_join(struct pk_slices *set, size_t index, const char *output,
			  struct pk_error *err);
/*
 * Joins each stream to outdir/PATH.join and makes the folders on the way. No file appears until all
 * are written. -ENOENT means that there is no stream. PK_SLICES_FORCE leaves out, with a warning, a
 * stream that has no usable slice.
 */
PK_API int pk_slices_join_all(struct pk_slices *set, const char *outdir, struct pk_error *err);

/* Yields the bytes that a join would write. It counts as a use of its set: free it first. */
struct pk_slices_reader;

/* Verifies the stream as pk_slices_join() does. The caller frees *out. */
PK_API int pk_slices_reader_open(struct pk_slices *set, size_t index, struct pk_slices_reader **out,
				 struct pk_error *err);
/* Returns the number of bytes read, which is below len only at the end. A failure is final. */
PK_API int64_t pk_slices_reader_read(struct pk_slices_reader *reader, void *bytes, size_t len,
				     struct pk_error *err);
PK_API void pk_slices_reader_free(struct pk_slices_reader *reader);

/* Gives the N of a name or path that ends in .slice_N. Any other is -EINVAL. */
PK_API int pk_slices_number(const char *name, uint64_t *number, struct pk_error *err);

/* File names, in natural order. */
struct pk_slices_names;

/*
 * Finds the names that hold text and do not end in .done or .zip: in the folder at path or, if it
 * has none, in its data/ folder; or in the whole of an archive. Each is given as a path from the
 * top. Of the options, only the callbacks apply. The caller frees *out, which may be empty.
 */
PK_API int pk_slices_find(const char *path, const char *text, const struct pk_slices_opts *opts,
			  struct pk_slices_names **out, struct pk_error *err);
PK_API size_t pk_slices_names_count(const struct pk_slices_names *names);
/* NULL past the last. */
PK_API const char *pk_slices_names_get(const struct pk_slices_names *names, size_t index);
PK_API void pk_slices_names_free(struct pk_slices_names *names);

enum pk_slices_report_flag {
	PK_SLICES_REPORT_START = 1 << 0 /* replace the file instead of appending to it */
};

/*
 * Appends the lines, each with a newline, to the file at path, or to standard output if it is "-".
 * A line "title:TEXT" is written as TEXT between two runs of 20 '='. A failure leaves the file as
 * it was. flags is of enum pk_slices_report_flag.
 */
PK_API int pk_slices_report(const char *path, const char *const *lines, size_t line_count,
			    unsigned flags, struct pk_error *err);

#ifdef __cplusplus
}
#endif

#endif
