COLLECTOR_FILES += \
	src/mark/candidate.h \
	src/mark/checksum.c src/mark/checksum.h \
	src/mark/encoded.c src/mark/encoded.h \
	src/mark/grey.c src/mark/grey.h \
	src/mark/mangled.c src/mark/mangled.h \
	src/mark/noise.c src/mark/noise.h \
	src/mark/scan.c src/mark/scan.h \
	src/mark/tracer.c src/mark/tracer.h
