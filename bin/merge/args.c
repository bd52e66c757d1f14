/* SPDX-License-Identifier: MIT */
/* prof-merge's command line. */
#include <stdlib.h>
#include <string.h>

#include "bin/merge/merge.h"
#include "common/text.h"

static const char help[] =
	"Usage: prof-merge [OPTION]... INPUT... --summary [--json] [--html FILE]\n"
	"       prof-merge [OPTION]... INPUT... --table NAME [--csv | --json]\n"
	"       prof-merge [OPTION]... INPUT... --baseline OLD [--max-slowdown 5%]\n"
	"       prof-merge [OPTION]... INPUT... -o OUT\n"
	"       prof-merge -in A.json,B.json -out OUT\n"
	"\n"
	"Say why a job is slow, compare two runs, or merge traces for Perfetto.\n"
	"\n"
	"INPUT is a trace (Chrome JSON, Perfetto, XSpace, or what Nsight Systems, ROCm\n"
	"or Ascend exports), a folder, tar or zip of traces, or - for standard input. A\n"
	"trace may be compressed with gzip, zstd or xz.\n"
	"\n"
	"Options:\n"
	"      --summary            say where a step's time goes, and what to fix\n"
	"      --html FILE          write the summary as one page with charts\n"
	"      --table NAME         print steps, idle, operators, collectives, memory or\n"
	"                           work as a table\n"
	"      --json               print the summary or the table as JSON\n"
	"      --csv                print the table as CSV\n"
	"      --baseline OLD       compare with an earlier run, or its stored summary\n"
	"      --max-slowdown N%    fail if the step is slower than OLD's by more\n"
	"  -o, --output OUT         a .json, .json.gz or .pftrace file, or - for\n"
	"                           standard output\n"
	"      --format FORMAT      json or perfetto (protobuf), whatever OUT is called\n"
	"      --force              replace a file that cannot be made again\n"
	"  -z, --gzip               compress, whatever OUT is called\n"
	"      --level N            gzip level from 1 (default) to 9\n"
	"      --label NAME         name an input; once for each, in order\n"
	"      --report FILE        write what happened as JSON\n"
	"      --align HOW          clock (default), auto, collectives, start or\n"
	"                           event=NAME\n"
	"      --collective GLOB    slices with such a name are collectives too\n"
	"      --offset LABEL=TIME  move an input; TIME is like 1.5ms, -20us, 3s or 40ns\n"
	"      --from TIME          drop what ends before this time of the merge\n"
	"      --to TIME            drop what starts after this time of the merge\n"
	"      --step N|A-B|slowest keep these steps and the device work they launched\n"
	"      --step-name GLOB     slices with such a name mark the steps\n"
	"      --ranks LIST         keep these ranks, such as 0-3,8\n"
	"      --drop-cat A,B       drop the events of these categories\n"
	"      --drop-process GLOB  drop the processes with such a name\n"
	"      --only device|host   keep one side, with the steps and collectives\n"
	"      --min-dur TIME       drop shorter slices, except steps and collectives\n"
	"      --max-slices N       choose the smallest --min-dur that leaves at most N\n"
	"      --strip-args         drop the args of slices and instants\n"
	"      --strip-metadata     drop all the inputs' metadata\n"
	"      --keep-metadata      keep environments and command lines in it\n"
	"      --salvage            keep what can be read of damaged inputs\n"
	"      --in A,B --out OUT   use the pids and names of ROCm's merge_jsons.py\n"
	"      --max-temp SIZE      limit temporary space, such as 500M (default 256G)\n"
	"  -j, --threads N          use N threads (default: one per usable CPU)\n"
	"  -q, --quiet              print no warnings, notes or progress\n"
	"  -h, --help               show this text\n"
	"      --version            show the version\n"
	"\n"
	"Examples:\n"
	"  prof-merge ranks/ --summary\n"
	"  prof-merge ranks/ --table operators --csv > operators.csv\n"
	"  prof-merge today/ --baseline yesterday/ --max-slowdown 5%\n"
	"  prof-merge ranks/ --align auto --step 3 -o step3.pftrace\n"
	"  prof-merge a.json b.json --label old --label new --align start -o both.json\n";

