TESTS += tests/trial/command.test
EXTRA_DIST += tests/trial/command.test tests/trial/mock.c
