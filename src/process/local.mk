COLLECTOR_FILES += \
	src/process/adjustments.c src/process/adjustments.h \
	src/process/checks.c src/process/checks.h \
	src/process/control.c src/process/control.h \
	src/process/ending.c src/process/ending.h \
	src/process/events.c src/process/events.h \
	src/process/fork.c src/process/fork.h \
	src/process/hooks.c src/process/hooks.h \
	src/process/profiles.c src/process/profiles.h \
	src/process/reporter.c src/process/reporter.h \
	src/process/rounds.c src/process/rounds.h \
	src/process/statistics.c src/process/statistics.h
