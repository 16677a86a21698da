COLLECTOR_FILES += \
	src/collector/announce.c src/collector/announce.h \
	src/collector/collector.c src/collector/collector.h \
	src/collector/confinement.c src/collector/confinement.h \
	src/collector/crew.c src/collector/crew.h \
	src/collector/cycle.c src/collector/cycle.h \
	src/collector/dirty.c src/collector/dirty.h \
	src/collector/errand.c src/collector/errand.h \
	src/collector/gate.c src/collector/gate.h \
	src/collector/marker.c src/collector/marker.h \
	src/collector/output.c src/collector/output.h \
	src/collector/pacer.c src/collector/pacer.h \
	src/collector/runner.c src/collector/runner.h \
	src/collector/stats.c src/collector/stats.h \
	src/collector/throttle.c src/collector/throttle.h \
	src/collector/tracked.c src/collector/tracked.h \
	src/collector/verify.c src/collector/verify.h
