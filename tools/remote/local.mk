# Asking a running process, for ctl and doctor.
tools_gleaner_SOURCES += \
	tools/remote/dial.c tools/remote/dial.h \
	tools/remote/remote.c tools/remote/remote.h
