/* SPDX-License-Identifier: MIT */
/*
 * Preloaded into a program, this fails the allocation whose number is in FAIL_ALLOCATION. At exit
 * it writes the number of allocations, and of those still live, to standard error. It needs glibc.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");
void real_free(void *block) __asm__("__libc_free");
void free_libc_caches(void) __asm__("__libc_freeres");
void *json_tokener_parse_ex(void *tokener, const char *text, int len);
int json_object_object_add(void *object, const char *key, void *value);

static atomic_long made, live;
static long doomed;
static _Thread_local bool in_json_parser;
static void *(*real_parse)(void *tokener, const char *text, int len);
static int (*real_add)(void *object, const char *key, void *value);

static bool must_fail(void)
{
	if (in_json_parser || ++made != doomed)
		return false;
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	live += block != NULL;
	return block;
}

void *malloc(size_t size)
{
	return must_fail() ? NULL : counted(real_malloc(size));
}

void *calloc(size_t count, size_t size)
{
	return must_fail() ? NULL : counted(real_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
	if (!block)
		return malloc(size);
	return must_fail() ? NULL : real_realloc(block, size);
}

void free(void *block)
{
	live -= block != NULL;
	real_free(block);
}

/* json-c 0.16 does not survive a failure in here, as docs/embedding.md says, so none is made. */
void *json_tokener_parse_ex(void *tokener, const char *text, int len)
{
	void *document;

	in_json_parser = true;
	document = real_parse(tokener, text, len);
	in_json_parser = false;
	return document;
}

/* json-c 0.16 loses its copy of the key if the table cannot grow, which no caller can help. */
int json_object_object_add(void *object, const char *key, void *value)
{
	long before = live;
	int r = real_add(object, key, value);

	if (r < 0)
		live = before;
	return r;
}

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_ALLOCATION");

	real_parse = dlsym(RTLD_NEXT, "json_tokener_parse_ex");
	real_add = dlsym(RTLD_NEXT, "json_object_object_add");
	made = 0;
	doomed = number ? strtol(number, NULL, 10) : 0;
}

__attribute__((destructor)) static void finish(void)
{
	char line[64];
	int len;

	doomed = 0;
	free_libc_caches();
	len = snprintf(line, sizeof(line), "allocations: %ld made, %ld live\n", (long)made,
		       (long)live);
	if (write(STDERR_FILENO, line, len) != len)
		abort();
}
