/* SPDX-License-Identifier: MIT */
/* The command that cuts a step out of the same inputs. */
#include "libtrace/analysis/command.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/span.h"
#include "common/text.h"

/* A shell's glob may give thousands. */
#define MOST_INPUTS 16

static bool is_plain(char c)
{
	return pk_is_letter(c) || pk_is_digit(c) || strchr("_-./,:=+@%", c);
}

static void add_quoted(struct pk_buf *text, const char *word)
{
	const char *p = word;

	while (*p && is_plain(*p))
		p++;
	if (!*p && p > word) {
		pk_buf_puts(text, word);
		return;
	}
	pk_buf_puts(text, "'");
	for (size_t len; *word; word += PK_MAX(len, 1)) {
		len = pk_printable_length(word);
		if (*word == '\'')
			pk_buf_puts(text, "'\\''");
		else if (len)
			pk_buf_add(text, word, len);
		else
			pk_buf_printf(text, "'$'\\%03o''", (unsigned char)*word);
	}
	pk_buf_puts(text, "'");
}

static void add_each(struct pk_buf *text, const char *option, const char *const *values,
		     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		pk_buf_printf(text, " %s ", option);
		add_quoted(text, values[i]);
	}
}

/* Clocks that the user has set stay as they are. */
static void add_alignment(struct pk_buf *text, const struct pk_merge_opts *opts)
{
	if (opts->align == PK_MERGE_ALIGN_EVENT) {
		pk_buf_puts(text, " --align event=");
		add_quoted(text, opts->align_event);
	} else if (opts->align == PK_MERGE_ALIGN_START) {
		pk_buf_puts(text, " --align start");
	} else if (opts->align != PK_MERGE_ALIGN_CLOCK || !opts->offset_count) {
		pk_buf_puts(text, " --align auto");
		add_each(text, "--collective", opts->collectives, opts->collective_count);
	}
	for (size_t i = 0; i < opts->offset_count; i++) {
		add_each(text, "--offset", &opts->offsets[i].label, 1);
		pk_buf_printf(text, "=%" PRId64 "ns", opts->offsets[i].ns);
	}
}

static bool can_be_read_again(const char *path)
{
	struct stat st;

	return strcmp(path, "-") != 0 && stat(path, &st) == 0 &&
	       (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode));
}

static bool can_be_repeated(struct pk_given_inputs inputs)
{
	for (size_t i = 0; i < inputs.count; i++)
		if (i == MOST_INPUTS || !can_be_read_again(inputs.paths[i]))
			return false;
	return true;
}

char *pk_command_start(const struct pk_merge_opts *opts, struct pk_given_inputs inputs)
{
	bool is_repeated = can_be_repeated(inputs);
	struct pk_buf text = { 0 };

	pk_buf_puts(&text, opts->command_name ? opts->command_name : "prof-merge");
	pk_buf_puts(&text, is_repeated ? "" : " INPUT...");
	for (size_t i = 0; is_repeated && i < inputs.count; i++) {
		pk_buf_puts(&text, *inputs.paths[i] == '-' ? " ./" : " ");
		add_quoted(&text, inputs.paths[i]);
	}
	if (opts->label_count <= MOST_INPUTS)
		add_each(&text, "--label", opts->labels, opts->label_count);
	if (opts->flags & PK_MERGE_SALVAGE)
		pk_buf_puts(&text, " --salvage");
	if (!inputs.share_a_clock)
		add_alignment(&text, opts);
	add_each(&text, "--step-name", opts->step_names, opts->step_name_count);
	return pk_buf_take(&text);
}

char *pk_cut_command(const char *start, int64_t step)
{
	return pk_format("%s --step %" PRId64 " -o step%" PRId64 ".pftrace", start, step, step);
}
