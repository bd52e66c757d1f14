pkglib_LIBRARIES += libtrace.a
pkginclude_HEADERS += include/profkit/summary.h include/profkit/trace.h
libtrace_a_SOURCES = \
	libtrace/merge.c libtrace/merge.h \
	libtrace/merge_options.c \
	libtrace/report.c \
	common/duration.c common/duration.h \
	$(common_sources) $(common_json_sources) $(common_archive_sources) \
	$(common_thread_sources)
libtrace_a_SOURCES += \
	libtrace/io/bounds.h \
	libtrace/io/decompress.c libtrace/io/decompress.h \
	libtrace/io/deflate.c libtrace/io/deflate.h \
	libtrace/io/env.h \
	libtrace/io/fingerprint.c libtrace/io/fingerprint.h \
	libtrace/io/pipeline.c libtrace/io/pipeline.h \
	libtrace/io/page_packing.c libtrace/io/page_packing.h \
	libtrace/io/row_table.c libtrace/io/row_table.h \
	libtrace/io/sink.c libtrace/io/sink.h \
	libtrace/io/sort_items.c libtrace/io/sort_items.h \
	libtrace/io/sorter.c libtrace/io/sorter.h \
	libtrace/io/store_file.c libtrace/io/store_file.h \
	libtrace/io/stream.c libtrace/io/stream.h \
	libtrace/io/wire.c libtrace/io/wire.h
libtrace_a_SOURCES += \
	libtrace/json/key_cache.c libtrace/json/key_cache.h \
	libtrace/json/landmarks.c libtrace/json/landmarks.h \
	libtrace/json/number.c libtrace/json/number.h \
	libtrace/json/quotes.c libtrace/json/quotes.h \
	libtrace/json/reader.c libtrace/json/reader.h \
	libtrace/json/repair.c libtrace/json/repair.h \
	libtrace/json/scan.c libtrace/json/scan.h \
	libtrace/json/scan_avx2.c \
	libtrace/json/scan_grammar.h \
	libtrace/json/scan_neon.c \
	libtrace/json/scan_portable.c \
	libtrace/json/shapes.c libtrace/json/shapes.h \
	libtrace/json/value.c libtrace/json/value.h
libtrace_a_SOURCES += \
	libtrace/model/digests.c libtrace/model/digests.h \
	libtrace/model/file_names.c libtrace/model/file_names.h \
	libtrace/model/block_parts.c libtrace/model/block_parts.h \
	libtrace/model/calls.c libtrace/model/calls.h \
	libtrace/model/class.h \
	libtrace/model/event_info.h \
	libtrace/model/event_reader.c libtrace/model/event_reader.h \
	libtrace/model/ids.c libtrace/model/ids.h \
	libtrace/model/job_info.c libtrace/model/job_info.h \
	libtrace/model/losses.c libtrace/model/losses.h \
	libtrace/model/tally.c libtrace/model/tally.h \
	libtrace/model/marks.c libtrace/model/marks.h \
	libtrace/model/phase.h \
	libtrace/model/record.c libtrace/model/record.h \
	libtrace/model/source.c libtrace/model/source.h \
	libtrace/model/times.h
libtrace_a_SOURCES += \
	libtrace/input/discover.c \
	libtrace/input/dispatch_log.c \
	libtrace/input/emit.c libtrace/input/emit.h \
	libtrace/input/emit_args.c \
	libtrace/input/emit_tracks.c libtrace/input/emit_tracks.h \
	libtrace/input/id_map.c libtrace/input/id_map.h \
	libtrace/input/id_set.c libtrace/input/id_set.h \
	libtrace/input/formats.c \
	libtrace/input/input.h \
	libtrace/input/rocprofv3.c libtrace/input/rocprofv3.h \
	libtrace/input/rocprofv3_tables.c \
	libtrace/input/search.h \
	libtrace/input/sniff.c libtrace/input/sniff.h \
	libtrace/input/unpack.c
libtrace_a_SOURCES += \
	libtrace/model/pftrace.h \
	libtrace/input/protobuf/fields.c libtrace/input/protobuf/fields.h \
	libtrace/input/protobuf/links.c libtrace/input/protobuf/links.h \
	libtrace/input/protobuf/perfetto.c libtrace/input/protobuf/perfetto.h \
	libtrace/input/protobuf/perfetto_args.c \
	libtrace/input/protobuf/perfetto_clocks.c \
	libtrace/input/protobuf/perfetto_emit.c \
	libtrace/input/protobuf/perfetto_events.c \
	libtrace/input/protobuf/perfetto_gpu.c \
	libtrace/input/protobuf/perfetto_packets.c \
	libtrace/input/protobuf/perfetto_pairs.c \
	libtrace/input/protobuf/perfetto_rocm.c \
	libtrace/input/protobuf/perfetto_sequences.c \
	libtrace/input/protobuf/perfetto_tracks.c \
	libtrace/input/protobuf/stash.c libtrace/input/protobuf/stash.h \
	libtrace/input/protobuf/values.c libtrace/input/protobuf/values.h \
	libtrace/input/protobuf/xspace.c libtrace/input/protobuf/xspace.h \
	libtrace/input/protobuf/xspace_events.c \
	libtrace/input/protobuf/xspace_outline.c
