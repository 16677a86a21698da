COLLECTOR_FILES += \
	src/process/checks.c src/process/checks.h \
	src/process/control.c src/process/control.h \
	src/process/fork.c src/process/fork.h \
	src/process/reporter.c src/process/reporter.h \
	src/process/rounds.c src/process/rounds.h
