/* SPDX-License-Identifier: MIT */
/* Prints the Unix times of an Ascend run's anchor and of the device count one second later. */
#include <inttypes.h>
#include <stdio.h>

#include <profkit/info.h>

static int print_times(struct pk_run *run, struct pk_error *err)
{
	int64_t anchor = 0, hz = 0, counts[2], times[2];
	struct pk_clock *clock = NULL;
	int r = pk_run_get_integer(run, "anchor_device_count", &anchor, err);

	if (r == 0)
		r = pk_run_get_integer(run, "hwts_hz", &hz, err);
	if (r == 0)
		r = pk_clock_open(run, PK_CLOCK_DEVICE_COUNT, PK_CLOCK_UNIX, NULL, &clock, err);
	counts[0] = anchor;
	counts[1] = anchor + hz;
	if (r == 0)
		r = pk_clock_convert(clock, counts, times, 2, err);
	for (int i = 0; r == 0 && i < 2; i++)
		printf("count %" PRId64 " is Unix time %" PRId64 " ns\n", counts[i], times[i]);
	pk_clock_free(clock);
	return r;
}

int main(int argc, char **argv)
{
	struct pk_error err;
	struct pk_run *run;
	int r;

	if (argc != 2) {
		fprintf(stderr, "usage: %s DIR\n", argv[0]);
		return 2;
	}
	r = pk_run_open(argv[1], NULL, &run, &err);
	if (r == 0)
		r = print_times(run, &err);
	pk_run_free(run);
	if (r < 0)
		fprintf(stderr, "%s\n", err.message);
	return r < 0;
}
