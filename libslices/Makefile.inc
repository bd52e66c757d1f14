pkglib_LIBRARIES += libslices.a
pkginclude_HEADERS += include/profkit/slices.h
libslices_a_SOURCES = \
	libslices/archive_slices.c \
	libslices/arguments.c \
	libslices/commit.c libslices/commit.h \
	libslices/copy.c \
	libslices/done.c libslices/done.h \
	libslices/find.c \
	libslices/folder_slices.c \
	libslices/guard.c \
	libslices/join.c \
	libslices/join_all.c \
	libslices/log.c \
	libslices/name.c libslices/name.h \
	libslices/problem.c \
	libslices/reader.c libslices/reader.h \
	libslices/select.c \
	libslices/set.c libslices/set.h \
	libslices/storage.h \
	libslices/unpack.c libslices/unpack.h \
	libslices/verify.c libslices/verify.h \
	libslices/zipped_slice.c \
	$(common_sources) $(common_archive_sources)

command_names += prof-join
profkit_SOURCES += bin/join/join.c bin/join/print.c bin/join/print.h

library_tests += tests/slices/test-slices
tests_slices_test_slices_SOURCES = \
	tests/slices/fixture.c tests/slices/fixture.h \
	tests/slices/main.c \
	tests/slices/test_archives.c \
	tests/slices/test_join.c \
	tests/slices/test_names.c \
	tests/slices/test_report.c \
	tests/slices/test_verify.c \
	$(test_support_sources)
tests_slices_test_slices_LDADD = libslices.a $(LIBARCHIVE_LIBS) $(ZLIB_LIBS) $(ISAL_LIBS) $(CUNIT_LIBS)
command_tests += tests/commands/test_join.py
reference_tests += tests/reference/test_join.py
benchmarks += tests/bench/bench_join.py

dist_man_MANS += docs/man/prof-join.1
dist_doc_DATA += docs/prof-join.md
EXTRA_DIST += docs/samples/slices \
	tests/fuzz/fuzz_done.c tests/fuzz/seeds/done \
	tests/fuzz/fuzz_slice_name.c tests/fuzz/seeds/slice_name
