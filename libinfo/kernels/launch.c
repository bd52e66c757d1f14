/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 5
#define GRACE_MS 2000

static size_t count_strings(const char *const *list)
{
	size_t count = 0;

	while (list && list[count])
		count++;
	return count;
}

static bool is_set_in(const char *const *list, const char *setting)
{
	size_t len = strcspn(setting, "=") + 1;

	for (; list && *list; list++)
		if (strncmp(*list, setting, len) == 0)
			return true;
	return false;
}

/* The strings stay their owners'. Of two settings of one name, the later wins. */
static const char **merge_environment(const char *const *env)
{
	const char *const *ours = (const char *const *)environ;
	const char **merged = calloc(count_strings(ours) + count_strings(env) + 1, sizeof(*merged));
	size_t count = 0;

	for (; merged && ours && *ours; ours++)
		if (!is_set_in(env, *ours))
			merged[count++] = *ours;
	for (; merged && env && *env; env++)
		if (!is_set_in(env + 1, *env))
			merged[count++] = *env;
	return merged;
}

/* This and the next return a positive errno, as posix_spawn() does. */
static int spawn_with(const posix_spawn_file_actions_t *actions, const char *const *argv,
		      const char *const *envp, pid_t *pid)
{
	posix_spawnattr_t attributes;
	sigset_t signals;
	int r = posix_spawnattr_init(&attributes);

	if (r != 0)
		return r;
	/* A caller that checks its writes ignores these two, and exec would pass that on. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	r = posix_spawnattr_setsigdefault(&attributes, &signals);
	if (r == 0)
		r = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	if (r == 0)
		r = posix_spawnp(pid, argv[0], actions, &attributes, (char *const *)argv,
				 (char *const *)envp);
	posix_spawnattr_destroy(&attributes);
	return r;
}

static int spawn(const char *const *argv, const char *const *env, int output, pid_t *pid)
{
	const char **envp = merge_environment(env);
	posix_spawn_file_actions_t actions;
	int r = envp ? posix_spawn_file_actions_init(&actions) : ENOMEM;

	if (r == 0) {
		r = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
		if (r == 0)
			r = spawn_with(&actions, argv, envp, pid);
		posix_spawn_file_actions_destroy(&actions);
	}
	free(envp);
	return r;
}

int pk_info_application_start(const char *const *argv, const char *const *env, pid_t *pid,
			      struct pk_error *err)
{
	int ends[2], r;

	for (const char *const *setting = env; setting && *setting; setting++)
		if (**setting == '=' || !strchr(*setting, '='))
			return pk_fail(err, -EINVAL, "a setting is NAME=VALUE, not '%s'", *setting);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return pk_fail_errno(err, "cannot run %s", argv[0]);
	r = spawn(argv, env, ends[1], pid);
	close(ends[1]);
	if (r == 0)
		return ends[0];
	close(ends[0]);
	*pid = 0;
	errno = r;
	return pk_fail_errno(err, "cannot run %s", argv[0]);
}

int pk_info_application_wait(pid_t *pid, const char *name, const struct pk_hooks *hooks,
			     struct pk_error *err)
{
	pid_t ended;
	int status;

	while ((ended = waitpid(*pid, &status, WNOHANG)) == 0) {
		int r = pk_progress(hooks, "waiting", 0, 0, err);

		if (r < 0)
			return r;
		poll(NULL, 0, POLL_MS);
	}
	*pid = 0;
	if (ended < 0)
		return pk_fail_errno(err, "cannot learn how %s ended", name);
	if (WIFSIGNALED(status))
		return pk_fail(err, -ECHILD, "%s was ended by signal %d", name, WTERMSIG(status));
	if (WEXITSTATUS(status))
		return pk_fail(err, -ECHILD, "%s failed with status %d", name, WEXITSTATUS(status));
	return 0;
}

void pk_info_application_stop(pid_t pid)
{
	if (!pid)
		return;
	kill(pid, SIGTERM);
	for (int waited = 0; waited < GRACE_MS; waited += POLL_MS) {
		if (waitpid(pid, NULL, WNOHANG) != 0)
			return;
		poll(NULL, 0, POLL_MS);
	}
	kill(pid, SIGKILL);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
}
