bin_PROGRAMS += tools/gleaner
tools_gleaner_SOURCES = \
	tools/command/arguments.c tools/command/arguments.h \
	tools/command/binary.c tools/command/binary.h \
	tools/command/child.c tools/command/child.h \
	tools/command/command.h \
	tools/command/dependencies.c tools/command/dependencies.h \
	tools/command/diagnosis.c tools/command/diagnosis.h \
	tools/command/doctor.c \
	tools/command/library.c tools/command/library.h \
	tools/command/machine.c tools/command/machine.h \
	tools/command/main.c \
	tools/command/message.c tools/command/message.h \
	tools/command/program.c tools/command/program.h \
	tools/command/provider.c tools/command/provider.h \
	tools/command/run.c \
	tools/command/script.c tools/command/script.h \
	tools/command/settings.c tools/command/settings.h
tools_gleaner_CPPFLAGS = $(AM_CPPFLAGS) $(LOCATION_CPPFLAGS)
tools_gleaner_LDADD = src/liboptions.la $(LIBELF_LIBS)

# The doctor tries each facility with the library's own code. The linker drops the functions that
# it does not call, and with them their need for the rest of the library.
tools_gleaner_SOURCES += src/os/bpf.c src/os/entry.S src/os/proc.c src/os/sandbox.c \
	src/os/spill.c src/os/syscall.c src/os/trials.c src/os/userfault.c
tools_gleaner_CFLAGS = $(AM_CFLAGS) -ffunction-sections
tools_gleaner_LDFLAGS = -Wl,--gc-sections

# The relative path lets an installed tree be moved.
LOCATION_CPPFLAGS = -DLIBDIR='"$(libdir)"' \
	-DLIBDIR_FROM_BINDIR="\"$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')\""
LINT_CPPFLAGS += $(LOCATION_CPPFLAGS)
tools/command/gleaner-library.$(OBJEXT): Makefile

noinst_PROGRAMS += tools/demo/leaky

EXTRA_DIST += .ci/run .clang-format .clang-tidy tools/check-layers tools/install-packages \
	tools/lint tools/quickstart

.PHONY: lint
lint:
	@$(top_srcdir)/tools/lint $(DEFS) $(AM_CPPFLAGS) $(LINT_CPPFLAGS) $(CPPFLAGS)
