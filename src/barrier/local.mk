src_libcollector_la_SOURCES += \
	src/barrier/barrier.c src/barrier/barrier.h \
	src/barrier/method.h \
	src/barrier/mprotect.c src/barrier/mprotect.h \
	src/barrier/outputs.c src/barrier/outputs.h \
	src/barrier/uffd.c
