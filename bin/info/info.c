/* SPDX-License-Identifier: MIT */
/* prof-info: reads the arguments and chooses a subcommand. */
#include "bin/info/info.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "bin/commands.h"
#include "bin/hints.h"
#include "common/text.h"

static const char help[] =
	"Usage: prof-info [show] DIR...\n"
	"       prof-info get DIR KEY\n"
	"       prof-info keys\n"
	"       prof-info check DIR...\n"
	"       prof-info convert DIR --from CLOCK --to CLOCK [VALUE]...\n"
	"       prof-info convert DIR --from CLOCK --to CLOCK --column NAME [CSV]\n"
	"       prof-info kernels INPUT... [--stats | --expect GOLDEN]\n"
	"       prof-info kernels INPUT... --baseline OLD [--max-slowdown PERCENT]\n"
	"       prof-info kernels --expect GOLDEN [--env K=V]... -- COMMAND [ARG]...\n"
	"\n"
	"Describe and check Ascend runs, convert their clocks exactly, and list, sum\n"
	"and compare the kernels of any recording.\n"
	"\n"
	"DIR is host, device_N, PROF_*, a folder above them, or a tar or zip of one.\n"
	"CLOCK is device-count, host-count, sample, monotonic or unix. INPUT is a ROCm\n"
	"log, an Ascend kernel table or run, or any file or folder that prof-merge reads.\n"
	"Without VALUE or CSV, and for the INPUT -, standard input is read.\n"
	"\n"
	"Options:\n"
	"      --json             print JSON (all but convert)\n"
	"      --host             get, convert: use the run's host folder\n"
	"      --device N         get, convert: use device_N, in a run with several\n"
	"      --from CLOCK       convert: the clock of the values\n"
	"      --to CLOCK         convert: the clock of the results\n"
	"      --unit ns|us       convert: the unit of monotonic and unix (default ns)\n"
	"      --duration         convert: the values are differences\n"
	"      --device-freq MHZ  convert: use this rate for the device counter\n"
	"      --host-freq MHZ    convert: use this rate for the host counter\n"
	"      --column NAME      convert: change this column of a CSV; may be repeated\n"
	"  -o, --output FILE      convert: write a stream's or CSV's results to FILE\n"
	"      --csv              kernels: print CSV\n"
	"      --stats            kernels: calls, total, average, median and share\n"
	"      --by name|type     kernels: sum by name, or by Ascend's operator type\n"
	"      --top N            kernels: print only the first N sums or changes\n"
	"      --baseline OLD     kernels: compare the times with those of this INPUT\n"
	"      --max-slowdown P%  kernels: with --baseline, status 1 if slower by more\n"
	"      --salvage          kernels: warn of bad records and go on\n"
	"      --expect GOLDEN    kernels: compare with this log; status 1 on a change\n"
	"      --unordered        kernels: with --expect, accept any order\n"
	"      --env K=V          kernels: set a variable for COMMAND\n"
	"  -q, --quiet            print no warnings, summary or progress\n"
	"  -h, --help             show this text\n"
	"      --version          show the version\n"
	"\n"
	"Examples:\n"
	"  prof-info check results/\n"
	"  prof-info get PROF_1 hwts_hz\n"
	"  prof-info convert PROF_1 --from device-count --to unix --unit us < counts.txt\n"
	"  prof-info kernels run/ --stats --top 10\n"
	"  prof-info kernels new/ --baseline old/ --max-slowdown 5%\n"
	"  prof-info kernels --expect golden.txt --env LD_PRELOAD=libprof.so -- ./app\n";

enum {
	OPTION_JSON = CLI_FIRST_OPTION,
	OPTION_HOST,
	OPTION_DEVICE,
	OPTION_FROM,
	OPTION_TO,
	OPTION_UNIT,
	OPTION_DURATION,
	OPTION_DEVICE_FREQ,
	OPTION_HOST_FREQ,
	OPTION_COLUMN,
	OPTION_OUTPUT,
	OPTION_CSV,
	OPTION_STATS,
	OPTION_SALVAGE,
	OPTION_EXPECT,
	OPTION_UNORDERED,
	OPTION_ENV,
	OPTION_BY,
	OPTION_TOP,
	OPTION_BASELINE,
	OPTION_MAX_SLOWDOWN,
};

#define OPERAND 1 /* what getopt_long() returns for one */
#define BIT(option) (1U << ((option)-CLI_FIRST_OPTION))
#define BITS(first, last) (2 * BIT(last) - BIT(first))
#define SINGLE_VALUES                                                                    \
	(BITS(OPTION_DEVICE, OPTION_UNIT) | BITS(OPTION_DEVICE_FREQ, OPTION_HOST_FREQ) | \
	 BIT(OPTION_OUTPUT) | BIT(OPTION_EXPECT) | BITS(OPTION_BY, OPTION_MAX_SLOWDOWN))

