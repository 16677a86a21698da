# The options and the last steps of every subcommand that shows a leak report.
tools_gleaner_SOURCES += \
	tools/review/outputs.c tools/review/outputs.h \
	tools/review/review.c tools/review/review.h