libtrace_a_SOURCES += \
	libtrace/survey/categories.c libtrace/survey/categories.h \
	libtrace/survey/chunks.c \
	libtrace/survey/collect.c libtrace/survey/collect.h \
	libtrace/survey/convert.c libtrace/survey/commit.c \
	libtrace/survey/describe_late.c \
	libtrace/survey/document.c \
	libtrace/survey/marking/batch.c \
	libtrace/survey/marking/batch_tracks.c libtrace/survey/marking/batch_tracks.h \
	libtrace/survey/marking/mark_events.c libtrace/survey/marking/mark_events.h \
	libtrace/survey/marking/mark_repeats.c libtrace/survey/marking/mark_repeats.h \
	libtrace/survey/marking/describe.c libtrace/survey/marking/describe.h \
	libtrace/survey/merged_traces.c \
	libtrace/survey/neighbours.c libtrace/survey/neighbours.h \
	libtrace/survey/clues.c libtrace/survey/clues.h \
	libtrace/survey/recordings.c \
	libtrace/survey/same_events.c libtrace/survey/same_events.h \
	libtrace/survey/overlaps.c libtrace/survey/overlaps.h \
	libtrace/survey/pass.c libtrace/survey/pass.h \
	libtrace/survey/resync.c \
	libtrace/survey/secrets.c libtrace/survey/secrets.h \
	libtrace/survey/survey.c libtrace/survey/survey.h \
	libtrace/survey/timeless.c \
	libtrace/survey/top_level.c
libtrace_a_SOURCES += \
	libtrace/classify/args.c \
	libtrace/classify/classify.c libtrace/classify/classify.h \
	libtrace/classify/patterns.c \
	libtrace/classify/processes.c \
	libtrace/classify/rules.c libtrace/classify/rules.h \
	libtrace/classify/meanings.c
libtrace_a_SOURCES += \
	libtrace/timeline/build.c \
	libtrace/timeline/builder.h \
	libtrace/timeline/collective_calls.c \
	libtrace/timeline/correlations.c \
	libtrace/timeline/flows.c \
	libtrace/timeline/gather.c \
	libtrace/timeline/halves.c \
	libtrace/timeline/nesting.c \
	libtrace/timeline/steps.c \
	libtrace/timeline/timeline.c libtrace/timeline/timeline.h \
	libtrace/timeline/work.c
libtrace_a_SOURCES += \
	libtrace/plan/admit/admit.c \
	libtrace/plan/admit/admit.h \
	libtrace/plan/admit/earlier_merges.c \
	libtrace/plan/admit/notices.c \
	libtrace/plan/admit/other_files.c \
	libtrace/plan/admit/outputs.c \
	libtrace/plan/admit/record_alone.c \
	libtrace/plan/align.c \
	libtrace/plan/align_collectives.c \
	libtrace/plan/decisions.h \
	libtrace/plan/kept.h \
	libtrace/plan/labels.c \
	libtrace/plan/track_names.c \
	libtrace/plan/missing.c \
	libtrace/plan/numbering.c \
	libtrace/plan/order.c \
	libtrace/plan/step_numbers.c \
	libtrace/plan/plan.c libtrace/plan/plan.h \
	libtrace/plan/rank_list.c libtrace/plan/rank_list.h \
	libtrace/plan/ranks.c
