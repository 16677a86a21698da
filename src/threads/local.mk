COLLECTOR_FILES += \
	src/threads/aside.c src/threads/aside.h \
	src/threads/faults.c src/threads/faults.h \
	src/threads/handshake.c src/threads/handshake.h \
	src/threads/region.c src/threads/region.h \
	src/threads/scribe.c src/threads/scribe.h \
	src/threads/sharers.c src/threads/sharers.h \
	src/threads/thread.c src/threads/thread.h \
	src/threads/trap.c src/threads/trap.h \
	src/threads/witness.c src/threads/witness.h \
	src/threads/worker.c src/threads/worker.h
