# The static program is a second build, since it may have to do without a library that this one
# uses. It starts from a copy of the source: configure refuses a tree that is configured in place.
STATIC_CONFIGURE_FLAGS =
static:
	$(MKDIR_P) static-build
	$(MAKE) $(AM_MAKEFLAGS) distdir distdir=static-build/source
	options=`./config.status --config` && cd static-build && \
		eval source/configure --quiet --with-sqlite "$$options" --enable-static-program \
			'$(STATIC_CONFIGURE_FLAGS)'
	$(MAKE) $(AM_MAKEFLAGS) -C static-build
	$(MAKE) $(AM_MAKEFLAGS) -C static-build static-notice
	$(STRIP) -o profkit-static static-build/profkit$(EXEEXT)
	cp static-build/static-notice profkit-static.NOTICE

# Asks the linker which archives it takes code from.
static-notice: profkit$(EXEEXT) LICENSE NOTICE packaging/notice
	$(AM_V_GEN)$(CCLD) $(AM_CFLAGS) $(CFLAGS) $(profkit_LDFLAGS) $(LDFLAGS) -Wl,-Map,$@.map \
		-o $@.tmp $(profkit_OBJECTS) $(profkit_LDADD) $(LIBS) && rm $@.tmp && \
	$(SHELL) $(top_srcdir)/packaging/notice $(top_srcdir) $@.map >$@.tmp && \
	rm $@.map && mv $@.tmp $@

# Without isolation, pip takes the setuptools that is installed and downloads nothing.
PIP_WHEEL_FLAGS = --no-build-isolation
wheel: static
	rm -f profkit-*.whl
	rm -f static-build/source/NOTICE && cp profkit-static.NOTICE static-build/source/NOTICE
	PROFKIT_STATIC_PROGRAM='$(abs_builddir)/profkit-static' \
		$(PYTHON) -m pip wheel --quiet --no-deps $(PIP_WHEEL_FLAGS) ./static-build/source
	@echo "Made" profkit-*.whl

# They need nothing of this build but the wheel and the static program.
wheel_tests = tests/release/test_static.py tests/release/test_wheel.py
check-wheel: wheel
	PK_CC='$(CC)' PK_CONFIGURE="`static-build/config.status --config`" \
		$(MAKE) $(AM_MAKEFLAGS) check-TESTS check_PROGRAMS= TESTS='$(wheel_tests)' \
		TEST_SUITE_LOG=wheel-suite.log

clean-local: clean-static
clean-static:
	rm -rf static-build
.PHONY: check-wheel clean-static static wheel

CLEANFILES += profkit-static profkit-static.NOTICE static-notice profkit-*.whl wheel-suite.log \
	$(wheel_tests:.py=.log) $(wheel_tests:.py=.trs)
EXTRA_DIST += $(wheel_tests) packaging/notice packaging/static-isal pyproject.toml setup.py \
	python/profkit/__init__.py python/profkit/__main__.py python/profkit/_program.py \
	python/profkit/py.typed
