ACLOCAL_AMFLAGS = -I build-aux/m4

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wundef -Wvla -Wformat=2 -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src
AM_CFLAGS = -std=gnu11 $(WARNINGS)

bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
TESTS =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md docs

# What `make lint` needs beyond AM_CPPFLAGS to parse every source file.
LINT_CPPFLAGS =

include src/local.mk
include preload/local.mk
include preload/gc/local.mk
include tools/local.mk
include tools/common/local.mk
include tools/launch/local.mk
include tools/findings/local.mk
include tools/symbols/local.mk
include tools/formats/local.mk
include tools/profiles/local.mk
include tools/review/local.mk
include tools/supervision/local.mk
include tools/remote/local.mk
include tools/run/local.mk
include tools/doctor/local.mk
include tools/leaks/local.mk
include tools/trial/local.mk
include tools/report/local.mk
include tools/ctl/local.mk
include tools/compare/local.mk
include tools/boehm/local.mk
include tools/bench/local.mk
include tools/package/local.mk
include tests/local.mk
include tests/unit/local.mk
include tests/api/local.mk
include tests/command/local.mk
include tests/compare/local.mk
include tests/gc/local.mk
include tests/glibc/local.mk
include tests/hidden/local.mk
include tests/leaks/local.mk
include tests/model/local.mk
include tests/packages/local.mk
include tests/real/local.mk
include tests/reports/local.mk
include tests/running/local.mk
include tests/trial/local.mk
include tests/fuzz/local.mk
include tests/soak/local.mk
include tests/suites/local.mk
