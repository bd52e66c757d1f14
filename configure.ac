AC_PREREQ([2.69])
# include/profkit/base.h states the version too, and a test compares the two.
AC_INIT([profkit], [1.2.0])
AC_CONFIG_SRCDIR([include/profkit/base.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_TOOL([STRIP], [strip], [strip])
AC_PROG_LN_S
AC_PROG_AWK
AC_PROG_SED

PK_WARNINGS
PK_DEPENDENCIES
PK_TEST_TOOLS

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
