# Each library's fragment adds its command's sources and its name.
bin_PROGRAMS = profkit
profkit_SOURCES = \
	bin/cli.c bin/cli.h \
	bin/commands.h bin/main.c \
	bin/hints.c bin/hints.h \
	bin/print.c bin/print.h \
	bin/progress_bar.c bin/progress_bar.h \
	$(common_sources) $(common_json_sources)
if STATIC_PROGRAM
profkit_SOURCES += bin/sqlite_modules.c bin/static_charset.c
profkit_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=nl_langinfo
endif
profkit_LDADD = $(pkglib_LIBRARIES) $(PROGRAM_LIBS)
profkit_DEPENDENCIES = $(pkglib_LIBRARIES)

# The links also stand in the build tree, so that the commands run from there.
all-local: profkit$(EXEEXT)
	@for name in $(command_names); do \
		test -h $$name || $(LN_S) profkit$(EXEEXT) $$name || exit; \
	done
CLEANFILES += $(command_names)

completiondir = $(datadir)/bash-completion/completions
EXTRA_DIST += completion/profkit.bash

# Installed names follow --program-prefix, as the program's does.
renamed = $(SED) '$(transform)'

# Relative links survive a moved tree.
install-exec-hook:
	program=`echo profkit | $(renamed)`$(EXEEXT); \
	for name in $(command_names); do \
		link="$(DESTDIR)$(bindir)/`echo $$name | $(renamed)`"; \
		rm -f "$$link" && $(LN_S) "$$program" "$$link" || exit; \
	done

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(completiondir)"
	for name in profkit $(command_names); do \
		$(INSTALL_DATA) $(top_srcdir)/completion/profkit.bash \
			"$(DESTDIR)$(completiondir)/`echo $$name | $(renamed)`" || exit; \
	done

uninstall-local: uninstall-archive-links uninstall-manual
	for name in profkit $(command_names); do \
		name=`echo $$name | $(renamed)`; \
		rm -f "$(DESTDIR)$(bindir)/$$name" "$(DESTDIR)$(completiondir)/$$name" || exit; \
	done

# Folders that are profkit's alone go too.
uninstall-hook:
	for folder in "$(pkglibdir)" "$(pkgincludedir)" "$(cmakedir)" "$(docdir)"; do \
		rmdir "$(DESTDIR)$$folder" 2>/dev/null || :; \
	done
