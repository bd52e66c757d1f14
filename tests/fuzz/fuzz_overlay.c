/* SPDX-License-Identifier: MIT */
/* An uncore overlay, applied to an event that is then encoded and written. */
#include <stdlib.h>

#include "common/json.h"
#include "libperfevents/convert/print.h"
#include "libperfevents/lookup/encoding.h"
#include "libperfevents/rules/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_valid_json(const struct pk_ev_list *events)
{
	struct json_object *document;
	struct pk_buf text = { 0 };

	pk_ev_print_records(&text, events->items, events->count);
	if (pk_json_parse(text.data, text.len, "output", &document, NULL) < 0 ||
	    json_object_array_length(document) != events->count)
		abort();
	json_object_put(document);
	pk_buf_free(&text);
}

static void encode_all(const struct pk_ev_list *events)
{
	for (size_t i = 0; i < events->count; i++) {
		enum pk_events_kind flaw_kind;
		struct pk_event event;

		pk_ev_encode(events->items[i], PK_EV_INTEL, &event, &flaw_kind, NULL);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pk_ev_pool pool = { 0 };
	struct pk_ev_index index = { 0 };
	struct pk_ev_list events = { 0 };
	const struct pk_ev_overlay overlay = { &pool, &index, &events };
	struct pk_ev_record *event = pk_ev_new(&pool, "events", 1);
	struct pk_buf text = { 0 };
	struct pk_error err;

	pk_buf_add(&text, data, size);
	if (!event || text.failed || pk_ev_append(&events, event, &err) < 0 ||
	    pk_ev_index_put(&index, "UNC_H_A", event, &err) < 0)
		abort();
	event->input = event;
	pk_ev_set(event, "EventName", "UNC_H_A");
	if (pk_ev_apply_overlay(&overlay, text.data, size, "input", &err) == 0) {
		require_valid_json(&events);
		encode_all(&events);
	}
	pk_buf_free(&text);
	free(events.items);
	pk_ev_index_free(&index);
	pk_ev_pool_free(&pool);
	return 0;
}
