COLLECTOR_FILES += \
	src/unwind/cfi.c src/unwind/cfi.h \
	src/unwind/cfi_program.c src/unwind/cfi_program.h \
	src/unwind/expression.c src/unwind/expression.h \
	src/unwind/image.c src/unwind/image.h \
	src/unwind/inflate.c src/unwind/inflate.h \
	src/unwind/reader.c src/unwind/reader.h \
	src/unwind/symbols.c src/unwind/symbols.h \
	src/unwind/unwinder.c src/unwind/unwinder.h