libtrace_a_SOURCES += \
	libtrace/plan/job/evidence.c libtrace/plan/job/evidence.h \
	libtrace/plan/job/fit.c libtrace/plan/job/fit.h \
	libtrace/plan/job/groups.c libtrace/plan/job/groups.h \
	libtrace/plan/job/guesses.c libtrace/plan/job/guesses.h \
	libtrace/plan/job/islands.c libtrace/plan/job/islands.h \
	libtrace/plan/job/job.c libtrace/plan/job/job.h \
	libtrace/plan/job/job_list.c libtrace/plan/job/job_list.h \
	libtrace/plan/job/leftovers.c libtrace/plan/job/leftovers.h \
	libtrace/plan/job/match.c libtrace/plan/job/match.h \
	libtrace/plan/job/members.c libtrace/plan/job/members.h \
	libtrace/plan/job/mismatches.c libtrace/plan/job/mismatches.h \
	libtrace/plan/job/pairing.c libtrace/plan/job/pairing.h \
	libtrace/plan/job/pipelines.c libtrace/plan/job/pipelines.h \
	libtrace/plan/job/separate.c libtrace/plan/job/separate.h \
	libtrace/plan/job/told.c libtrace/plan/job/told.h \
	libtrace/plan/job/untold.c libtrace/plan/job/untold.h
libtrace_a_SOURCES += \
	libtrace/cut/cut.c libtrace/cut/cut.h \
	libtrace/cut/empty_tracks.c \
	libtrace/cut/filter.c \
	libtrace/cut/sift.c \
	libtrace/cut/source_cut.h \
	libtrace/cut/step_choice.c libtrace/cut/step_choice.h \
	libtrace/cut/weights.c libtrace/cut/weights.h \
	libtrace/cut/windows.c libtrace/cut/windows.h
include libtrace/analysis/Makefile.inc
include libtrace/analysis/blame/Makefile.inc
include libtrace/output/summary/Makefile.inc
libtrace_a_SOURCES += \
	libtrace/output/json_copy.c libtrace/output/json_copy.h \
	libtrace/output/json_edit.c \
	libtrace/output/json_tracks.c \
	libtrace/output/json_top_level.c \
	libtrace/output/json_trace.h \
	libtrace/output/format.h \
	libtrace/output/json_file.c \
	libtrace/output/layout/json_layout.c libtrace/output/layout/json_layout.h \
	libtrace/output/layout/notes.c libtrace/output/layout/notes.h \
	libtrace/output/layout/rows.c libtrace/output/layout/rows.h \
	libtrace/output/layout/pftrace_layout.c libtrace/output/layout/pftrace_layout.h \
	libtrace/output/layout/stacking.c libtrace/output/layout/stacking.h \
	libtrace/output/pftrace/pftrace_args.c \
	libtrace/output/pftrace/pftrace_chunk.c \
	libtrace/output/pftrace/pftrace_file.c \
	libtrace/output/pftrace/pftrace_packets.c \
	libtrace/output/pftrace/pftrace_tracks.c \
	libtrace/output/pftrace/pftrace_writer.h \
	libtrace/output/write_record.c \
	libtrace/output/write.c libtrace/output/write.h

command_names += prof-merge
profkit_SOURCES += bin/merge/merge.c bin/merge/merge.h bin/merge/args.c bin/merge/import.c bin/merge/summary.c

libtrace_a_SOURCES += libtrace/input/database/nsys_report.c
if HAVE_SQLITE
libtrace_a_SOURCES += \
	libtrace/input/database/ascend.c \
	libtrace/input/database/connection.c libtrace/input/database/connection.h \
	libtrace/input/database/database.h \
	libtrace/input/database/db_files.c \
	libtrace/input/database/fetch.c \
	libtrace/input/database/kinds.c \
	libtrace/input/database/launches.c libtrace/input/database/launches.h \
	libtrace/input/database/nsys.c libtrace/input/database/nsys.h \
	libtrace/input/database/nsys_tracks.c \
	libtrace/input/database/nsys_mpi.c \
	libtrace/input/database/nsys_nccl.c \
	libtrace/input/database/query.c \
	libtrace/input/database/row.c \
	libtrace/input/database/rocpd.c \
	libtrace/input/database/rpd.c \
	libtrace/input/database/string_table.c \
	libtrace/input/database/vfs.c libtrace/input/database/vfs.h
reference_tests += tests/reference/test_databases.py
benchmarks += tests/bench/bench_databases.py
EXTRA_PROGRAMS += tests/bench/step-rows
bench_programs += tests/bench/step-rows
tests_bench_step_rows_SOURCES = tests/bench/step_rows.c
tests_bench_step_rows_LDADD = $(SQLITE_LIBS)
endif

libtrace_link = libtrace.a $(JSON_C_LIBS) $(LIBARCHIVE_LIBS) $(ZLIB_LIBS) $(ISAL_LIBS) \
	$(SQLITE_LIBS)
