TESTS += tests/glibc/versions.test
EXTRA_DIST += tests/glibc/.clang-tidy tests/glibc/run tests/glibc/versions.c tests/glibc/versions.test

# Outside `make check`, since it downloads packages and builds everything again for each glibc.
.PHONY: glibc
glibc: all
	@$(AM_TESTS_ENVIRONMENT) MAKE='$(MAKE)' bash $(srcdir)/tests/glibc/run $(GLIBCS)
