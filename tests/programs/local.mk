# Without -fno-builtin the compiler would drop or fold the very calls that are under test.
CASE_FLAGS = $(AM_CFLAGS) -pthread -fno-builtin

check_LTLIBRARIES += tests/programs/libsupport.la
tests_programs_libsupport_la_CFLAGS = $(CASE_FLAGS)
tests_programs_libsupport_la_SOURCES = \
	tests/programs/support/case.c tests/programs/support/case.h \
	tests/programs/support/filter.c tests/programs/support/filter.h \
	tests/programs/support/leak.c tests/programs/support/leak.h \
	tests/programs/support/parcel.c tests/programs/support/parcel.h \
	tests/programs/support/system.c tests/programs/support/system.h

# Libtool makes a shared object only when it is given an -rpath.
check_LTLIBRARIES += tests/programs/plugin.la
tests_programs_plugin_la_SOURCES = tests/programs/plugin.c tests/programs/plugin.h
tests_programs_plugin_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

check_PROGRAMS += tests/programs/deny tests/programs/probe
tests_programs_deny_LDADD = tests/programs/libsupport.la

check_PROGRAMS += tests/programs/leaking
tests_programs_leaking_CFLAGS = $(CASE_FLAGS)
# Binding a symbol lazily takes more than the smallest alternate stack has.
tests_programs_leaking_LDFLAGS = -Wl,-z,now
tests_programs_leaking_LDADD = tests/programs/libsupport.la
tests_programs_leaking_SOURCES = \
	tests/programs/cases/calls.c \
	tests/programs/cases/cancellation.c \
	tests/programs/cases/children.c \
	tests/programs/cases/credentials.c \
	tests/programs/cases/epoll.c \
	tests/programs/cases/faults.c \
	tests/programs/cases/footprint.c \
	tests/programs/cases/forks.c \
	tests/programs/cases/handlers.c \
	tests/programs/cases/jumps.c \
	tests/programs/cases/kernel.c \
	tests/programs/cases/libraries.c \
	tests/programs/cases/limits.c \
	tests/programs/cases/mappings.c \
	tests/programs/cases/masks.c \
	tests/programs/cases/mutation.c \
	tests/programs/cases/neighbours.c \
	tests/programs/cases/notices.c \
	tests/programs/cases/origins.c \
	tests/programs/cases/outputs.c \
	tests/programs/cases/peers.c \
	tests/programs/cases/process.c \
	tests/programs/cases/roots.c \
	tests/programs/cases/signals.c \
	tests/programs/cases/stacks.c \
	tests/programs/cases/threads.c \
	tests/programs/cases/waits.c

check_PROGRAMS += tests/programs/malloc-family
tests_programs_malloc_family_CFLAGS = $(CASE_FLAGS)
tests_programs_malloc_family_LDADD = tests/programs/libsupport.la
tests_programs_malloc_family_SOURCES = \
	tests/programs/family/alignment.c \
	tests/programs/family/allocation.c \
	tests/programs/family/exhaustion.c \
	tests/programs/family/tuning.c

check_PROGRAMS += tests/programs/legacy-bugs
tests_programs_legacy_bugs_CFLAGS = $(CASE_FLAGS)
tests_programs_legacy_bugs_LDADD = tests/programs/libsupport.la
tests_programs_legacy_bugs_SOURCES = \
	tests/programs/bugs/bad_free.c \
	tests/programs/bugs/deferred.c

check_PROGRAMS += tests/programs/confined-cases
tests_programs_confined_cases_CFLAGS = $(CASE_FLAGS)
tests_programs_confined_cases_LDADD = tests/programs/libsupport.la
tests_programs_confined_cases_SOURCES = \
	tests/programs/confined/asynchronous.c \
	tests/programs/confined/scarcity.c \
	tests/programs/confined/seccomp.c \
	tests/programs/confined/work.c \
	tests/programs/confined/work.h \
	tests/programs/confined/writes.c

check_PROGRAMS += tests/programs/memory-cases
tests_programs_memory_cases_CFLAGS = $(CASE_FLAGS)
tests_programs_memory_cases_LDADD = tests/programs/libsupport.la
tests_programs_memory_cases_SOURCES = \
	tests/programs/memory/accounting.c \
	tests/programs/memory/closes.c \
	tests/programs/memory/holes.c \
	tests/programs/memory/latecomers.c \
	tests/programs/memory/noise.c \
	tests/programs/memory/served.c \
	tests/programs/memory/shapes.c \
	tests/programs/memory/sleepers.c \
	tests/programs/memory/upsets.c \
	tests/programs/memory/userfault.h

PROGRAM_TESTS = \
	tests/programs/checking.test \
	tests/programs/default.test \
	tests/programs/proven.test \
	tests/programs/uffd.test \
	tests/programs/none.test \
	tests/programs/company.test \
	tests/programs/memory.test \
	tests/programs/seccomp.test \
	tests/programs/trials.test \
	tests/programs/writes.test \
	tests/programs/scarcity.test \
	tests/programs/family.test \
	tests/programs/bugs.test \
	tests/programs/options.test \
	tests/programs/linking.test
TESTS += $(PROGRAM_TESTS)
EXTRA_DIST += $(PROGRAM_TESTS) \
	tests/programs/cases.sh \
	tests/programs/confined.sh \
	tests/programs/exports.txt \
	tests/programs/linked/early.c \
	tests/programs/linked/neighbour.c \
	tests/programs/linked/neighbour.h \
	tests/programs/linked/own_malloc.c \
	tests/programs/linked/secure.c \
	tests/programs/preload.sh \
	tests/programs/untried.pl

.PHONY: cases
cases: all tests/programs/leaking$(EXEEXT) tests/programs/probe$(EXEEXT) tests/programs/plugin.la
	@$(AM_TESTS_ENVIRONMENT) for set in default proven none; do \
	    bash $(srcdir)/tests/programs/$$set.test '*' || exit; \
	done
