COMMAND_TESTS = \
	tests/command/doctor-machine.test \
	tests/command/doctor-program.test \
	tests/command/install.test \
	tests/command/options.test \
	tests/command/quickstart.test \
	tests/command/run.test \
	tests/command/usage.test
TESTS += $(COMMAND_TESTS)
EXTRA_DIST += $(COMMAND_TESTS) tests/command/command.sh
