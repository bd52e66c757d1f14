# PK_DEPENDENCIES finds the libraries that profkit links with. It runs no test program, so it
# works for a cross-build.
AC_DEFUN([PK_DEPENDENCIES], [
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([JSON_C], [json-c >= 0.15])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive >= 3.3])

AC_ARG_ENABLE([static-program],
	[AS_HELP_STRING([--enable-static-program], [link the program with no shared library])])
PK_ISAL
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

# PK_PROGRAM_LIBS sets PROGRAM_LIBS, the end of the program's link command.
AC_DEFUN([PK_PROGRAM_LIBS], [
AS_IF([test "x$enable_static_program" = xyes], [
	PROGRAM_LIBS="-static `$PKG_CONFIG --static --libs json-c libarchive zlib $ISAL_MODULE`"
	PK_LINKS([-Wl,--gc-sections $PROGRAM_LIBS], [archive_read_support_format_zip], [],
		[AC_MSG_ERROR([a static program needs the .a file of each of: $PROGRAM_LIBS])])
], [
	PROGRAM_LIBS="$JSON_C_LIBS $LIBARCHIVE_LIBS $ZLIB_LIBS $ISAL_LIBS"
])
AC_SUBST([PROGRAM_LIBS])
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
