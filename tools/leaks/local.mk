# Reports: reading, judging and writing them. The fuzzers build these too.
REPORT_FILES = \
	tools/leaks/words.c tools/leaks/words.h tools/leaks/stack.c tools/leaks/stack.h \
	tools/leaks/model.c tools/leaks/model.h tools/leaks/record.c tools/leaks/record.h \
	tools/leaks/rules.c tools/leaks/rules.h tools/leaks/matching.c tools/leaks/matching.h \
	tools/leaks/saved.c tools/leaks/saved.h tools/leaks/input.c tools/leaks/input.h \
	tools/leaks/suppressions.c tools/leaks/suppressions.h tools/leaks/baseline.c \
	tools/leaks/baseline.h tools/leaks/inherited.c tools/leaks/inherited.h \
	tools/leaks/findings.c tools/leaks/findings.h tools/leaks/format.h tools/leaks/format_dot.c \
	tools/leaks/format_html.c tools/leaks/format_json.c tools/leaks/format_suppressions.c \
	tools/leaks/format_tap.c tools/leaks/format_text.c tools/leaks/html.c tools/leaks/html.h \
	tools/leaks/html_flame.c tools/leaks/html_ring.c

tools_gleaner_SOURCES += $(REPORT_FILES) \
	tools/leaks/ctl.c tools/leaks/leaks.c tools/leaks/report.c \
	tools/leaks/debuginfo.c tools/leaks/debuginfo.h tools/leaks/extents.c tools/leaks/extents.h \
	tools/leaks/symbols.c tools/leaks/symbols.h tools/leaks/destination.c \
	tools/leaks/destination.h tools/leaks/review.c tools/leaks/review.h tools/leaks/listener.c \
	tools/leaks/listener.h tools/leaks/tracker.c tools/leaks/tracker.h tools/leaks/supervisor.c \
	tools/leaks/supervisor.h
tools_gleaner_CPPFLAGS += $(REPORT_CPPFLAGS)
tools_gleaner_LDADD += $(LEAKS_LIBS) -lm

REPORT_CPPFLAGS = -I$(top_srcdir)/tools $(LEAKS_CPPFLAGS)
LINT_CPPFLAGS += $(REPORT_CPPFLAGS)
