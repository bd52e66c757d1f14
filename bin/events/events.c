/* SPDX-License-Identifier: MIT */
/* prof-events: its arguments. */
#include "bin/events/events.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bin/commands.h"

static const char help[] =
	"Usage: prof-events [convert] FILE [--outdir DIR] [--unit NAME]\n"
	"       prof-events hybrid ATOM CORE [--outdir DIR]\n"
	"       prof-events tree PERFMON [--outdir DIR] [--platform SHORT]...\n"
	"       prof-events list SOURCE [GLOB]\n"
	"       prof-events encode SOURCE NAME[:MODIFIER]...\n"
	"       prof-events decode SOURCE ENCODING\n"
	"       prof-events check SOURCE\n"
	"       prof-events diff OLD NEW\n"
	"\n"
	"Convert Intel's event JSON for Linux perf, and look up, check or compare the\n"
	"events of a SOURCE: a file, a model's folder or a whole tree, Intel's or perf's.\n"
	"A NAME may be a glob. An ENCODING is a raw config, or what encode prints.\n"
	"\n"
	"Options:\n"
	"  -o, --outdir DIR      write the files there (default: the current folder)\n"
	"      --like-intel      write the same bytes as Intel's converters, with their\n"
	"                        faults; check: judge an Intel file as they convert it\n"
	"      --fix-encodings   mend their wrong encodings even under --like-intel\n"
	"      --mapfile-header  tree: write mapfile.csv's header even under --like-intel\n"
	"      --unit NAME       convert: give every event this unit;\n"
	"                        when reading a SOURCE, keep only these units or PMUs\n"
	"      --cpu ID          read this model of a tree (default: this machine's;\n"
	"                        check and diff: all)\n"
	"      --platform SHORT  tree: convert only this platform; may be repeated\n"
	"  -j, --threads N       tree: use N threads (default: one per usable CPU)\n"
	"      --period          put the sampling period into event strings\n"
	"      --json            print the listing as JSON\n"
	"  -q, --quiet           print no warnings, summary or progress\n"
	"  -h, --help            show this text\n"
	"      --version         show the version\n"
	"\n"
	"Examples:\n"
	"  prof-events tree perfmon --outdir x86\n"
	"  prof-events skylake_core.json --outdir skylake\n"
	"  prof-events list x86/skylake 'mem_load*'\n"
	"  prof-events encode skylake_core.json uops_issued.stall_cycles\n"
	"  prof-events encode perfmon --cpu GenuineIntel-6-8F 'uops_issued.*:cmask=1'\n"
	"  prof-events decode x86/skylake 0x1b7 0x10001\n"
	"  prof-events diff linux/tools/perf/pmu-events/arch/x86/skylake x86/skylake\n";

/* In the order of long_options. */
enum option_index {
	OUTDIR,
	THREADS,
	LIKE_INTEL,
	FIX,
	UNIT,
	PLATFORM,
	MAPFILE_HEADER,
	PERIOD,
	JSON,
	CPU,
	OPTIONS
};

static const struct option long_options[] = {
	{ "outdir", required_argument, NULL, 'o' },
	{ "threads", required_argument, NULL, 'j' },
	{ "like-intel", no_argument, NULL, CLI_FIRST_OPTION + LIKE_INTEL },
	{ "fix-encodings", no_argument, NULL, CLI_FIRST_OPTION + FIX },
	{ "unit", required_argument, NULL, CLI_FIRST_OPTION + UNIT },
	{ "platform", required_argument, NULL, CLI_FIRST_OPTION + PLATFORM },
	{ "mapfile-header", no_argument, NULL, CLI_FIRST_OPTION + MAPFILE_HEADER },
	{ "period", no_argument, NULL, CLI_FIRST_OPTION + PERIOD },
	{ "json", no_argument, NULL, CLI_FIRST_OPTION + JSON },
	{ "cpu", required_argument, NULL, CLI_FIRST_OPTION + CPU },
	CLI_LONG_OPTIONS,
};

#define TAKES(option) (1U << (option))
#define RULES (TAKES(LIKE_INTEL) | TAKES(FIX))
#define WRITING (TAKES(OUTDIR) | RULES)
#define READING (TAKES(UNIT) | TAKES(JSON) | TAKES(CPU))

static const struct subcommand {
	const char *name;
	int (*run)(const struct events_args *args);
	const char *operands;
	int least, most;
	unsigned options;
} subcommands[] = {
	{ "convert", events_convert, "FILE", 1, 1, WRITING | TAKES(UNIT) },
	{ "hybrid", events_hybrid, "ATOM CORE", 2, 2, WRITING },
	{ "tree", events_tree, "PERFMON", 1, 1,
	  WRITING | TAKES(THREADS) | TAKES(PLATFORM) | TAKES(MAPFILE_HEADER) },
	{ "list", events_list, "SOURCE [GLOB]", 1, 2, READING },
	{ "encode", events_encode, "SOURCE NAME...", 2, INT_MAX, READING | TAKES(PERIOD) },
	{ "decode", events_decode, "SOURCE ENCODING", 2, INT_MAX, READING | TAKES(PERIOD) },
	{ "check", events_check, "SOURCE", 1, 1, READING | RULES },
	{ "diff", events_diff, "OLD NEW", 2, 2, READING },
};

