/* SPDX-License-Identifier: MIT */
/* Sums by name, and the lists of kernels and categories that come of them. */
#include <stdlib.h>

#include "libtrace/json/value.h"
#include "libtrace/summary/making.h"

ssize_t pk_totals_add(struct pk_totals *totals, const char *name, struct pk_total more)
{
	size_t count = totals->names.count;
	char *unescaped = NULL;
	ssize_t number;

	if (PK_GROW(totals->list, totals->capacity, count + 1) < 0 ||
	    (strchr(name, '\\') && !(name = unescaped = pk_unescape(pk_span_of(name)))))
		return -ENOMEM;
	number = pk_names_add(&totals->names, name, strlen(name));
	free(unescaped);
	if (number < 0)
		return number;
	if ((size_t)number == count)
		totals->list[number] = (struct pk_total){ 0 };
	totals->list[number].count += more.count;
	totals->list[number].amount = pk_sum(totals->list[number].amount, more.amount);
	return number;
}

static int by_time(const void *a, const void *b)
{
	const struct pk_summary_kernel *left = a, *right = b;
	int order = PK_COMPARE(right->total_ns, left->total_ns);

	return order ? order : strcmp(left->name, right->name);
}

static int by_bytes(const void *a, const void *b)
{
	const struct pk_summary_category *left = a, *right = b;
	int order = PK_COMPARE(right->bytes, left->bytes);

	return order ? order : strcmp(left->name, right->name);
}

int pk_rank_totals(struct pk_summary *summary)
{
	const struct pk_totals *kernels = &summary->kernel_totals;
	const struct pk_totals *categories = &summary->category_totals;

	summary->kernels = calloc(kernels->names.count + 1, sizeof(*summary->kernels));
	summary->categories = calloc(categories->names.count + 1, sizeof(*summary->categories));
	if (!summary->kernels || !summary->categories)
		return -ENOMEM;
	for (size_t i = 0; i < kernels->names.count; i++)
		summary->kernels[i] =
			(struct pk_summary_kernel){ .name = pk_names_get(&kernels->names, i, NULL),
						    .calls = kernels->list[i].count,
						    .total_ns = kernels->list[i].amount,
						    .kind = PK_FINDING_COMPUTE };
	for (size_t i = 0; i < categories->names.count; i++)
		summary->categories[i] =
			(struct pk_summary_category){ pk_names_get(&categories->names, i, NULL),
						      categories->list[i].count,
						      (uint64_t)categories->list[i].amount };
	summary->overview.kernel_count = kernels->names.count;
	summary->overview.category_count = categories->names.count;
	qsort(summary->kernels, kernels->names.count, sizeof(*summary->kernels), by_time);
	qsort(summary->categories, categories->names.count, sizeof(*summary->categories), by_bytes);
	return 0;
}
