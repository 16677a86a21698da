COLLECTOR_FILES += \
	src/policy/cautious.c \
	src/policy/choice.c \
	src/policy/confirm.c \
	src/policy/leak_check.c \
	src/policy/off.c \
	src/policy/policy.h \
	src/policy/reclaim.c