enum {
	OPTION_ALIGN = CLI_FIRST_OPTION,
	OPTION_BASELINE,
	OPTION_COLLECTIVE,
	OPTION_CSV,
	OPTION_DROP_CAT,
	OPTION_DROP_PROCESS,
	OPTION_FORCE,
	OPTION_FORMAT,
	OPTION_FROM,
	OPTION_HTML,
	OPTION_IN,
	OPTION_JSON,
	OPTION_KEEP_METADATA,
	OPTION_LABEL,
	OPTION_LEVEL,
	OPTION_MAX_SLICES,
	OPTION_MAX_SLOWDOWN,
	OPTION_MAX_TEMP,
	OPTION_MIN_DUR,
	OPTION_OFFSET,
	OPTION_ONLY,
	OPTION_RANKS,
	OPTION_REPORT,
	OPTION_SALVAGE,
	OPTION_STEP,
	OPTION_STEP_NAME,
	OPTION_STRIP_ARGS,
	OPTION_STRIP_METADATA,
	OPTION_SUMMARY,
	OPTION_TABLE,
	OPTION_TO,
};

static const struct option options[] = {
	{ "align", required_argument, NULL, OPTION_ALIGN },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "collective", required_argument, NULL, OPTION_COLLECTIVE },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{ "drop-cat", required_argument, NULL, OPTION_DROP_CAT },
	{ "drop-process", required_argument, NULL, OPTION_DROP_PROCESS },
	{ "force", no_argument, NULL, OPTION_FORCE },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "gzip", no_argument, NULL, 'z' },
	{ "html", required_argument, NULL, OPTION_HTML },
	{ "in", required_argument, NULL, OPTION_IN },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "keep-metadata", no_argument, NULL, OPTION_KEEP_METADATA },
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "level", required_argument, NULL, OPTION_LEVEL },
	{ "max-slices", required_argument, NULL, OPTION_MAX_SLICES },
	{ "max-slowdown", required_argument, NULL, OPTION_MAX_SLOWDOWN },
	{ "max-temp", required_argument, NULL, OPTION_MAX_TEMP },
	{ "min-dur", required_argument, NULL, OPTION_MIN_DUR },
	{ "offset", required_argument, NULL, OPTION_OFFSET },
	{ "only", required_argument, NULL, OPTION_ONLY },
	{ "out", required_argument, NULL, 'o' },
	{ "output", required_argument, NULL, 'o' },
	{ "ranks", required_argument, NULL, OPTION_RANKS },
	{ "report", required_argument, NULL, OPTION_REPORT },
	{ "salvage", no_argument, NULL, OPTION_SALVAGE },
	{ "step", required_argument, NULL, OPTION_STEP },
	{ "step-name", required_argument, NULL, OPTION_STEP_NAME },
	{ "strip-args", no_argument, NULL, OPTION_STRIP_ARGS },
	{ "strip-metadata", no_argument, NULL, OPTION_STRIP_METADATA },
	{ "summary", no_argument, NULL, OPTION_SUMMARY },
	{ "table", required_argument, NULL, OPTION_TABLE },
	{ "threads", required_argument, NULL, 'j' },
	{ "to", required_argument, NULL, OPTION_TO },
	CLI_LONG_OPTIONS,
};

static int parse_time(const char *option, const char *text, int64_t *ns)
{
	struct pk_error err;

	if (pk_merge_parse_time(text, ns, &err) < 0)
		return cli_usage("%s: %s", option, err.message);
	return CLI_CONTINUE;
}

