# Each archive lists the groups that it uses, so that it needs no dependency beyond its own.
common_sources = \
	common/buf.c common/buf.h \
	common/csv.c common/csv.h \
	common/digits.h \
	common/dir.c common/dir.h \
	common/error.c common/error.h \
	common/io.c common/io.h \
	common/names.c common/names.h \
	common/options.c common/options.h \
	common/output.c common/output.h \
	common/output_set.c common/output_set.h \
	common/printable.c common/printable.h \
	common/span.h \
	common/spool.c common/spool.h \
	common/text.c common/text.h \
	common/shared.h common/version.c
common_json_sources = common/json.c common/json.h
common_archive_sources = common/archive.c common/archive.h common/gzip.c common/gzip.h \
	common/inflate.c common/inflate.h
common_thread_sources = common/cpu_quota.c common/cpu_quota.h common/parallel.c common/parallel.h
