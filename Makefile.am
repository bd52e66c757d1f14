# One non-recursive build. Each folder's fragment adds to the lists that start here.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(top_srcdir) -I$(top_srcdir)/include \
	$(JSON_C_CFLAGS) $(ZLIB_CFLAGS) $(LIBARCHIVE_CFLAGS) $(ISAL_CFLAGS) $(SQLITE_CFLAGS) \
	$(CUNIT_CFLAGS)
# Vendors link the archives into their own shared objects.
AM_CFLAGS = -std=c11 -pthread -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-ffile-prefix-map=$(top_srcdir)/= $(WARN_CFLAGS)
AM_LDFLAGS = -Wl,--gc-sections

# pkglibdir is $(libdir)/profkit: another project owns the name libtrace.a.
pkglib_LIBRARIES =
pkginclude_HEADERS = include/profkit/base.h
dist_man_MANS =
dist_doc_DATA = LICENSE
EXTRA_DIST = bootstrap
CLEANFILES =

# The links to the multicall program.
command_names =
# CUnit programs, Python modules that run the commands, and the programs that either calls.
library_tests =
command_tests =
test_helpers =
# Python modules that need the reference files, and those that measure.
reference_tests =
benchmarks =
EXTRA_PROGRAMS =
bench_programs =

include common/Makefile.inc
include bin/Makefile.inc
include libtrace/Makefile.inc
include libinfo/Makefile.inc
include libperfevents/Makefile.inc
include libslices/Makefile.inc
include pkgconfig/Makefile.inc
include packaging/Makefile.inc
include docs/Makefile.inc
include tests/Makefile.inc
