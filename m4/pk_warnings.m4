# PK_WARNINGS sets WARN_CFLAGS. Warnings are errors only on request, so that a newer compiler
# never stops a vendor's build.
AC_DEFUN([PK_WARNINGS], [
WARN_CFLAGS="-Wall -Wextra"
AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [use strict compiler warnings and make them errors])])
AS_IF([test "x$enable_werror" = xyes], [
	WARN_CFLAGS="$WARN_CFLAGS -Werror -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2"
	WARN_CFLAGS="$WARN_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla"
	WARN_CFLAGS="$WARN_CFLAGS -Wwrite-strings -Wpointer-arith"
])
AC_SUBST([WARN_CFLAGS])
])
