src_libcollector_la_SOURCES += \
	src/leak/aside.c src/leak/aside.h \
	src/leak/capture.c src/leak/capture.h \
	src/leak/debug_file.c src/leak/debug_file.h \
	src/leak/debug_frames.c src/leak/debug_frames.h \
	src/leak/depot.c src/leak/depot.h \
	src/leak/findings.c src/leak/findings.h \
	src/leak/graph.c src/leak/graph.h \
	src/leak/inflate.c src/leak/inflate.h \
	src/leak/ledger.c src/leak/ledger.h \
	src/leak/lost.c src/leak/lost.h \
	src/leak/quarantine.c src/leak/quarantine.h \
	src/leak/record.c src/leak/record.h \
	src/leak/suspects.c src/leak/suspects.h
