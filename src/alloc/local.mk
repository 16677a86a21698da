COLLECTOR_FILES += \
	src/alloc/allocate.c src/alloc/allocate.h \
	src/alloc/outsiders.c src/alloc/outsiders.h \
	src/alloc/perturb.c src/alloc/perturb.h \
	src/alloc/room.c src/alloc/room.h
