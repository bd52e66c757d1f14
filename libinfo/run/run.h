/* SPDX-License-Identifier: MIT */
/* An opened folder of a run, and access to what its files store. */
#pragma once

#include <profkit/info.h>

#include "libinfo/fraction.h"
#include "libinfo/run/files.h"

struct pk_run {
	char *path;
	struct pk_packed *packed; /* the archive that holds it, or NULL */
	unsigned flags;
	struct pk_hooks hooks;
	struct pk_run_file files[FILE_KINDS];
	struct json_object *device; /* its entry in DeviceInfo; NULL for a host folder */
	struct pk_buf text;	    /* of the value that was last read */
	struct pk_run_value value;
	struct pk_run_finding *findings;
	size_t finding_count;
	size_t findings_capacity;
};

struct pk_runs {
	struct pk_packed *packed;
	struct pk_run_folder *folders;
	size_t count;
	size_t capacity;
};

/* Opens the host folder beside a device's. -ENODATA if there is none. */
int pk_run_open_host(const struct pk_run *run, const struct pk_hooks *hooks, struct pk_run **host,
		     struct pk_error *err);
void pk_run_clear_findings(struct pk_run *run);

/* Returns 0, or the reason why the file cannot be used. */
int pk_run_need_file(const struct pk_run *run, enum run_file_kind kind, struct pk_error *err);
/* Returns 0, or -ENODATA for a host folder. */
int pk_run_need_device(const struct pk_run *run, struct pk_error *err);

/* In all three, key is a path such as "info.CPU.0.Name", as pk_run_get() describes it. */
int pk_run_find(const struct pk_run *run, const char *key, struct json_object **found,
		struct pk_error *err);
/* Sets run->text to a string's contents, or to any other value as JSON. */
int pk_run_read_text(struct pk_run *run, const char *key, struct pk_error *err);
/* Takes a number whether it is quoted or not. "" and "NA" count as missing. */
int pk_run_read_integer(struct pk_run *run, const char *key, int64_t *value, struct pk_error *err);
/* Fails with -EBADMSG, saying that run->text, the value of key, is not what it should be. */
int pk_run_refuse_value(const struct pk_run *run, const char *key, const char *expected,
			struct pk_error *err);
