# gleaner leaks.
tools_gleaner_SOURCES += \
	tools/leaks/leaks.c tools/leaks/leaks.h
