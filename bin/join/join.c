/* SPDX-License-Identifier: MIT */
/* prof-join: its arguments, and the library call that each form stands for. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <profkit/slices.h>

#include "bin/cli.h"
#include "bin/commands.h"
#include "bin/hints.h"
#include "bin/join/print.h"
#include "bin/print.h"
#include "bin/progress_bar.h"
#include "common/error.h"
#include "common/text.h"

static const char help[] =
	"Usage: prof-join [OPTION]... DIR NAME [-o FILE]\n"
	"       prof-join [OPTION]... DIR --all -o OUTDIR\n"
	"       prof-join [OPTION]... DIR --list\n"
	"       prof-join [OPTION]... DIR [NAME] --check\n"
	"       prof-join [OPTION]... DIR --find TEXT\n"
	"\n"
	"Verify and join NAME.slice_0, NAME.slice_1... and print the result's path.\n"
	"\n"
	"DIR is a folder, or a tar, tar.gz or zip of one. NAME is a stream's name, or\n"
	"text found in exactly one; it is looked for in DIR, DIR/data and then beneath.\n"
	"\n"
	"Options:\n"
	"  -o, --output FILE  write here, or to standard output if FILE is -; the default\n"
	"                     is NAME.join beside the slices, or the only slice itself\n"
	"      --all          join every stream beneath DIR, keeping the folders\n"
	"      --list         show every stream beneath DIR and whether it is whole\n"
	"      --check        name every problem; the status is 1 if a stream is broken\n"
	"      --find TEXT    show the file names that hold TEXT, less .done and .zip\n"
	"      --force        join despite a gap, a duplicate or a size mismatch\n"
	"      --unzip        read X.slice_N.zip where X.slice_N is absent\n"
	"      --log FILE     append a titled record of each join\n"
	"      --max-temp SIZE\n"
	"                     limit temporary space, such as 500M (default 256G)\n"
	"      --json         print the listing or the results as JSON\n"
	"  -q, --quiet        print no warnings, summary or progress\n"
	"  -h, --help         show this text\n"
	"      --version      show the version\n"
	"\n"
	"Examples:\n"
	"  prof-join PROF_1 --list\n"
	"  prof-join PROF_1/host aging.api_event.data -o api.bin\n"
	"  prof-join run.tar.gz --all -o joined\n";

struct request {
	const char *dir;
	const char *name;
	const char *output;
	const char **find;
	size_t find_count;
	bool all;
	bool check;
	bool list;
	bool json;
	struct pk_slices_opts opts;
};

enum {
	OPTION_ALL = CLI_FIRST_OPTION,
	OPTION_CHECK,
	OPTION_FIND,
	OPTION_FORCE,
	OPTION_JSON,
	OPTION_LIST,
	OPTION_LOG,
	OPTION_MAX_TEMP,
	OPTION_UNZIP,
};

static int take_option(struct request *request, int option, char **argv)
{
	switch (option) {
	case 'o':
		request->output = optarg;
		break;
	case OPTION_ALL:
		request->all = true;
		break;
	case OPTION_CHECK:
		request->check = true;
		break;
	case OPTION_FIND:
		request->find[request->find_count++] = optarg;
		break;
	case OPTION_FORCE:
		request->opts.flags |= PK_SLICES_FORCE;
		break;
	case OPTION_JSON:
		request->json = true;
		break;
	case OPTION_LIST:
		request->list = true;
		break;
	case OPTION_LOG:
		request->opts.log = optarg;
		break;
	case OPTION_MAX_TEMP:
		return cli_parse_max_temp(optarg, &request->opts.max_temp_bytes);
	case OPTION_UNZIP:
		request->opts.flags |= PK_SLICES_UNZIP;
		break;
	default:
		return cli_common_option(option, argv, help);
	}
	return CLI_CONTINUE;
}

static bool is_stdout(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

static int check_request(const struct request *request)
{
	int forms = (request->name || request->check) + request->all + request->list +
		    !!request->find_count;

	if (forms != 1)
		return cli_usage("give one of NAME, --all, --list, --check and --find after DIR");
	if (request->name && !*request->name)
		return cli_usage("NAME is empty; --all joins every stream");
	if (request->output && !*request->output)
		return cli_usage("the value of -o is empty");
	if (request->all && (!request->output || is_stdout(request->output)))
		return cli_usage("--all needs -o OUTDIR");
	if ((request->list || request->check || request->find_count) &&
	    (request->output || request->opts.log))
		return cli_usage("-o and --log belong to a join, not to --list, --check or --find");
	if (request->check && (request->opts.flags & PK_SLICES_FORCE))
		return cli_usage("--force belongs to a join, not to --check");
	if (request->json && (is_stdout(request->output) || is_stdout(request->opts.log)))
		return cli_usage("--json needs standard output for itself");
	return CLI_CONTINUE;
}

static int parse(int argc, char **argv, struct request *request)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "check", no_argument, NULL, OPTION_CHECK },
		{ "find", required_argument, NULL, OPTION_FIND },
		{ "force", no_argument, NULL, OPTION_FORCE },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "list", no_argument, NULL, OPTION_LIST },
		{ "log", required_argument, NULL, OPTION_LOG },
		{ "max-temp", required_argument, NULL, OPTION_MAX_TEMP },
		{ "output", required_argument, NULL, 'o' },
		{ "unzip", no_argument, NULL, OPTION_UNZIP },
		CLI_LONG_OPTIONS,
	};
	int option;

	while ((option = getopt_long(argc, argv, CLI_SHORT_OPTIONS "o:", options, NULL)) != -1) {
		int status = take_option(request, option, argv);

		if (status != CLI_CONTINUE)
			return status;
		if (option == 'o' || option == OPTION_LOG || option == OPTION_MAX_TEMP)
			cli_single_value(options, option, optarg);
	}
	cli_warn_of_overrides();
	if (optind == argc)
		return cli_usage("name a folder or an archive");
	if (argc - optind > 2)
		return cli_usage("unexpected argument '%s'", argv[optind + 2]);
	request->dir = argv[optind];
	request->name = argv[optind + 1];
	return check_request(request);
}

/* The option that gets past the stream's first fault, or NULL if it has none. */
static const char *remedy(const struct pk_slices *set, size_t index)
{
	const struct pk_slices_problem *problem;

	for (size_t i = 0; (problem = pk_slices_get_problem(set, index, i)); i++) {
		if (problem->kind == PK_SLICES_PROBLEM_ZIPPED)
			return "--unzip reads it";
		if (problem->fault)
			return "--force joins what there is";
	}
	return NULL;
}

