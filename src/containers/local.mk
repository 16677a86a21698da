COLLECTOR_FILES += \
	src/containers/arena.c src/containers/arena.h \
	src/containers/catalogue.c src/containers/catalogue.h \
	src/containers/map.c src/containers/map.h \
	src/containers/ranges.c src/containers/ranges.h
