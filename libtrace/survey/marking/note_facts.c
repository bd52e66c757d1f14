/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/marking/note_facts.h"

#include "libtrace/survey/categories.h"
#include "libtrace/survey/collectives.h"
#include "libtrace/survey/step_markers.h"

/* Keeps the kinds of id apart. */
enum {
	CATEGORY_SEED,
	BIND_SEED
};

static bool is_one_of(struct pk_span category, const char *const *words)
{
	while (*words && !pk_span_is_like(category, *words))
		words++;
	return *words;
}

static void learn(const struct pk_env *env, struct pk_span category,
		  struct pk_known_category *known)
{
	static const char *const on_device[] = {
		"kernel",    "gpu_memcpy", "gpu_memset", "gpu_graph",	"gpu_user_annotation",
		"cuda_sync", "memcpy",	   "memset",	 "memory_copy", NULL
	};
	static const char *const never_launches[] = { "cpu_op", "python_function", NULL };
	/* The profiler's own span would stretch the view of a step to the whole recording. */
	bool is_profiler = pk_cuts_steps(env) && category.len == strlen("Trace") &&
			   pk_span_has_prefix(category, "Trace");

	*known = (struct pk_known_category){
		.hash = pk_span_hash(CATEGORY_SEED, category),
		.flags = is_one_of(category, on_device) ? PK_FACT_DEVICE_WORK : 0,
		.is_kernel = pk_span_is_like(category, "kernel"),
		.may_correlate = pk_needs_correlations(env) && !is_one_of(category, never_launches),
	};
	if (pk_has_dropped_category(env, category, &known->met) || is_profiler)
		known->flags |= PK_FACT_UNWANTED;
	if (category.len <= sizeof(known->text)) {
		memcpy(known->text, category.at, category.len);
		known->len_plus_one = category.len + 1;
	}
}

static const struct pk_known_category *
category_of(const struct pk_env *env, struct pk_fact_list *list, const struct pk_json_event *event)
{
	struct pk_span category =
		pk_event_has(event, PK_CAT) ? pk_unquoted(event->fields[PK_CAT]) : pk_span_of("");
	struct pk_known_category *known =
		&list->known[(category.len + (unsigned char)*category.at) % PK_COUNT(list->known)];

	if (known->len_plus_one != category.len + 1 ||
	    memcmp(known->text, category.at, category.len) != 0)
		learn(env, category, known);
	return known;
}

/* Lets the bits that a correlation has no room for count too. */
static uint64_t fold(uint64_t number)
{
	return number ^ number / (PK_CORRELATION_MASK + 1);
}

/* The digits after a key, of which all but its closing quote is behind; or NULL. */
static const char *digits_after(const char *p)
{
	if (*p++ != '"')
		return NULL;
	while (pk_is_space(*p))
		p++;
	if (*p++ != ':')
		return NULL;
	while (pk_is_space(*p))
		p++;
	p += *p == '"';
	return pk_is_digit(*p) ? p : NULL;
}

/* A search costs far less than a walk. */
static const char *find_correlation(struct pk_span args)
{
	static const char key[] = "\"correlation";
	const char *p, *digits = NULL;

	while (!digits && args.at && (p = pk_span_find(args, key))) {
		args = pk_span_between(p + strlen(key), pk_span_end(args));
		digits = digits_after(args.at +
				      (pk_span_has_prefix(args, "_id") ? strlen("_id") : 0));
	}
	return digits;
}

static uint64_t read_digits(const char *p)
{
	uint64_t number = 0;

	for (; pk_is_digit(*p); p++)
		number = number * 10 + (uint64_t)(*p - '0');
	return number;
}

bool pk_read_correlation(struct pk_span args, uint64_t *number)
{
	const char *digits = find_correlation(args);

	if (digits)
		*number = read_digits(digits);
	return digits;
}

static uint64_t async_id(const struct pk_json_event *event, uint64_t category)
{
	struct pk_span id = pk_event_get(event, PK_ID), id2 = pk_event_get(event, PK_ID2);

	if (!id.at)
		id = pk_span_member(id2, "global");
	if (id.at)
		return pk_span_hash(category, id);
	return pk_span_hash(pk_span_hash(~category, pk_plain_text(pk_event_get(event, PK_PID))),
			    pk_span_member(id2, "local"));
}

