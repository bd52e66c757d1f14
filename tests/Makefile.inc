# Every test speaks TAP, so that each behaviour is counted and named in the log.
test_support_sources = tests/support/harness.c tests/support/harness.h

TESTS =
check_PROGRAMS = $(test_helpers)
if HAVE_CUNIT
check_PROGRAMS += $(library_tests)
TESTS += $(library_tests)
endif
if HAVE_PYTHON
TESTS += $(command_tests)
endif

tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
test_environment = PK_BUILD_DIR='$(abs_top_builddir)' PK_SOURCE_DIR='$(abs_top_srcdir)' \
	PK_EMULATOR='$(EMULATOR)' PYTHONPATH='$(abs_top_srcdir)/tests/support' \
	PYTHONDONTWRITEBYTECODE=1
AM_TESTS_ENVIRONMENT = export $(test_environment);
TEST_EXTENSIONS = .py
LOG_DRIVER = $(tap_driver)
LOG_COMPILER = $(EMULATOR)
PY_LOG_DRIVER = $(tap_driver)
PY_LOG_COMPILER = $(PYTHON) -m tap

# Real vendor files may not be redistributed, so these tests are apart from "make check".
REFERENCE = $(abs_top_srcdir)/../shared
check-reference: all
	PK_REFERENCE='$(REFERENCE)' $(MAKE) $(AM_MAKEFLAGS) check TESTS='$(reference_tests)' \
		TEST_SUITE_LOG=reference-suite.log

# "make bench BENCH=merge" runs one benchmark.
bench: all $(bench_programs)
	@status=0; for script in $(benchmarks); do \
		case $$script in *$(BENCH)*) ;; *) continue ;; esac; \
		$(test_environment) PK_REFERENCE='$(REFERENCE)' \
			$(PYTHON) $(top_srcdir)/$$script || status=1; \
	done; exit $$status
.PHONY: bench check-reference

EXTRA_DIST += $(command_tests) $(reference_tests) $(benchmarks) \
	tests/support/commands.py tests/support/measure.py tests/support/tap.py
CLEANFILES += $(EXTRA_PROGRAMS) reference-suite.log \
	$(reference_tests:.py=.log) $(reference_tests:.py=.trs)

library_tests += tests/common/test-common
tests_common_test_common_SOURCES = tests/common/test_common.c $(test_support_sources) \
	$(common_sources) $(common_json_sources) $(common_thread_sources)
tests_common_test_common_LDADD = $(JSON_C_LIBS) $(CUNIT_LIBS)
