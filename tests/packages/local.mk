PACKAGE_TESTS = \
	tests/packages/configure.test \
	tests/packages/deb.test \
	tests/packages/layers.test \
	tests/packages/manual.test
TESTS += $(PACKAGE_TESTS)
EXTRA_DIST += $(PACKAGE_TESTS)
