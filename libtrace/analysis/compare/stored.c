/* SPDX-License-Identifier: MIT */
/* Reads a stored summary. It walks the text, since a tree of a large job's would take gigabytes. */
#include <stdlib.h>

#include "libtrace/analysis/compare/compare.h"
#include "libtrace/input/sniff.h"
#include "libtrace/json/number.h"
#include "libtrace/json/repair.h"

#define LARGEST_FILE ((size_t)1 << 30)
/* No figure is larger, so a few of them can be added up. */
#define LARGEST_FIGURE (INT64_MAX / 1024)

struct reader {
	struct pk_summary *summary;
	const char *bad_key; /* the first whose value is missing or wrong */
};

typedef void read_item_fn(struct reader *reader, struct pk_span object, void *item);

static void refuse(struct reader *reader, const char *key)
{
	reader->bad_key = reader->bad_key ? reader->bad_key : key;
}

static bool is_null(struct pk_span value)
{
	return pk_span_opens_with(value, 'n');
}

static int64_t number_or(struct reader *reader, struct pk_span object, const char *key,
			 int64_t if_null)
{
	struct pk_span value = pk_span_member(object, key);
	int64_t number;

	if (is_null(value))
		return if_null;
	if (value.at && pk_parse_decimal(value, 0, &number) && number >= 0 &&
	    number <= LARGEST_FIGURE)
		return number;
	refuse(reader, key);
	return 0;
}

static int64_t number_of(struct reader *reader, struct pk_span object, const char *key)
{
	int64_t number = number_or(reader, object, key, -1);

	if (number < 0)
		refuse(reader, key);
	return PK_MAX(number, 0);
}

static double rate_of(struct reader *reader, struct pk_span object, const char *key)
{
	struct pk_span value = pk_span_member(object, key);
	double rate = 0;

	if (is_null(value) ||
	    (value.at && pk_parse_double(value, &rate) && rate >= 0 && rate < 1e15))
		return rate;
	refuse(reader, key);
	return 0;
}

/* NULL for any value but a string. */
static const char *keep_string(struct reader *reader, struct pk_span value)
{
	return pk_span_opens_with(value, '"')
		       ? pk_texts_adopt(&reader->summary->texts, pk_unescape(pk_unquoted(value)))
		       : NULL;
}

static const char *text_of(struct reader *reader, struct pk_span object, const char *key)
{
	const char *text = keep_string(reader, pk_span_member(object, key));

	if (!text)
		refuse(reader, key);
	return text ? text : "";
}

/* Sets the int to the value that the member names, or to -1 for one of a later release. */
#define READ_ENUM(value, object, key, name_of)                                          \
	do {                                                                            \
		struct pk_span word = pk_span_member(object, key);                      \
		for ((value) = 0; name_of(value) && !pk_span_is(word, name_of(value));) \
			(value)++;                                                      \
		(value) = name_of(value) ? (value) : -1;                                \
	} while (0)

static int kind_of(struct pk_span object)
{
	int kind;

	READ_ENUM(kind, object, "kind", pk_finding_kind_name);
	return kind;
}

static struct pk_walk walk_list(struct reader *reader, struct pk_span object, const char *key)
{
	struct pk_span list = pk_span_member(object, key);

	if (!pk_span_opens_with(list, '['))
		refuse(reader, key);
	return pk_walk_start(list);
}

static size_t length_of(struct reader *reader, struct pk_span object, const char *key)
{
	struct pk_walk walk = walk_list(reader, object, key);
	size_t count = 0;

	while (pk_walk_next(&walk))
		count++;
	return count;
}

/* Returns a new array with an item for each element, and sets *count. */
static void *read_list(struct reader *reader, struct pk_span object, const char *key,
		       read_item_fn *read_item, size_t item_size, size_t *count)
{
	struct pk_walk walk = walk_list(reader, object, key);
	char *items = NULL;
	size_t capacity = 0;

	while (!reader->bad_key && pk_walk_next(&walk)) {
		if (pk_grow(&items, &capacity, *count + 1, item_size) < 0) {
			reader->summary->texts.failed = true;
			break;
		}
		read_item(reader, walk.value, items + (*count)++ * item_size);
	}
	return items;
}
#define READ_LIST(reader, object, key, read_item, array, count) \
	((array) = read_list(reader, object, key, read_item, sizeof(*(array)), &(count)))

static struct pk_summary_budget budget_of(struct reader *reader, struct pk_span object)
{
	struct pk_span parts = pk_span_member(object, "budget");

	return (struct pk_summary_budget){ number_of(reader, parts, "compute_ns"),
					   number_of(reader, parts, "transfer_ns"),
					   number_of(reader, parts, "wait_ns"),
					   number_of(reader, parts, "copy_ns"),
					   number_of(reader, parts, "idle_ns") };
}

static void read_step(struct reader *reader, struct pk_span object, void *item)
{
	*(struct pk_listed_step *)item =
		(struct pk_listed_step){ .told = { number_or(reader, object, "step", -1),
						   number_of(reader, object, "duration_ns"), 0 } };
}

