check_PROGRAMS += tests/hidden/hiding
tests_hidden_hiding_CFLAGS = $(CASE_FLAGS)
# A plan knows a module by its build ID. Lazy binding would leave copies of registers on the stack.
tests_hidden_hiding_LDFLAGS = -Wl,--build-id,-z,now
tests_hidden_hiding_LDADD = tests/programs/libsupport.la
tests_hidden_hiding_SOURCES = \
	tests/hidden/cases/encodings.c \
	tests/hidden/cases/holders.c \
	tests/hidden/cases/integers.c \
	tests/hidden/cases/leaks.c \
	tests/hidden/cases/requests.c \
	tests/hidden/cases/trials.c \
	tests/hidden/cases/uses.c \
	tests/hidden/records.c \
	tests/hidden/records.h

HIDDEN_TESTS = \
	tests/hidden/sparing.test \
	tests/hidden/trial.test \
	tests/hidden/contained.test \
	tests/hidden/evidence.test \
	tests/hidden/planned.test \
	tests/hidden/plans.test \
	tests/hidden/runtimes.test
TESTS += $(HIDDEN_TESTS)
EXTRA_DIST += $(HIDDEN_TESTS) \
	tests/hidden/.clang-tidy \
	tests/hidden/hidden.sh \
	tests/hidden/plugins/host.c \
	tests/hidden/plugins/plugin.c \
	tests/hidden/scripts/addresses.py \
	tests/hidden/scripts/addresses.rb \
	tests/hidden/scripts/file_types.py
