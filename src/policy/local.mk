COLLECTOR_FILES += \
	src/policy/cautious.c \
	src/policy/choice.c \
	src/policy/confirm.c \
	src/policy/evidence.c src/policy/evidence.h \
	src/policy/leak_check.c \
	src/policy/losses.c src/policy/losses.h \
	src/policy/off.c \
	src/policy/plan.c src/policy/plan.h \
	src/policy/planned.c \
	src/policy/policy.h \
	src/policy/proven.c src/policy/proven.h \
	src/policy/reclaim.c \
	src/policy/trial.c src/policy/trial.h \
	src/policy/verdicts.c src/policy/verdicts.h
