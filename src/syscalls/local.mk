COLLECTOR_FILES += \
	src/syscalls/asynchronous.c \
	src/syscalls/clone.c \
	src/syscalls/controls.c src/syscalls/controls.h \
	src/syscalls/descriptors.c \
	src/syscalls/events.c \
	src/syscalls/handlers.h \
	src/syscalls/limits.c \
	src/syscalls/memory.c \
	src/syscalls/messages.c src/syscalls/messages.h \
	src/syscalls/numbers.h \
	src/syscalls/privileges.c \
	src/syscalls/process.c \
	src/syscalls/request.c src/syscalls/request.h \
	src/syscalls/seccomp.c \
	src/syscalls/signals.c \
	src/syscalls/table.c src/syscalls/table.h \
	src/syscalls/userfault.c
