pkglib_LIBRARIES += libinfo.a
pkginclude_HEADERS += include/profkit/info.h include/profkit/dispatch_logs.h
libinfo_a_SOURCES = \
	common/duration.c common/duration.h \
	libinfo/fraction.c libinfo/fraction.h \
	libinfo/input.c libinfo/input.h \
	libinfo/lines.c libinfo/lines.h \
	libinfo/numbers.h \
	libinfo/clock/apply.c \
	libinfo/clock/clock.h \
	libinfo/clock/formula.c \
	libinfo/clock/stream.c \
	libinfo/kernels/changes.c \
	libinfo/kernels/dialect_ascend.c libinfo/kernels/dialect_ascend.h \
	libinfo/kernels/dialect_csv.c libinfo/kernels/dialect_csv.h \
	libinfo/kernels/dialect_text.c libinfo/kernels/dialect_text.h \
	libinfo/kernels/diff.c \
	libinfo/kernels/fields.c libinfo/kernels/fields.h \
	libinfo/kernels/launch.c libinfo/kernels/launch.h \
	libinfo/kernels/other_logs.c libinfo/kernels/other_logs.h \
	libinfo/kernels/passes.c libinfo/kernels/passes.h \
	libinfo/kernels/timeline.c libinfo/kernels/timeline.h \
	libinfo/kernels/reader.c libinfo/kernels/reader.h \
	libinfo/kernels/record.c libinfo/kernels/record.h \
	libinfo/kernels/stats.c libinfo/kernels/stats.h \
	libinfo/kernels/streams.c libinfo/kernels/streams.h \
	libinfo/kernels/tables.c \
	libinfo/run/anchors.c libinfo/run/anchors.h \
	libinfo/run/check.c \
	libinfo/run/facts.c libinfo/run/facts.h \
	libinfo/run/facts_setup.c \
	libinfo/run/facts_time.c \
	libinfo/run/files.c libinfo/run/files.h \
	libinfo/run/find.c \
	libinfo/run/packed.c libinfo/run/packed.h \
	libinfo/run/run.c libinfo/run/run.h \
	libinfo/run/start_log.c libinfo/run/start_log.h \
	libinfo/run/store.c libinfo/run/store.h \
	libinfo/run/values.c \
	$(common_sources) $(common_json_sources) $(common_archive_sources)

command_names += prof-info
profkit_SOURCES += \
	bin/info/info.c bin/info/info.h \
	bin/info/check.c \
	bin/info/convert.c \
	bin/info/get.c \
	bin/info/kernels.c \
	bin/info/kernels_changes.c \
	bin/info/kernels_inputs.c bin/info/kernels_inputs.h \
	bin/info/listing.c bin/info/listing.h \
	bin/info/listing_print.c \
	bin/info/reports.c bin/info/reports.h \
	bin/info/show.c \
	bin/info/slices.c bin/info/slices.h

library_tests += tests/info/test-info
tests_info_test_info_SOURCES = tests/info/main.c tests/info/suites.h \
	tests/info/fixture.c tests/info/fixture.h \
	tests/info/test_clock.c \
	tests/info/test_kernel_diff.c \
	tests/info/test_kernels.c \
	tests/info/test_run.c \
	$(test_support_sources)
tests_info_test_info_LDADD = libinfo.a $(JSON_C_LIBS) $(LIBARCHIVE_LIBS) $(ZLIB_LIBS) $(ISAL_LIBS) \
	$(CUNIT_LIBS)
command_tests += tests/commands/test_info.py tests/commands/test_info_kernels.py \
	tests/commands/test_info_kernel_inputs.py tests/commands/test_info_kernel_times.py \
	tests/commands/test_info_kernel_gates.py tests/commands/test_wrong_command.py \
	tests/commands/test_info_runs.py tests/commands/test_info_rocprof_compute.py
reference_tests += tests/reference/test_info.py tests/reference/test_kernel_times.py
benchmarks += tests/bench/bench_info.py

dist_man_MANS += docs/man/prof-info.1
dist_doc_DATA += docs/prof-info.md docs/kernels.md docs/migrating.md
EXTRA_DIST += docs/samples/info tests/fuzz/memory_file.h \
	tests/fuzz/fuzz_csv.c tests/fuzz/seeds/csv \
	tests/fuzz/fuzz_dispatch_log.c tests/fuzz/seeds/dispatch_log \
	tests/fuzz/fuzz_start_log.c tests/fuzz/seeds/start_log
