check_PROGRAMS += tests/running/daemon tests/running/grows
tests_running_daemon_CFLAGS = $(AM_CFLAGS) -g
tests_running_grows_CFLAGS = $(AM_CFLAGS) -g -pthread

check_LTLIBRARIES += tests/running/plugin.la
tests_running_plugin_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

RUNNING_TESTS = \
	tests/running/control.test \
	tests/running/limits.test \
	tests/running/outputs.test \
	tests/running/profiles.test
TESTS += $(RUNNING_TESTS)
EXTRA_DIST += $(RUNNING_TESTS) tests/running/.clang-tidy tests/running/expected.tsv \
	tests/running/profile-1.json tests/running/profile-1.txt tests/running/running.sh
