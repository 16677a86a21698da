COLLECTOR_FILES += \
	src/os/assert.c src/os/assert.h \
	src/os/borrowing.c src/os/borrowing.h \
	src/os/bpf.c src/os/bpf.h \
	src/os/cgroup.c src/os/cgroup.h \
	src/os/clock.c src/os/clock.h \
	src/os/flavour.h \
	src/os/lines.c src/os/lines.h \
	src/os/lock.c src/os/lock.h \
	src/os/memory.c src/os/memory.h \
	src/os/pagemap.c src/os/pagemap.h \
	src/os/proc.c src/os/proc.h \
	src/os/ranks.h \
	src/os/report.c src/os/report.h \
	src/os/sandbox.c src/os/sandbox.h \
	src/os/scout.c src/os/scout.h \
	src/os/signal.c src/os/signal.h \
	src/os/socket.c src/os/socket.h \
	src/os/syscall.c src/os/syscall.h \
	src/os/task.c src/os/task.h \
	src/os/trials.c src/os/trials.h \
	src/os/userfault.c src/os/userfault.h
