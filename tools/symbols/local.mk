# Names, files and lines for the addresses in a record.
tools_gleaner_SOURCES += \
	tools/symbols/callee.c tools/symbols/callee.h \
	tools/symbols/debuginfo.c tools/symbols/debuginfo.h \
	tools/symbols/extents.c tools/symbols/extents.h \
	tools/symbols/symbols.c tools/symbols/symbols.h
