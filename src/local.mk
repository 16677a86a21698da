include_HEADERS = src/gleaner.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = src/gleaner.pc

# The option table and its parser, which the library and the command share.
noinst_LTLIBRARIES += src/liboptions.la
src_liboptions_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
src_liboptions_la_SOURCES = src/base/text.c src/base/text.h src/options/options.c src/options/options.h

# Signal handlers and the marker call into libc, and so must never need the loader to bind a symbol.
# Cancellation unwinds through the wrappers.
LIBRARY_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables

# The library runs the command to report leaks.
COMMAND_CPPFLAGS = \
	-DBINDIR_FROM_LIBDIR="\"$$(realpath -ms --relative-to='$(libdir)' '$(bindir)')\""
LINT_CPPFLAGS += $(COMMAND_CPPFLAGS)
REPORTER_OBJECT = src/process/libcollector_la-reporter.lo
$(REPORTER_OBJECT): Makefile

# The collector, without the symbols that it interposes. tools/check-layers has the folders' order.
COLLECTOR_FILES =
include src/alloc/local.mk
include src/arch/local.mk
include src/barrier/local.mk
include src/base/local.mk
include src/binding/local.mk
include src/buffers/local.mk
include src/collector/local.mk
include src/containers/local.mk
include src/delivery/local.mk
include src/gc/local.mk
include src/glibc/local.mk
include src/heap/local.mk
include src/leaks/local.mk
include src/mark/local.mk
include src/options/local.mk
include src/os/local.mk
include src/output/local.mk
include src/policy/local.mk
include src/process/local.mk
include src/profile/local.mk
include src/roots/local.mk
include src/signals/local.mk
include src/sites/local.mk
include src/spans/local.mk
include src/start/local.mk
include src/syscalls/local.mk
include src/threads/local.mk
include src/unwind/local.mk

noinst_LTLIBRARIES += src/libcollector.la
src_libcollector_la_SOURCES = $(COLLECTOR_FILES)
src_libcollector_la_CFLAGS = $(LIBRARY_CFLAGS)
src_libcollector_la_CPPFLAGS = $(AM_CPPFLAGS) $(COMMAND_CPPFLAGS)
src_libcollector_la_LIBADD = src/liboptions.la

# What a tool needs in order to make calls and read /proc as the library does. The linker drops the
# functions that it does not use, and with them their need for the rest of the library.
KERNEL_ACCESS_FILES = src/arch/entry.S src/arch/spill.c src/os/bpf.c src/os/lines.c \
	src/os/pagemap.c src/os/proc.c src/os/sandbox.c src/os/syscall.c src/os/trials.c
