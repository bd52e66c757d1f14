/* SPDX-License-Identifier: MIT */
/* Kernel dispatches from a reader that the caller brings. */
#include <stdlib.h>
#include <unistd.h>

#include "common/options.h"
#include "libtrace/input/emit.h"
#include "libtrace/io/store_file.h"
#include "libtrace/model/losses.h"

int pk_merge_import_loss(struct pk_merge_import *import, const struct pk_error *what,
			 struct pk_error *err)
{
	const struct pk_loss loss = { -EBADMSG, what->offset, what->line, 1,
				      strdup(what->message) };
	int r = pk_loss_add(import->source, &loss, err);

	return r < 0 ? r : pk_losses_check(import->job, import->source, err);
}

static char *escaped(const char *text)
{
	struct pk_buf buf = { 0 };

	pk_buf_add_escaped(&buf, text);
	return pk_buf_take(&buf);
}

static void add_args(struct pk_buf *text, const char *const *args)
{
	for (; args && args[0] && args[1]; args += 2) {
		uint64_t number;
		/* Perfetto reads a larger number through a double. */
		bool is_number = pk_is_plain_number((struct pk_span){ args[1], strlen(args[1]) },
						    INT64_MAX, &number);

		pk_buf_puts(text, text->len ? ",\"" : "\"");
		pk_buf_add_escaped(text, args[0]);
		pk_buf_puts(text, is_number ? "\":" : "\":\"");
		pk_buf_add_escaped(text, args[1]);
		pk_buf_puts(text, is_number ? "" : "\"");
	}
}

static int add_kernel(struct pk_merge_import *import, const struct pk_merge_kernel *kernel,
		      struct pk_slice slice, struct pk_error *err)
{
	char *gpu = escaped(kernel->gpu), *queue = escaped(kernel->queue),
	     *name = escaped(kernel->name);
	struct pk_buf args = { 0 };
	int r;

	slice.process = gpu;
	slice.thread = queue;
	slice.name = name;
	add_args(&args, kernel->args);
	r = gpu && queue && name ? pk_convert_slice(import, &slice, &args, err)
				 : pk_fail_nomem(err);
	pk_buf_free(&args);
	free(gpu);
	free(queue);
	free(name);
	return r;
}

int pk_merge_import_kernel(struct pk_merge_import *import, const struct pk_merge_kernel *given,
			   struct pk_error *err)
{
	struct pk_slice slice = { .category = "kernel" };
	struct pk_merge_kernel kernel;
	struct pk_error what;
	int r = pk_options_copy(&kernel, sizeof(kernel), given, err);

	if (r < 0)
		return r;
	if (!kernel.name || !kernel.gpu || !kernel.queue)
		return pk_fail(err, -EINVAL, "a kernel needs a name, a gpu and a queue");
	slice.start_ns = kernel.start_ns;
	slice.end_ns = kernel.end_ns;
	if (!pk_slice_defect(&slice))
		return add_kernel(import, &kernel, slice, err);
	pk_error_set(&what, -EBADMSG, kernel.line, -1,
		     "%s: line %llu: the dispatch cannot be used: %s", import->source->path,
		     (unsigned long long)kernel.line, pk_slice_defect(&slice));
	return pk_merge_import_loss(import, &what, err);
}

int pk_convert_import(struct pk_merge *job, struct pk_source *source, struct pk_error *err)
{
	int fd = pk_store_open_fd(job, &source->store, err), r = fd;
	struct pk_merge_import import;

	pk_convert_start(&import, job, source);
	if (fd >= 0) {
		r = job->opts.import(job->opts.user, fd, source->path, &import, err);
		close(fd);
	}
	if (r > 0)
		r = pk_convert_finish(&import, "", err);
	else if (r == -ENODATA)
		source->looks_like = "a list of kernel dispatches that has no times";
	else if (r == -EBADMSG && pk_losses_check(job, source, NULL) == 0)
		r = pk_lose_source(job, source, err);
	pk_spooled_free(&import.trace);
	return r == -ENODATA ? 0 : r;
}
