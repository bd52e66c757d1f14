/* SPDX-License-Identifier: MIT */
/* A peer for the benchmark: the obvious merger on json-c, which changes only pids. */
#include <json.h>
#include <stdio.h>

static int write_events(struct json_object *events, int input, int *written)
{
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *event = json_object_array_get_idx(events, i);
		struct json_object *pid = json_object_object_get(event, "pid");

		json_object_set_int64(pid, json_object_get_int64(pid) + 10000000LL * input);
		if (printf("%s%s", (*written)++ ? ",\n" : "",
			   json_object_to_json_string_ext(event, JSON_C_TO_STRING_PLAIN)) < 0)
			return -1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	int written = 0;

	printf("{\"traceEvents\":[");
	for (int input = 1; input < argc; input++) {
		struct json_object *trace = json_object_from_file(argv[input]);
		struct json_object *events = json_object_object_get(trace, "traceEvents");

		if (!json_object_is_type(events, json_type_array) ||
		    write_events(events, input, &written) < 0)
			return 1;
		json_object_put(trace);
	}
	return printf("]}\n") < 0 || fflush(stdout) != 0;
}
