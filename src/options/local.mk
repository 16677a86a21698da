COLLECTOR_FILES += \
	src/options/current.c src/options/current.h \
	src/options/environment.c src/options/environment.h
