COLLECTOR_FILES += \
	src/base/bitmap.c src/base/bitmap.h \
	src/base/compiler.h \
	src/base/hash.h \
	src/base/range.h
