COLLECTOR_FILES += \
	src/buffers/data.c src/buffers/data.h \
	src/buffers/look.c src/buffers/look.h \
	src/buffers/outputs.c src/buffers/outputs.h \
	src/buffers/shape.h
