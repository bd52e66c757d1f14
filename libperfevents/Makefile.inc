pkglib_LIBRARIES += libperfevents.a
pkginclude_HEADERS += include/profkit/perfevents.h
libperfevents_a_SOURCES = \
	libperfevents/bounds.h \
	libperfevents/cpu_id.c libperfevents/cpu_id.h \
	libperfevents/cpu_map.c libperfevents/cpu_map.h \
	libperfevents/paths.c libperfevents/paths.h \
	libperfevents/pool.c libperfevents/pool.h \
	libperfevents/read.c libperfevents/read.h \
	libperfevents/record.c libperfevents/record.h \
	libperfevents/settings.c libperfevents/settings.h \
	libperfevents/strings.c libperfevents/strings.h \
	libperfevents/table.c libperfevents/table.h \
	libperfevents/convert/buildable.c \
	libperfevents/convert/files.c \
	libperfevents/convert/job.c libperfevents/convert/job.h \
	libperfevents/convert/mapfile.c libperfevents/convert/mapfile.h \
	libperfevents/convert/model.c \
	libperfevents/convert/print.c libperfevents/convert/print.h \
	libperfevents/convert/tree.c \
	libperfevents/convert/update.c \
	libperfevents/lookup/arch.c libperfevents/lookup/arch.h \
	libperfevents/lookup/check.c \
	libperfevents/lookup/choose.c \
	libperfevents/lookup/diff.c \
	libperfevents/lookup/encoding.c libperfevents/lookup/encoding.h \
	libperfevents/lookup/entries.c libperfevents/lookup/entries.h \
	libperfevents/lookup/findings.c libperfevents/lookup/findings.h \
	libperfevents/lookup/folder.c \
	libperfevents/lookup/identify.c \
	libperfevents/lookup/load.c libperfevents/lookup/load.h \
	libperfevents/lookup/metrics.c \
	libperfevents/lookup/models.c libperfevents/lookup/models.h \
	libperfevents/lookup/open.c \
	libperfevents/lookup/search.c \
	libperfevents/lookup/select.c \
	libperfevents/lookup/terms.c libperfevents/lookup/terms.h \
	libperfevents/rules/classic.c \
	libperfevents/rules/counters.c \
	libperfevents/rules/current.c \
	libperfevents/rules/defects.c libperfevents/rules/defects.h \
	libperfevents/rules/latency.c \
	libperfevents/rules/msrs.c \
	libperfevents/rules/offcore.c \
	libperfevents/rules/overlay.c \
	libperfevents/rules/platforms.c \
	libperfevents/rules/rules.h \
	libperfevents/rules/topics.c \
	libperfevents/rules/units.c \
	$(common_sources) $(common_json_sources) $(common_thread_sources)

command_names += prof-events
profkit_SOURCES += \
	bin/events/events.c bin/events/events.h \
	bin/events/convert.c bin/events/lookup.c bin/events/report.c

dist_man_MANS += docs/man/prof-events.1
dist_doc_DATA += NOTICE docs/prof-events.md docs/event-lookup.md
EXTRA_DIST += docs/examples/perfevents.c \
	docs/samples/perfevents/mapfile.csv \
	docs/samples/perfevents/DEMO/events/demo_core.json \
	docs/samples/perfevents/DEMO/events/demo_uncore.json \
	tests/fuzz/fuzz_lookup.c tests/fuzz/seeds/lookup \
	tests/fuzz/fuzz_mapfile.c tests/fuzz/seeds/mapfile \
	tests/fuzz/fuzz_overlay.c tests/fuzz/seeds/overlay

library_tests += tests/perfevents/test-perfevents
tests_perfevents_test_perfevents_SOURCES = \
	tests/perfevents/fixtures.c tests/perfevents/fixtures.h \
	tests/perfevents/test_classic.c tests/perfevents/test_lookup.c \
	tests/perfevents/test_report.c tests/perfevents/test_requests.c \
	tests/perfevents/test_sources.c tests/perfevents/test_tree.c \
	$(test_support_sources)
tests_perfevents_test_perfevents_LDADD = libperfevents.a $(JSON_C_LIBS) $(CUNIT_LIBS)
command_tests += tests/commands/test_events.py tests/commands/test_event_sources.py
reference_tests += tests/reference/test_events.py

benchmarks += tests/bench/bench_events.py
EXTRA_PROGRAMS += tests/bench/parse-json
bench_programs += tests/bench/parse-json
tests_bench_parse_json_SOURCES = tests/bench/parse_json.c
tests_bench_parse_json_LDADD = $(JSON_C_LIBS)
