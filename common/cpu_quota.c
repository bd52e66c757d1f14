/* SPDX-License-Identifier: MIT */
#include "common/cpu_quota.h"

#include <stdlib.h>

#include "common/io.h"
#include "common/text.h"

/* A busy container host has thousands of mounts. */
#define MAX_PROC_FILE (16 << 20)

/* A line of /proc/self/mountinfo. */
struct mount {
	char *group; /* the one that is mounted: a container sees only its own */
	char *point;
	bool is_v2;
};

/* The caller frees it. NULL if it cannot be read. */
static char *read_text(const char *folder, const char *name)
{
	char *path = pk_format("%s/%s", folder, name);
	struct pk_buf text = { 0 };

	if (!path || pk_read_file(path, MAX_PROC_FILE, &text, NULL) < 0)
		pk_buf_free(&text);
	free(path);
	return text.data;
}

/* 0 for "max", -1 and all else that is no number. Moves *text to the next word. */
static uint64_t take_number(char **text)
{
	const char *word = strsep(text, " \n");
	uint64_t number;

	return word && pk_parse_u64(word, strlen(word), &number) ? number : 0;
}

static uint64_t quota_of(const char *folder, bool is_v2)
{
	char *first = read_text(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us"), *rest = first;
	char *second = is_v2 ? NULL : read_text(folder, "cpu.cfs_period_us");
	uint64_t quota = take_number(&rest), period;

	if (!is_v2)
		rest = second;
	period = take_number(&rest);
	free(first);
	free(second);
	return quota && period ? (quota - 1) / period + 1 : PK_NO_CPU_QUOTA;
}

static bool lists_cpu(char *names)
{
	while (names)
		if (strcmp(strsep(&names, ","), "cpu") == 0)
			return true;
	return false;
}

/* The kernel writes a blank or a backslash in a mount's path as \ooo. */
static char *unescape(char *path)
{
	char *to = path;

	for (const char *from = path; *from; to++) {
		bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;

		*to = *from;
		if (is_escape)
			*to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
		from += is_escape ? 4 : 1;
	}
	*to = '\0';
	return path;
}

/* Returns whether the line, which it cuts up, mounts groups that may hold a CPU quota. */
static bool parse_mount(char *line, struct mount *mount)
{
	char *tail = strstr(line, " - "), *fields[5], *type;

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	for (size_t i = 0; i < PK_COUNT(fields); i++)
		fields[i] = strsep(&line, " ");
	type = strsep(&tail, " ");
	strsep(&tail, " ");
	if (!fields[4])
		return false;
	*mount = (struct mount){ unescape(fields[3]), unescape(fields[4]),
				 strcmp(type, "cgroup2") == 0 };
	return mount->is_v2 || (strcmp(type, "cgroup") == 0 && lists_cpu(tail));
}

static uint64_t quota_in_mount(const char *root, const struct mount *mount, const char *group)
{
	size_t hidden = strcmp(mount->group, "/") == 0 ? 0 : strlen(mount->group);
	uint64_t least = PK_NO_CPU_QUOTA;
	char *folder, *below;

	if (strncmp(group, mount->group, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
		return least;
	folder = pk_format("%s%s%s", root, mount->point, group + hidden);
	below = folder ? folder + strlen(root) + strlen(mount->point) : NULL;
	for (char *end = below ? strchr(below, '\0') : NULL; end; end = strrchr(below, '/')) {
		uint64_t quota;

		*end = '\0';
		quota = quota_of(folder, mount->is_v2);
		least = PK_MIN(least, quota);
	}
	free(folder);
	return least;
}

/* Each line is ID:CONTROLLERS:GROUP, with no controllers for version 2. Cuts the text up. */
static void find_groups(char *text, const char **v1, const char **v2)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (line && !*controllers)
			*v2 = line;
		else if (line && lists_cpu(controllers))
			*v1 = line;
	}
}

PK_SHARED uint64_t pk_cpu_quota(const char *root)
{
	char *groups = read_text(root, "proc/self/cgroup");
	char *mounts = read_text(root, "proc/self/mountinfo"), *rest = mounts;
	const char *v1 = NULL, *v2 = NULL;
	uint64_t least = PK_NO_CPU_QUOTA;

	find_groups(groups, &v1, &v2);
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct mount mount;
		const char *group = !parse_mount(line, &mount) ? NULL : mount.is_v2 ? v2 : v1;
		uint64_t quota = group ? quota_in_mount(root, &mount, group) : PK_NO_CPU_QUOTA;

		least = PK_MIN(least, quota);
	}
	free(groups);
	free(mounts);
	return least;
}
