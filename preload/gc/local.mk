# libgc.so.1: the whole of libgleaner.so built again, with libgc's interface beside malloc's. It lies
# where the loader does not look, so that only `gleaner run --gc` puts it in place of the real one.
GC_PRELOAD_FILES = \
	preload/gc/allocation.c \
	preload/gc/collection.c \
	preload/gc/debugging.c \
	preload/gc/enter.h \
	preload/gc/finalization.c \
	preload/gc/marking.c \
	preload/gc/refused.c \
	preload/gc/settings.c \
	preload/gc/statistics.c \
	preload/gc/threads.c

GC_CPPFLAGS = $(AM_CPPFLAGS) $(COMMAND_CPPFLAGS) -DGLEANER_SERVES_LIBGC
GC_LDFLAGS = -version-info 1 -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete -Wl,-Bsymbolic-functions \
	-Wl,--version-script=$(srcdir)/preload/exports.map

if HAVE_LIBGC
gclibdir = $(pkglibdir)
gclib_LTLIBRARIES = preload/gc/libgc.la
check_LTLIBRARIES += src/gc/libguests.la preload/gc/checking/libgc.la
endif

preload_gc_libgc_la_SOURCES = $(COLLECTOR_FILES) $(GC_FILES) $(PRELOAD_FILES) $(GC_PRELOAD_FILES)
preload_gc_libgc_la_CFLAGS = $(libgleaner_la_CFLAGS)
preload_gc_libgc_la_CPPFLAGS = $(GC_CPPFLAGS)
preload_gc_libgc_la_LDFLAGS = $(GC_LDFLAGS)
preload_gc_libgc_la_LIBADD = src/liboptions.la
preload_gc_libgc_la_SHORTNAME = libgc
EXTRA_preload_gc_libgc_la_DEPENDENCIES = preload/exports.map

# Its checking build, whose collector the unit tests link too.
src_gc_libguests_la_SOURCES = $(COLLECTOR_FILES) $(GC_FILES)
src_gc_libguests_la_CFLAGS = $(LIBRARY_CFLAGS)
src_gc_libguests_la_CPPFLAGS = $(GC_CPPFLAGS) -DGLEANER_CHECKING
src_gc_libguests_la_LIBADD = src/liboptions.la

preload_gc_checking_libgc_la_SOURCES = $(PRELOAD_FILES) $(GC_PRELOAD_FILES)
preload_gc_checking_libgc_la_CFLAGS = $(libgleaner_la_CFLAGS)
preload_gc_checking_libgc_la_CPPFLAGS = $(src_gc_libguests_la_CPPFLAGS)
preload_gc_checking_libgc_la_LDFLAGS = $(GC_LDFLAGS) -rpath $(abs_builddir)/preload/gc/checking
preload_gc_checking_libgc_la_LIBADD = src/gc/libguests.la
preload_gc_checking_libgc_la_SHORTNAME = libgc_checking
