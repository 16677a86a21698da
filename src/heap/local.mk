src_libcollector_la_SOURCES += \
	src/heap/cache.c src/heap/cache.h \
	src/heap/classes.c src/heap/classes.h \
	src/heap/foreign.c src/heap/foreign.h \
	src/heap/heap.c src/heap/heap.h \
	src/heap/holes.c src/heap/holes.h \
	src/heap/large.c src/heap/large.h \
	src/heap/marks.c src/heap/marks.h \
	src/heap/sightings.c src/heap/sightings.h \
	src/heap/spans.c src/heap/spans.h \
	src/heap/sweep.c src/heap/sweep.h \
	src/heap/tables.c src/heap/tables.h \
	src/heap/units.c src/heap/units.h
