# Runs a process tree and receives its records, for gleaner leaks and gleaner trial.
tools_gleaner_SOURCES += \
	tools/supervision/listener.c tools/supervision/listener.h \
	tools/supervision/roster.c tools/supervision/roster.h \
	tools/supervision/supervisor.c tools/supervision/supervisor.h
