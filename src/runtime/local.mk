src_libcollector_la_SOURCES += \
	src/runtime/allocate.c src/runtime/allocate.h \
	src/runtime/binding.c src/runtime/binding.h \
	src/runtime/calls.c src/runtime/calls.h \
	src/runtime/calls_clone.c \
	src/runtime/calls_events.c \
	src/runtime/calls_limits.c \
	src/runtime/calls_memory.c \
	src/runtime/calls_requests.c \
	src/runtime/calls_signals.c \
	src/runtime/calls_userfault.c \
	src/runtime/confinement.c src/runtime/confinement.h \
	src/runtime/control.c src/runtime/control.h \
	src/runtime/environment.c src/runtime/environment.h \
	src/runtime/fork.c src/runtime/fork.h \
	src/runtime/leaks.c src/runtime/leaks.h \
	src/runtime/messages.c src/runtime/messages.h \
	src/runtime/output.c src/runtime/output.h \
	src/runtime/reporter.c src/runtime/reporter.h \
	src/runtime/rival.c src/runtime/rival.h \
	src/runtime/stand_ins.c src/runtime/stand_ins.h \
	src/runtime/startup.c src/runtime/startup.h \
	src/runtime/strangers.c src/runtime/strangers.h \
	src/runtime/stray.c src/runtime/stray.h \
	src/runtime/tracking.c src/runtime/tracking.h
