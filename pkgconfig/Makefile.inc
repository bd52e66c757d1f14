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

EXTRA_DIST += pkgconfig/profkit.pc.in
CLEANFILES += $(pkgconfig_DATA)
