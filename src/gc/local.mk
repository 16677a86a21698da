# Only libgc.so.1 has these.
GC_FILES = \
	src/gc/abi.h \
	src/gc/blocks.c src/gc/blocks.h \
	src/gc/colours.h \
	src/gc/declared.c src/gc/declared.h \
	src/gc/finalizers.c src/gc/finalizers.h \
	src/gc/finalizing.c src/gc/finalizing.h \
	src/gc/host.c src/gc/host.h \
	src/gc/layouts.c src/gc/layouts.h \
	src/gc/life.c src/gc/life.h \
	src/gc/links.c src/gc/links.h \
	src/gc/locks.c src/gc/locks.h \
	src/gc/pace.c src/gc/pace.h \
	src/gc/pressure.c src/gc/pressure.h \
	src/gc/procedures.c src/gc/procedures.h \
	src/gc/registry.c src/gc/registry.h \
	src/gc/settings.c src/gc/settings.h
