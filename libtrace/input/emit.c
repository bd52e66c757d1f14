/* SPDX-License-Identifier: MIT */
#include "libtrace/input/emit.h"

#include <inttypes.h>

#include "libtrace/json/number.h"

void pk_convert_start(struct pk_merge_import *import, struct pk_merge *job,
		      struct pk_source *source)
{
	*import = (struct pk_merge_import){ .job = job, .source = source };
	pk_buf_puts(&import->trace.tail, "{\"traceEvents\":[");
}

const char *pk_slice_defect(const struct pk_slice *slice)
{
	if (slice->end_ns > INT64_MAX)
		return "its time is out of range";
	return slice->end_ns < slice->start_ns ? "it ends before it starts" : NULL;
}

static void add_time(struct pk_buf *text, const char *key, uint64_t ns)
{
	char digits[PK_DECIMAL_ROOM];

	pk_buf_puts(text, key);
	pk_buf_add(text, digits, pk_put_microseconds(digits, (int64_t)ns) - digits);
}

/* A pid or tid that is text becomes the name of its process or thread. */
static void start_event(struct pk_merge_import *import, const struct pk_slice *slice, char phase)
{
	struct pk_buf *text = &import->trace.tail;

	pk_buf_printf(text, "%s\n{\"ph\":\"%c\",\"pid\":\"%s\",\"tid\":\"%s\"",
		      import->events++ ? "," : "", phase, slice->process, slice->thread);
	add_time(text, ",\"ts\":", slice->start_ns);
}

int pk_convert_slice(struct pk_merge_import *import, const struct pk_slice *slice,
		     const struct pk_buf *args, struct pk_error *err)
{
	struct pk_buf *text = &import->trace.tail;
	int r;

	start_event(import, slice, 'X');
	add_time(text, ",\"dur\":", slice->end_ns - slice->start_ns);
	pk_buf_printf(text, ",\"cat\":\"%s\",\"name\":\"", slice->category);
	pk_buf_puts(text, slice->name);
	pk_buf_puts(text, "\",\"args\":{");
	pk_buf_add(text, args->data, args->len);
	pk_buf_puts(text, "}}");
	text->failed |= args->failed;
	r = pk_spooled_spill(&import->trace, &import->job->spool, err);
	return r == 0 && !text->len ? pk_progress(&import->job->hooks, "converting", 0, 0, err) : r;
}

void pk_convert_flow(struct pk_merge_import *import, const struct pk_slice *slice, char phase,
		     uint64_t id)
{
	start_event(import, slice, phase);
	pk_buf_printf(&import->trace.tail,
		      ",\"id\":%" PRIu64 ",\"cat\":\"launch\",\"name\":\"launch\"%s}", id,
		      phase == 'f' ? ",\"bp\":\"e\"" : "");
}

int pk_convert_finish(struct pk_merge_import *import, const char *members, struct pk_error *err)
{
	struct pk_source *source = import->source;
	int r;

	pk_buf_printf(&import->trace.tail, "]%s}", members);
	r = pk_spooled_finish(&import->trace, &import->job->spool, err);
	if (r < 0)
		return r;
	pk_spooled_free(&source->store.copy);
	source->store = (struct pk_store){ .name = source->path, .copy = import->trace };
	source->content = PK_CONTENT_UNKNOWN;
	import->trace = (struct pk_spooled){ 0 };
	return 0;
}
