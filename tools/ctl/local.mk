# gleaner ctl.
tools_gleaner_SOURCES += \
	tools/ctl/ctl.c tools/ctl/ctl.h
