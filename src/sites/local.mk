COLLECTOR_FILES += \
	src/sites/capture.c src/sites/capture.h \
	src/sites/debug_file.c src/sites/debug_file.h \
	src/sites/debug_frames.c src/sites/debug_frames.h \
	src/sites/depot.c src/sites/depot.h
