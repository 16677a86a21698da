# The options and the last steps of every subcommand that shows a leak report.
tools_gleaner_SOURCES += \
	tools/review/review.c tools/review/review.h
