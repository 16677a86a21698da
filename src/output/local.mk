COLLECTOR_FILES += \
	src/output/log.c src/output/log.h \
	src/output/outlet.c src/output/outlet.h