static int parse_align(const char *text, struct pk_merge_opts *opts)
{
	opts->align_event = NULL;
	if (strcmp(text, "clock") == 0) {
		opts->align = PK_MERGE_ALIGN_CLOCK;
	} else if (strcmp(text, "auto") == 0) {
		opts->align = PK_MERGE_ALIGN_AUTO;
	} else if (strcmp(text, "start") == 0) {
		opts->align = PK_MERGE_ALIGN_START;
	} else if (strcmp(text, "collectives") == 0) {
		opts->align = PK_MERGE_ALIGN_COLLECTIVES;
	} else if (pk_starts_with(text, "event=")) {
		opts->align = PK_MERGE_ALIGN_EVENT;
		opts->align_event = text + strlen("event=");
	} else {
		return cli_usage(
			"--align takes clock, auto, collectives, start or event=NAME, not '%s'",
			text);
	}
	return CLI_CONTINUE;
}

static int parse_format(const char *text, struct pk_merge_opts *opts)
{
	if (strcmp(text, "json") == 0)
		opts->format = PK_MERGE_FORMAT_JSON;
	else if (strcmp(text, "perfetto") == 0)
		opts->format = PK_MERGE_FORMAT_PERFETTO;
	else
		return cli_usage("--format takes json or perfetto, not '%s'", text);
	return CLI_CONTINUE;
}

static int parse_offset(char *text, struct merge_request *request)
{
	struct pk_merge_offset *offset = &request->offsets[request->opts.offset_count++];
	char *equals = strrchr(text, '=');

	if (!equals)
		return cli_usage("--offset takes LABEL=TIME, not '%s'", text);
	*equals = '\0';
	offset->label = text;
	return parse_time("--offset", equals + 1, &offset->ns);
}

static int parse_level(const char *text, int *level)
{
	if (text[0] < '1' || text[0] > '9' || text[1])
		return cli_usage("--level goes from 1 to 9, not '%s'", text);
	*level = text[0] - '0';
	return CLI_CONTINUE;
}

static int parse_side(const char *text, enum pk_merge_side *side)
{
	if (strcmp(text, "device") == 0)
		*side = PK_MERGE_SIDE_DEVICE;
	else if (strcmp(text, "host") == 0)
		*side = PK_MERGE_SIDE_HOST;
	else
		return cli_usage("--only takes device or host, not '%s'", text);
	return CLI_CONTINUE;
}

static int parse_max_slices(const char *text, uint64_t *count)
{
	if (!pk_parse_u64(text, strlen(text), count) || !*count)
		return cli_usage("--max-slices takes a number from 1, such as 5000000, not '%s'",
				 text);
	return CLI_CONTINUE;
}

/* The sign is needed, since a bare 0.05 could mean either of two limits. */
static int parse_slowdown(const char *text, struct merge_request *request)
{
	char *end;

	request->is_gate = true;
	request->max_slowdown = strtod(text, &end) / 100;
	if (end == text || end != text + strspn(text, "0123456789.") || strcmp(end, "%") != 0)
		return cli_usage("--max-slowdown takes a percentage such as 5%%, not '%s'", text);
	return CLI_CONTINUE;
}

static int check_table(const char *name)
{
	struct pk_buf names = { 0 };
	int status;

	if (pk_table_get_column(name, 0))
		return CLI_CONTINUE;
	for (size_t i = 0; pk_table_name(i); i++)
		pk_buf_printf(&names, "%s%s",
			      !i		     ? ""
			      : pk_table_name(i + 1) ? ", "
						     : " or ",
			      pk_table_name(i));
	status = names.failed ? cli_error("out of memory")
			      : cli_usage("--table takes %s, not '%s'", names.data, name);
	pk_buf_free(&names);
	return status;
}

static int parse_input_list(char *list, struct merge_request *request)
{
	request->opts.flags |= PK_MERGE_ROCM_SCRIPT;
	while (list) {
		request->inputs[request->input_count] = strsep(&list, ",");
		if (!*request->inputs[request->input_count++])
			return cli_usage("-in holds an empty name");
	}
	return CLI_CONTINUE;
}

/* A second value would silently undo the first. */
static int set_once(const char **value, const char *option)
{
	if (*value && strcmp(*value, optarg) != 0)
		return cli_usage("%s may be given only once", option);
	*value = optarg;
	return CLI_CONTINUE;
}

