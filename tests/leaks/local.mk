# These build their own programs, since the compiler's flags are part of what they test.
LEAK_TESTS = \
	tests/leaks/cautious.test \
	tests/leaks/harmless.test \
	tests/leaks/optimised.test \
	tests/leaks/unoptimised.test \
	tests/leaks/preloaded.test \
	tests/leaks/running.test \
	tests/leaks/stock.test
TESTS += $(LEAK_TESTS)
EXTRA_DIST += $(LEAK_TESTS) \
	tests/leaks/cases/basics.c \
	tests/leaks/cases/blocks.c \
	tests/leaks/cases/case.c \
	tests/leaks/cases/case.h \
	tests/leaks/cases/endings.c \
	tests/leaks/cases/objects.cc \
	tests/leaks/cases/sanitizer.c \
	tests/leaks/cases/shapes.c \
	tests/leaks/cases/stacks.c \
	tests/leaks/cases/threads.c \
	tests/leaks/guests/cramped.c \
	tests/leaks/guests/depth.c \
	tests/leaks/guests/own_libc.c \
	tests/leaks/guests/own_libunwind.c \
	tests/leaks/guests/untabled.c \
	tests/leaks/hooks.c \
	tests/leaks/leaks.sh \
	tests/leaks/linked.c \
	tests/leaks/plugin.c \
	tests/leaks/service.c \
	tests/leaks/verdicts.jq
