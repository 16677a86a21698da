COLLECTOR_FILES += \
	src/sites/build.c src/sites/build.h \
	src/sites/capture.c src/sites/capture.h \
	src/sites/debug_file.c src/sites/debug_file.h \
	src/sites/debug_frames.c src/sites/debug_frames.h \
	src/sites/depot.c src/sites/depot.h \
	src/sites/site.c src/sites/site.h
