COLLECTOR_FILES += \
	src/base/bitmap.c src/base/bitmap.h \
	src/base/compiler.h \
	src/base/control_name.h \
	src/base/hash.h \
	src/base/range.h
