# gleaner ctl.
tools_gleaner_SOURCES += \
	tools/ctl/ctl.c tools/ctl/ctl.h \
	tools/ctl/metrics.c tools/ctl/metrics.h \
	tools/ctl/requests.c tools/ctl/requests.h
