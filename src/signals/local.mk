COLLECTOR_FILES += \
	src/signals/actions.c src/signals/actions.h \
	src/signals/alternate.c src/signals/alternate.h \
	src/signals/masks.c src/signals/masks.h \
	src/signals/withheld.c src/signals/withheld.h
