/* SPDX-License-Identifier: MIT */
/*
 * A merge has its record at its end. To read all that comes before would make a command take twice
 * as long when it is run again, so this cuts the events out.
 */
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "common/text.h"
#include "libtrace/io/wire.h"
#include "libtrace/model/record.h"
#include "libtrace/plan/admit/admit.h"

#define FIRST_TAIL ((size_t)16 * 1024)
#define LONGEST_TAIL ((size_t)64 * 1024 * 1024)
#define RECORD_KEY ",\n\"profkit\":{"
/* Ends each piece of a merge's gzip data. The next piece needs none before it. */
#define END_OF_PIECE "\0\0\xff\xff"
#define END_OF_PIECE_LEN (sizeof(END_OF_PIECE) - 1)

static bool read_at(int fd, uint64_t offset, size_t len, struct pk_buf *to)
{
	if (!pk_buf_reserve(to, len) ||
	    pread(fd, to->data + to->len, len, (off_t)offset) != (ssize_t)len)
		return false;
	to->len += len;
	return true;
}

/* Leaves text empty unless the data inflates to its end. */
static void inflate_from(struct pk_span data, struct pk_buf *text)
{
	z_stream state = { .next_in = (Bytef *)data.at, .avail_in = (uInt)data.len };
	int status = inflateInit2(&state, -MAX_WBITS);

	while (status == Z_OK && text->len < LONGEST_TAIL && pk_buf_reserve(text, PK_COPY_SIZE)) {
		state.next_out = (Bytef *)text->data + text->len;
		state.avail_out = PK_COPY_SIZE;
		status = inflate(&state, Z_NO_FLUSH);
		text->len += PK_COPY_SIZE - state.avail_out;
	}
	text->failed |= status == Z_MEM_ERROR;
	text->len = status == Z_STREAM_END ? text->len : 0;
	inflateEnd(&state);
}

static void cut_json(int fd, uint64_t size, bool is_gzip, struct pk_buf *cut)
{
	struct pk_buf tail = { 0 }, inflated = { 0 };

	for (size_t len = FIRST_TAIL; !cut->len && len <= LONGEST_TAIL && len < size; len *= 4) {
		const struct pk_buf *text = is_gzip ? &inflated : &tail;
		const char *at;

		tail.len = inflated.len = 0;
		if (!read_at(fd, size - len, len, &tail))
			break;
		at = is_gzip ? memmem(tail.data, len, END_OF_PIECE, END_OF_PIECE_LEN) : NULL;
		if (at)
			inflate_from(pk_span_between(at + END_OF_PIECE_LEN, tail.data + len),
				     &inflated);
		at = text->len ? pk_span_find((struct pk_span){ text->data, text->len }, RECORD_KEY)
			       : NULL;
		if (!at)
			continue;
		pk_buf_puts(cut, "{\"traceEvents\":[]");
		pk_buf_add(cut, at, text->data + text->len - at);
	}
	cut->failed |= tail.failed || inflated.failed;
	pk_buf_free(&tail);
	pk_buf_free(&inflated);
}

/* Steps from packet to packet, each of which holds many events. The last is the record. */
static void cut_pftrace(int fd, uint64_t size, struct pk_buf *cut)
{
	uint64_t last = 0, next = 0;

	while (next < size) {
		char bytes[PK_WIRE_MAX_HEAD];
		ssize_t len = pread(fd, bytes, sizeof(bytes), (off_t)next);
		struct pk_span rest = { bytes, (size_t)PK_MAX(len, 0) };
		struct pk_wire_field packet;

		if (pk_wire_read_head(&rest, &packet) != PK_WIRE_OK || packet.bytes.len > size)
			return;
		last = next;
		next += (uint64_t)(rest.at - bytes) + packet.bytes.len;
	}
	pk_buf_puts(cut, PK_PFTRACE_HEAD);
	if (!last || size - last > LONGEST_TAIL || !read_at(fd, last, size - last, cut))
		cut->len = 0;
}

int pk_keep_record_alone(const struct pk_env *env, struct pk_source *merge, struct pk_error *err)
{
	struct pk_buf *cut = &merge->store.copy.tail;
	uint64_t size = pk_store_size(&merge->store);
	int fd = open(merge->path, O_RDONLY | O_CLOEXEC);
	char first = '\0';

	if (fd < 0)
		return pk_fail_errno(err, "%s", merge->path);
	if (pread(fd, &first, 1, 0) == 1 && first == PK_PFTRACE_HEAD[0])
		cut_pftrace(fd, size, cut);
	else
		cut_json(fd, size, first != PK_OUTPUT_HEAD[0], cut);
	close(fd);
	merge->store.is_file = !cut->len;
	return pk_spooled_finish(&merge->store.copy, env->spool, err);
}
