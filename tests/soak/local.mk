check_PROGRAMS += tests/soak/soak
tests_soak_soak_CFLAGS = $(CASE_FLAGS)
tests_soak_soak_LDADD = tests/programs/libsupport.la
tests_soak_soak_SOURCES = \
	tests/soak/churn.c \
	tests/soak/footprint.c tests/soak/footprint.h \
	tests/soak/forest.c tests/soak/forest.h \
	tests/soak/signals.c \
	tests/soak/soak.c \
	tests/soak/transfers.c \
	tests/soak/worker.h

TESTS += tests/soak/soak.test
EXTRA_DIST += tests/soak/.clang-tidy tests/soak/soak.test

.PHONY: soak
soak: all tests/soak/soak$(EXEEXT)
	@$(AM_TESTS_ENVIRONMENT) SOAK_SECONDS=$${SOAK_SECONDS:-600} bash $(srcdir)/tests/soak/soak.test