static const struct option options[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "host", no_argument, NULL, OPTION_HOST },
	{ "device", required_argument, NULL, OPTION_DEVICE },
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "to", required_argument, NULL, OPTION_TO },
	{ "unit", required_argument, NULL, OPTION_UNIT },
	{ "duration", no_argument, NULL, OPTION_DURATION },
	{ "device-freq", required_argument, NULL, OPTION_DEVICE_FREQ },
	{ "host-freq", required_argument, NULL, OPTION_HOST_FREQ },
	{ "column", required_argument, NULL, OPTION_COLUMN },
	{ "output", required_argument, NULL, OPTION_OUTPUT },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{ "stats", no_argument, NULL, OPTION_STATS },
	{ "salvage", no_argument, NULL, OPTION_SALVAGE },
	{ "expect", required_argument, NULL, OPTION_EXPECT },
	{ "unordered", no_argument, NULL, OPTION_UNORDERED },
	{ "env", required_argument, NULL, OPTION_ENV },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "max-slowdown", required_argument, NULL, OPTION_MAX_SLOWDOWN },
	CLI_LONG_OPTIONS,
};

/* The first is the default. */
static const struct subcommand {
	const char *name;
	int (*run)(const struct info_args *args);
	unsigned options;
} subcommands[] = {
	{ "show", info_show, BIT(OPTION_JSON) },
	{ "get", info_get, BITS(OPTION_JSON, OPTION_DEVICE) },
	{ "keys", info_keys, BIT(OPTION_JSON) },
	{ "check", info_check, BIT(OPTION_JSON) },
	{ "convert", info_convert, BITS(OPTION_HOST, OPTION_OUTPUT) },
	{ "kernels", info_kernels, BIT(OPTION_JSON) | BITS(OPTION_CSV, OPTION_MAX_SLOWDOWN) },
};

struct parser {
	struct info_args args;
	const struct subcommand *subcommand;
	size_t env_count;
	unsigned given;
};

static void add_operand(struct parser *parser, const char *operand)
{
	for (size_t i = 0; !parser->subcommand && i < PK_COUNT(subcommands); i++) {
		if (strcmp(operand, subcommands[i].name) == 0) {
			parser->subcommand = &subcommands[i];
			return;
		}
	}
	if (!parser->subcommand)
		parser->subcommand = subcommands;
	parser->args.operands[parser->args.operand_count++] = operand;
}

static int set_device(struct pk_run_opts *run, const char *text)
{
	uint64_t device;

	if (!pk_parse_u64(text, strlen(text), &device) || device > UINT_MAX)
		return cli_usage("--device takes the N of device_N, not '%s'", text);
	run->flags |= PK_RUN_DEVICE;
	run->device = (unsigned)device;
	return CLI_CONTINUE;
}

static int set_grouping(struct info_args *args, const char *text)
{
	args->stats = true;
	args->by_type = strcmp(text, "type") == 0;
	if (!args->by_type && strcmp(text, "name") != 0)
		return cli_usage("--by takes name or type, not '%s'", text);
	return CLI_CONTINUE;
}

static int set_top(struct info_args *args, const char *text)
{
	uint64_t count;

	if (!pk_parse_u64(text, strlen(text), &count) || count == 0)
		return cli_usage("--top takes a number of rows from 1, not '%s'", text);
	args->stats = true;
	args->top = (size_t)PK_MIN(count, SIZE_MAX);
	return CLI_CONTINUE;
}

/* The % is required, since 0.05 could mean 5% as well. */
static int set_max_slowdown(struct info_args *args, const char *text)
{
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double percent = strtod(text, &end);

	if (!digits || end != text + digits || strcmp(end, "%") != 0 || percent > 1e9)
		return cli_usage("--max-slowdown takes a percentage such as 5%% or 0.5%%, not '%s'",
				 text);
	args->max_slowdown = text;
	args->max_slowdown_ppm = (uint64_t)(percent * 1e4 + 0.5);
	return CLI_CONTINUE;
}

