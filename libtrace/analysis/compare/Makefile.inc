libtrace_a_SOURCES += \
	libtrace/analysis/compare/changes.c \
	libtrace/analysis/compare/compare.h \
	libtrace/analysis/compare/comparison.c \
	libtrace/analysis/compare/differences.c \
	libtrace/analysis/compare/stored.c
