/* SPDX-License-Identifier: MIT */
/*
 * Preloaded into a program, this fails the allocation whose number is in FAIL_ALLOCATION. At exit
 * it writes the number of allocations, and of those still live, to standard error. It needs glibc.
 */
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

static atomic_long made, live;
static long doomed;

static bool must_fail(void)
{
	if (++made != doomed)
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

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_ALLOCATION");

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
