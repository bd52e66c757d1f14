# The pages about the whole toolkit. Each library's fragment lists its own.
dist_doc_DATA += README.md docs/architecture.md docs/embedding.md docs/performance.md \
	docs/python.md docs/upgrading.md

# The installed manual is docs/ with all its folders, so the links within it stay true.
manual_folders = examples images man samples
EXTRA_DIST += docs/examples docs/images docs/samples/healthy docs/samples/slow-loader
find_manual = cd $(top_srcdir)/docs && find $(manual_folders) -depth ! -name '*~'

# The README and the licences join the pages there, so links between the two levels change. The
# examples run the installed commands, on a copy of the installed samples.
samples_hint = To try the examples, copy the folder samples from beside this page to where you work.
install-data-hook:
	($(find_manual) -type f) | while read -r file; do \
		$(MKDIR_P) "$(DESTDIR)$(docdir)/$${file%/*}" && \
		$(INSTALL_DATA) "$(top_srcdir)/docs/$$file" "$(DESTDIR)$(docdir)/$$file" || exit; \
	done
	renames=; for name in $(command_names); do \
		renames="$$renames s/^(\\$$ )?$$name /\\1`echo $$name | $(renamed)` /;"; \
	done; \
	for page in $(dist_doc_DATA); do \
		page="$(DESTDIR)$(docdir)/$${page##*/}"; \
		if grep -q docs/samples "$$page"; then \
			$(SED) -i '1s/$$/\n\n$(samples_hint)/' "$$page" || exit; \
		fi; \
		$(SED) -i -E -e '/^export PATH=.*build/d' -e '/docs\/samples/s|build/||g' \
			-e 's#\]\((docs|\.\.)/#](#g' -e 's#docs/(man|samples)/#\1/#g' \
			-e "$$renames" "$$page" || exit; \
	done

uninstall-manual:
	($(find_manual)) | while read -r file; do \
		file="$(DESTDIR)$(docdir)/$$file"; \
		if test -d "$$file"; then rmdir "$$file" 2>/dev/null || :; \
		else rm -f "$$file" || exit; fi; \
	done
.PHONY: uninstall-manual
