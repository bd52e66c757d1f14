pkglib_LIBRARIES += libperfevents.a
pkginclude_HEADERS += include/profkit/perfevents.h
libperfevents_a_SOURCES = \
	libperfevents/bounds.h \
	libperfevents/check.c \
	libperfevents/classic.c libperfevents/classic.h \
	libperfevents/convert.c \
	libperfevents/counters.c libperfevents/counters.h \
	libperfevents/csv.c libperfevents/csv.h \
	libperfevents/current.c libperfevents/current.h \
	libperfevents/defects.c libperfevents/defects.h \
	libperfevents/diff.c \
	libperfevents/encoding.c libperfevents/encoding.h \
	libperfevents/index.c libperfevents/index.h \
	libperfevents/job.c libperfevents/job.h \
	libperfevents/latency.c libperfevents/latency.h \
	libperfevents/layout.c libperfevents/layout.h \
	libperfevents/mapfile.c libperfevents/mapfile.h \
	libperfevents/model.c libperfevents/model.h \
	libperfevents/offcore.c libperfevents/offcore.h \
	libperfevents/overlay.c libperfevents/overlay.h \
	libperfevents/pool.c libperfevents/pool.h \
	libperfevents/read.c libperfevents/read.h \
	libperfevents/record.c libperfevents/record.h \
	libperfevents/report.c libperfevents/report.h \
	libperfevents/search.c \
	libperfevents/settings.c libperfevents/settings.h \
	libperfevents/source.c libperfevents/source.h \
	libperfevents/stage.c libperfevents/stage.h \
	libperfevents/topics.c libperfevents/topics.h \
	libperfevents/traits.c libperfevents/traits.h \
	libperfevents/tree.c \
	libperfevents/units.c libperfevents/units.h \
	libperfevents/words.c libperfevents/words.h \
	$(common_sources) $(common_json_sources) $(common_thread_sources)

command_names += prof-events
profkit_SOURCES += \
	bin/events.c bin/events.h \
	bin/events_convert.c bin/events_lookup.c bin/events_report.c

dist_man_MANS += docs/man/prof-events.1
dist_doc_DATA += NOTICE docs/prof-events.md docs/migrating-perfevents.md
EXTRA_DIST += docs/examples/perfevents.c \
	docs/samples/perfevents/mapfile.csv \
	docs/samples/perfevents/DEMO/events/demo_core.json \
	docs/samples/perfevents/DEMO/events/demo_uncore.json \
	tests/fuzz/fuzz_mapfile.c tests/fuzz/seeds/mapfile \
	tests/fuzz/fuzz_overlay.c tests/fuzz/seeds/overlay

library_tests += tests/perfevents/test-perfevents
tests_perfevents_test_perfevents_SOURCES = \
	tests/perfevents/fixtures.c tests/perfevents/fixtures.h \
	tests/perfevents/test_classic.c tests/perfevents/test_lookup.c \
	tests/perfevents/test_report.c tests/perfevents/test_tree.c \
	$(test_support_sources)
tests_perfevents_test_perfevents_LDADD = libperfevents.a $(JSON_C_LIBS) $(CUNIT_LIBS)
command_tests += tests/commands/test_events.py
reference_tests += tests/reference/test_events.py

benchmarks += tests/bench/bench_events.py
EXTRA_PROGRAMS += tests/bench/parse-json
bench_programs += tests/bench/parse-json
tests_bench_parse_json_SOURCES = tests/bench/parse_json.c
tests_bench_parse_json_LDADD = $(JSON_C_LIBS)
