include_HEADERS = src/gleaner.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = src/gleaner.pc

# The option table and its parser, which the library and the command share.
noinst_LTLIBRARIES += src/liboptions.la
src_liboptions_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
src_liboptions_la_SOURCES = src/base/text.c src/base/text.h src/runtime/options.c src/runtime/options.h

# Signal handlers and the marker call into libc, and so must never need the loader to bind a symbol.
# Cancellation unwinds through the wrappers.
LIBRARY_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables

# The library runs the command to report leaks.
COMMAND_CPPFLAGS = \
	-DBINDIR_FROM_LIBDIR="\"$$(realpath -ms --relative-to='$(libdir)' '$(bindir)')\""
LINT_CPPFLAGS += $(COMMAND_CPPFLAGS)
REPORTER_OBJECT = src/runtime/libcollector_la-reporter.lo
$(REPORTER_OBJECT): Makefile

# The collector, without the symbols that it interposes. A folder uses only those before it.
noinst_LTLIBRARIES += src/libcollector.la
src_libcollector_la_CFLAGS = $(LIBRARY_CFLAGS)
src_libcollector_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMMAND_CPPFLAGS)
src_libcollector_la_LIBADD = src/liboptions.la
src_libcollector_la_SOURCES =
include src/os/local.mk
include src/base/local.mk
include src/heap/local.mk
include src/syscalls/local.mk
include src/world/local.mk
include src/barrier/local.mk
include src/mark/local.mk
include src/leak/local.mk
include src/cycle/local.mk
include src/runtime/local.mk
