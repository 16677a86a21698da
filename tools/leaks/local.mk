# gleaner leaks.
tools_gleaner_SOURCES += \
	tools/leaks/hunt.c tools/leaks/hunt.h \
	tools/leaks/leaks.c tools/leaks/leaks.h \
	tools/leaks/memcheck_log.c tools/leaks/memcheck_log.h \
	tools/leaks/valgrind.c tools/leaks/valgrind.h

# The name under which the command takes Valgrind's options.
noinst_DATA = tools/gleaner-valgrind
CLEANFILES += tools/gleaner-valgrind
tools/gleaner-valgrind: | tools/gleaner$(EXEEXT)
	$(AM_V_GEN)ln -sf gleaner $@
