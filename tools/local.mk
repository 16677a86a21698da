noinst_PROGRAMS += tools/demo/leaky

EXTRA_DIST += .ci/run .clang-format .clang-tidy tools/install-packages tools/lint tools/quickstart

.PHONY: lint
lint:
	@$(top_srcdir)/tools/lint $(DEFS) $(AM_CPPFLAGS) $(LINT_CPPFLAGS) $(CPPFLAGS)
