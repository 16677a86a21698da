# Finding a program, judging whether preloading can work for it, starting it and reaping it.
tools_gleaner_SOURCES += \
	tools/launch/binary.c tools/launch/binary.h \
	tools/launch/child.c tools/launch/child.h \
	tools/launch/dependencies.c tools/launch/dependencies.h \
	tools/launch/diagnosis.c tools/launch/diagnosis.h \
	tools/launch/libgc.c tools/launch/libgc.h \
	tools/launch/library.c tools/launch/library.h \
	tools/launch/linkage.c tools/launch/linkage.h \
	tools/launch/program.c tools/launch/program.h \
	tools/launch/provider.c tools/launch/provider.h \
	tools/launch/reaper.c tools/launch/reaper.h \
	tools/launch/script.c tools/launch/script.h

# The relative path lets an installed tree be moved.
LOCATION_CPPFLAGS = -DLIBDIR='"$(libdir)"' \
	-DLIBDIR_FROM_BINDIR="\"$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')\""
tools_gleaner_CPPFLAGS += $(LOCATION_CPPFLAGS)
LINT_CPPFLAGS += $(LOCATION_CPPFLAGS)
tools/launch/gleaner-library.$(OBJEXT): Makefile
