libtrace_a_SOURCES += \
	libtrace/analysis/compare/changes.c \
	libtrace/analysis/compare/compare.h \
	libtrace/analysis/compare/comparison.c \
	libtrace/analysis/compare/differences.c \
	libtrace/analysis/compare/stored.c
dist_doc_DATA += docs/comparing.md
command_tests += tests/commands/test_merge_baseline.py
EXTRA_DIST += tests/support/training.py tests/trace/stored/summary-1.1.json \
	tests/trace/stored/summary-1.2.json
benchmarks += tests/bench/bench_baseline.py
