check_PROGRAMS += examples/shuffle
examples_shuffle_LDADD = libgleaner.la
examples_shuffle_LDFLAGS = -no-install

TESTS += tests/api/api.test
EXTRA_DIST += tests/api/api.test tests/api/calls.cc