static int take_option(struct parser *parser, int option, char **argv)
{
	struct info_args *args = &parser->args;

	if (option >= CLI_FIRST_OPTION)
		parser->given |= BIT(option);
	if (option >= CLI_FIRST_OPTION && (BIT(option) & SINGLE_VALUES))
		cli_single_value(options, option, optarg);
	/* clang-format off */
	switch (option) {
	case OPERAND: add_operand(parser, optarg); break;
	case OPTION_JSON: args->format = INFO_JSON; break;
	case OPTION_HOST: args->run.flags |= PK_RUN_HOST; break;
	case OPTION_DEVICE: return set_device(&args->run, optarg);
	case OPTION_FROM: args->from = optarg; break;
	case OPTION_TO: args->to = optarg; break;
	case OPTION_UNIT: args->unit = optarg; break;
	case OPTION_DURATION: args->clock.flags |= PK_CLOCK_DURATION; break;
	case OPTION_DEVICE_FREQ: args->clock.device_mhz = optarg; break;
	case OPTION_HOST_FREQ: args->clock.host_mhz = optarg; break;
	case OPTION_COLUMN: args->columns[args->column_count++] = optarg; break;
	case OPTION_OUTPUT: args->output = optarg; break;
	case OPTION_CSV: args->format = INFO_CSV; break;
	case OPTION_STATS: args->stats = true; break;
	case OPTION_SALVAGE: args->salvage = true; break;
	case OPTION_EXPECT: args->expect = optarg; break;
	case OPTION_UNORDERED: args->unordered = true; break;
	case OPTION_ENV: args->env[parser->env_count++] = optarg; break;
	case OPTION_BY: return set_grouping(args, optarg);
	case OPTION_TOP: return set_top(args, optarg);
	case OPTION_BASELINE: args->baseline = optarg; args->stats = true; break;
	case OPTION_MAX_SLOWDOWN: return set_max_slowdown(args, optarg);
	default: return cli_common_option(option, argv, help);
	}
	/* clang-format on */
	return CLI_CONTINUE;
}

/* Keeps the arguments in order, so that "--" can be told apart and -5 can be a value. */
static int next_option(int argc, char **argv)
{
	int option;

	if (optind < argc && argv[optind][0] == '-' && argv[optind][1] >= '0' &&
	    argv[optind][1] <= '9') {
		optarg = argv[optind++];
		return OPERAND;
	}
	option = getopt_long(argc, argv, "-" CLI_SHORT_OPTIONS "o:", options, NULL);
	return option == 'o' ? OPTION_OUTPUT : option;
}

int info_refuse_run(const char *path, const struct pk_error *err)
{
	cli_fail(err);
	if (err->code == -ENODATA || err->code == -EBADMSG)
		hint_for_recording(path);
	return CLI_FAILED;
}

static int refuse_option(const struct subcommand *chosen, const struct option *option)
{
	const struct subcommand *owner = subcommands;

	while (!(owner->options & BIT(option->val)))
		owner++;
	return cli_usage("%s has no option --%s; '%s %s' has", chosen->name, option->name,
			 cli_name(), owner->name);
}

static int check_options(const struct parser *parser)
{
	const unsigned formats = BIT(OPTION_JSON) | BIT(OPTION_CSV);

	for (const struct option *option = options; option->val >= CLI_FIRST_OPTION; option++)
		if (parser->given & ~parser->subcommand->options & BIT(option->val))
			return refuse_option(parser->subcommand, option);
	if ((parser->given & formats) == formats)
		return cli_usage("choose --csv or --json, not both");
	return CLI_CONTINUE;
}

static int parse_and_run(struct parser *parser, int argc, char **argv)
{
	int option, status = CLI_CONTINUE;

	while (status == CLI_CONTINUE && (option = next_option(argc, argv)) != -1)
		status = take_option(parser, option, argv);
	if (status != CLI_CONTINUE)
		return status;
	cli_warn_of_overrides();
	if (parser->subcommand && parser->subcommand->run == info_kernels && optind < argc)
		parser->args.command = (const char *const *)argv + optind;
	while (!parser->args.command && optind < argc)
		add_operand(parser, argv[optind++]);
	if (!parser->subcommand)
		return cli_usage("name a run's folder or a subcommand");
	status = check_options(parser);
	return status == CLI_CONTINUE ? parser->subcommand->run(&parser->args) : status;
}

int cmd_info(int argc, char **argv)
{
	struct parser parser = { .args = {
					 .operands = calloc(argc + 1, sizeof(char *)),
					 .env = calloc(argc + 1, sizeof(char *)),
					 .columns = calloc(argc + 1, sizeof(char *)),
					 .run = { sizeof(struct pk_run_opts), cli_warn,
						  cli_progress, NULL, 0, 0 },
					 .clock = { sizeof(struct pk_clock_opts), cli_warn,
						    cli_progress, NULL, 0, NULL, NULL },
				 } };
	int status = parser.args.operands && parser.args.env && parser.args.columns
			     ? parse_and_run(&parser, argc, argv)
			     : cli_error("out of memory");

	free(parser.args.operands);
	free(parser.args.env);
	free(parser.args.columns);
	return status;
}
