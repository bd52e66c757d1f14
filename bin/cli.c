/* SPDX-License-Identifier: MIT */
#include "bin/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

#include "bin/print.h"
#include "bin/progress_bar.h"
#include "common/parallel.h"
#include "common/span.h"
#include "common/text.h"

static const char *program_name;
static char invocation[128];
static bool quiet;
static atomic_int caught_signal;

/* A command has fewer options than this. */
#define MAX_OPTIONS 64

static struct single_option {
	const char *name, *value, *overridden;
} singles[MAX_OPTIONS];

void cli_set_name(const char *name)
{
	program_name = name;
}

const char *cli_name(void)
{
	return program_name;
}

/* An absolute path is most likely a script's, and would only clutter a suggestion. */
void cli_set_invocation(const char *path, const char *word)
{
	const char *name = *path == '/' ? strrchr(path, '/') + 1 : path;
	int len = snprintf(invocation, sizeof(invocation), "%s%s%s", name, word ? " " : "",
			   word ? word : "");

	while (*name && (pk_is_letter(*name) || pk_is_digit(*name) || strchr("_-./+", *name)))
		name++;
	if (*name || len >= (int)sizeof(invocation))
		*invocation = '\0';
}

const char *cli_invocation(void)
{
	return *invocation ? invocation : program_name;
}

bool cli_quiet(void)
{
	return quiet;
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list args)
{
	char text[2 * PK_MESSAGE_SIZE];

	vsnprintf(text, sizeof(text), format, args);
	progress_bar_clear();
	fprintf(stderr, "%s: ", program_name);
	print_text(stderr, text);
	fputc('\n', stderr);
}

int cli_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	fprintf(stderr, "Try '%s --help'.\n", program_name);
	return CLI_USAGE;
}

int cli_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	return CLI_FAILED;
}

int cli_fail(const struct pk_error *err)
{
	return cli_error("%s", err->message);
}

void cli_note(const char *format, ...)
{
	va_list args;

	if (quiet)
		return;
	va_start(args, format);
	say(format, args);
	va_end(args);
}

void cli_warn(void *user, const struct pk_error *what)
{
	(void)user;
	cli_note("warning: %s", what->message);
}

int cli_version(void)
{
	printf("%s (profkit) %s\n", program_name, pk_version());
	return CLI_OK;
}

int cli_common_option(int option, char **argv, const char *help)
{
	switch (option) {
	case 'h':
		fputs(help, stdout);
		return CLI_OK;
	case 'q':
		quiet = true;
		return CLI_CONTINUE;
	case CLI_OPTION_VERSION:
		return cli_version();
	case ':':
		return cli_usage("option '%s' needs a value", argv[optind - 1]);
	default:
		if (optopt > 0 && optopt < CLI_OPTION_VERSION)
			return cli_usage("unknown option '-%c'", optopt);
		return cli_usage("unknown option '%s'", argv[optind - 1]);
	}
}

/* The longest, since an option may have two names. */
static const char *option_name(const struct option *options, int option)
{
	const char *name = "";

	for (; options->name; options++)
		if (options->val == option && strlen(options->name) > strlen(name))
			name = options->name;
	return name;
}

void cli_single_value(const struct option *options, int option, const char *value)
{
	const char *name = option_name(options, option);
	struct single_option *single = singles;

	while (single->name && single->name != name && single + 1 < singles + PK_COUNT(singles))
		single++;
	if (single->value && strcmp(single->value, value) != 0)
		single->overridden = single->value;
	single->name = name;
	single->value = value;
}

void cli_warn_of_overrides(void)
{
	for (const struct single_option *one = singles; one < singles + PK_COUNT(singles); one++)
		if (one->overridden)
			cli_note("warning: --%s takes one value, so '%s' replaces '%s'", one->name,
				 one->value, one->overridden);
}

int cli_parse_threads(const char *text, unsigned *threads)
{
	uint64_t count;

	if (!pk_parse_u64(text, strlen(text), &count) || count == 0)
		return cli_usage("-j takes a number of threads from 1, not '%s'", text);
	*threads = (unsigned)PK_MIN(count, PK_MAX_THREADS);
	return CLI_CONTINUE;
}

int cli_parse_max_temp(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMGT";
	size_t digits = strspn(text, "0123456789");
	const char *unit = text[digits] ? strchr(units, text[digits] & ~0x20) : NULL;
	unsigned shift = unit && *unit ? 10 * (unsigned)(unit - units + 1) : 0;

	if (!pk_parse_u64(text, digits, bytes) || !*bytes || text[digits + (shift > 0)] ||
	    *bytes > UINT64_MAX >> shift)
		return cli_usage("--max-temp takes a size such as 500M or 2T, not '%s'", text);
	*bytes <<= shift;
	return CLI_CONTINUE;
}

static void note_signal(int number)
{
	caught_signal = number;
}

void cli_catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	/* No SA_RESTART, so that a read from a quiet pipe wakes up. */
	const struct sigaction action = { .sa_handler = note_signal };

	for (size_t i = 0; i < PK_COUNT(signals); i++) {
		struct sigaction before;

		/* What nohup or the shell chose to ignore stays ignored. */
		if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

int cli_progress(void *user, const struct pk_progress *progress)
{
	(void)user;
	if (!quiet)
		progress_bar_draw(progress);
	return caught_signal != 0;
}

int cli_finish(int status)
{
	progress_bar_clear();
	if (fflush(stdout) != 0 || ferror(stdout))
		status = errno == EPIPE
				 ? CLI_FAILED
				 : cli_error("cannot write standard output: %s", strerror(errno));
	/* A shell stops its loop only if the command died of the signal. */
	if (caught_signal && status != CLI_OK) {
		signal(caught_signal, SIG_DFL);
		raise(caught_signal);
	}
	return status;
}
