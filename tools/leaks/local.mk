# gleaner leaks.
tools_gleaner_SOURCES += \
	tools/leaks/leaks.c tools/leaks/leaks.h \
	tools/leaks/listener.c tools/leaks/listener.h \
	tools/leaks/roster.c tools/leaks/roster.h \
	tools/leaks/supervisor.c tools/leaks/supervisor.h
