/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/fields.h"

#include <inttypes.h>

#include "common/text.h"
#include "libinfo/lines.h"

#define AT(member) offsetof(struct pk_kernel, member)

static const struct {
	char name[24];
	size_t offset;
	char keys[104]; /* each with a space on both sides */
} roles[] = {
	[PK_KERNEL_DISPATCH_ID] = { "dispatch_id", AT(dispatch_id), " dispatchid index recordid " },
	[PK_KERNEL_GPU] = { "gpu", 0, " gpu gpuid agentid " },
	[PK_KERNEL_QUEUE_ID] = { "queue_id", AT(queue_id), " queueid " },
	[PK_KERNEL_QUEUE_INDEX] = { "queue_index", AT(queue_index), " queueindex " },
	[PK_KERNEL_PID] = { "pid", AT(pid), " pid processid " },
	[PK_KERNEL_TID] = { "tid", AT(tid), " tid threadid " },
	[PK_KERNEL_OBJECT] = { "object", AT(object), " object obj " },
	[PK_KERNEL_START] = { "start_ns", AT(start_ns),
			      " startns beginns starttime begintimestamp starttimestamp " },
	[PK_KERNEL_END] = { "end_ns", AT(end_ns), " endns endtime endtimestamp " },
	[PK_KERNEL_GRID_SIZE] = { "grid_size", AT(grid_size), " gridsize grd " },
	[PK_KERNEL_WORKGROUP_SIZE] = { "workgroup_size", AT(workgroup_size),
				       " workgroupsize wgr " },
	[PK_KERNEL_GRID_X] = { "grid_size_x", AT(grid[0]), " gridsizex " },
	[PK_KERNEL_GRID_Y] = { "grid_size_y", AT(grid[1]), " gridsizey " },
	[PK_KERNEL_GRID_Z] = { "grid_size_z", AT(grid[2]), " gridsizez " },
	[PK_KERNEL_WORKGROUP_X] = { "workgroup_size_x", AT(workgroup[0]), " workgroupsizex " },
	[PK_KERNEL_WORKGROUP_Y] = { "workgroup_size_y", AT(workgroup[1]), " workgroupsizey " },
	[PK_KERNEL_WORKGROUP_Z] = { "workgroup_size_z", AT(workgroup[2]), " workgroupsizez " },
	[PK_KERNEL_LDS_SIZE] = { "lds_size", AT(lds_size),
				 " ldssize lds ldsperworkgroup ldsblocksize groupsegmentsize " },
	[PK_KERNEL_SCRATCH_SIZE] = { "scratch_size", AT(scratch_size),
				     " scratchsize scr scratchperworkitem privatesegmentsize " },
	[PK_KERNEL_VGPRS] = { "vgprs", AT(vgprs), " vgprs vgpr archvgpr vgprcount " },
	[PK_KERNEL_ACCUM_VGPRS] = { "accum_vgprs", AT(accum_vgprs),
				    " accumvgprs accumvgpr accumulativevgpr accumvgprcount " },
	[PK_KERNEL_SGPRS] = { "sgprs", AT(sgprs), " sgprs sgpr sgprcount " },
	[PK_KERNEL_WAVE_SIZE] = { "wave_size", AT(wave_size), " wavesize " },
	[PK_KERNEL_KERNEL_ID] = { "kernel_id", AT(kernel_id), " kernelid " },
	[PK_KERNEL_STREAM_ID] = { "stream_id", AT(stream_id), " streamid " },
	[PK_KERNEL_CORRELATION_ID] = { "correlation_id", AT(correlation_id), " correlationid " },
	[ROLE_NAME] = { .keys = " kernelname " },
	[ROLE_GUID] = { .keys = " guid " },
	[ROLE_TIMES] = { .keys = " time " },
	[ROLE_KIND] = { .keys = " kind " },
	[ROLE_COUNTER_NAME] = { .keys = " countername " },
	[ROLE_COUNTER_VALUE] = { .keys = " countervalue " },
	[ROLE_IGNORED] = { .keys = " sig fbar dispatchns completens duration durationns xccindex log "
				   "unnamed0 graphexecid graphnodeid " },
};

static int role_of_word(struct pk_span key)
{
	char word[32] = " ";
	size_t len = 1;

	for (size_t i = 0; i < key.len; i++) {
		if (len + 2 == sizeof(word))
			return ROLE_COUNTER;
		if (pk_is_letter(key.at[i]) || pk_is_digit(key.at[i]))
			word[len++] = pk_to_lower(key.at[i]);
	}
	if (len == 1)
		return ROLE_IGNORED;
	word[len] = ' ';
	for (int role = 0; role < (int)PK_COUNT(roles); role++)
		if (strstr(roles[role].keys, word))
			return role;
	return ROLE_COUNTER;
}

int pk_kernel_role(struct pk_span key)
{
	int role = role_of_word(key);
	size_t stem = key.len;

	while (role == ROLE_COUNTER && stem && pk_is_digit(key.at[stem - 1]))
		stem--;
	if (stem < 2 || stem == key.len || (key.at[stem - 1] != '_' && key.at[stem - 1] != '.'))
		return role;
	key.len = stem;
	return role_of_word(key) == ROLE_COUNTER ? ROLE_COUNTER : ROLE_IGNORED;
}

const char *pk_kernel_field_name(enum pk_kernel_field field)
{
	return (unsigned)field < ROLE_NAME ? roles[field].name : NULL;
}

int pk_kernel_has(const struct pk_kernel *kernel, enum pk_kernel_field field)
{
	return (unsigned)field < ROLE_NAME && (kernel->present & FIELD_BIT(field));
}

uint64_t pk_kernel_get(const struct pk_kernel *kernel, enum pk_kernel_field field)
{
	uint64_t value = 0;

	if (field != PK_KERNEL_GPU && pk_kernel_has(kernel, field))
		memcpy(&value, (const char *)kernel + roles[field].offset, sizeof(value));
	return value;
}

void pk_kernel_set(struct pk_kernel *kernel, int field, uint64_t value)
{
	memcpy((char *)kernel + roles[field].offset, &value, sizeof(value));
	kernel->present |= FIELD_BIT(field);
}

int pk_kernel_duration(const struct pk_kernel *kernel, uint64_t *ns, struct pk_error *err)
{
	int r;

	*ns = 0;
	if (kernel->rounded & BOTH_TIMES) {
		r = pk_fail(
			err, -ENODATA,
			"a spreadsheet rounded the times, so the duration is unknown; use the file that the profiler wrote");
	} else if ((kernel->present & BOTH_TIMES) != BOTH_TIMES) {
		r = pk_fail(
			err, -ENODATA,
			"the dispatch has no start and end times; record with --timestamp on or --kernel-trace");
	} else if (kernel->end_ns < kernel->start_ns) {
		r = pk_fail(err, -EBADMSG,
			    "the dispatch ends at %" PRIu64 ", before its start at %" PRIu64,
			    kernel->end_ns, kernel->start_ns);
	} else {
		*ns = kernel->end_ns - kernel->start_ns;
		return 0;
	}
	return pk_info_blame_line(kernel->log, kernel->line, r, err);
}

size_t pk_kernel_name_length(const char *name)
{
	static const char suffixes[][16] = { " [clone .kd]", " (.kd)", ".kd" };

	for (size_t i = 0; i < PK_COUNT(suffixes); i++)
		if (pk_ends_with(name, suffixes[i]))
			return strlen(name) - strlen(suffixes[i]);
	return strlen(name);
}
