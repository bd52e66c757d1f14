/* SPDX-License-Identifier: MIT */
#include "libinfo/run/store.h"

#include <stdlib.h>

#include "common/io.h"

static bool is_file(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode);
}

/* Cuts ARCHIVE:MEMBER at its colon and returns MEMBER; or NULL if path leads into no file. */
static const char *cut_member(char *path)
{
	struct stat st;

	/* A name that exists means itself, whatever colons it has. */
	if (stat(path, &st) == 0)
		return S_ISREG(st.st_mode) ? "" : NULL;
	for (char *colon = strchr(path, ':'); colon; colon = strchr(colon + 1, ':')) {
		*colon = '\0';
		if (is_file(path))
			return colon + 1;
		*colon = ':';
	}
	return NULL;
}

int pk_store_open(const char *path, const struct pk_hooks *hooks, struct pk_packed **packed,
		  char **top, struct pk_error *err)
{
	const char *member;
	char *end;
	int r;

	*packed = NULL;
	*top = strdup(path);
	if (!*top)
		return pk_fail_nomem(err);
	member = cut_member(*top);
	if (!member)
		return 0;
	r = pk_packed_open(*top, hooks, packed, err);
	if (r < 0 || !*member)
		return r;
	end = *top + strlen(*top);
	pk_path_tidy(end + 1, path + (member - *top));
	*end = end[1] ? ':' : '\0';
	return 0;
}

const char *pk_store_member(const struct pk_packed *packed, const char *path)
{
	const char *rest = path + strlen(packed->path);

	return *rest ? rest + 1 : rest;
}

char *pk_store_join(const struct pk_packed *packed, const char *folder, const char *name)
{
	if (packed && !*pk_store_member(packed, folder))
		return pk_format("%s:%s", folder, name);
	return pk_path_join(folder, name);
}

/* Sets errno if there is none. */
static const struct pk_packed_node *find(const struct pk_packed *packed, const char *path)
{
	const struct pk_packed_node *node = pk_packed_find(packed, pk_store_member(packed, path));

	if (!node)
		errno = ENOENT;
	return node;
}

int pk_store_stat(const struct pk_packed *packed, const char *path, struct stat *st)
{
	const struct pk_packed_node *node;

	if (!packed)
		return stat(path, st);
	node = find(packed, path);
	if (!node)
		return -1;
	*st = (struct stat){ .st_ino = (ino_t)(node - packed->nodes),
			     .st_mode = node->type,
			     .st_size = (off_t)node->size };
	return 0;
}

/* As scandir() does, it allocates only as much as the name needs. */
static struct dirent *new_entry(const char *name)
{
	size_t size = strlen(name) + 1;
	char *entry = calloc(1, offsetof(struct dirent, d_name) + size);

	if (entry)
		memcpy(entry + offsetof(struct dirent, d_name), name, size);
	return (void *)entry;
}

static int compare_entries(const void *left, const void *right)
{
	return strverscmp((*(struct dirent *const *)left)->d_name,
			  (*(struct dirent *const *)right)->d_name);
}

static int list_children(const struct pk_packed *packed, const struct pk_packed_node *folder,
			 struct pk_dir *listing)
{
	size_t capacity = 0;

	for (size_t child = folder->first_child; child; child = packed->nodes[child].sibling) {
		struct dirent *entry;

		if (pk_grow(&listing->entries, &capacity, listing->count + 1, sizeof(void *)) < 0)
			return -ENOMEM;
		entry = new_entry(pk_path_base(pk_names_get(&packed->members, child, NULL)));
		if (!entry)
			return -ENOMEM;
		listing->entries[listing->count++] = entry;
	}
	if (listing->count)
		qsort(listing->entries, listing->count, sizeof(void *), compare_entries);
	return 0;
}

int pk_store_list(const struct pk_packed *packed, const char *folder, struct pk_dir *listing,
		  struct pk_error *err)
{
	const struct pk_packed_node *node;

	if (!packed)
		return pk_dir_read(listing, folder, err);
	*listing = (struct pk_dir){ 0 };
	node = find(packed, folder);
	if (!node)
		return pk_fail_errno(err, "%s", folder);
	if (!S_ISDIR(node->type))
		return pk_fail(err, -ENOTDIR, "%s: not a folder", folder);
	if (list_children(packed, node, listing) == 0)
		return 0;
	pk_dir_free(listing);
	return pk_fail_nomem(err);
}

int pk_store_read(const struct pk_packed *packed, const char *path, size_t limit,
		  struct pk_buf *text, struct pk_error *err)
{
	const struct pk_packed_node *node;
	struct stat st;

	if (pk_store_stat(packed, path, &st) < 0)
		return pk_fail_errno(err, "%s", path);
	/* Opening a FIFO that has such a name would wait for ever. */
	if (!S_ISREG(st.st_mode))
		return pk_fail(err, -EBADMSG, "%s: not a regular file", path);
	if (!packed)
		return pk_read_file(path, limit, text, err);
	node = &packed->nodes[st.st_ino];
	if (node->size > limit)
		return pk_fail(err, -E2BIG,
			       "%s: larger than the limit of %zu bytes for such a file", path,
			       limit);
	if (!node->has_text)
		return pk_fail(err, -EBADMSG,
			       "%s: a link to another kind of file; unpack the archive", path);
	pk_buf_add(text, node->size ? packed->texts.data + node->text : "", node->size);
	return text->failed ? pk_fail_nomem(err) : 0;
}

int pk_store_split(const struct pk_packed *packed, const char *path, char **parent,
		   const char **name, struct pk_error *err)
{
	char *real = packed ? NULL : realpath(path, NULL);
	const char *whole = packed ? path : real, *base;
	struct pk_buf both = { 0 };

	*parent = NULL;
	if (!whole)
		return pk_fail_errno(err, "%s", path);
	base = pk_path_base(packed ? pk_store_member(packed, path) : real);
	/* The separator goes, unless it is the root or there is none. */
	pk_buf_add(&both, whole, (size_t)(base - whole) - (*base && base - whole > 1));
	pk_buf_add(&both, "", 1);
	pk_buf_puts(&both, base);
	free(real);
	*parent = pk_buf_take(&both);
	if (!*parent)
		return pk_fail_nomem(err);
	*name = *parent + strlen(*parent) + 1;
	return 0;
}
