# The model of a leak report, and how it is read, filtered and merged.
# The fuzzers build these files too.
FINDINGS_FILES = \
	tools/findings/baseline.c tools/findings/baseline.h \
	tools/findings/errors.c tools/findings/errors.h \
	tools/findings/findings.c tools/findings/findings.h \
	tools/findings/inherited.c tools/findings/inherited.h \
	tools/findings/matching.c tools/findings/matching.h \
	tools/findings/model.c tools/findings/model.h \
	tools/findings/reader.c tools/findings/reader.h \
	tools/findings/record.c tools/findings/record.h \
	tools/findings/rules.c tools/findings/rules.h \
	tools/findings/runtime.c tools/findings/runtime.h \
	tools/findings/sanitizer.c tools/findings/sanitizer.h \
	tools/findings/saved.c tools/findings/saved.h \
	tools/findings/selection.c tools/findings/selection.h \
	tools/findings/signature.c tools/findings/signature.h \
	tools/findings/stack.c tools/findings/stack.h \
	tools/findings/suppressions.c tools/findings/suppressions.h \
	tools/findings/verdict.c tools/findings/verdict.h
tools_gleaner_SOURCES += $(FINDINGS_FILES)