library_tests += tests/trace/test-trace
tests_trace_test_trace_SOURCES = tests/trace/main.c tests/trace/suites.h \
	tests/trace/generator.c tests/trace/generator.h \
	tests/trace/test_folders.c tests/trace/test_reading.c \
	tests/trace/test_pftrace.c \
	tests/trace/test_pairing.c \
	tests/trace/test_answers.c tests/trace/test_api.c tests/trace/test_decimal.c \
	tests/trace/test_sorting.c \
	tests/trace/test_merge.c tests/trace/test_scan.c \
	tests/trace/test_shapes.c \
	$(test_support_sources)
tests_trace_test_trace_LDADD = $(libtrace_link) $(CUNIT_LIBS)
tests_trace_test_trace_DEPENDENCIES = libtrace.a

command_tests += tests/commands/test_merge_archives.py tests/commands/test_merge_missing.py \
	tests/commands/test_merge_streams.py
command_tests += tests/commands/test_merge_clocks.py tests/commands/test_merge_cuts.py \
	tests/commands/test_merge_damage.py tests/commands/test_merge_failures.py \
	tests/commands/test_merge_inputs.py tests/commands/test_merge_rocm.py \
	tests/commands/test_merge_timeline.py
command_tests += tests/commands/test_merge_ascend.py tests/commands/test_merge_databases.py \
	tests/commands/test_merge_nsys.py
EXTRA_DIST += tests/support/databases.py
command_tests += tests/commands/test_merge_intent.py
command_tests += tests/commands/test_merge_steps.py
command_tests += tests/commands/test_merge_viewer.py
command_tests += tests/commands/test_merge_jobs.py tests/commands/test_merge_ranks.py
benchmarks += tests/bench/bench_align.py tests/bench/bench_pftrace.py
dist_doc_DATA += docs/clocks.md
command_tests += tests/commands/test_merge_page.py tests/commands/test_merge_summary.py
command_tests += tests/commands/test_merge_overlap.py
command_tests += tests/commands/test_merge_pairing.py
reference_tests += tests/reference/test_summary.py
benchmarks += tests/bench/bench_summary.py tests/bench/bench_scale.py
dist_doc_DATA += docs/summary.md docs/large-jobs.md
command_tests += tests/commands/test_merge_levels.py
EXTRA_DIST += tests/support/large_job.py
EXTRA_DIST += tests/support/cluster.py tests/support/jobs.py tests/trace/stored/version-2.json
EXTRA_DIST += tests/support/traces.py tests/trace/stored/version-1.json
command_tests += tests/commands/test_merge_nesting.py tests/commands/test_merge_rocpd.py \
	tests/commands/test_merge_notices.py tests/commands/test_merge_formats.py
reference_tests += tests/reference/test_merge.py

benchmarks += tests/bench/bench_cuts.py tests/bench/bench_growth.py tests/bench/bench_merge.py
EXTRA_PROGRAMS += tests/bench/jsonc-merger
bench_programs += tests/bench/jsonc-merger
tests_bench_jsonc_merger_SOURCES = tests/bench/jsonc_merger.c
tests_bench_jsonc_merger_LDADD = $(JSON_C_LIBS)
EXTRA_DIST += tests/bench/ranks.py tests/bench/sets.py tests/bench/simdjson_parse.cc

dist_man_MANS += docs/man/prof-merge.1
dist_doc_DATA += docs/inputs.md
dist_doc_DATA += docs/cutting.md docs/damage.md
dist_doc_DATA += docs/prof-merge.md docs/merged-trace.md
EXTRA_DIST += docs/examples/trace.c docs/samples/ranks \
	tests/fuzz/fuzz_trace.c tests/fuzz/seeds/trace
EXTRA_DIST += tests/fuzz/fuzz_wire.c tests/fuzz/seeds/wire tests/support/protobuf.py
command_tests += tests/commands/test_merge_protobuf.py
EXTRA_DIST += tests/support/pftrace.py tests/trace/stored/version-2.pftrace
command_tests += tests/commands/test_merge_pftrace.py
reference_tests += tests/reference/test_pftrace.py tests/reference/test_protobuf.py
benchmarks += tests/bench/bench_protobuf.py

command_tests += tests/commands/test_merge_identity.py tests/commands/test_merge_neighbours.py
dist_doc_DATA += docs/folders.md

# The program with a stopwatch on its parallel sections.
benchmarks += tests/bench/bench_cores.py
EXTRA_PROGRAMS += tests/bench/profkit
bench_programs += tests/bench/profkit
tests_bench_profkit_SOURCES = $(profkit_SOURCES) tests/bench/serial_time.c
tests_bench_profkit_LDADD = $(profkit_LDADD)
tests_bench_profkit_DEPENDENCIES = $(pkglib_LIBRARIES)
tests_bench_profkit_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=pk_parallel_for,--wrap=pk_pipeline_run