static bool is_described(const struct pk_json_event *arrow)
{
	struct pk_span name = pk_event_get(arrow, PK_NAME), category = pk_event_get(arrow, PK_CAT);

	return pk_event_get(arrow, PK_ARGS).len > strlen("{}") ||
	       (pk_unquoted(name).len &&
		(name.len != category.len || memcmp(name.at, category.at, name.len) != 0));
}

static void note_arrow(const struct pk_json_event *event, uint64_t category, struct pk_facts *facts)
{
	uint64_t kind = pk_span_hash(category, pk_event_get(event, PK_NAME)), number;
	char room[PK_FLOW_ID_ROOM];
	struct pk_span id =
		pk_event_has(event, PK_ID) ? event->fields[PK_ID] : pk_id_for_flow_id2(event, room);
	struct pk_span text = pk_unquoted(id);

	if (pk_is_plain_number(text, UINT64_MAX, &number)) {
		/* Ids that count upwards stay in order, which makes them quick to sort. */
		facts->id = kind + number;
		facts->correlation = fold(number) & PK_CORRELATION_MASK;
	} else {
		facts->id = async_id(event, kind);
	}
	if (facts->phase == 's')
		facts->flags |=
			PK_FACT_STARTS_ARROW | (is_described(event) ? PK_FACT_DESCRIBED : 0);
	else if (facts->phase == 'f' && !pk_span_is(pk_event_get(event, PK_BP), "e"))
		facts->flags |= PK_FACT_TO_NEXT;
}

static void note_bind_id(const struct pk_json_event *event, struct pk_facts *facts)
{
	struct pk_span text = { event->text, event->len };

	facts->id = pk_span_hash(BIND_SEED, event->fields[PK_BIND_ID]);
	facts->flags |= PK_FACT_BIND_ID;
	if (!pk_span_opens_with(pk_span_member(text, "flow_in"), 't'))
		facts->flags |= PK_FACT_STARTS_ARROW;
}

const struct pk_fact_form *pk_fact_form_of(const struct pk_env *env, struct pk_fact_list *list,
					   const struct pk_json_event *event)
{
	const struct pk_known_category *category = category_of(env, list, event);
	struct pk_fact_form *form = &list->last_form;
	char phase = pk_event_phase(event);
	const char *digits;

	*form = (struct pk_fact_form){ category->met, .flags = category->flags & 0xff,
				       .is_kernel = category->is_kernel };
	if (category->may_correlate && (phase == 'X' || phase == 'B') &&
	    (digits = find_correlation(pk_event_get(event, PK_ARGS)))) {
		form->correlation_at = (uint32_t)(digits - event->text);
		form->flags |= PK_FACT_CORRELATED;
	}
	if (pk_spares_landmarks(env) && (pk_marks_step(env, event) || pk_is_collective(env, event)))
		form->flags |= PK_FACT_LANDMARK;
	return form;
}

int pk_note_facts(const struct pk_env *env, struct pk_fact_list *list, size_t index,
		  const struct pk_fact_form *form, const struct pk_json_event *event,
		  int64_t duration)
{
	char phase = pk_event_phase(event);
	struct pk_facts facts = { .duration = duration,
				  .is_kernel = form->is_kernel,
				  .phase = (unsigned char)phase,
				  .flags = form->flags };

	if (index >= list->capacity && PK_GROW(list->facts, list->capacity, index + 1) < 0)
		return -ENOMEM;
	list->categories_met |= form->categories_met;
	if (pk_phase_is(phase, PK_PHASE_BEGIN | PK_PHASE_END)) {
		struct pk_span name = pk_event_get(event, PK_NAME);

		facts.name = pk_unquoted(name).len ? pk_span_hash(0, name) : 0;
	}
	if (pk_phase_is(phase, PK_PHASE_FLOW))
		note_arrow(event, category_of(env, list, event)->hash, &facts);
	else if (pk_phase_is(phase, PK_PHASE_ASYNC))
		facts.id = async_id(event, category_of(env, list, event)->hash);
	else if (pk_event_has(event, PK_BIND_ID))
		note_bind_id(event, &facts);
	if (form->correlation_at)
		facts.correlation =
			fold(read_digits(event->text + form->correlation_at)) & PK_CORRELATION_MASK;
	list->facts[index] = facts;
	return 0;
}

int pk_commit_facts(const struct pk_env *env, struct pk_source *source, struct pk_fact_list *list,
		    struct pk_block *block, struct pk_error *err)
{
	source->categories_met |= list->categories_met;
	return pk_spool_write(env->spool, list->facts, block->mark_count * sizeof(*list->facts),
			      &block->facts_offset, err);
}
