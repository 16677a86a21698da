check_PROGRAMS += tests/compare/holder

COMPARE_TESTS = \
	tests/compare/bench.test \
	tests/compare/boehm.test \
	tests/compare/endings.test \
	tests/compare/figures.test \
	tests/compare/libgc.test \
	tests/compare/servers.test \
	tests/compare/usage.test
TESTS += $(COMPARE_TESTS)
EXTRA_DIST += $(COMPARE_TESTS) tests/compare/compare.sh
