COLLECTOR_FILES += \
	src/start/malloc.c src/start/malloc.h \
	src/start/rival.c src/start/rival.h \
	src/start/stand_ins.c src/start/stand_ins.h \
	src/start/startup.c src/start/startup.h
