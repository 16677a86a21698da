src_libcollector_la_SOURCES += \
	src/syscalls/data.c src/syscalls/data.h \
	src/syscalls/look.c src/syscalls/look.h \
	src/syscalls/numbers.h \
	src/syscalls/table.c src/syscalls/table.h
