pkglib_LIBRARIES += libslices.a
pkginclude_HEADERS += include/profkit/slices.h
libslices_a_SOURCES = \
	libslices/arguments.c libslices/arguments.h \
	libslices/batch.c libslices/batch.h \
	libslices/copy.c libslices/copy.h \
	libslices/done.c libslices/done.h \
	libslices/find.c \
	libslices/folder.c libslices/folder.h \
	libslices/guard.c libslices/guard.h \
	libslices/gzip_sum.c libslices/gzip_sum.h \
	libslices/inspect.c libslices/inspect.h \
	libslices/join.c \
	libslices/join_all.c \
	libslices/members.c libslices/members.h \
	libslices/name.c libslices/name.h \
	libslices/problem.c libslices/problem.h \
	libslices/reader.c libslices/reader.h \
	libslices/report.c libslices/report.h \
	libslices/select.c \
	libslices/set.c libslices/set.h \
	libslices/spool.c libslices/spool.h \
	libslices/unpack.c libslices/unpack.h \
	libslices/unzip.c libslices/unzip.h \
	$(common_sources) $(common_archive_sources)

command_names += prof-join
profkit_SOURCES += bin/join.c bin/join_print.c bin/join_print.h
