COLLECTOR_FILES += \
	src/arch/call.h \
	src/arch/context.c src/arch/context.h \
	src/arch/cpu.c src/arch/cpu.h \
	src/arch/decode.c src/arch/decode.h \
	src/arch/entry.S src/arch/entry.h \
	src/arch/machine.h \
	src/arch/peek.c src/arch/peek.h \
	src/arch/registers.h \
	src/arch/scaled.h \
	src/arch/spill.c src/arch/spill.h \
	src/arch/switch.S src/arch/switch.h \
	src/arch/wipe.S src/arch/wipe.h
