COLLECTOR_FILES += \
	src/glibc/chunks.c src/glibc/chunks.h \
	src/glibc/descriptors.c src/glibc/descriptors.h \
	src/glibc/dynamic.c src/glibc/dynamic.h \
	src/glibc/mangling.h \
	src/glibc/module.c src/glibc/module.h \
	src/glibc/streams.h
