COLLECTOR_FILES += \
	src/heap/ceded.c src/heap/ceded.h \
	src/heap/classes.c src/heap/classes.h \
	src/heap/heap.c src/heap/heap.h \
	src/heap/marks.c src/heap/marks.h \
	src/heap/realms.h \
	src/heap/sightings.c src/heap/sightings.h \
	src/heap/tables.c src/heap/tables.h
