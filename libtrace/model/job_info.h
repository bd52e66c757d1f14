/* SPDX-License-Identifier: MIT */
/* What PyTorch's distributedInfo says of the job that a trace belongs to. */
#pragma once

#include "libtrace/model/source.h"

/* Names each set of ranks that it works with, as its other ranks do. Returns 0 or -ENOMEM. */
int pk_list_groups(struct pk_span distributed_info, struct pk_names *groups);
/* Sets the trace's world_size and group_count. Returns 0 or -ENOMEM. */
int pk_read_job_info(struct pk_trace *trace, struct pk_span distributed_info);
