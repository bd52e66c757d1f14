/* SPDX-License-Identifier: MIT */
/* Kernel dispatches from a reader that the caller brings. */
#include <unistd.h>

#include "common/options.h"
#include "common/text.h"
#include "libtrace/input/emit.h"
#include "libtrace/io/store_file.h"
#include "libtrace/model/losses.h"

#define NAME_START 4

struct pk_merge_import {
	struct pk_emitter *emitter;
};

int pk_merge_import_loss(struct pk_merge_import *import, const struct pk_error *what,
			 struct pk_error *err)
{
	const struct pk_emitter *emitter = import->emitter;
	const struct pk_loss loss = { -EBADMSG, what->offset, what->line, 1,
				      strdup(what->message) };
	int r = pk_loss_add(emitter->source, &loss, err);

	return r < 0 ? r : pk_losses_check(emitter->env, emitter->source, err);
}

const char *pk_merge_import_other_log(const struct pk_merge_import *import, size_t index)
{
	const struct pk_source *log = import->emitter->source->log.next;

	for (; log && index; index--)
		log = log->log.next;
	return log ? log->path : NULL;
}

static void add_args(struct pk_emitter *emitter, const char *const *args)
{
	for (; args && args[0] && args[1]; args += 2) {
		struct pk_span value = pk_span_of(args[1]);
		uint64_t number;

		/* Perfetto reads a larger number through a double. */
		if (pk_is_plain_number(value, INT64_MAX, &number))
			pk_emit_arg_json(emitter, args[0], value);
		else
			pk_emit_arg_text(emitter, args[0], value);
	}
}

static void note_kernel(struct pk_log_outline *log, const struct pk_merge_kernel *kernel)
{
	/* Templates make names long, and their lengths and starts tell them apart well enough. */
	size_t len = strlen(kernel->name);

	log->kernels +=
		pk_hash_bytes(len, (struct pk_span){ kernel->name, PK_MIN(len, NAME_START) });
	if (log->columns)
		return;
	log->columns = 1;
	log->counters = kernel->counter_count;
	for (const char *const *arg = kernel->args; arg && arg[0] && arg[1]; arg += 2)
		log->columns = pk_hash_bytes(log->columns, pk_span_of(*arg));
}

static int add_kernel(struct pk_merge_import *import, const struct pk_merge_kernel *kernel,
		      struct pk_error *err)
{
	struct pk_new_event slice = { .category = pk_span_of("kernel"),
				      .name = pk_span_of(kernel->name) };
	const char *defect = pk_slice_set_times(&slice, kernel->start_ns, kernel->end_ns);
	struct pk_error what;

	if (!defect) {
		note_kernel(&import->emitter->source->log, kernel);
		slice.track = pk_emit_track(import->emitter, pk_span_of(kernel->gpu),
					    pk_span_of(kernel->queue), err);
		add_args(import->emitter, kernel->args);
		return slice.track < 0 ? slice.track : pk_emit_slice(import->emitter, &slice, err);
	}
	pk_error_set(&what, -EBADMSG, kernel->line, -1,
		     "%s: line %llu: the dispatch cannot be used: %s",
		     import->emitter->source->path, (unsigned long long)kernel->line, defect);
	return pk_merge_import_loss(import, &what, err);
}

int pk_merge_import_kernel(struct pk_merge_import *import, const struct pk_merge_kernel *given,
			   struct pk_error *err)
{
	struct pk_merge_kernel kernel;
	int r = pk_options_copy(&kernel, sizeof(kernel), given, err);

	if (r == 0 && (!kernel.name || !kernel.gpu || !kernel.queue))
		r = pk_fail(err, -EINVAL, "a kernel needs a name, a gpu and a queue");
	return r < 0 ? r : add_kernel(import, &kernel, err);
}

static bool bid(const struct pk_env *env, struct pk_span head, enum pk_look look)
{
	(void)head;
	return env->opts.import && look == PK_LOOKS_TEXT;
}

static int note_listing(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	struct pk_buf head = { 0 };
	int r = pk_read_head(env, &source->store, &head, err);

	source->log.is_listing = r == 0 && pk_span_find((struct pk_span){ head.data, head.len },
							",start_ns,end_ns,duration_ns,");
	pk_buf_free(&head);
	return r;
}

static int convert(struct pk_emitter *emitter, struct pk_error *err)
{
	const struct pk_merge_opts *opts = &emitter->env->opts;
	struct pk_source *source = emitter->source;
	int r = note_listing(emitter->env, source, err);
	int fd = r < 0 ? r : pk_store_open_fd(emitter->env, &source->store, err);

	if (fd < 0)
		return fd;
	r = opts->import(opts->user, fd, source->path, &(struct pk_merge_import){ emitter }, err);
	close(fd);
	source->log.is_text = true;
	source->log.is_log = r > 0 || r == -ENODATA;
	source->log.is_file = source->log.is_log && source->store.is_file;
	if (r == -ENODATA)
		source->looks_like = "a list of kernel dispatches that has no times";
	return r == -ENODATA ? 0 : r;
}

const struct pk_input_format pk_dispatch_log_format = { .bid = bid,
							.one_at_a_time = true,
							.convert = convert };
