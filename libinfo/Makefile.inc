pkglib_LIBRARIES += libinfo.a
pkginclude_HEADERS += include/profkit/info.h
libinfo_a_SOURCES = \
	libinfo/anchors.c libinfo/anchors.h \
	libinfo/application.c libinfo/application.h \
	libinfo/clock.c libinfo/clock.h \
	libinfo/clock_open.c \
	libinfo/clock_stream.c \
	libinfo/csv.c libinfo/csv.h \
	libinfo/decimal.c libinfo/decimal.h \
	libinfo/digits.h \
	libinfo/fact.c libinfo/fact.h \
	libinfo/facts_setup.c \
	libinfo/facts_time.c \
	libinfo/kernel_csv.c libinfo/kernel_csv.h \
	libinfo/kernel_diff.c \
	libinfo/kernel_fields.c libinfo/kernel_fields.h \
	libinfo/kernel_record.c libinfo/kernel_record.h \
	libinfo/kernel_stats.c \
	libinfo/kernel_text.c libinfo/kernel_text.h \
	libinfo/kernels.c \
	libinfo/lines.c libinfo/lines.h \
	libinfo/run.c libinfo/run.h \
	libinfo/run_check.c \
	libinfo/run_facts.c \
	libinfo/run_files.c libinfo/run_files.h \
	libinfo/run_values.c \
	libinfo/runs.c \
	libinfo/slice.h \
	libinfo/start_log.c libinfo/start_log.h \
	$(common_sources) $(common_json_sources)

command_names += prof-info
profkit_SOURCES += \
	bin/info.c bin/info.h \
	bin/info_check.c \
	bin/info_convert.c \
	bin/info_get.c \
	bin/info_kernels.c \
	bin/info_listing.c bin/info_listing.h \
	bin/info_listing_print.c \
	bin/info_reports.c bin/info_reports.h \
	bin/info_show.c

library_tests += tests/info/test-info
tests_info_test_info_SOURCES = tests/info/main.c tests/info/suites.h \
	tests/info/fixture.c tests/info/fixture.h \
	tests/info/test_clock.c \
	tests/info/test_kernel_diff.c \
	tests/info/test_kernels.c \
	tests/info/test_run.c \
	$(test_support_sources)
tests_info_test_info_LDADD = libinfo.a $(JSON_C_LIBS) $(CUNIT_LIBS)
command_tests += tests/commands/test_info.py tests/commands/test_info_kernels.py
reference_tests += tests/reference/test_info.py
benchmarks += tests/bench/bench_info.py

dist_man_MANS += docs/man/prof-info.1
dist_doc_DATA += docs/prof-info.md docs/kernels.md docs/migrating-info.md
EXTRA_DIST += docs/examples/info.c docs/samples/info tests/fuzz/memory_file.h \
	tests/fuzz/fuzz_csv.c tests/fuzz/seeds/csv \
	tests/fuzz/fuzz_dispatch_log.c tests/fuzz/seeds/dispatch_log \
	tests/fuzz/fuzz_start_log.c tests/fuzz/seeds/start_log
