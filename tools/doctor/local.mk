# gleaner doctor.
tools_gleaner_SOURCES += \
	tools/doctor/doctor.c tools/doctor/doctor.h \
	tools/doctor/libgc.c tools/doctor/libgc.h \
	tools/doctor/machine.c tools/doctor/machine.h \
	tools/doctor/process.c tools/doctor/process.h \
	tools/doctor/row.h