struct command_line {
	struct events_args args;
	const char **platforms, **units; /* each has room for all arguments */
	unsigned given;			 /* TAKES() of each option */
};

static int take_option(struct command_line *line, enum option_index option)
{
	struct events_args *args = &line->args;

	line->given |= TAKES(option);
	switch (option) {
	case OUTDIR:
		args->outdir = optarg;
		cli_single_value(long_options, long_options[option].val, optarg);
		return *optarg ? CLI_CONTINUE : cli_usage("--outdir needs a folder's name");
	case THREADS:
		return cli_parse_threads(optarg, &args->opts.threads);
	case LIKE_INTEL:
		args->opts.flags |= PK_EVENTS_LIKE_INTEL;
		break;
	case FIX:
		args->opts.flags |= PK_EVENTS_FIX_ENCODINGS;
		break;
	case UNIT:
		line->units[args->opts.unit_count++] = optarg;
		break;
	case CPU:
		cli_single_value(long_options, long_options[option].val, optarg);
		args->opts.cpu = optarg;
		break;
	case PLATFORM:
		line->platforms[args->opts.platform_count++] = optarg;
		break;
	case MAPFILE_HEADER:
		args->opts.flags |= PK_EVENTS_MAPFILE_HEADER;
		break;
	case PERIOD:
		args->period = true;
		break;
	default:
		args->json = true;
	}
	return CLI_CONTINUE;
}

static int parse_options(struct command_line *line, int argc, char **argv)
{
	int status = CLI_CONTINUE, value;

	while (status == CLI_CONTINUE &&
	       (value = getopt_long(argc, argv, CLI_SHORT_OPTIONS "o:j:", long_options, NULL)) !=
		       -1) {
		enum option_index option = 0;

		while (option < OPTIONS && long_options[option].val != value)
			option++;
		status = option < OPTIONS ? take_option(line, option)
					  : cli_common_option(value, argv, help);
	}
	line->args.operands = argv + optind;
	line->args.count = argc - optind;
	return status;
}

/* Takes the subcommand's name off the operands. Without one, the first operand is a file. */
static const struct subcommand *take_subcommand(struct events_args *args)
{
	for (size_t i = 0; i < PK_COUNT(subcommands); i++) {
		if (strcmp(args->operands[0], subcommands[i].name) == 0) {
			args->operands++;
			args->count--;
			return &subcommands[i];
		}
	}
	return args->count == 1 || access(args->operands[0], F_OK) == 0 ? &subcommands[0] : NULL;
}

/* A conversion gives its events one unit. */
static void prepare_to_write(struct command_line *line)
{
	struct pk_events_opts *opts = &line->args.opts;

	for (size_t i = 0; i < opts->unit_count; i++) {
		opts->unit = line->units[i];
		cli_single_value(long_options, long_options[UNIT].val, opts->unit);
	}
	opts->unit_count = 0;
	cli_catch_signals();
}

/* An empty unit, as from an unset variable in a script, asks for nothing. */
static void drop_empty_units(struct command_line *line)
{
	size_t kept = 0;

	for (size_t i = 0; i < line->args.opts.unit_count; i++)
		if (*line->units[i])
			line->units[kept++] = line->units[i];
	line->args.opts.unit_count = kept;
}

static bool reads_a_tree(const struct subcommand *command, const struct events_args *args)
{
	return pk_events_is_tree(args->operands[0]) ||
	       (command->run == events_diff && pk_events_is_tree(args->operands[1]));
}

static int run(struct command_line *line)
{
	struct events_args *args = &line->args;
	const struct subcommand *command;

	if (!args->count)
		return cli_usage("name an event file or a command");
	command = take_subcommand(args);
	if (!command)
		return cli_usage("unknown command '%s'", args->operands[0]);
	if (args->count < command->least || args->count > command->most)
		return cli_usage("%s takes %s", command->name, command->operands);
	for (enum option_index option = 0; option < OPTIONS; option++)
		if (line->given & ~command->options & TAKES(option))
			return cli_usage("--%s does not go with %s", long_options[option].name,
					 command->name);
	if (args->opts.cpu && !reads_a_tree(command, args))
		return cli_usage("--cpu chooses from a tree, but %s has no mapfile.csv",
				 args->operands[0]);
	if (command->options & TAKES(OUTDIR))
		prepare_to_write(line);
	else
		drop_empty_units(line);
	if (command->run == events_check || command->run == events_diff)
		args->opts.flags |= PK_EVENTS_METRICS;
	cli_warn_of_overrides();
	return command->run(args);
}

int cmd_events(int argc, char **argv)
{
	struct command_line line = {
		.args.outdir = ".",
		.args.opts = { .size = sizeof(line.args.opts),
			       .warn = cli_warn,
			       .progress = cli_progress },
		.platforms = calloc(argc, sizeof(*line.platforms)),
		.units = calloc(argc, sizeof(*line.units)),
	};
	int status = line.platforms && line.units ? parse_options(&line, argc, argv)
						  : cli_error("out of memory");

	line.args.opts.platforms = line.platforms;
	line.args.opts.units = line.units;
	if (status == CLI_CONTINUE)
		status = run(&line);
	free(line.units);
	free(line.platforms);
	return status;
}
