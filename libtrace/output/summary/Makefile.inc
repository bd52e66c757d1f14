include libtrace/analysis/compare/Makefile.inc
libtrace_a_SOURCES += \
	libtrace/output/summary/chart_bars.c libtrace/output/summary/chart_heat.c \
	libtrace/output/summary/chart_memory.c \
	libtrace/output/summary/chart_rows.c libtrace/output/summary/charts.h \
	libtrace/output/summary/html.c libtrace/output/summary/html.h \
	libtrace/output/summary/page.c libtrace/output/summary/page.h \
	libtrace/output/summary/printer.c libtrace/output/summary/printer.h \
	libtrace/output/summary/summary_json.c \
	libtrace/output/summary/summary_text.c \
	libtrace/output/summary/table_writers.c libtrace/output/summary/table_writers.h \
	libtrace/output/summary/terminal.c libtrace/output/summary/terminal.h \
	libtrace/output/summary/wording.c libtrace/output/summary/wording.h
command_tests += tests/commands/test_merge_answer.py
