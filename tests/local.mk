# Every test speaks TAP: the executables, and the bash scripts that end in .test or .sh.
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .test .sh
LOG_DRIVER = $(TAP_DRIVER)
TEST_LOG_DRIVER = $(TAP_DRIVER)
TEST_LOG_COMPILER = bash
SH_LOG_DRIVER = $(TAP_DRIVER)
SH_LOG_COMPILER = bash

AM_TESTS_ENVIRONMENT = \
	export abs_top_srcdir='$(abs_top_srcdir)' abs_top_builddir='$(abs_top_builddir)'; \
	export GLEANER_LIBRARY="$${GLEANER_LIBRARY-$(abs_top_builddir)/.libs/libgleaner.so}"; \
	export GLEANER_LIBGC="$${GLEANER_LIBGC-$(abs_top_builddir)/preload/gc/.libs/libgc.so.1}"; \
	export GLEANER='$(abs_top_builddir)/tools/gleaner';

EXTRA_DIST += tests/tap.sh tests/packages.txt tests/leaks/.clang-tidy tests/programs/.clang-tidy \
	tests/workloads/.clang-tidy

include tests/programs/local.mk
include tests/workloads/local.mk
