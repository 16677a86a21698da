if HAVE_LIBGC
check_PROGRAMS += tests/gc/races tests/gc/contract/contract
TESTS += tests/gc/races $(GC_TESTS)
endif
GC_TESTS = tests/gc/contract.test tests/gc/library.test tests/gc/programs.test
EXTRA_DIST += $(GC_TESTS) tests/gc/contract/.clang-tidy

tests_gc_races_SOURCES = tests/gc/races.c $(tests_unit_libunit_la_SOURCES)
tests_gc_races_CPPFLAGS = $(src_gc_libguests_la_CPPFLAGS)
tests_gc_races_LDADD = src/gc/libguests.la

tests_gc_contract_contract_SOURCES = \
	tests/gc/contract/blocks.c \
	tests/gc/contract/case.h \
	tests/gc/contract/finalization.c \
	tests/gc/contract/main.c \
	tests/gc/contract/scanning.c \
	tests/gc/contract/threads.c
tests_gc_contract_contract_LDADD = -lgc
