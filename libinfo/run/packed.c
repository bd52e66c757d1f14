/* SPDX-License-Identifier: MIT */
#include "libinfo/run/packed.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/archive.h"
#include "common/text.h"
#include "libinfo/input.h"
#include "libinfo/run/files.h"

#define MAX_KEPT_BYTES (256 << 20)
#define STEP_BYTES 16384

struct pk_packed *pk_packed_hold(struct pk_packed *packed)
{
	if (packed)
		packed->holders++;
	return packed;
}

static void destroy(struct pk_packed *packed)
{
	pk_names_free(&packed->members);
	pk_buf_free(&packed->texts);
	free(packed->nodes);
	free(packed->path);
	free(packed);
}

void pk_packed_release(struct pk_packed *packed)
{
	if (packed && --packed->holders == 0)
		destroy(packed);
}

const struct pk_packed_node *pk_packed_find(const struct pk_packed *packed, const char *member)
{
	ssize_t number = pk_names_find(&packed->members, member, strlen(member));

	return number < 0 ? NULL : &packed->nodes[number];
}

static int check_memory(const struct pk_packed *packed, struct pk_error *err)
{
	if (packed->members.text.len + packed->members.count * sizeof(*packed->nodes) +
		    packed->texts.len <=
	    MAX_KEPT_BYTES)
		return 0;
	return pk_fail(err, -E2BIG,
		       "%s: its names and metadata files exceed the limit of %d bytes; unpack it",
		       packed->path, MAX_KEPT_BYTES);
}

/* Returns the number of the path's first len bytes, which start as a folder. */
static ssize_t add_node(struct pk_packed *packed, const char *path, size_t len, size_t parent,
			struct pk_error *err)
{
	size_t known = packed->members.count;
	ssize_t number;

	if (PK_GROW(packed->nodes, packed->capacity, known + 1) < 0)
		return pk_fail_nomem(err);
	number = pk_names_add(&packed->members, path, len);
	if (number < 0)
		return pk_fail_nomem(err);
	if ((size_t)number < known)
		return number;
	packed->nodes[number] = (struct pk_packed_node){ .type = S_IFDIR };
	packed->nodes[number].sibling = packed->nodes[parent].first_child;
	packed->nodes[parent].first_child = (uint32_t)number;
	return check_memory(packed, err) < 0 ? -E2BIG : number;
}

/* An archive need not list the folders on the way. */
static ssize_t add_path(struct pk_packed *packed, const char *path, struct pk_error *err)
{
	ssize_t number = 0;

	for (const char *part = path; number >= 0 && *part;) {
		const char *end = strchrnul(part, '/');

		number = add_node(packed, path, (size_t)(end - path), (size_t)number, err);
		part = end + (*end == '/');
	}
	return number;
}

/* A zip that was written to a pipe states no sizes, so only reading tells them. */
static int read_member(struct pk_packed *packed, struct pk_info_input *input, size_t limit,
		       struct pk_packed_node *node, struct pk_error *err)
{
	struct archive_entry *entry = input->archive->entry;
	bool is_sized = archive_entry_size_is_set(entry);
	char bytes[STEP_BYTES];
	ssize_t n;

	node->size = is_sized ? (uint64_t)archive_entry_size(entry) : 0;
	if (is_sized && node->size > limit)
		return 0;
	node->text = packed->texts.len;
	node->size = 0;
	while ((n = pk_archive_read(input->archive, bytes, sizeof(bytes), err)) > 0) {
		node->size += n;
		if (node->size <= limit)
			pk_buf_add(&packed->texts, bytes, n);
		n = pk_progress(input->hooks, "reading", input->bytes_read, input->size, err);
		if (n < 0)
			break;
	}
	node->has_text = node->size <= limit;
	if (n < 0)
		return (int)n;
	return packed->texts.failed ? pk_fail_nomem(err) : check_memory(packed, err);
}

static size_t text_limit(const char *name)
{
	int64_t number;

	if (pk_run_file_kind(name, &number) != FILE_KINDS)
		return PK_RUN_MAX_FILE;
	return pk_ends_with(name, ".done") ? PK_RUN_MAX_DONE_FILE : 0;
}

static int tidy(const struct pk_packed *packed, const char *name, char path[PATH_MAX],
		struct pk_error *err)
{
	if (strlen(name) >= PATH_MAX)
		return pk_fail(err, -E2BIG, "%s: a member's name exceeds the limit of %d bytes",
			       packed->path, PATH_MAX - 1);
	pk_path_tidy(path, name);
	return 0;
}

static int follow_hard_link(const struct pk_packed *packed, const char *link,
			    struct pk_packed_node *node, struct pk_error *err)
{
	char path[PATH_MAX];
	int r = tidy(packed, link, path, err);
	const struct pk_packed_node *target = r == 0 ? pk_packed_find(packed, path) : NULL;

	if (target && S_ISREG(target->type))
		*node = (struct pk_packed_node){ target->size,	target->text, node->first_child,
						 node->sibling, S_IFREG,      target->has_text };
	else
		node->type = S_IFLNK;
	return r;
}

/* Of two members with one name the later counts, as when they are unpacked. */
static int add_member(struct pk_packed *packed, struct pk_info_input *input, struct pk_error *err)
{
	const struct pk_archive *archive = input->archive;
	const char *link = archive_entry_hardlink(archive->entry);
	struct pk_packed_node *node;
	char path[PATH_MAX];
	ssize_t number = tidy(packed, archive->member, path, err);

	if (number == 0)
		number = add_path(packed, path, err);
	if (number <= 0)
		return (int)number;
	node = &packed->nodes[number];
	if (link)
		return follow_hard_link(packed, link, node, err);
	node->type = archive_entry_filetype(archive->entry);
	node->has_text = false;
	if (!S_ISREG(node->type))
		return 0;
	return read_member(packed, input, text_limit(pk_path_base(path)), node, err);
}

static int read_archive(struct pk_packed *packed, const struct pk_hooks *hooks,
			struct pk_error *err)
{
	int fd = open(packed->path, O_RDONLY | O_CLOEXEC), r;
	struct pk_info_input input;

	if (fd < 0)
		return pk_fail_errno(err, "%s", packed->path);
	pk_info_input_init(&input, fd, packed->path, hooks);
	r = (int)add_node(packed, "", 0, 0, err);
	if (r == 0)
		r = pk_info_input_open_archive(&input, err);
	/* An empty device_N is a finding. */
	if (r == 0)
		input.archive->with_folders = true;
	while (r == 0 && (r = pk_info_input_next_member(&input, err)) > 0)
		r = add_member(packed, &input, err);
	pk_info_input_free(&input);
	/* Only read from, so a failed close loses nothing. */
	close(fd);
	return r;
}

int pk_packed_open(const char *path, const struct pk_hooks *hooks, struct pk_packed **out,
		   struct pk_error *err)
{
	struct pk_packed *packed = calloc(1, sizeof(*packed));
	int r;

	if (!packed)
		return pk_fail_nomem(err);
	packed->path = strdup(path);
	r = packed->path ? read_archive(packed, hooks, err) : pk_fail_nomem(err);
	if (r < 0)
		destroy(packed);
	else
		*out = pk_packed_hold(packed);
	return r;
}
