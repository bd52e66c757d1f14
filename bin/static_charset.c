/* SPDX-License-Identifier: MIT */
/*
 * A static program runs on systems that have no C.UTF-8 locale, or one of another C library.
 * libarchive would then refuse a zip whose names are not ASCII. It learns the encoding from
 * nl_langinfo(), so the linker's --wrap sends that call here.
 */
#include <langinfo.h>

const char *real_nl_langinfo(nl_item item) __asm__("__real_nl_langinfo");
const char *utf8_nl_langinfo(nl_item item) __asm__("__wrap_nl_langinfo");

const char *utf8_nl_langinfo(nl_item item)
{
	return item == CODESET ? "UTF-8" : real_nl_langinfo(item);
}
