COLLECTOR_FILES += \
	src/binding/binding.c src/binding/binding.h
