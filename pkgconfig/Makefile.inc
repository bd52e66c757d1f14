# There are only archives, so each one's dependencies are public requirements.
pkgconfigdir = $(libdir)/pkgconfig

trace_description = Merge traces into one timeline for Perfetto
trace_requires = json-c libarchive zlib $(ISAL_MODULE) $(SQLITE_MODULE)
info_description = Ascend run information and clocks, and ROCm kernel dispatches
info_requires = json-c libarchive zlib $(ISAL_MODULE)
perfevents_description = Intel event JSON for Linux perf
perfevents_requires = json-c
slices_description = Verify and join log slices
slices_requires = libarchive zlib $(ISAL_MODULE)

pkgconfig_DATA = profkit-trace.pc profkit-info.pc profkit-perfevents.pc profkit-slices.pc
pc_name = $(@:profkit-%.pc=%)
$(pkgconfig_DATA): pkgconfig/profkit.pc.in Makefile
	$(AM_V_GEN)relative=`realpath -sm --relative-to='$(pkgconfigdir)' '$(includedir)'` && \
	$(SED) -e 's|@name[@]|$(pc_name)|' -e 's|@version[@]|$(VERSION)|' \
		-e 's|@description[@]|$($(pc_name)_description)|' \
		-e 's|@requires[@]|$($(pc_name)_requires)|' -e "s|@to_includedir[@]|$$relative|" \
		$(top_srcdir)/pkgconfig/profkit.pc.in >$@.tmp && mv $@.tmp $@

cmakedir = $(libdir)/cmake/profkit
cmake_DATA = profkitConfig.cmake profkitConfigVersion.cmake
cmake_templates = pkgconfig/profkitConfig.cmake.in pkgconfig/profkitConfigVersion.cmake.in
$(cmake_DATA): $(cmake_templates) Makefile
	$(AM_V_GEN)relative=`realpath -sm --relative-to='$(cmakedir)' '$(includedir)'` && \
	$(SED) -e 's|@version[@]|$(VERSION)|' -e "s|@to_includedir[@]|$$relative|" \
		-e 's|@trace_requires[@]|$(trace_requires)|' \
		-e 's|@info_requires[@]|$(info_requires)|' \
		-e 's|@perfevents_requires[@]|$(perfevents_requires)|' \
		-e 's|@slices_requires[@]|$(slices_requires)|' \
		$(top_srcdir)/pkgconfig/$@.in >$@.tmp && mv $@.tmp $@

# The .pc files use these names, since -ltrace takes the first libtrace in any -L folder.
install-exec-local:
	$(MKDIR_P) "$(DESTDIR)$(pkglibdir)"
	for archive in $(pkglib_LIBRARIES); do \
		link="$(DESTDIR)$(pkglibdir)/libprofkit-$${archive#lib}"; \
		rm -f "$$link" && $(LN_S) $$archive "$$link" || exit; \
	done
uninstall-archive-links:
	for archive in $(pkglib_LIBRARIES); do \
		rm -f "$(DESTDIR)$(pkglibdir)/libprofkit-$${archive#lib}" || exit; \
	done
.PHONY: uninstall-archive-links

EXTRA_DIST += pkgconfig/profkit.pc.in $(cmake_templates)
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA)
