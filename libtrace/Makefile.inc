pkglib_LIBRARIES += libtrace.a
pkginclude_HEADERS += include/profkit/trace.h
libtrace_a_SOURCES = \
	libtrace/align.c \
	libtrace/batch.c libtrace/batch.h \
	libtrace/blocks.c libtrace/blocks.h \
	libtrace/bounds.h \
	libtrace/categories.c libtrace/categories.h \
	libtrace/collectives.c libtrace/collectives.h \
	libtrace/convert.c libtrace/convert.h \
	libtrace/cut.c libtrace/cut.h \
	libtrace/cut_arrows.c \
	libtrace/cut_pairs.c \
	libtrace/cut_sift.c \
	libtrace/decimal.c libtrace/decimal.h \
	libtrace/deflate.c libtrace/deflate.h \
	libtrace/discover.c libtrace/discover.h \
	libtrace/document.c \
	libtrace/earlier.c libtrace/earlier.h \
	libtrace/edit.c \
	libtrace/event_array.c \
	libtrace/fates.h \
	libtrace/hoist.c \
	libtrace/ids.c libtrace/ids.h \
	libtrace/import.c \
	libtrace/index.c \
	libtrace/inflate.c libtrace/inflate.h \
	libtrace/job.h \
	libtrace/joints.c libtrace/joints.h \
	libtrace/labels.c \
	libtrace/landmarks.c libtrace/landmarks.h \
	libtrace/lane_names.c \
	libtrace/losses.c libtrace/losses.h \
	libtrace/members.c \
	libtrace/merge.c \
	libtrace/numbering.c \
	libtrace/options.c \
	libtrace/parts.c \
	libtrace/pipeline.c libtrace/pipeline.h \
	libtrace/ranks.c libtrace/ranks.h \
	libtrace/reader.c libtrace/reader.h \
	libtrace/record.c libtrace/record.h \
	libtrace/repair.c libtrace/repair.h \
	libtrace/report.c \
	libtrace/resync.c \
	libtrace/rewrite.c libtrace/rewrite.h \
	libtrace/rocprofv3.c libtrace/rocprofv3.h \
	libtrace/rocprofv3_tables.c \
	libtrace/scan.c libtrace/scan.h \
	libtrace/scan_avx2.c \
	libtrace/scan_grammar.h \
	libtrace/scan_neon.c \
	libtrace/scan_portable.c \
	libtrace/schedule.c \
	libtrace/sink.c libtrace/sink.h \
	libtrace/skew.c \
	libtrace/sniff.c libtrace/sniff.h \
	libtrace/sorter.c libtrace/sorter.h \
	libtrace/source.c libtrace/source.h \
	libtrace/span.c libtrace/span.h \
	libtrace/spool.c libtrace/spool.h \
	libtrace/store_file.c libtrace/store_file.h \
	libtrace/stream.c libtrace/stream.h \
	libtrace/survey.c libtrace/survey.h \
	libtrace/unpack.c \
	libtrace/write.c libtrace/write.h \
	common/duration.c common/duration.h \
	$(common_sources) $(common_json_sources) $(common_archive_sources) \
	$(common_thread_sources)

command_names += prof-merge
profkit_SOURCES += bin/merge.c bin/merge.h bin/merge_args.c bin/merge_import.c

libtrace_link = libtrace.a $(JSON_C_LIBS) $(LIBARCHIVE_LIBS) $(ZLIB_LIBS) $(ISAL_LIBS)
library_tests += tests/trace/test-trace
tests_trace_test_trace_SOURCES = tests/trace/main.c tests/trace/suites.h \
	tests/trace/generator.c tests/trace/generator.h \
	tests/trace/test_api.c tests/trace/test_decimal.c \
	tests/trace/test_merge.c tests/trace/test_scan.c \
	$(test_support_sources)
tests_trace_test_trace_LDADD = $(libtrace_link) $(CUNIT_LIBS)
tests_trace_test_trace_DEPENDENCIES = libtrace.a

command_tests += tests/commands/test_merge_clocks.py tests/commands/test_merge_cuts.py \
	tests/commands/test_merge_damage.py tests/commands/test_merge_failures.py \
	tests/commands/test_merge_inputs.py tests/commands/test_merge_rocm.py \
	tests/commands/test_merge_timeline.py
EXTRA_DIST += tests/support/traces.py tests/trace/stored/version-1.json
reference_tests += tests/reference/test_merge.py

benchmarks += tests/bench/bench_merge.py
EXTRA_PROGRAMS += tests/bench/jsonc-merger
bench_programs += tests/bench/jsonc-merger
tests_bench_jsonc_merger_SOURCES = tests/bench/jsonc_merger.c
tests_bench_jsonc_merger_LDADD = $(JSON_C_LIBS)
EXTRA_DIST += tests/bench/ranks.py tests/bench/simdjson_parse.cc

dist_man_MANS += docs/man/prof-merge.1
dist_doc_DATA += docs/prof-merge.md docs/merged-trace.md docs/migrating-trace.md
EXTRA_DIST += docs/examples/trace.c docs/samples/ranks \
	tests/fuzz/fuzz_trace.c tests/fuzz/seeds/trace
