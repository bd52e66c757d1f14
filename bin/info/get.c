/* SPDX-License-Identifier: MIT */
/* prof-info get and keys: single facts, for scripts. */
#include <errno.h>
#include <string.h>

#include "bin/info/info.h"
#include "bin/print.h"
#include "common/json.h"
#include "common/text.h"

struct json_object *info_value_json(const struct pk_run_value *value)
{
	struct json_object *parsed = NULL;
	struct pk_buf text = { 0 };

	if (value->type == PK_RUN_INTEGER)
		return json_object_new_int64(value->integer);
	if (value->type == PK_RUN_BOOLEAN)
		return json_object_new_boolean(value->integer != 0);
	if (value->type == PK_RUN_TEXT)
		return pk_json_text(value->text);
	pk_buf_add_utf8(&text, value->text, strlen(value->text));
	/* The line end tells the parser that a number is complete. */
	pk_buf_puts(&text, "\n");
	if (!text.failed)
		pk_json_parse(text.data, text.len, "", &parsed, NULL);
	pk_buf_free(&text);
	return parsed;
}

static int print_value(struct pk_run *run, const char *key, enum info_format format)
{
	const struct pk_run_value *value;
	struct pk_error err;
	int r = pk_run_get(run, key, &value, &err);

	if (r == -EINVAL)
		return cli_usage("%s; '%s keys' lists them", err.message, cli_name());
	if (r < 0)
		return cli_fail(&err);
	if (format == INFO_JSON)
		return print_json(info_value_json(value), false);
	print_text(stdout, value->text);
	putchar('\n');
	return CLI_OK;
}

int info_get(const struct info_args *args)
{
	struct pk_error err;
	struct pk_run *run;
	int status;

	if (args->operand_count != 2)
		return cli_usage("get takes a folder and a key");
	if ((args->run.flags & PK_RUN_HOST) && (args->run.flags & PK_RUN_DEVICE))
		return cli_usage("get takes --host or --device, not both");
	if (pk_run_open(args->operands[0], &args->run, &run, &err) < 0)
		return cli_fail(&err);
	status = print_value(run, args->operands[1], args->format);
	pk_run_free(run);
	return status;
}

static int print_keys_json(void)
{
	struct json_object *keys = json_object_new_object();
	const struct pk_run_key *key;
	bool failed = false;

	for (size_t i = 0; (key = pk_run_get_key(i)); i++)
		pk_json_set(keys, key->name, pk_json_text(key->meaning), &failed);
	return print_json(keys, failed);
}

int info_keys(const struct info_args *args)
{
	struct table table = { .layout = "ll" };
	const struct pk_run_key *key;

	if (args->operand_count)
		return cli_usage("keys takes no operand");
	if (args->format == INFO_JSON)
		return print_keys_json();
	for (size_t i = 0; (key = pk_run_get_key(i)); i++) {
		table_add(&table, "%s", key->name);
		table_add(&table, "%s", key->meaning);
	}
	cli_note(
		"get also takes a stored value's path, such as info.CPU.0.Name, device.aiv_num or sample.app");
	return table_print(&table, stdout);
}
