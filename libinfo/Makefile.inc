pkglib_LIBRARIES += libinfo.a
pkginclude_HEADERS += include/profkit/info.h
libinfo_a_SOURCES = \
	libinfo/application.c libinfo/application.h \
	libinfo/csv.c libinfo/csv.h \
	libinfo/digits.h \
	libinfo/kernel_csv.c libinfo/kernel_csv.h \
	libinfo/kernel_fields.c libinfo/kernel_fields.h \
	libinfo/kernel_record.c libinfo/kernel_record.h \
	libinfo/kernel_text.c libinfo/kernel_text.h \
	libinfo/kernels.c \
	libinfo/lines.c libinfo/lines.h \
	libinfo/slice.h \
	$(common_sources) $(common_json_sources)

library_tests += tests/info/test-info
tests_info_test_info_SOURCES = tests/info/main.c tests/info/suites.h \
	tests/info/test_kernels.c \
	$(test_support_sources)
tests_info_test_info_LDADD = libinfo.a $(JSON_C_LIBS) $(CUNIT_LIBS)
