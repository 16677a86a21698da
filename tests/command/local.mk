COMMAND_TESTS = \
	tests/command/allocators.test \
	tests/command/doctor-machine.test \
	tests/command/doctor-program.test \
	tests/command/install.test \
	tests/command/libgc.test \
	tests/command/options.test \
	tests/command/quickstart.test \
	tests/command/run.test \
	tests/command/usage.test
TESTS += $(COMMAND_TESTS)
EXTRA_DIST += $(COMMAND_TESTS) tests/command/command.sh tests/command/collected.c \
	tests/command/allocators/.clang-tidy \
	tests/command/allocators/chained.c \
	tests/command/allocators/deep.c \
	tests/command/allocators/deep.h \
	tests/command/allocators/deep_dependency.c \
	tests/command/allocators/deep_host.c \
	tests/command/allocators/extensions.c \
	tests/command/allocators/lose.h \
	tests/command/allocators/operators.cc \
	tests/command/allocators/plain.c \
	tests/command/allocators/pool.c \
	tests/command/allocators/pool.h \
	tests/command/allocators/replacement.cc \
	tests/command/allocators/resolver.c \
	tests/command/allocators/slices.c \
	tests/command/allocators/wrapper.c
