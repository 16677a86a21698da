COLLECTOR_FILES += \
	src/delivery/delivery.c src/delivery/delivery.h \
	src/delivery/handler.c src/delivery/handler.h \
	src/delivery/restart.c src/delivery/restart.h
