# gleaner report.
tools_gleaner_SOURCES += \
	tools/report/report.c tools/report/report.h
