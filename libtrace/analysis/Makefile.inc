libtrace_a_SOURCES += \
	libtrace/analysis/advice.c \
	libtrace/analysis/command.c libtrace/analysis/command.h \
	libtrace/analysis/doubts.c \
	libtrace/analysis/each_kernel.c libtrace/analysis/each_kernel.h \
	libtrace/analysis/event_sizes.c \
	libtrace/analysis/findings.c libtrace/analysis/findings.h \
	libtrace/analysis/getters.c \
	libtrace/analysis/making.h \
	libtrace/analysis/phrases.c libtrace/analysis/phrases.h \
	libtrace/analysis/rankings.c \
	libtrace/analysis/shared_losses.c \
	libtrace/analysis/step_figures.c \
	libtrace/analysis/sum_up.c libtrace/analysis/sum_up.h \
	libtrace/analysis/summary.h \
	libtrace/analysis/table.c libtrace/analysis/table.h \
	libtrace/analysis/verdict.c \
	libtrace/analysis/work_table.c
libtrace_a_SOURCES += \
	libtrace/analysis/usage/budget.c libtrace/analysis/usage/budget.h \
	libtrace/analysis/usage/collective_sums.c \
	libtrace/analysis/usage/device_usage.c \
	libtrace/analysis/usage/gaps.c \
	libtrace/analysis/usage/host_cursor.c \
	libtrace/analysis/usage/host_usage.c \
	libtrace/analysis/usage/memory_usage.c \
	libtrace/analysis/usage/sums.c libtrace/analysis/usage/sums.h \
	libtrace/analysis/usage/trace_steps.c \
	libtrace/analysis/usage/usage.c libtrace/analysis/usage/usage.h

command_tests += tests/commands/test_merge_budget.py