static int add_to_list(struct pk_buf *list, const char **value)
{
	pk_buf_printf(list, "%s%s", *value ? "," : "", optarg);
	*value = list->data;
	return list->failed ? cli_error("out of memory") : CLI_CONTINUE;
}

static bool last_value_counts(int option)
{
	return option == 'j' || option == OPTION_ALIGN || option == OPTION_FORMAT ||
	       option == OPTION_FROM || option == OPTION_LEVEL || option == OPTION_MAX_SLICES ||
	       option == OPTION_MAX_SLOWDOWN || option == OPTION_MAX_TEMP ||
	       option == OPTION_MIN_DUR || option == OPTION_ONLY || option == OPTION_TO;
}

static unsigned flag_of(int option)
{
	switch (option) {
	case 'z':
		return PK_MERGE_GZIP;
	case OPTION_FORCE:
		return PK_MERGE_FORCE;
	case OPTION_FROM:
		return PK_MERGE_FROM;
	case OPTION_SALVAGE:
		return PK_MERGE_SALVAGE;
	case OPTION_KEEP_METADATA:
		return PK_MERGE_KEEP_METADATA;
	case OPTION_STRIP_ARGS:
		return PK_MERGE_STRIP_ARGS;
	case OPTION_STRIP_METADATA:
		return PK_MERGE_STRIP_METADATA;
	case OPTION_BASELINE:
	case OPTION_SUMMARY:
		return PK_MERGE_SUM_UP;
	case OPTION_TO:
		return PK_MERGE_TO;
	default:
		return 0;
	}
}

static int take_option(int option, char **argv, struct merge_request *request)
{
	struct pk_merge_opts *opts = &request->opts;

	opts->flags |= flag_of(option);
	if (last_value_counts(option))
		cli_single_value(options, option, optarg);
	switch (option) {
	case 'j':
		return cli_parse_threads(optarg, &opts->threads);
	case 'o':
		return set_once(&request->output, "-o");
	case OPTION_ALIGN:
		return parse_align(optarg, opts);
	case OPTION_BASELINE:
		request->baselines[opts->baseline_count++] = optarg;
		return CLI_CONTINUE;
	case OPTION_CSV:
		request->as_csv = true;
		return CLI_CONTINUE;
	case OPTION_COLLECTIVE:
		request->collectives[opts->collective_count++] = optarg;
		return CLI_CONTINUE;
	case OPTION_DROP_CAT:
		return add_to_list(&request->categories, &opts->drop_categories);
	case OPTION_DROP_PROCESS:
		request->processes[opts->drop_process_count++] = optarg;
		return CLI_CONTINUE;
	case OPTION_FORMAT:
		return parse_format(optarg, opts);
	case OPTION_FROM:
		return parse_time("--from", optarg, &opts->from_ns);
	case OPTION_HTML:
		return set_once(&opts->page, "--html");
	case OPTION_JSON:
		request->as_json = true;
		return CLI_CONTINUE;
	case OPTION_IN:
		return parse_input_list(optarg, request);
	case OPTION_LABEL:
		request->labels[opts->label_count++] = optarg;
		return CLI_CONTINUE;
	case OPTION_LEVEL:
		return parse_level(optarg, &opts->level);
	case OPTION_MAX_SLICES:
		return parse_max_slices(optarg, &opts->max_slices);
	case OPTION_MAX_SLOWDOWN:
		return parse_slowdown(optarg, request);
	case OPTION_MAX_TEMP:
		return cli_parse_max_temp(optarg, &opts->max_temp_bytes);
	case OPTION_MIN_DUR:
		return parse_time("--min-dur", optarg, &opts->min_duration_ns);
	case OPTION_OFFSET:
		return parse_offset(optarg, request);
	case OPTION_ONLY:
		return parse_side(optarg, &opts->only);
	case OPTION_RANKS:
		return add_to_list(&request->ranks, &opts->ranks);
	case OPTION_REPORT:
		return set_once(&opts->report, "--report");
	case OPTION_STEP:
		return add_to_list(&request->steps, &opts->steps);
	case OPTION_STEP_NAME:
		request->step_names[opts->step_name_count++] = optarg;
		return CLI_CONTINUE;
	case OPTION_TABLE:
		return set_once(&request->table, "--table");
	case OPTION_TO:
		return parse_time("--to", optarg, &opts->to_ns);
	default:
		return flag_of(option) ? CLI_CONTINUE : cli_common_option(option, argv, help);
	}
}

