/* SPDX-License-Identifier: MIT */
/* The yardstick for prof-events: json-c parses each file on one thread, and nothing more. */
#include <json.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct json_object *document = json_object_from_file(argv[i]);

		if (!document) {
			fputs(json_util_get_last_err(), stderr);
			return 1;
		}
		json_object_put(document);
	}
	return 0;
}
