# Each library's fragment adds its command's sources and its name.
bin_PROGRAMS = profkit
profkit_SOURCES = \
	bin/cli.c bin/cli.h \
	bin/commands.h bin/main.c \
	bin/print.c bin/print.h \
	bin/progress_bar.c bin/progress_bar.h \
	$(common_sources) $(common_json_sources)
profkit_LDADD = $(pkglib_LIBRARIES) $(JSON_C_LIBS) $(LIBARCHIVE_LIBS) $(ZLIB_LIBS) $(ISAL_LIBS)
profkit_DEPENDENCIES = $(pkglib_LIBRARIES)

# The links also stand in the build tree, so that the commands run from there.
all-local: profkit$(EXEEXT)
	@for name in $(command_names); do \
		test -h $$name || $(LN_S) profkit$(EXEEXT) $$name || exit; \
	done
CLEANFILES += $(command_names)

# Relative links survive a moved tree. Their names follow --program-prefix, as the program's does.
install-exec-hook:
	program=`echo profkit | $(SED) '$(transform)'`$(EXEEXT); \
	for name in $(command_names); do \
		link="$(DESTDIR)$(bindir)/`echo $$name | $(SED) '$(transform)'`"; \
		rm -f "$$link" && $(LN_S) "$$program" "$$link" || exit; \
	done

uninstall-hook:
	for name in $(command_names); do \
		rm -f "$(DESTDIR)$(bindir)/`echo $$name | $(SED) '$(transform)'`" || exit; \
	done
