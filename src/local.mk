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
src_libcollector_la_SOURCES = \
	src/os/bpf.c src/os/bpf.h src/os/decode.c src/os/decode.h src/os/entry.S src/os/entry.h \
	src/os/lock.c src/os/lock.h src/os/memory.c src/os/memory.h src/os/module.c \
	src/os/module.h src/os/peek.c src/os/peek.h src/os/proc.c src/os/proc.h src/os/sandbox.c \
	src/os/sandbox.h src/os/signal.c src/os/signal.h src/os/socket.c src/os/socket.h \
	src/os/spill.c src/os/spill.h src/os/symbols.c src/os/symbols.h src/os/syscall.c \
	src/os/syscall.h src/os/task.c src/os/task.h src/os/unwinder.c src/os/unwinder.h \
	src/os/userfault.c src/os/userfault.h src/os/wipe.S src/os/wipe.h \
	src/base/arena.c src/base/arena.h src/base/bitmap.c src/base/bitmap.h src/base/hash.h \
	src/base/map.c src/base/map.h src/base/ranges.c src/base/ranges.h src/base/report.c \
	src/base/report.h \
	src/heap/cache.c src/heap/cache.h src/heap/classes.c src/heap/classes.h src/heap/foreign.c \
	src/heap/foreign.h src/heap/heap.c src/heap/heap.h src/heap/large.c src/heap/large.h \
	src/heap/marks.c src/heap/marks.h src/heap/spans.c src/heap/spans.h src/heap/sweep.c \
	src/heap/sweep.h src/heap/units.c src/heap/units.h \
	src/world/actions.c src/world/actions.h src/world/delivery.c src/world/delivery.h \
	src/world/handler.c src/world/handler.h src/world/handshake.c src/world/handshake.h \
	src/world/held.c src/world/held.h src/world/mappings.c src/world/mappings.h \
	src/world/masks.c src/world/masks.h src/world/region.c src/world/region.h \
	src/world/restart.c src/world/restart.h src/world/rings.c src/world/rings.h \
	src/world/roots.c src/world/roots.h src/world/stacks.c src/world/stacks.h \
	src/world/thread.c src/world/thread.h src/world/watch.c src/world/watch.h \
	src/world/world.h \
	src/barrier/barrier.c src/barrier/barrier.h src/barrier/method.h src/barrier/mprotect.c \
	src/barrier/mprotect.h src/barrier/outputs.c src/barrier/outputs.h src/barrier/uffd.c \
	src/mark/grey.c src/mark/grey.h src/mark/scan.c src/mark/scan.h src/mark/tracer.c \
	src/mark/tracer.h \
	src/leak/capture.c src/leak/capture.h src/leak/depot.c src/leak/depot.h \
	src/leak/findings.c src/leak/findings.h src/leak/graph.c src/leak/graph.h \
	src/leak/ledger.c src/leak/ledger.h src/leak/lost.c src/leak/lost.h src/leak/quarantine.c \
	src/leak/quarantine.h src/leak/record.c src/leak/record.h src/leak/suspects.c \
	src/leak/suspects.h \
	src/cycle/collector.c src/cycle/collector.h src/cycle/crew.c src/cycle/crew.h \
	src/cycle/cycle.c src/cycle/cycle.h src/cycle/dirty.c src/cycle/dirty.h src/cycle/errand.c \
	src/cycle/errand.h src/cycle/facilities.c src/cycle/facilities.h \
	src/cycle/holds.c src/cycle/holds.h src/cycle/pacer.c \
	src/cycle/pacer.h src/cycle/stats.c src/cycle/stats.h src/cycle/throttle.c \
	src/cycle/throttle.h src/cycle/tracked.c src/cycle/tracked.h src/cycle/verify.c \
	src/cycle/verify.h \
	src/runtime/allocate.c src/runtime/allocate.h src/runtime/calls.c src/runtime/calls.h \
	src/runtime/calls_clone.c src/runtime/calls_events.c src/runtime/calls_memory.c \
	src/runtime/calls_messages.c src/runtime/calls_requests.c src/runtime/confinement.c \
	src/runtime/confinement.h src/runtime/control.c src/runtime/control.h \
	src/runtime/environment.c src/runtime/environment.h src/runtime/fork.c src/runtime/fork.h \
	src/runtime/leaks.c src/runtime/leaks.h src/runtime/output.c src/runtime/output.h \
	src/runtime/reporter.c src/runtime/reporter.h src/runtime/signals.c src/runtime/signals.h \
	src/runtime/startup.c src/runtime/startup.h src/runtime/strangers.c \
	src/runtime/strangers.h src/runtime/stray.c src/runtime/stray.h src/runtime/tracking.c \
	src/runtime/tracking.h