/* To getopt, the script's -out would be "-o ut". */
static void respell_script_flags(int argc, char **argv)
{
	static char in[] = "--in", out[] = "--out";

	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		if (strcmp(argv[i], "-in") == 0)
			argv[i] = in;
		else if (strcmp(argv[i], "-out") == 0)
			argv[i] = out;
	}
}

/* No list can have more items than there are arguments and commas. */
static bool make_lists(int argc, char **argv, struct merge_request *request)
{
	size_t most = argc + 1;

	for (int i = 0; i < argc; i++)
		for (const char *p = argv[i]; *p; p++)
			most += *p == ',';
	request->inputs = calloc(most, sizeof(*request->inputs));
	request->opts.labels = request->labels = calloc(most, sizeof(*request->labels));
	request->opts.offsets = request->offsets = calloc(most, sizeof(*request->offsets));
	request->opts.step_names = request->step_names = calloc(most, sizeof(*request->step_names));
	request->opts.collectives = request->collectives =
		calloc(most, sizeof(*request->collectives));
	request->opts.drop_processes = request->processes =
		calloc(most, sizeof(*request->processes));
	request->opts.baselines = request->baselines = calloc(most, sizeof(*request->baselines));
	return request->baselines && request->processes && request->collectives &&
	       request->step_names && request->inputs && request->labels && request->offsets;
}

static bool is_stdout(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

static int check_outputs(const struct merge_request *request)
{
	const struct pk_merge_opts *opts = &request->opts;
	bool prints = (opts->flags & PK_MERGE_SUM_UP) || request->table;

	if (request->as_json && !prints)
		return cli_usage("--json needs --summary, --table or --baseline");
	if (request->as_csv && (!request->table || request->as_json))
		return cli_usage("--csv needs --table, and does not go with --json");
	if (request->is_gate && !opts->baseline_count)
		return cli_usage("--max-slowdown needs --baseline");
	if (request->table && (request->output || opts->baseline_count))
		return cli_usage(
			"--table does not go with -o or --baseline; to save a table, redirect it");
	if (prints &&
	    (is_stdout(request->output) || is_stdout(opts->report) || is_stdout(opts->page)))
		return cli_usage("the %s goes to standard output, so nothing else can go there",
				 request->table ? "table" : "summary");
	if (!request->output && !prints && !opts->page)
		return cli_usage("name the output with -o, or ask for --summary");
	return request->table ? check_table(request->table) : CLI_CONTINUE;
}

int merge_parse(int argc, char **argv, struct merge_request *request)
{
	int option, status = CLI_CONTINUE;

	if (!make_lists(argc, argv, request))
		return cli_error("out of memory");
	respell_script_flags(argc, argv);
	while (status == CLI_CONTINUE &&
	       (option = getopt_long(argc, argv, CLI_SHORT_OPTIONS "j:o:z", options, NULL)) != -1)
		status = take_option(option, argv, request);
	if (status != CLI_CONTINUE)
		return status;
	cli_warn_of_overrides();
	if (request->input_count && optind < argc)
		return cli_usage("'%s' follows -in; separate its files with commas only",
				 argv[optind]);
	while (optind < argc)
		request->inputs[request->input_count++] = argv[optind++];
	if (!request->input_count)
		return cli_usage("name the traces to merge");
	return check_outputs(request);
}

void merge_request_free(struct merge_request *request)
{
	free(request->inputs);
	free(request->labels);
	free(request->step_names);
	free(request->collectives);
	free(request->processes);
	free(request->baselines);
	free(request->offsets);
	pk_buf_free(&request->categories);
	pk_buf_free(&request->ranks);
	pk_buf_free(&request->steps);
}
