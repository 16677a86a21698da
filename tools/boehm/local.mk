# For `gleaner compare`: Boehm's collector as a malloc, and the probe for its own programs.
if HAVE_LIBGC
pkglib_LTLIBRARIES += tools/boehm/gleaner-boehm.la tools/boehm/gleaner-probe.la
endif
tools_boehm_gleaner_boehm_la_SOURCES = \
	tools/boehm/libgc.h tools/boehm/malloc.c tools/boehm/pauses.c tools/boehm/pauses.h \
	tools/boehm/registry.c tools/boehm/registry.h tools/boehm/roots.c tools/boehm/roots.h \
	tools/boehm/members.c tools/boehm/members.h tools/boehm/signals.c tools/boehm/log.h \
	$(KERNEL_ACCESS_FILES)
tools_boehm_gleaner_boehm_la_CFLAGS = $(LIBRARY_CFLAGS) -fno-builtin -ffunction-sections
tools_boehm_gleaner_boehm_la_LDFLAGS = -module -avoid-version -Wl,-z,now -Wl,-z,defs \
	-Wl,--gc-sections
tools_boehm_gleaner_boehm_la_LIBADD = -lgc

tools_boehm_gleaner_probe_la_SOURCES = \
	tools/boehm/libgc.h tools/boehm/log.h tools/boehm/pauses.c tools/boehm/pauses.h \
	tools/boehm/probe.c
tools_boehm_gleaner_probe_la_CFLAGS = $(LIBRARY_CFLAGS)
tools_boehm_gleaner_probe_la_LDFLAGS = -module -avoid-version -Wl,-z,now -Wl,-z,defs
