src_libcollector_la_SOURCES += \
	src/world/actions.c src/world/actions.h \
	src/world/delivery.c src/world/delivery.h \
	src/world/handler.c src/world/handler.h \
	src/world/handshake.c src/world/handshake.h \
	src/world/held.c src/world/held.h \
	src/world/mappings.c src/world/mappings.h \
	src/world/masks.c src/world/masks.h \
	src/world/region.c src/world/region.h \
	src/world/restart.c src/world/restart.h \
	src/world/rings.c src/world/rings.h \
	src/world/roots.c src/world/roots.h \
	src/world/stacks.c src/world/stacks.h \
	src/world/thread.c src/world/thread.h \
	src/world/watch.c src/world/watch.h \
	src/world/world.h
