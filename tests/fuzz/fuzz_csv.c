/* SPDX-License-Identifier: MIT */
/* The input of a conversion, as a CSV with the column "t" and as a list of values. */
#include <errno.h>
#include <unistd.h>

#include "libinfo/clock/clock.h"
#include "tests/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static void convert(const uint8_t *data, size_t len, const char *column)
{
	/* A time in us to a time in us, at a rate that leaves remainders. */
	const struct pk_clock clock = {
		.factor = 49999001,
		.divisor = 1000000000,
		.reach = (int128)1 << 90,
		.first_value = INT64_MIN,
		.from.in_us = true,
		.to.in_us = true,
	};
	int fd = memory_file(data, len);
	struct pk_error err;
	int r = pk_clock_convert_stream(&clock, fd, "input", column, "/dev/null", &err);

	if (r != 0 && r != -EBADMSG && r != -ERANGE && r != -EILSEQ && r != -E2BIG)
		abort();
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	convert(data, len, "t");
	convert(data, len, NULL);
	return 0;
}
