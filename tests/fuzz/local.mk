FUZZ_SECONDS = 30
FUZZ_TARGETS = options record report suppressions
FUZZ_SHARED = $(filter %.c,$(COMMON_FILES) $(FINDINGS_FILES) $(FORMATS_FILES) \
	$(src_liboptions_la_SOURCES)) tests/fuzz/exercise.c

.PHONY: fuzz clean-fuzz
fuzz:
	@$(top_srcdir)/tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS) -- \
		$(AM_CPPFLAGS) $(TOOLS_CPPFLAGS) $(FUZZ_SHARED:%=$(top_srcdir)/%) $(LEAKS_LIBS) -lm

clean-local: clean-fuzz
clean-fuzz:
	rm -rf fuzz

EXTRA_DIST += tests/fuzz/exercise.c tests/fuzz/fuzz.h tests/fuzz/options.c tests/fuzz/record.c \
	tests/fuzz/report.c tests/fuzz/run tests/fuzz/seeds tests/fuzz/suppressions.c
