# gleaner run.
tools_gleaner_SOURCES += \
	tools/run/run.c tools/run/run.h
