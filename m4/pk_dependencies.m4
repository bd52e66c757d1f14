# PK_DEPENDENCIES finds the libraries that profkit links with. It runs no test program, so it
# works for a cross-build.
AC_DEFUN([PK_DEPENDENCIES], [
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([JSON_C], [json-c >= 0.14])
PKG_CHECK_MODULES([ZLIB], [zlib >= 1.2.9])
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive >= 3.3])

AC_ARG_ENABLE([static-program],
	[AS_HELP_STRING([--enable-static-program], [link the program with no shared library])])
PK_ISAL
PK_SQLITE
PK_PROGRAM_LIBS
])

# PK_LINKS(LIBS, FUNCTION, IF-SO, IF-NOT)
AC_DEFUN([PK_LINKS], [
pk_saved_libs=$LIBS
LIBS="$1 $LIBS"
AC_LINK_IFELSE([AC_LANG_CALL([], [$2])], [pk_links=yes], [pk_links=no])
LIBS=$pk_saved_libs
AS_IF([test $pk_links = yes], [$3], [$4])
])

# PK_ISAL sets ISAL_MODULE, ISAL_CFLAGS and ISAL_LIBS, all empty if ISA-L is not to be used.
AC_DEFUN([PK_ISAL], [
AC_ARG_WITH([isal], [AS_HELP_STRING([--without-isal], [use zlib alone, even if ISA-L is there])])
have_isal=no
AS_IF([test "x$with_isal" != xno],
	[PKG_CHECK_MODULES([ISAL], [libisal >= 2.28], [have_isal=yes], [:])])
# Debian ships it only as a shared library.
AS_IF([test $have_isal = yes && test "x$enable_static_program" = xyes],
	[PK_LINKS([-static $ISAL_LIBS], [isal_deflate], [], [have_isal=no ISAL_LIBS=])])
AS_IF([test $have_isal = yes],
	[AC_DEFINE([HAVE_ISAL], [1], [Define to do gzip with ISA-L.])
	 AC_SUBST([ISAL_MODULE], [libisal])],
      [test "x$with_isal" = xyes], [AC_MSG_ERROR([no usable ISA-L was found])],
      [test "x$with_isal" != xno], [AC_MSG_WARN([no usable ISA-L: gzip will be slower])])
])

# PK_SQLITE sets SQLITE_MODULE, SQLITE_CFLAGS and SQLITE_LIBS, all empty if SQLite is not to be used.
AC_DEFUN([PK_SQLITE], [
AC_ARG_WITH([sqlite],
	[AS_HELP_STRING([--without-sqlite], [read no profiler's database, even if SQLite is there])])
have_sqlite=no
AS_IF([test "x$with_sqlite" != xno],
	[PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.31], [have_sqlite=yes], [:])])
AS_IF([test $have_sqlite = yes],
	[AC_DEFINE([HAVE_SQLITE], [1], [Define to read databases with SQLite.])
	 AC_SUBST([SQLITE_MODULE], [sqlite3])],
      [test "x$with_sqlite" = xyes], [AC_MSG_ERROR([no SQLite 3.31 or later was found])],
      [test "x$with_sqlite" != xno],
	[AC_MSG_WARN([no SQLite 3.31 or later: prof-merge will refuse profilers' databases])])
AM_CONDITIONAL([HAVE_SQLITE], [test $have_sqlite = yes])
])

# PK_PROGRAM_LIBS sets PROGRAM_LIBS, the end of the program's link command.
AC_DEFUN([PK_PROGRAM_LIBS], [
AS_IF([test "x$enable_static_program" = xyes], [
	PROGRAM_LIBS="-static `$PKG_CONFIG --static --libs json-c libarchive zlib $ISAL_MODULE \
		$SQLITE_MODULE`"
	PK_LINKS([-Wl,--gc-sections $PROGRAM_LIBS], [archive_read_support_format_zip], [],
		[AC_MSG_ERROR([a static program needs the .a file of each of: $PROGRAM_LIBS])])
], [
	PROGRAM_LIBS="$JSON_C_LIBS $LIBARCHIVE_LIBS $ZLIB_LIBS $ISAL_LIBS $SQLITE_LIBS"
])
AC_SUBST([PROGRAM_LIBS])
AM_CONDITIONAL([STATIC_PROGRAM], [test "x$enable_static_program" = xyes])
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
