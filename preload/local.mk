lib_LTLIBRARIES += libgleaner.la
libgleaner_la_CFLAGS = $(LIBRARY_CFLAGS) -fno-builtin-malloc -fno-builtin-realloc
libgleaner_la_LDFLAGS = -avoid-version -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/preload/exports.map
EXTRA_libgleaner_la_DEPENDENCIES = preload/exports.map
EXTRA_DIST += preload/exports.map
libgleaner_la_LIBADD = src/libcollector.la
libgleaner_la_SOURCES = $(PRELOAD_FILES)

PRELOAD_FILES = \
	preload/api.c \
	preload/calls.c \
	preload/cancellation.c \
	preload/descriptors.c \
	preload/exec.c \
	preload/fortified.c \
	preload/forward.c \
	preload/glib.c \
	preload/interpose.c preload/interpose.h \
	preload/jumps.c \
	preload/life.c \
	preload/loader.c \
	preload/malloc.c \
	preload/memory.c \
	preload/messages.c \
	preload/old_signals.c \
	preload/old_timers.c \
	preload/private_libc.c \
	preload/process.c preload/process.h \
	preload/sanitizer.c \
	preload/signals.c \
	preload/threads.c \
	src/arch/exports/passing.S src/arch/exports/passing.h \
	src/arch/exports/twice.S src/arch/exports/twice.h

# The checking build, which makes the assertions. It is for the tests, and is not installed.
check_LTLIBRARIES += libgleaner-checking.la
libgleaner_checking_la_SOURCES = $(COLLECTOR_FILES) $(PRELOAD_FILES)
libgleaner_checking_la_CFLAGS = $(libgleaner_la_CFLAGS)
libgleaner_checking_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMMAND_CPPFLAGS) -DGLEANER_CHECKING
libgleaner_checking_la_LDFLAGS = $(libgleaner_la_LDFLAGS) -rpath $(abs_builddir)
libgleaner_checking_la_LIBADD = src/liboptions.la
libgleaner_checking_la_SHORTNAME = checking
