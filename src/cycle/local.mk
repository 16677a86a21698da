src_libcollector_la_SOURCES += \
	src/cycle/collector.c src/cycle/collector.h \
	src/cycle/crew.c src/cycle/crew.h \
	src/cycle/cycle.c src/cycle/cycle.h \
	src/cycle/dirty.c src/cycle/dirty.h \
	src/cycle/errand.c src/cycle/errand.h \
	src/cycle/facilities.c src/cycle/facilities.h \
	src/cycle/holds.c src/cycle/holds.h \
	src/cycle/pacer.c src/cycle/pacer.h \
	src/cycle/stats.c src/cycle/stats.h \
	src/cycle/throttle.c src/cycle/throttle.h \
	src/cycle/tracked.c src/cycle/tracked.h \
	src/cycle/verify.c src/cycle/verify.h