static int fail_join(const struct request *request, const struct pk_slices *set,
		     const struct pk_error *err)
{
	/* As quiet as any filter whose reader has seen enough. */
	if (err->code == -EPIPE)
		return CLI_FAILED;
	if (err->code != -EBADMSG || (request->opts.flags & PK_SLICES_FORCE))
		return cli_fail(err);
	for (size_t i = 0; i < pk_slices_count(set); i++)
		if (remedy(set, i))
			return cli_error("%s; %s", err->message, remedy(set, i));
	return cli_fail(err);
}

static void summarise(const struct pk_slices_stream *stream)
{
	cli_note("%s: %" PRIu64 " slice%s, %s, %" PRIu64 " verified", stream->path, stream->slices,
		 pk_plural(stream->slices), format_size(stream->bytes).text, stream->verified);
}

static int join_one(const struct request *request, struct pk_slices *set, size_t index)
{
	const struct pk_slices_stream *stream;
	struct pk_error err;

	if (pk_slices_join(set, index, request->output, &err) < 0)
		return fail_join(request, set, &err);
	stream = pk_slices_get_stream(set, index);
	summarise(stream);
	if (request->json)
		return join_print_json(set);
	if (is_stdout(request->output))
		return CLI_OK;
	/* A script needs the path's own bytes; only a terminal needs them escaped. */
	if (isatty(STDOUT_FILENO))
		print_text(stdout, stream->result);
	else
		fputs(stream->result, stdout);
	putchar('\n');
	return CLI_OK;
}

static int join_all(const struct request *request, struct pk_slices *set)
{
	uint64_t joined = 0, bytes = 0;
	struct pk_error err;

	if (pk_slices_join_all(set, request->output, &err) < 0)
		return fail_join(request, set, &err);
	for (size_t i = 0; i < pk_slices_count(set); i++) {
		joined += pk_slices_get_stream(set, i)->result != NULL;
		bytes += pk_slices_get_stream(set, i)->bytes;
	}
	cli_note("%" PRIu64 " stream%s, %s", joined, pk_plural(joined), format_size(bytes).text);
	return request->json ? join_print_json(set) : join_print_results(set);
}

