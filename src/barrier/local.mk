COLLECTOR_FILES += \
	src/barrier/barrier.c src/barrier/barrier.h \
	src/barrier/facilities.c src/barrier/facilities.h \
	src/barrier/late.h \
	src/barrier/method.h \
	src/barrier/mprotect.c \
	src/barrier/tripwire.c src/barrier/tripwire.h \
	src/barrier/uffd.c
