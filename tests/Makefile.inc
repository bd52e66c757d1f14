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
	PK_COMPILER='$(CC) $(CFLAGS) $(LDFLAGS) $(AM_LDFLAGS) -pthread' \
	PK_LIBRARIES='$(profkit_LDADD) $(LIBS)' PYTHONDONTWRITEBYTECODE=1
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

# These install the build, link with it and starve it of memory, so it must be native and plain.
release_tests = tests/release/test_allocation.py tests/release/test_install.py \
	tests/release/test_limits.py tests/release/test_manual.py
check-release: all
	PK_CC='$(CC)' PK_PROGRAM="`echo profkit | $(renamed)`" PK_CONFIGURE="`./config.status --config`" \
		$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(release_tests)' TEST_SUITE_LOG=release-suite.log

# The namespaces keep the daemons off the network, and end them when the tests end.
check-slurm: all
	$(test_environment) unshare --net --uts --pid --mount-proc --kill-child \
		$(PYTHON) $(top_srcdir)/tests/slurm/test_recipe.py -v
EXTRA_DIST += tests/slurm/cluster.py tests/slurm/test_recipe.py

# Configure with CC=clang CFLAGS='-g -O1 -fsanitize=address,undefined,fuzzer-no-link'.
FUZZ_FLAGS = -seed=1 -max_total_time=60
fuzz: all
	@for source in $(top_srcdir)/tests/fuzz/fuzz_*$(FUZZ)*.c; do \
		name=`basename $$source .c | $(SED) s/fuzz_//`; \
		echo "  FUZZ     $$name"; \
		$(MKDIR_P) fuzzing/$$name && \
		$(COMPILE) -fsanitize=fuzzer $$source -o fuzzing/$$name.run $(profkit_LDADD) && \
		fuzzing/$$name.run -verbosity=0 -timeout=20 -artifact_prefix=fuzzing/$$name. \
			$(FUZZ_FLAGS) fuzzing/$$name $(top_srcdir)/tests/fuzz/seeds/$$name || exit; \
	done
clean-local:
	rm -rf fuzzing

# "make bench BENCH=merge" runs one benchmark.
bench: all $(bench_programs)
	@status=0; for script in $(benchmarks); do \
		case $$script in *$(BENCH)*) ;; *) continue ;; esac; \
		$(test_environment) PK_REFERENCE='$(REFERENCE)' \
			$(PYTHON) $(top_srcdir)/$$script || status=1; \
	done; exit $$status
.PHONY: bench check-reference check-release check-slurm fuzz

EXTRA_DIST += $(command_tests) $(reference_tests) $(release_tests) $(benchmarks) \
	tests/release/decimal_comma.c tests/release/fail_allocation.c tests/release/samples.py \
	tests/support/commands.py tests/support/measure.py tests/support/tap.py
CLEANFILES += $(EXTRA_PROGRAMS) reference-suite.log release-suite.log \
	$(reference_tests:.py=.log) $(reference_tests:.py=.trs) \
	$(release_tests:.py=.log) $(release_tests:.py=.trs)

command_tests += tests/commands/test_repeats.py

# What the last release's manual shows, against today's headers and libraries.
command_tests += tests/compat/test_compat.py
EXTRA_DIST += tests/compat/manual

library_tests += tests/common/test-common
tests_common_test_common_SOURCES = tests/common/test_common.c $(test_support_sources) \
	$(common_sources) $(common_json_sources) $(common_thread_sources)
tests_common_test_common_LDADD = $(JSON_C_LIBS) $(CUNIT_LIBS)