static int list(const struct request *request, struct pk_slices *set)
{
	struct pk_error err;

	for (size_t i = 0; i < pk_slices_count(set); i++)
		if (pk_slices_inspect(set, i, &err) < 0)
			return cli_fail(&err);
	if (!pk_slices_count(set))
		cli_note("%s has no slices", request->dir);
	progress_bar_clear();
	return request->json ? join_print_json(set) : join_print_table(set);
}

/* Checks the streams from first up to end. */
static int check(const struct request *request, struct pk_slices *set, size_t first, size_t end)
{
	size_t broken = 0;
	struct pk_error err;
	int status;

	if (first == end)
		return cli_error("%s has no slices", request->dir);
	for (size_t i = first; i < end; i++) {
		if (pk_slices_inspect(set, i, &err) < 0)
			return cli_fail(&err);
		broken += pk_slices_get_stream(set, i)->state == PK_SLICES_STATE_BROKEN;
	}
	progress_bar_clear();
	status = request->json ? join_print_json(set)
			       : join_print_problems(set, end - first, broken);
	return broken ? CLI_FAILED : status;
}

/* Returns 0, a negative errno, or CLI_FAILED after saying that no name holds the text. */
static int add_names(const struct request *request, const char *text, struct pk_names *found,
		     struct pk_error *err)
{
	struct pk_slices_names *names;
	const char *name;
	int r = pk_slices_find(request->dir, text, &request->opts, &names, err);

	if (r < 0)
		return r;
	for (size_t i = 0; r == 0 && (name = pk_slices_names_get(names, i)); i++)
		if (pk_names_add(found, name, strlen(name)) < 0)
			r = pk_fail_nomem(err);
	if (!pk_slices_names_count(names))
		r = cli_error("%s: no name holds '%s'", request->dir, text);
	pk_slices_names_free(names);
	return r;
}

static int find(const struct request *request)
{
	struct pk_names found = { 0 };
	bool all_found = true;
	struct pk_error err;
	int r = 0, status;

	for (size_t i = 0; r >= 0 && i < request->find_count; i++) {
		r = add_names(request, request->find[i], &found, &err);
		all_found &= r == 0;
	}
	progress_bar_clear();
	status = r < 0 ? cli_fail(&err) : join_print_names(&found, request->json);
	pk_names_free(&found);
	return all_found ? status : CLI_FAILED;
}

/* The folders beneath DIR are listed only if they have to be: DIR may be a whole disk. */
static int open_and_select(const struct request *request, struct pk_slices **set, size_t *index,
			   struct pk_error *err)
{
	struct pk_slices_opts opts = request->opts;
	struct stat st;
	int r;

	if (!request->name || strchr(request->name, '/'))
		opts.flags |= PK_SLICES_RECURSIVE;
	r = pk_slices_open(request->dir, &opts, set, err);
	if (r < 0 || !request->name)
		return r;
	r = pk_slices_select(*set, request->name, index, err);
	if (r != -ENOENT || (opts.flags & PK_SLICES_RECURSIVE) || stat(request->dir, &st) < 0 ||
	    !S_ISDIR(st.st_mode))
		return r;
	pk_slices_free(*set);
	opts.flags |= PK_SLICES_RECURSIVE;
	r = pk_slices_open(request->dir, &opts, set, err);
	return r < 0 ? r : pk_slices_select(*set, request->name, index, err);
}

static int run(const struct request *request)
{
	struct pk_slices *set;
	struct pk_error err;
	size_t index = 0;
	int status;

	if (request->find_count)
		return find(request);
	if (!request->list && !request->check)
		cli_catch_signals();
	if (open_and_select(request, &set, &index, &err) < 0)
		status = cli_fail(&err);
	else if (request->check)
		status = check(request, set, index,
			       request->name ? index + 1 : pk_slices_count(set));
	else if (request->name)
		status = join_one(request, set, index);
	else
		status = request->all ? join_all(request, set) : list(request, set);
	if (set && !pk_slices_count(set))
		hint_command("to join traces into one timeline", "prof-merge", request->dir,
			     " -o all.pftrace");
	pk_slices_free(set);
	return status;
}

int cmd_join(int argc, char **argv)
{
	struct request request = {
		.find = calloc(argc, sizeof(*request.find)),
		.opts = { .size = sizeof(request.opts),
			  .warn = cli_warn,
			  .progress = cli_progress },
	};
	int status = request.find ? parse(argc, argv, &request) : cli_error("out of memory");

	if (status == CLI_CONTINUE)
		status = run(&request);
	free(request.find);
	return status;
}
