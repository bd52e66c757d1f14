libtrace_a_SOURCES += \
	libtrace/output/summary/chart_bars.c libtrace/output/summary/chart_heat.c \
	libtrace/output/summary/chart_rows.c libtrace/output/summary/charts.h \
	libtrace/output/summary/page.c libtrace/output/summary/page.h \
	libtrace/output/summary/printer.c libtrace/output/summary/printer.h \
	libtrace/output/summary/summary_json.c
