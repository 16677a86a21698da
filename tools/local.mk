# The gleaner command. Each of its folders adds its sources in its own local.mk.
bin_PROGRAMS += tools/gleaner
tools_gleaner_SOURCES = tools/main.c
tools_gleaner_CPPFLAGS = $(AM_CPPFLAGS) $(TOOLS_CPPFLAGS)
tools_gleaner_LDADD = src/liboptions.la $(LIBELF_LIBS) $(LEAKS_LIBS) -lm

TOOLS_CPPFLAGS = -I$(top_srcdir)/tools $(LEAKS_CPPFLAGS)
LINT_CPPFLAGS += $(TOOLS_CPPFLAGS)

# The doctor tries each facility with the library's own code.
tools_gleaner_SOURCES += $(KERNEL_ACCESS_FILES) src/os/userfault.c
tools_gleaner_CFLAGS = $(AM_CFLAGS) -ffunction-sections
tools_gleaner_LDFLAGS = -Wl,--gc-sections

noinst_PROGRAMS += tools/demo/leaky

EXTRA_DIST += .ci/run .clang-format .clang-tidy tools/check-layers tools/install-packages \
	tools/lint tools/quick-libtool tools/quickstart

.PHONY: lint
lint: all
	@$(top_srcdir)/tools/lint $(DEFS) $(AM_CPPFLAGS) $(LINT_CPPFLAGS) $(CPPFLAGS)
