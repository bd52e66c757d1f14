/* SPDX-License-Identifier: MIT */
/*
 * libinfo reads the kernel dispatch logs of ROCm's profilers.
 * profkit/base.h has the rules on errors, options, ownership and threads.
 */
#ifndef PROFKIT_INFO_H
#define PROFKIT_INFO_H

#include <profkit/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ROCm kernel dispatches */

/* What a record may hold besides its name. Later releases may add fields at the end. */
enum pk_kernel_field {
	PK_KERNEL_DISPATCH_ID,
	PK_KERNEL_GPU,
	PK_KERNEL_QUEUE_ID,
	PK_KERNEL_QUEUE_INDEX,
	PK_KERNEL_PID,
	PK_KERNEL_TID,
	PK_KERNEL_OBJECT,
	PK_KERNEL_START,
	PK_KERNEL_END,
	PK_KERNEL_GRID_SIZE,
	PK_KERNEL_WORKGROUP_SIZE,
	PK_KERNEL_GRID_X,
	PK_KERNEL_GRID_Y,
	PK_KERNEL_GRID_Z,
	PK_KERNEL_WORKGROUP_X,
	PK_KERNEL_WORKGROUP_Y,
	PK_KERNEL_WORKGROUP_Z,
	PK_KERNEL_LDS_SIZE,
	PK_KERNEL_SCRATCH_SIZE,
	PK_KERNEL_VGPRS,
	PK_KERNEL_ACCUM_VGPRS,
	PK_KERNEL_SGPRS,
	PK_KERNEL_WAVE_SIZE,
	PK_KERNEL_KERNEL_ID,
	PK_KERNEL_STREAM_ID,
	PK_KERNEL_CORRELATION_ID
};

/* One dispatch. A field that it lacks is 0 or ""; pk_kernel_has() tells which. */
struct pk_kernel {
	const char *log; /* the name of the log, and the place in it */
	uint64_t line;
	uint64_t present; /* bit 1 << field for each field that it has */
	uint64_t rounded; /* the same for those it lacks because a spreadsheet rounded them */
	const char *name; /* as written, never empty */
	const char *gpu;  /* a label such as "0" or "Agent 4" */
	uint64_t dispatch_id;
	uint64_t queue_id;
	uint64_t queue_index;
	uint64_t pid;
	uint64_t tid;
	uint64_t object;
	uint64_t start_ns;
	uint64_t end_ns;    /* as written: it may precede the start */
	uint64_t grid_size; /* the product of the three dimensions, where the log gives those */
	uint64_t workgroup_size;
	uint64_t grid[3];
	uint64_t workgroup[3];
	uint64_t lds_size;
	uint64_t scratch_size;
	uint64_t vgprs;
	uint64_t accum_vgprs;
	uint64_t sgprs;
	uint64_t wave_size;
	uint64_t kernel_id;
	uint64_t stream_id;
	uint64_t correlation_id;
	size_t counter_count;
	const char *const
		*counters; /* name, value, name, value... then NULL; values are JSON numbers */
};

PK_API int pk_kernel_has(const struct pk_kernel *kernel, enum pk_kernel_field field);
/* The value of any field but PK_KERNEL_GPU, which is text; 0 if the record lacks it. */
PK_API uint64_t pk_kernel_get(const struct pk_kernel *kernel, enum pk_kernel_field field);
/* The field's key in listings, such as "queue_id"; NULL past the last field. */
PK_API const char *pk_kernel_field_name(enum pk_kernel_field field);
/* Returns 0 and end - start; -ENODATA without both times; -EBADMSG if the end comes first. */
PK_API int pk_kernel_duration(const struct pk_kernel *kernel, uint64_t *ns, struct pk_error *err);

enum pk_kernels_flag {
	PK_KERNELS_ANY_TEXT =
		1 << 0 /* text without a sign of a profiler is a log with no records */
};

struct pk_kernels_opts {
	size_t size;
	pk_warn_fn warn; /* told once for each log whose numbers a spreadsheet rounded */
	pk_progress_fn progress;
	void *user;
	unsigned flags; /* enum pk_kernels_flag */
};

/* Reads one log, of any dialect, a record at a time. */
struct pk_kernels;

/*
 * Opens a log and reads up to the first sign of a profiler: a record, a CSV header or a banner.
 * -ENOMSG means that there is none, so this is no dispatch log at all. A log with no records opens,
 * and its first pk_kernels_next() returns 0.
 */
PK_API int pk_kernels_open(const char *path, const struct pk_kernels_opts *opts,
			   struct pk_kernels **out, struct pk_error *err);
/* The same from the position of fd, which may be a pipe and stays the caller's. name is copied. */
PK_API int pk_kernels_open_fd(int fd, const char *name, const struct pk_kernels_opts *opts,
			      struct pk_kernels **out, struct pk_error *err);
/*
 * Runs argv[0], found by the caller's PATH and without a shell, and reads its standard output as a
 * log. env holds NAME=VALUE settings on top of the caller's environment, or is NULL; both lists end
 * with NULL. If the application fails, pk_kernels_next() gives -ECHILD after the last record.
 * pk_kernels_free() ends an application that still runs. The caller must not ignore SIGCHLD.
 */
PK_API int pk_kernels_open_command(const char *const *argv, const char *const *env,
				   const struct pk_kernels_opts *opts, struct pk_kernels **out,
				   struct pk_error *err);
/*
 * Returns 1 and a record in *kernel, lent until the next call; or 0 at the end. -EBADMSG is one bad
 * record, at err->line, and the next call goes on after it. Any other failure ends the reading.
 */
PK_API int pk_kernels_next(struct pk_kernels *log, const struct pk_kernel **kernel,
			   struct pk_error *err);
PK_API void pk_kernels_free(struct pk_kernels *log);

#ifdef __cplusplus
}
#endif

#endif
