/* SPDX-License-Identifier: MIT */
#include "libperfevents/convert/print.h"

#include <stdlib.h>

#include "common/text.h"

static void print_string(struct pk_buf *out, const char *text)
{
	pk_buf_puts(out, "\"");
	pk_buf_add_escaped_ascii(out, text);
	pk_buf_puts(out, "\"");
}

static void print_record(struct pk_buf *out, const struct pk_ev_record *record)
{
	for (size_t i = 0; i < record->count; i++) {
		const struct pk_ev_field *field = &record->fields[i];

		pk_buf_puts(out, i ? ",\n        " : "\n        ");
		print_string(out, field->key);
		pk_buf_puts(out, ": ");
		if (field->is_number)
			pk_buf_puts(out, field->value);
		else
			print_string(out, field->value);
	}
}

void pk_ev_print_records(struct pk_buf *out, struct pk_ev_record *const *records, size_t count)
{
	pk_buf_puts(out, "[");
	for (size_t i = 0; i < count; i++) {
		pk_buf_puts(out, i ? ",\n    {" : "\n    {");
		print_record(out, records[i]);
		pk_buf_puts(out, "\n    }");
	}
	pk_buf_puts(out, count ? "\n]" : "]");
}

static int by_key(const void *a, const void *b)
{
	const struct pk_ev_field *first = a, *second = b;

	return strcmp(first->key, second->key);
}

static int by_place(const void *a, const void *b)
{
	const struct pk_ev_record *first = *(struct pk_ev_record *const *)a;
	const struct pk_ev_record *second = *(struct pk_ev_record *const *)b;
	int order = strcmp(first->topic, second->topic);

	if (!order)
		order = (int)first->group - (int)second->group;
	if (!order)
		order = strcmp(pk_ev_name(first), pk_ev_name(second));
	return order ? order : first->position < second->position ? -1 : 1;
}

void pk_ev_sort(struct pk_ev_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		events->items[i]->position = i;
	if (events->count)
		qsort(events->items, events->count, sizeof(void *), by_place);
	for (size_t i = 0; i < events->count; i++)
		qsort(events->items[i]->fields, events->items[i]->count, sizeof(struct pk_ev_field),
		      by_key);
}
