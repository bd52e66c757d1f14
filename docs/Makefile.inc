# The pages about the whole toolkit. Each library's fragment lists its own.
dist_doc_DATA += README.md docs/architecture.md docs/embedding.md docs/performance.md \
	docs/upgrading.md

# The installed manual is docs/ with all its folders, so the links within it stay true.
manual_folders = examples images man samples
EXTRA_DIST += docs/examples docs/images
find_manual = cd $(top_srcdir)/docs && find $(manual_folders) -depth ! -name '*~'

# The README and the licences join the pages there, so only links between the two levels change.
install-data-hook:
	($(find_manual) -type f) | while read -r file; do \
		$(MKDIR_P) "$(DESTDIR)$(docdir)/$${file%/*}" && \
		$(INSTALL_DATA) "$(top_srcdir)/docs/$$file" "$(DESTDIR)$(docdir)/$$file" || exit; \
	done
	for page in $(dist_doc_DATA); do \
		$(SED) -i -e 's|](docs/|](|g' -e 's|](\.\./|](|g' \
			"$(DESTDIR)$(docdir)/$${page##*/}" || exit; \
	done

uninstall-manual:
	($(find_manual)) | while read -r file; do \
		file="$(DESTDIR)$(docdir)/$$file"; \
		if test -d "$$file"; then rmdir "$$file" 2>/dev/null || :; \
		else rm -f "$$file" || exit; fi; \
	done
.PHONY: uninstall-manual
