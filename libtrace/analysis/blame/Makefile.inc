libtrace_a_SOURCES += \
	libtrace/analysis/blame/absent.c \
	libtrace/analysis/blame/blame_jobs.c libtrace/analysis/blame/blame.h \
	libtrace/analysis/blame/blame_words.c \
	libtrace/analysis/blame/charges.c \
	libtrace/analysis/blame/contrast.c libtrace/analysis/blame/contrast.h \
	libtrace/analysis/blame/culprits.c \
	libtrace/analysis/blame/explain.h \
	libtrace/analysis/blame/gains.c \
	libtrace/analysis/blame/graph.h \
	libtrace/analysis/blame/meetings.c \
	libtrace/analysis/blame/own_time.c \
	libtrace/analysis/blame/peer_times.c \
	libtrace/analysis/blame/reasons.c \
	libtrace/analysis/blame/replay.c \
	libtrace/analysis/blame/rounds.c \
	libtrace/analysis/blame/samples.c libtrace/analysis/blame/samples.h \
	libtrace/analysis/blame/slow_ranks.c \
	libtrace/analysis/blame/stalls.c \
	libtrace/analysis/blame/track_walk.c libtrace/analysis/blame/track_walk.h \
	libtrace/analysis/blame/unlisted_calls.c

dist_doc_DATA += docs/blame.md
benchmarks += tests/bench/bench_blame.py
EXTRA_DIST += tests/support/scripted_job.py tests/trace/recorded
command_tests += tests/commands/test_merge_blame.py
