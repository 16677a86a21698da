COLLECTOR_FILES += \
	src/spans/blank.c src/spans/blank.h \
	src/spans/cache.c src/spans/cache.h \
	src/spans/holes.c src/spans/holes.h \
	src/spans/large.c src/spans/large.h \
	src/spans/small.c src/spans/small.h \
	src/spans/spans.c src/spans/spans.h \
	src/spans/sweep.c src/spans/sweep.h \
	src/spans/units.c src/spans/units.h
