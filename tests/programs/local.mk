# Without -fno-builtin the compiler would drop or fold the very calls that are under test.
CASE_FLAGS = $(AM_CFLAGS) -pthread -fno-builtin

check_LTLIBRARIES += tests/programs/libsupport.la
tests_programs_libsupport_la_CFLAGS = $(CASE_FLAGS)
tests_programs_libsupport_la_SOURCES = \
	tests/programs/support/case.c tests/programs/support/case.h \
	tests/programs/support/leak.c tests/programs/support/leak.h \
	tests/programs/support/parcel.c tests/programs/support/parcel.h \
	tests/programs/support/system.c tests/programs/support/system.h

# Libtool makes a shared object only when it is given an -rpath.
check_LTLIBRARIES += tests/programs/plugin.la
tests_programs_plugin_la_SOURCES = tests/programs/plugin.c tests/programs/plugin.h
tests_programs_plugin_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

check_PROGRAMS += tests/programs/probe

check_PROGRAMS += tests/programs/leaking
tests_programs_leaking_CFLAGS = $(CASE_FLAGS)
tests_programs_leaking_LDADD = tests/programs/libsupport.la
tests_programs_leaking_SOURCES = \
	tests/programs/cases/calls.c \
	tests/programs/cases/mutation.c \
	tests/programs/cases/process.c \
	tests/programs/cases/roots.c \
	tests/programs/cases/signals.c

PROGRAM_TESTS = \
	tests/programs/verify.test \
	tests/programs/default.test \
	tests/programs/uffd.test \
	tests/programs/none.test
TESTS += $(PROGRAM_TESTS)
EXTRA_DIST += $(PROGRAM_TESTS) tests/programs/cases.sh tests/programs/preload.sh
