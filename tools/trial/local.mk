# gleaner trial.
tools_gleaner_SOURCES += \
	tools/trial/evidence.c tools/trial/evidence.h \
	tools/trial/json.c \
	tools/trial/plan.c tools/trial/plan.h \
	tools/trial/results.c tools/trial/results.h \
	tools/trial/text.c \
	tools/trial/trial.c tools/trial/trial.h \
	tools/trial/writers.h
