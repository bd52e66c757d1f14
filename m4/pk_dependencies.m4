# PK_DEPENDENCIES finds the libraries that profkit links with. It runs no test program, so it
# works for a cross-build.
AC_DEFUN([PK_DEPENDENCIES], [
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([JSON_C], [json-c >= 0.15])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive >= 3.3])

AC_ARG_WITH([isal], [AS_HELP_STRING([--without-isal], [use zlib alone, even if ISA-L is there])])
AS_IF([test "x$with_isal" != xno], [
	PKG_CHECK_MODULES([ISAL], [libisal >= 2.28],
		[AC_DEFINE([HAVE_ISAL], [1], [Define to do gzip with ISA-L.])
		 AC_SUBST([ISAL_MODULE], [libisal])],
		[AS_IF([test "x$with_isal" = xyes], [AC_MSG_ERROR([ISA-L was not found])],
		       [AC_MSG_NOTICE([no ISA-L: gzip will be several times slower])])])])
])

# PK_TEST_TOOLS finds what only "make check" and "make bench" need.
AC_DEFUN([PK_TEST_TOOLS], [
PKG_CHECK_MODULES([CUNIT], [cunit], [have_cunit=yes],
	[have_cunit=no; AC_MSG_WARN([no CUnit: "make check" will leave out the library tests])])
AM_CONDITIONAL([HAVE_CUNIT], [test "x$have_cunit" = xyes])
AC_CHECK_PROG([PYTHON], [python3], [python3])
AS_IF([test -z "$PYTHON"], [AC_MSG_WARN([no python3: "make check" will leave out the command tests])])
AM_CONDITIONAL([HAVE_PYTHON], [test -n "$PYTHON"])
AC_ARG_VAR([EMULATOR], [command that runs a cross-built program in "make check", such as qemu-aarch64])
])
