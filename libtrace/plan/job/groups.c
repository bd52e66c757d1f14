/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/job/groups.h"

#include <stdlib.h>

#include "libtrace/json/value.h"
#include "libtrace/model/job_info.h"

/* Each rank of a mesh takes time in proportion to its size. */
#define LARGEST_MESH 4096

static int add_to_group(struct pk_groups *groups, const struct pk_member *member,
			struct pk_span name)
{
	uint64_t key[] = { member->job, pk_span_hash(0, name) | 1 };
	struct pk_group *group;
	ssize_t number;

	if (PK_GROW(groups->list, groups->capacity, groups->keys.count + 1) < 0)
		return -ENOMEM;
	groups->list[groups->keys.count] = (struct pk_group){ .hash = key[1] };
	number = pk_names_add(&groups->keys, key, sizeof(key));
	if (number < 0)
		return -ENOMEM;
	group = &groups->list[number];
	if (PK_GROW(group->participants, group->capacity, group->count + 1) < 0)
		return -ENOMEM;
	group->participants[group->count++] = member->first_participant;
	return 0;
}

/*
 * Where the groups are not listed, all that a mesh may have are tried: ranks count through its
 * dimensions, so a group's ranks lie at equal distances.
 */
static int add_to_meshes(const struct pk_job *job, struct pk_groups *groups,
			 const struct pk_member *member)
{
	const struct pk_separate_job *own = &job->jobs[member->job];
	const struct pk_trace_plan *trace = member->traces->plan;
	int64_t size = PK_MAX(trace->found->world_size, (int64_t)own->member_count);
	int64_t rank = trace->info.rank < 0 ? member - job->members : trace->info.rank;
	int r = 0;

	for (int64_t stride = 1; size <= LARGEST_MESH && stride < size; stride++)
		for (int64_t span = 2 * stride; r == 0 && size % stride == 0 && span <= size;
		     span += stride) {
			int64_t name[] = { stride, span, rank / span, rank % stride };

			if (size % span == 0)
				r = add_to_group(groups, member,
						 (struct pk_span){ (char *)name, sizeof(name) });
		}
	return r;
}

static int add_declared(const struct pk_job *job, struct pk_groups *groups,
			const struct pk_member *member, struct pk_span metadata)
{
	struct pk_names names = { 0 };
	int r = pk_list_groups(pk_span_member(metadata, "distributedInfo"), &names);

	for (size_t i = 0; r == 0 && i < names.count; i++) {
		struct pk_span name;

		name.at = pk_names_get(&names, i, &name.len);
		r = add_to_group(groups, member, name);
	}
	if (r == 0 && !names.count)
		r = add_to_meshes(job, groups, member);
	pk_names_free(&names);
	return r;
}

static int add_member(const struct pk_job *job, struct pk_groups *groups,
		      const struct pk_member *member, struct pk_buf *text, struct pk_error *err)
{
	const struct pk_trace *trace = member->traces->plan->found;
	int r;

	if (!member->has_several_groups)
		return add_to_group(groups, member, pk_span_of("")) < 0 ? pk_fail_nomem(err) : 0;
	text->len = 0;
	pk_buf_puts(text, "{");
	r = pk_spooled_append_to(&trace->metadata, job->plan->env->spool, text, err);
	pk_buf_puts(text, "}");
	if (r == 0 && (text->failed || add_declared(job, groups, member,
						    (struct pk_span){ text->data, text->len }) < 0))
		r = pk_fail_nomem(err);
	return r;
}

int pk_groups_read(const struct pk_job *job, struct pk_groups *groups, struct pk_error *err)
{
	struct pk_buf text = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < job->member_count; i++)
		if (job->members[i].call_count)
			r = add_member(job, groups, &job->members[i], &text, err);
	pk_buf_free(&text);
	return r;
}

void pk_groups_free(struct pk_groups *groups)
{
	for (size_t i = 0; i < groups->keys.count; i++)
		free(groups->list[i].participants);
	free(groups->list);
	pk_names_free(&groups->keys);
}