static void read_step_kind(struct reader *reader, struct pk_span object, void *item)
{
	*(struct pk_summary_step_kind *)item = (struct pk_summary_step_kind){
		.name = text_of(reader, object, "name"),
		.steps = (size_t)number_of(reader, object, "steps"),
		.mean_ns = number_of(reader, object, "mean_ns"),
	};
}

/* What operators and kernels have in common. */
static struct pk_summary_operator work_of(struct reader *reader, struct pk_span object)
{
	int kind = kind_of(object);

	return (struct pk_summary_operator){
		.name = text_of(reader, object, "name"),
		.step_ns = number_of(reader, object, "step_ns"),
		.noise_ns = number_of(reader, object, "noise_ns"),
		.step_calls = rate_of(reader, object, "step_calls"),
		.kind = kind < 0 ? PK_FINDING_COMPUTE : (enum pk_finding_kind)kind,
	};
}

static void read_operator(struct reader *reader, struct pk_span object, void *item)
{
	struct pk_summary_operator *row = item;

	*row = work_of(reader, object);
	row->is_launch = number_of(reader, object, "is_launch") > 0;
}

static void read_kernel(struct reader *reader, struct pk_span object, void *item)
{
	*(struct pk_summary_kernel *)item = pk_as_kernel(work_of(reader, object));
}

static void read_collective(struct reader *reader, struct pk_span object, void *item)
{
	*(struct pk_collective_row *)item = (struct pk_collective_row){
		.kind = text_of(reader, object, "kind"),
		.group = keep_string(reader, pk_span_member(object, "group")),
		.calls = number_of(reader, object, "calls"),
		.bytes = number_or(reader, object, "bytes", -1),
		.step_ns = number_of(reader, object, "step_ns"),
		.noise_ns = number_of(reader, object, "noise_ns"),
		.step_calls = rate_of(reader, object, "step_calls"),
	};
}

static void read_fact(struct reader *reader, struct pk_span object, void *item)
{
	*(struct pk_setup_fact *)item = (struct pk_setup_fact){ text_of(reader, object, "what"),
								text_of(reader, object, "value") };
}

static void read_idle(struct reader *reader, struct pk_span object)
{
	int reason;

	READ_ENUM(reason, object, "reason", pk_idle_reason_name);
	if (reason >= 0)
		reader->summary->idle[reason] = (struct pk_idle_time){
			number_of(reader, object, "step_ns"), number_of(reader, object, "noise_ns"),
			keep_string(reader, pk_span_member(object, "slice"))
		};
}

static void read_finding(struct reader *reader, struct pk_span object)
{
	struct pk_findings *findings = &reader->summary->findings;
	int kind = kind_of(object), who;
	struct pk_walk walk;
	int64_t rank;

	READ_ENUM(who, object, "who", pk_finding_who_name);
	if (kind < 0 || who < 0)
		return;
	pk_findings_add(findings, kind, who, number_of(reader, object, "gain_ns"), -1);
	for (walk = walk_list(reader, object, "ranks"); pk_walk_next(&walk);)
		pk_finding_add_rank(findings, pk_span_i64(walk.value, &rank) ? rank : -1, NULL);
	for (walk = walk_list(reader, object, "labels"); pk_walk_next(&walk);)
		pk_finding_add_rank(findings, -1, keep_string(reader, walk.value));
	for (walk = walk_list(reader, object, "slices"); pk_walk_next(&walk);)
		pk_finding_add_slice(findings, keep_string(reader, walk.value));
}

static void read_doubt(struct reader *reader, struct pk_span object)
{
	int kind;

	READ_ENUM(kind, object, "kind", pk_doubt_kind_name);
	if (kind >= 0)
		pk_findings_doubt(&reader->summary->findings, kind, "%s",
				  text_of(reader, object, "text"));
}

/* What release 1.1 did not write. */
static void read_diagnosis(struct reader *reader, struct pk_span top)
{
	struct pk_summary *summary = reader->summary;
	struct pk_summary_overview *overview = &summary->overview;
	struct pk_walk walk;

	overview->mean_step_ns = number_of(reader, top, "mean_step_ns");
	overview->budget = budget_of(reader, top);
	overview->device_model = keep_string(reader, pk_span_member(top, "device_model"));
	overview->device_count = (size_t)number_of(reader, top, "device_count");
	for (walk = walk_list(reader, top, "idle"); pk_walk_next(&walk);)
		read_idle(reader, walk.value);
	for (walk = walk_list(reader, top, "findings"); pk_walk_next(&walk);)
		read_finding(reader, walk.value);
	for (walk = walk_list(reader, top, "doubts"); pk_walk_next(&walk);)
		read_doubt(reader, walk.value);
	READ_LIST(reader, top, "setup", read_fact, summary->facts, summary->fact_count);
	READ_LIST(reader, top, "step_kinds", read_step_kind, summary->step_kinds,
		  overview->step_kind_count);
	READ_LIST(reader, top, "operators", read_operator, summary->operators,
		  overview->operator_count);
	READ_LIST(reader, top, "collectives", read_collective, summary->collectives,
		  summary->collective_count);
	READ_LIST(reader, top, "kernels", read_kernel, summary->kernels, overview->kernel_count);
}

