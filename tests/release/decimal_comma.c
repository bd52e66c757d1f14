/* SPDX-License-Identifier: MIT */
/* Linked into a program, this makes it a host that has chosen a decimal-comma locale. */
#include <locale.h>
#include <stdlib.h>

__attribute__((constructor)) static void choose_locale(void)
{
	if (!setlocale(LC_NUMERIC, "comma") || *localeconv()->decimal_point != ',')
		abort();
}
