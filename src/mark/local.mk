src_libcollector_la_SOURCES += \
	src/mark/grey.c src/mark/grey.h \
	src/mark/scan.c src/mark/scan.h \
	src/mark/tracer.c src/mark/tracer.h
