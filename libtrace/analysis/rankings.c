/* SPDX-License-Identifier: MIT */
/* Turns the sums of all ranks into the summary's lists, in an order that no thread has a say in. */
#include <stdlib.h>

#include "libtrace/analysis/making.h"

static int by_operator_time(const void *a, const void *b)
{
	const struct pk_summary_operator *left = a, *right = b;
	int order = PK_COMPARE(right->total_ns, left->total_ns);

	return order ? order : strcmp(left->name, right->name);
}

static int by_kernel_time(const void *a, const void *b)
{
	const struct pk_summary_kernel *left = a, *right = b;
	int order = PK_COMPARE(right->total_ns, left->total_ns);

	return order ? order : strcmp(left->name, right->name);
}

static struct pk_summary_operator operator_of(const struct pk_usage *usage, const char *name,
					      const struct pk_named_sum *sum)
{
	int64_t device_steps = PK_MAX(usage->devices.ns, 1);

	return (struct pk_summary_operator){
		.name = pk_texts_copy(&usage->summary->texts, name),
		.calls = sum->calls,
		.total_ns = sum->ns,
		.step_ns = sum->in_steps.ns / device_steps,
		.noise_ns = pk_step_noise(&sum->in_steps, &usage->devices),
		.step_calls = (double)sum->in_steps.calls / (double)device_steps,
		.kind = sum->transfer_ns > sum->ns / 2 ? PK_FINDING_TRANSFER
			: sum->copy_ns > sum->ns / 2   ? PK_FINDING_COPY
						       : PK_FINDING_COMPUTE,
		.is_launch = !sum->has_operator,
	};
}

static int list_names(const struct pk_usage *usage)
{
	struct pk_summary *summary = usage->summary;
	struct pk_summary_overview *overview = &summary->overview;
	size_t count = usage->sums.keys.count;

	summary->operators = calloc(count + 1, sizeof(*summary->operators));
	summary->kernels = calloc(count + 1, sizeof(*summary->kernels));
	if (!summary->operators || !summary->kernels)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const struct pk_named_sum *sum = &usage->sums.list[i];
		const char *name;

		if ((name = pk_sum_name(&usage->sums, i, PK_SUM_OPERATOR)))
			summary->operators[overview->operator_count++] =
				operator_of(usage, name, sum);
		else if ((name = pk_sum_name(&usage->sums, i, PK_SUM_KERNEL)))
			summary->kernels[overview->kernel_count++] =
				pk_as_kernel(operator_of(usage, name, sum));
	}
	if (summary->texts.failed)
		return -ENOMEM;
	qsort(summary->operators, overview->operator_count, sizeof(*summary->operators),
	      by_operator_time);
	qsort(summary->kernels, overview->kernel_count, sizeof(*summary->kernels), by_kernel_time);
	return 0;
}

static void set_idle_times(const struct pk_usage *usage)
{
	struct pk_summary *summary = usage->summary;

	for (enum pk_idle_reason i = 0; i < PK_IDLE_REASONS; i++) {
		const char *name = NULL;
		int64_t time;

		if (i <= PK_IDLE_PYTHON)
			pk_largest_sums(&usage->sums, PK_SUM_LOSS + pk_finding_of_idle(i), &name,
					&time, 1);
		summary->idle[i] =
			(struct pk_idle_time){ usage->idle[i].ns / PK_MAX(usage->devices.ns, 1),
					       pk_step_noise(&usage->idle[i], &usage->devices),
					       pk_texts_copy(&summary->texts, name) };
	}
}

static int by_device(const void *a, const void *b)
{
	return strverscmp(((const struct pk_summary_device *)a)->name,
			  ((const struct pk_summary_device *)b)->name);
}

static int by_rank_and_device(const void *a, const void *b)
{
	const struct pk_idle_row *left = a, *right = b;
	int order = PK_COMPARE(left->rank_index, right->rank_index);

	return order || !left->device || !right->device ? order
							: strverscmp(left->device, right->device);
}

int pk_rank_sums(struct pk_usage *usage)
{
	struct pk_summary *summary = usage->summary;

	for (size_t i = 0; i < summary->overview.rank_count; i++) {
		struct pk_listed_rank *rank = &summary->ranks[i];

		pk_sort_if_needed(rank->devices, rank->told.device_count, sizeof(*rank->devices),
				  by_device);
		summary->overview.device_count += rank->told.device_count;
	}
	pk_sort_if_needed(summary->idle_rows, summary->idle_row_count, sizeof(*summary->idle_rows),
			  by_rank_and_device);
	pk_order_memory(summary);
	set_idle_times(usage);
	return list_names(usage) < 0 ? -ENOMEM : pk_list_collectives(usage);
}
