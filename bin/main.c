/* SPDX-License-Identifier: MIT */
/* Chooses a command by the name the program was called by, or else by its first argument. */
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bin/cli.h"
#include "bin/commands.h"
#include "bin/hints.h"
#include "common/dir.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

#define LINK_STEM "prof-"

static const struct command commands[] = {
	{ "prof-merge", cmd_merge, "say why a job is slow, and merge its traces for Perfetto" },
	{ "prof-info", cmd_info, "sum and compare kernels; check Ascend runs and their clocks" },
	{ "prof-join", cmd_join, "verify and join the log slices of an Ascend run" },
	{ "prof-events", cmd_events, "convert, look up and check the events of Linux perf" },
	{ NULL, NULL, NULL },
};

static int help(void)
{
	printf("Usage: %s COMMAND [ARGUMENT]...\n"
	       "\nStart here, with RUN a trace or a folder of traces:\n"
	       "  prof-merge RUN --summary         say why the job is slow\n"
	       "  prof-merge RUN -o all.pftrace    make one timeline for Perfetto\n"
	       "  prof-info kernels RUN --stats    sum its kernels\n"
	       "\nCommands:\n",
	       cli_name());
	for (const struct command *command = commands; command->name; command++)
		printf("  %-8s%s\n", command->name + strlen(LINK_STEM), command->summary);
	printf("\nEach has --help, and is also installed as " LINK_STEM "COMMAND.\n"
	       "\nOptions:\n"
	       "  -h, --help     show this text\n"
	       "      --version  show the version\n");
	return CLI_OK;
}

static int refuse_command(const char *word)
{
	static const struct {
		const char *word, *command;
	} guesses[] = {
		{ "summary", "merge RUN --summary" },
		{ "table", "merge RUN --table NAME" },
		{ "compare", "merge NEW --baseline OLD" },
		{ "kernels", "info kernels RUN --stats" },
	};

	for (size_t i = 0; i < PK_COUNT(guesses); i++)
		if (strcmp(word + strspn(word, "-"), guesses[i].word) == 0)
			return cli_usage("unknown command '%s'; run: %s %s", word, cli_name(),
					 guesses[i].command);
	cli_usage("unknown command '%s'; the commands are merge, info, join and events", word);
	hint_for_recording(word);
	return CLI_USAGE;
}

static int run_as_profkit(int argc, char **argv)
{
	if (argc < 2)
		return cli_usage("name a command, as in: %s merge RUN --summary", cli_name());
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
		return help();
	if (strcmp(argv[1], "--version") == 0)
		return cli_version();
	for (const struct command *command = commands; command->name; command++) {
		if (strcmp(argv[1], command->name + strlen(LINK_STEM)) == 0 ||
		    strcmp(argv[1], command->name) == 0) {
			cli_set_name(command->name);
			cli_set_invocation(argv[0], argv[1]);
			return command->run(argc - 1, argv + 1);
		}
	}
	return refuse_command(argv[1]);
}

static int dispatch(int argc, char **argv)
{
	const char *called = argc > 0 ? pk_path_base(argv[0]) : "profkit";

	cli_set_name(called);
	cli_set_invocation(argc > 0 ? argv[0] : called, NULL);
	/* A search, because a vendor's --program-prefix or --program-suffix surrounds the name. */
	for (const struct command *command = commands; command->name; command++)
		if (strstr(called, command->name))
			return command->run(argc, argv);
	return run_as_profkit(argc, argv);
}

/*
 * The next file to be opened would take a closed standard descriptor, and messages with it. What
 * takes its place is open the wrong way, so that using it still fails.
 */
static bool hold_standard_descriptors(void)
{
	if (fcntl(STDIN_FILENO, F_GETFD) < 0 && open("/dev/null", O_WRONLY) < 0)
		return false;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) < 0)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	if (!hold_standard_descriptors())
		return CLI_FAILED;
	/* libarchive gives member names in the locale's encoding, and profkit's text is UTF-8. */
	setlocale(LC_CTYPE, "C.UTF-8");
	/* A closed pipe or a file size limit then fails a write, and the command cleans up. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return cli_finish(dispatch(argc, argv));
}
