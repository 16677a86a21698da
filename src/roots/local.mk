COLLECTOR_FILES += \
	src/roots/dormant.c src/roots/dormant.h \
	src/roots/entrusted.c src/roots/entrusted.h \
	src/roots/evictable.c src/roots/evictable.h \
	src/roots/mappings.c src/roots/mappings.h \
	src/roots/notes.c src/roots/notes.h \
	src/roots/registers.c src/roots/registers.h \
	src/roots/rings.c src/roots/rings.h \
	src/roots/roots.c src/roots/roots.h \
	src/roots/served.c src/roots/served.h \
	src/roots/stacks.c src/roots/stacks.h \
	src/roots/watch.c src/roots/watch.h
