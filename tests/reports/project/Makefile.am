lib_LTLIBRARIES = libwords.la
libwords_la_SOURCES = words.c
check_PROGRAMS = tidy_test leaky_test
tidy_test_SOURCES = tidy.c
leaky_test_SOURCES = leaky.c
LDADD = libwords.la
TESTS = $(check_PROGRAMS)
@VALGRIND_CHECK_RULES@
