# Heap profiles: their model, their differences and their formats.
tools_gleaner_SOURCES += \
	tools/profiles/growth.c tools/profiles/growth.h \
	tools/profiles/profile.c tools/profiles/profile.h \
	tools/profiles/stored.c tools/profiles/stored.h \
	tools/profiles/view_html.c \
	tools/profiles/view_json.c \
	tools/profiles/view_pprof.c \
	tools/profiles/view_text.c \
	tools/profiles/views.c tools/profiles/views.h

# The generated code is not held to our warnings.
PPROF = generated/pprof.pb-c
EXTRA_DIST += tools/profiles/pprof.proto
CLEANFILES += $(PPROF).c $(PPROF).h
noinst_LTLIBRARIES += generated/libpprof.la
nodist_generated_libpprof_la_SOURCES = generated/pprof.pb-c.c
generated_libpprof_la_CFLAGS = $(LEAKS_CPPFLAGS)
tools_gleaner_LDADD += generated/libpprof.la $(PROTOBUF_LIBS)
TOOLS_CPPFLAGS += -isystem generated

$(PPROF).c: tools/profiles/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

PPROF_OBJECT = tools/profiles/gleaner-view_pprof.$(OBJEXT)
$(PPROF_OBJECT): $(PPROF).c
