pkglib_LIBRARIES += libperfevents.a
pkginclude_HEADERS += include/profkit/perfevents.h
libperfevents_a_SOURCES = \
	libperfevents/bounds.h \
	libperfevents/check.c \
	libperfevents/classic.c libperfevents/classic.h \
	libperfevents/convert.c \
	libperfevents/counters.c libperfevents/counters.h \
	libperfevents/csv.c libperfevents/csv.h \
	libperfevents/current.c libperfevents/current.h \
	libperfevents/defects.c libperfevents/defects.h \
	libperfevents/diff.c \
	libperfevents/encoding.c libperfevents/encoding.h \
	libperfevents/index.c libperfevents/index.h \
	libperfevents/job.c libperfevents/job.h \
	libperfevents/latency.c libperfevents/latency.h \
	libperfevents/layout.c libperfevents/layout.h \
	libperfevents/mapfile.c libperfevents/mapfile.h \
	libperfevents/model.c libperfevents/model.h \
	libperfevents/offcore.c libperfevents/offcore.h \
	libperfevents/overlay.c libperfevents/overlay.h \
	libperfevents/pool.c libperfevents/pool.h \
	libperfevents/read.c libperfevents/read.h \
	libperfevents/record.c libperfevents/record.h \
	libperfevents/report.c libperfevents/report.h \
	libperfevents/search.c \
	libperfevents/settings.c libperfevents/settings.h \
	libperfevents/source.c libperfevents/source.h \
	libperfevents/stage.c libperfevents/stage.h \
	libperfevents/topics.c libperfevents/topics.h \
	libperfevents/traits.c libperfevents/traits.h \
	libperfevents/tree.c \
	libperfevents/units.c libperfevents/units.h \
	libperfevents/words.c libperfevents/words.h \
	$(common_sources) $(common_json_sources) $(common_thread_sources)

command_names += prof-events
profkit_SOURCES += \
	bin/events.c bin/events.h \
	bin/events_convert.c bin/events_lookup.c bin/events_report.c

dist_doc_DATA += NOTICE
