src_libcollector_la_SOURCES += \
	src/base/arena.c src/base/arena.h \
	src/base/bitmap.c src/base/bitmap.h \
	src/base/hash.h \
	src/base/map.c src/base/map.h \
	src/base/ranges.c src/base/ranges.h \
	src/base/report.c src/base/report.h
