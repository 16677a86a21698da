# These build their own programs, since the compiler's flags are part of what they test.
LEAK_TESTS = \
	tests/leaks/optimised.test \
	tests/leaks/unoptimised.test
TESTS += $(LEAK_TESTS)
EXTRA_DIST += $(LEAK_TESTS) \
	tests/leaks/cases/basics.c \
	tests/leaks/cases/blocks.c \
	tests/leaks/cases/case.c \
	tests/leaks/cases/case.h \
	tests/leaks/cases/endings.c \
	tests/leaks/cases/objects.cc \
	tests/leaks/cases/shapes.c \
	tests/leaks/cases/stacks.c \
	tests/leaks/cases/threads.c \
	tests/leaks/leaks.sh \
	tests/leaks/linked.c \
	tests/leaks/plugin.c \
	tests/leaks/verdicts.jq
