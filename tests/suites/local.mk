EXTRA_DIST += \
	tests/suites/blas.sh \
	tests/suites/gdk-pixbuf.sh \
	tests/suites/glib.sh \
	tests/suites/graphene.sh \
	tests/suites/installed-tests.bash \
	tests/suites/isolate \
	tests/suites/python.sh \
	tests/suites/run \
	tests/suites/stress-ng.sh

# SUITES chooses some: make suites SUITES='glib stress-ng/sig*'
.PHONY: suites
suites: all
	@$(AM_TESTS_ENVIRONMENT) set -f; bash $(srcdir)/tests/suites/run $(SUITES)
