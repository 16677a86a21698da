# gleaner compare.
tools_gleaner_SOURCES += \
	tools/compare/charts.c tools/compare/charts.h \
	tools/compare/collection.c tools/compare/collection.h \
	tools/compare/compare.c tools/compare/compare.h \
	tools/compare/comparison.h \
	tools/compare/contender.c tools/compare/contender.h \
	tools/compare/figures.c tools/compare/figures.h \
	tools/compare/formats.h \
	tools/compare/histogram.c tools/compare/histogram.h \
	tools/compare/html.c \
	tools/compare/json.c \
	tools/compare/meter.c tools/compare/meter.h \
	tools/compare/notes.c tools/compare/notes.h \
	tools/compare/progress.c tools/compare/progress.h \
	tools/compare/roll.c tools/compare/roll.h \
	tools/compare/rounds.c \
	tools/compare/scratch.c tools/compare/scratch.h \
	tools/compare/service.c tools/compare/service.h \
	tools/compare/sheet.c tools/compare/sheet.h \
	tools/compare/streams.c tools/compare/streams.h \
	tools/compare/summary.c \
	tools/compare/table.c \
	tools/compare/tree.c tools/compare/tree.h \
	tools/compare/watcher.c tools/compare/watcher.h
