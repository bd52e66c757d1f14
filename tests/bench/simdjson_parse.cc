/* SPDX-License-Identifier: MIT */
/* A peer for the benchmark: simdjson's DOM parse of each file, on one thread, and nothing else. */
#include <simdjson.h>

int main(int argc, char **argv)
{
	simdjson::dom::parser parser;

	for (int i = 1; i < argc; i++)
		if (parser.load(argv[i]).error())
			return 1;
	return 0;
}
