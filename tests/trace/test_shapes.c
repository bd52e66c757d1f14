/* SPDX-License-Identifier: MIT */
/* Events that differ only in their digits take a quicker way, which must change no result. */
#include <stdlib.h>
#include <unistd.h>

#include "libtrace/json/number.h"
#include "libtrace/json/shapes.h"
#include "libtrace/merge.h"
#include "tests/trace/suites.h"

/* With ' for a quote, # for any digit, and @ for any but 0. Each has digits that matter somewhere.
 */
static const char *const kinds[] = {
	"{'ph':'X','cat':'cpu_op','name':'op#','pid':#,'tid':@#,'ts':@####.###,'dur':#.#}",
	"{'ph':'X','cat':'c#','name':'f','pid':'#','tid':'##','ts':'0##.##','dur':'@##'}",
	"{'ph':'X','name':'wide','pid':1,'tid':4#########,'ts':@##,'dur':#e#}",
	"{'ph':'X','name':'far','pid':1,'tid':1,'ts':@#########.#####,'dur':-#}",
	"{'ph':'X','cat':'kernel','name':'k#{','pid':0,'tid':7,'ts':#,'dur':#}",
	("{'ph':'X','cat':'kernel','name':'ncclKernel_AllReduce#','pid':0,'tid':7,'ts':@####,'dur':@,"
	 "'args':{'correlation':@#}}"),
	("{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':1,'tid':1,'ts':@####,"
	 "'dur':@##,'args':{'a':[{},#],'correlation': @#}}"),
	"{'ph':'s','cat':'ac#g','name':'a#','id':@#,'pid':1,'tid':1,'ts':@####}",
	"{'ph':'f','cat':'ac#g','name':'a#','id':'0x#','pid':0,'tid':7,'ts':@####,'bp':'e'}",
	"{'ph':'f','cat':'ac#g','name':'a#','id':@#,'pid':0,'tid':7,'ts':@####,'bp':'e'}",
	"{'ph':'b','cat':'c','name':'span#','id':@########,'pid':1,'ts':@####}",
	"{'ph':'n','cat':'c','name':'span','id#':{'global':#},'pid':1,'ts':@####}",
	"{'ph':'B','name':'b#','pid':2,'tid':'a thread with a long name #','ts':@####}",
	"{'ph':'E','name':'b#','pid':2,'tid':'a thread with a long name #','ts':@####}",
	"{'ph':'X','name':'Iteration #.#','pid':1,'tid':1,'ts':@####,'dur':@###}",
	"{'ph':'X','name':'Iteration #','pid':1,'tid':1,'ts':@####,'dur':@###}",
	"{'ph':'X','name':'train','pid':3,'tid':1,'ts':@####,'dur':@###,'args':{'step_num':-#}}",
	"{'ph':'i','name':'\\ud#00','pid':1,'tid':1,'ts':@####}",
	"{'ph':'M','name':'thread_name','pid':#,'tid':#,'args':{'name':'t#'}}",
	"{'ph':'X','cat':'kernel','name':'lost','pid':0,'tid':7,'ts':0,'dur':0}",
	"{'ph':'X','cat':'kernel','name':'late','pid':0,'tid':7,'ts':17000000000000##,'dur':#}",
	"{'ph':'C','name':'count','pid':1,'ts':@####,'args':{'n':##}}",
};

static void add_with_digits(struct pk_buf *text, const char *kind, uint64_t *seed)
{
	for (; *kind; kind++) {
		char byte = *kind;

		if (byte == '#')
			byte = (char)('0' + next_random(seed) % 10);
		else if (byte == '@')
			byte = (char)('1' + next_random(seed) % 9);
		else if (byte == '\'')
			byte = '"';
		pk_buf_add(text, &byte, 1);
	}
	REQUIRE(pk_scan_pad(text) == 0);
}

/* Returns whether the text had a known shape. */
static bool check_or_learn(struct pk_shapes *shapes, struct pk_span text)
{
	struct pk_json_event expected, event;
	const char *start = text.at + strspn(text.at, ", \n");
	bool is_valid = *start == '{' && pk_scanner_portable()->event(start, NULL, &expected);
	const struct pk_shape *shape;

	if (!pk_shapes_match(shapes, text, &shape, 1)) {
		if (is_valid)
			pk_shapes_add(shapes, text.at, &expected);
		return false;
	}
	REQUIRE(is_valid);
	pk_shape_event(shape, text.at, &event);
	REQUIRE(event.text == start && event.len == expected.len &&
		event.present == expected.present);
	for (enum pk_field field = 0; field < PK_OTHER_FIELD; field++) {
		REQUIRE(pk_event_get(&expected, field).at == pk_event_get(&event, field).at);
		REQUIRE(pk_event_get(&expected, field).len == pk_event_get(&event, field).len);
	}
	return true;
}

