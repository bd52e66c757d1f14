/* SPDX-License-Identifier: MIT */
/* The formats that a merge reads, beside Chrome's JSON. */
#include "libtrace/input/emit.h"
#include "libtrace/model/losses.h"

#ifdef HAVE_SQLITE
#define DATABASES(ROW) ROW(pk_database_format) ROW(pk_database_log_format)
#else
#define DATABASES(ROW)
#endif

/* The first that bids has the file. */
#define FORMATS(ROW)               \
	ROW(pk_nsys_report_format) \
	DATABASES(ROW)             \
	ROW(pk_xspace_format)      \
	ROW(pk_perfetto_format)    \
	ROW(pk_rocprofv3_format)   \
	ROW(pk_dispatch_log_format)

#define DECLARE(name) extern const struct pk_input_format name;
#define ADDRESS(name) &(name),
FORMATS(DECLARE)
static const struct pk_input_format *const formats[] = { FORMATS(ADDRESS) };

const struct pk_input_format *pk_format_of_key(struct pk_span key)
{
	for (size_t i = 0; i < PK_COUNT(formats); i++)
		if (formats[i]->json_key && pk_span_is(key, formats[i]->json_key))
			return formats[i];
	return NULL;
}

const struct pk_input_format *pk_format_of_head(const struct pk_env *env, struct pk_span head,
						enum pk_look look)
{
	for (size_t i = 0; i < PK_COUNT(formats); i++)
		if (formats[i]->bid && formats[i]->bid(env, head, look))
			return formats[i];
	return NULL;
}

int pk_convert(const struct pk_env *env, struct pk_source *source, const struct pk_event_sink *sink,
	       struct pk_error *err)
{
	struct pk_emitter emitter = { .env = env, .source = source, .sink = sink };
	int r = source->format->convert(&emitter, err);

	source->content = r > 0 ? PK_CONTENT_UNKNOWN : PK_CONTENT_OTHER;
	/* Of the file itself, since a later release may convert it otherwise. */
	if (r > 0 &&
	    pk_store_fingerprint(&source->store, env->spool, &source->fingerprint, err) < 0)
		r = err->code;
	if (r > 0)
		r = pk_emit_finish(&emitter, err);
	else if (r == -EBADMSG && pk_losses_check(env, source, NULL) == 0)
		r = pk_lose_source(env, source, err);
	pk_emitter_free(&emitter);
	return r;
}
