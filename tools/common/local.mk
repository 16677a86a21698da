# What all subcommands share: options, messages, strings, input and output.
# The fuzzers build these files too.
COMMON_FILES = \
	tools/common/arguments.c tools/common/arguments.h \
	tools/common/command.h \
	tools/common/destination.c tools/common/destination.h \
	tools/common/exhaustion.c tools/common/exhaustion.h \
	tools/common/input.c tools/common/input.h \
	tools/common/message.c tools/common/message.h \
	tools/common/processes.c tools/common/processes.h \
	tools/common/settings.c tools/common/settings.h \
	tools/common/stylesheet.c tools/common/stylesheet.h \
	tools/common/words.c tools/common/words.h
tools_gleaner_SOURCES += $(COMMON_FILES)