static void a_known_shape_is_valid_and_has_the_scanner_s_fields(void)
{
	const size_t rounds = 60000;
	struct pk_buf text = { 0 };
	struct pk_shapes *shapes;
	uint64_t seed = 1;
	size_t known = 0;

	REQUIRE(pk_shapes_new(pk_scanner_fastest(), &shapes) == 0);
	CU_ASSERT(!shapes == !pk_scanner_avx2());
	for (size_t i = 0; shapes && i < rounds; i++) {
		size_t at;

		text.len = 0;
		pk_buf_puts(&text, ",\n ");
		add_with_digits(&text, kinds[i % PK_COUNT(kinds)], &seed);
		known += check_or_learn(shapes, (struct pk_span){ text.data, text.len });
		at = next_random(&seed) % text.len;
		/* An even change keeps the hash, so only the comparison can notice it. */
		text.data[at] =
			(char)(i % 2 ? '0' : text.data[at] + 2 * (next_random(&seed) % 128));
		check_or_learn(shapes, (struct pk_span){ text.data, text.len });
	}
	CU_ASSERT(!shapes || known > rounds / 4);
	pk_buf_free(&text);
	free(shapes);
}

static void a_time_reads_the_same_by_the_form_of_another(void)
{
	static const char *const times[] = { "#",
					     "@#######",
					     "@########.#",
					     "'##.##'",
					     "#.###",
					     "#.####",
					     "9###############.###",
					     "@################",
					     "-@#",
					     "#e##",
					     "'#.'",
					     "'.#'",
					     "''" };
	struct pk_buf first = { 0 }, second = { 0 };
	uint64_t seed = 2;

	for (size_t i = 0; i < 200 * PK_COUNT(times); i++) {
		int64_t expected = 0, ns = 0;
		struct pk_span value;
		bool is_time;

		first.len = second.len = 0;
		add_with_digits(&first, times[i % PK_COUNT(times)], &seed);
		add_with_digits(&second, times[i % PK_COUNT(times)], &seed);
		value = (struct pk_span){ second.data, second.len };
		is_time = pk_parse_decimal(pk_unquoted(value), 3, &expected);
		REQUIRE(pk_read_time(value,
				     pk_time_form_of((struct pk_span){ first.data, first.len }),
				     &ns) == is_time);
		REQUIRE(!is_time || ns == expected);
	}
	pk_buf_free(&first);
	pk_buf_free(&second);
}

/* Of count kinds, from the first on. Now and then a comma is missing. */
static void write_trace(uint64_t seed, size_t first, size_t count)
{
	struct pk_buf text = { 0 };

	pk_buf_puts(&text, "[");
	for (size_t i = 0; i < 3000; i++) {
		pk_buf_puts(&text, !i ? "" : next_random(&seed) % 16 ? ",\n" : "\n");
		add_with_digits(&text, kinds[first + next_random(&seed) % count], &seed);
	}
	pk_buf_puts(&text, "]");
	write_text("in", text.data);
	pk_buf_free(&text);
}

static void note_warning(void *said, const struct pk_error *warning)
{
	pk_buf_puts(said, warning->message);
}

static void add_file(struct pk_buf *all, const char *path)
{
	size_t len;
	char *bytes = read_bytes(path, &len);

	pk_buf_add(all, bytes, len);
	free(bytes);
	unlink(path);
}

static struct pk_buf all_results(struct pk_merge_opts opts, const struct pk_scanner *scanner)
{
	static const char *const inputs[] = { "in" };
	const struct pk_tuning tuning = { scanner, 32768 };
	struct pk_buf all = { 0 };

	opts.size = sizeof(opts);
	opts.threads = 1;
	opts.flags |= PK_MERGE_SALVAGE;
	opts.report = "report";
	opts.warn = note_warning;
	opts.user = &all;
	REQUIRE(pk_merge_tuned(inputs, 1, "out", &opts, &tuning, NULL, NULL) == 0);
	add_file(&all, "out");
	add_file(&all, "report");
	return all;
}

static void assert_shapes_change_nothing(struct pk_merge_opts opts)
{
	struct pk_buf plain = all_results(opts, pk_scanner_portable());
	struct pk_buf quick = all_results(opts, pk_scanner_fastest());

	CU_ASSERT(plain.len == quick.len && memcmp(plain.data, quick.data, plain.len) == 0);
	pk_buf_free(&plain);
	pk_buf_free(&quick);
}

static void shapes_change_no_merge(void)
{
	static const char *const with_digit[] = { "op3" }, *const with_class[] = { "op[0-4]" };
	const struct pk_merge_opts all[] = {
		{ 0 },
		{ .flags = PK_MERGE_SUM_UP, .align = PK_MERGE_ALIGN_AUTO },
		{ .flags = PK_MERGE_FROM, .from_ns = 40000000 },
		{ .format = PK_MERGE_FORMAT_PERFETTO },
		{ .min_duration_ns = 5000000 },
		{ .flags = PK_MERGE_SUM_UP, .max_slices = 500 },
		{ .drop_categories = "cpu_op" },
		{ .drop_categories = "c3" },
		{ .steps = "slowest" },
		{ .steps = "slowest", .step_names = with_digit, .step_name_count = 1 },
		{ .only = PK_MERGE_SIDE_DEVICE, .collectives = with_class, .collective_count = 1 },
	};

	write_trace(3, 0, PK_COUNT(kinds));
	for (size_t i = 0; i < PK_COUNT(all); i++)
		assert_shapes_change_nothing(all[i]);
	for (size_t kind = 0; kind + 1 < PK_COUNT(kinds); kind++) {
		write_trace(kind + 1, kind, 2);
		assert_shapes_change_nothing(all[0]);
	}
}

const struct test shape_tests[] = {
	TEST(a_known_shape_is_valid_and_has_the_scanner_s_fields),
	TEST(a_time_reads_the_same_by_the_form_of_another),
	TEST(shapes_change_no_merge),
	END_OF_TESTS,
};
