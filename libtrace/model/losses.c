/* SPDX-License-Identifier: MIT */
#include "libtrace/model/losses.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/io/bounds.h"

/* Past the limit, one last entry stands for all further losses. */
static int fold(struct pk_source *source, const struct pk_loss *loss, struct pk_error *err)
{
	struct pk_loss *last = &source->losses[source->loss_count - 1];
	char *message = pk_format("%s: %" PRIu64 " losses from here on are not listed one by one",
				  source->path, ++source->unlisted_losses + 1);

	free(loss->message);
	if (!message)
		return pk_fail_nomem(err);
	free(last->message);
	last->message = message;
	last->events += loss->events;
	return 0;
}

int pk_loss_add(struct pk_source *source, const struct pk_loss *loss, struct pk_error *err)
{
	if (source->loss_count > PK_MAX_LISTED_LOSSES)
		return fold(source, loss, err);
	if (!loss->message ||
	    PK_GROW(source->losses, source->loss_capacity, source->loss_count + 1) < 0) {
		free(loss->message);
		return pk_fail_nomem(err);
	}
	source->losses[source->loss_count++] = *loss;
	return 0;
}

static int add_at(struct pk_source *source, const struct pk_stream *stream,
		  const struct pk_fault *fault, uint64_t events, struct pk_error *err)
{
	struct pk_loss loss = { fault->code, (int64_t)fault->start, .events = events };
	bool by_damage = fault->is_truncated && stream->damage;
	struct pk_buf text = { 0 };

	pk_buf_printf(&text, "%s: byte %" PRIu64 "%s: %s", source->path, fault->place,
		      pk_stream_is_compressed(stream) ? " of the unpacked text" : "",
		      by_damage ? stream->damage : fault->cause);
	if (by_damage && stream->damage_errno) {
		errno = stream->damage_errno;
		loss.code = -errno;
		pk_buf_printf(&text, ": %m");
	}
	if (fault->start != fault->place)
		pk_buf_printf(&text, " (in the %s that starts at byte %" PRIu64 ")",
			      events ? "event" : "value", fault->start);
	loss.message = pk_buf_take(&text);
	/* A hole, like a cut, may have taken the time base or all of the events. */
	source->is_truncated |= fault->is_truncated || strcmp(fault->cause, PK_NUL_BYTE) == 0;
	return pk_loss_add(source, &loss, err);
}

int pk_loss_add_fault(struct pk_source *source, struct pk_reader *reader, uint64_t events,
		      struct pk_error *err)
{
	int r = add_at(source, &reader->stream, &reader->fault, events, err);

	if (reader->fault.is_truncated)
		reader->stream.damage = NULL;
	reader->fault.cause = NULL;
	return r;
}

int pk_loss_add_damage(struct pk_source *source, struct pk_stream *stream, struct pk_error *err)
{
	const struct pk_fault fault = { stream->damage, -EBADMSG, stream->offset, stream->offset,
					true };
	int r = stream->damage ? add_at(source, stream, &fault, 0, err) : 0;

	stream->damage = NULL;
	return r;
}

void pk_losses_clear(struct pk_source *source)
{
	while (source->loss_count)
		free(source->losses[--source->loss_count].message);
	source->unlisted_losses = 0;
	source->is_truncated = false;
}

static void describe(const struct pk_loss *loss, const char *advice, struct pk_error *err)
{
	pk_error_set(err, loss->code, loss->line, loss->offset, "%s; %s", loss->message, advice);
}

int pk_losses_check(const struct pk_env *env, const struct pk_source *source, struct pk_error *err)
{
	if (!source->loss_count || pk_env_has(env, PK_MERGE_SALVAGE))
		return 0;
	describe(source->losses, "--salvage keeps all that can be read", err);
	return source->losses->code;
}

void pk_loss_warn(const struct pk_env *env, const struct pk_loss *loss)
{
	struct pk_error what;

	describe(loss, loss->events ? "the event is lost" : "data is lost", &what);
	pk_warn_error(&env->hooks, &what);
}

int pk_lose_source(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	const struct pk_loss loss = { err->code, err->offset, err->line, 0, strdup(err->message) };
	int r = pk_loss_add(source, &loss, err);

	source->content = PK_CONTENT_LOST;
	return r < 0 ? r : pk_losses_check(env, source, err);
}

int pk_lose_path(const struct pk_env *env, struct pk_sources *sources, const char *path,
		 struct pk_error *err)
{
	struct pk_source *source =
		err->code == -ENOMEM ? NULL : pk_sources_add(sources, strdup(path), true);

	return source ? pk_lose_source(env, source, err) : pk_fail_nomem(err);
}