static int read_summary(struct pk_summary *summary, struct pk_span top, const char *name,
			struct pk_error *err)
{
	struct pk_summary_overview *overview = &summary->overview;
	struct reader reader = { summary, NULL };
	size_t ranks;

	if (number_of(&reader, top, "version") > PK_SUMMARY_VERSION)
		return pk_fail(err, -EBADMSG,
			       "%s: a summary of a later release; upgrade profkit to read it",
			       name);
	ranks = length_of(&reader, top, "ranks");
	summary->ranks = calloc(ranks + 1, sizeof(*summary->ranks));
	overview->rank_count = summary->ranks ? ranks : 0;
	overview->missing_rank_count = number_of(&reader, top, "missing_rank_count");
	READ_LIST(&reader, top, "steps", read_step, summary->steps, overview->step_count);
	summary->has_steps_alone =
		!pk_span_member(top, "mean_step_ns").at && !pk_span_member(top, "doubts").at;
	if (!summary->has_steps_alone)
		read_diagnosis(&reader, top);
	if (!summary->ranks || summary->texts.failed ||
	    pk_findings_finish(&summary->findings, NULL, overview) < 0)
		return pk_fail_nomem(err);
	if (reader.bad_key)
		return pk_fail(err, -EBADMSG,
			       "%s: the summary's \"%s\" is missing or wrong; store it again with "
			       "--summary --json",
			       name, reader.bad_key);
	return 0;
}

/* One of these keys comes early, even if a tool has sorted them. */
static bool looks_like_summary(const char *head)
{
	head += pk_bom_length(head, strlen(head));
	return head[strspn(head, " \t\r\n")] == '{' && !strstr(head, "\"traceEvents\"") &&
	       !strstr(head, "\"ph\"") &&
	       (strstr(head, "\"verdict\"") || strstr(head, "\"transfer_ns\"") ||
		strstr(head, "\"categories\""));
}

static int read_whole(const struct pk_env *env, const struct pk_store *store, struct pk_buf *text,
		      struct pk_error *err)
{
	struct pk_stream stream;
	int r = pk_stream_open(&stream, store, env->spool, err);

	while (r == 0 && !stream.ended && text->len <= LARGEST_FILE)
		r = pk_stream_read(&stream, text, PK_COPY_SIZE, err);
	if (r == 0 && text->len > LARGEST_FILE)
		r = pk_fail(err, -E2BIG, "%s: a stored summary may have 1 GiB", store->name);
	if (r == 0 && stream.damage)
		r = pk_fail(err, -EBADMSG, "%s: %s", store->name, stream.damage);
	pk_stream_close(&stream);
	return r == 0 && pk_scan_pad(text) < 0 ? pk_fail_nomem(err) : r;
}

/* The scanner leaves escaped surrogates to the repair, which has nothing else to mend here. */
static int parse(const struct pk_env *env, const struct pk_buf *text, const char *name,
		 struct pk_summary *summary, struct pk_error *err)
{
	const char *start = strchr(text->data, '{'), *end = env->tuning.scanner->value(start, 0);
	struct pk_span top = { start, end ? (size_t)(end - start) : 0 };
	struct pk_repair repair = { 0 };
	int r = end ? PK_WHOLE : pk_repair_value(&repair, start, text->data + text->len, 0);

	if (!end && r == PK_WHOLE) {
		top = (struct pk_span){ repair.text.data, repair.text.len };
		end = repair.at;
	}
	if (r < 0)
		r = pk_fail_nomem(err);
	else if (r != PK_WHOLE || end + strspn(end, " \t\r\n") != text->data + text->len ||
		 memcmp(&repair.counts, &(struct pk_repair_counts){ 0 }, sizeof(repair.counts)) !=
			 0)
		r = pk_fail(err, -EBADMSG,
			    "%s: the summary is %s; store it again with --summary --json", name,
			    r == PK_INCOMPLETE ? "cut short" : "not valid JSON");
	else
		r = read_summary(summary, top, name, err);
	pk_buf_free(&repair.text);
	return r;
}

int pk_read_stored_summary(const struct pk_env *env, const struct pk_store *store,
			   struct pk_summary **out, struct pk_error *err)
{
	struct pk_buf text = { 0 };
	int r = pk_read_head(env, store, &text, err);

	pk_buf_add(&text, "", 0);
	if (r == 0 && text.failed)
		r = pk_fail_nomem(err);
	if (r < 0 || !looks_like_summary(text.data)) {
		pk_buf_free(&text);
		return r;
	}
	text.len = 0;
	*out = calloc(1, sizeof(**out));
	r = *out ? read_whole(env, store, &text, err) : pk_fail_nomem(err);
	if (r == 0)
		r = parse(env, &text, store->name, *out, err);
	pk_buf_free(&text);
	return r < 0 ? r : 1;
}
