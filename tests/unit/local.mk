check_LTLIBRARIES += tests/unit/libunit.la
tests_unit_libunit_la_LIBADD = src/libcollector.la
tests_unit_libunit_la_SOURCES = \
	tests/unit/support/handle.c tests/unit/support/handle.h \
	tests/unit/support/kernel.h \
	tests/unit/support/random.h \
	tests/unit/support/stepper.c tests/unit/support/stepper.h \
	tests/unit/support/tap.c tests/unit/support/tap.h

UNIT_TESTS = \
	tests/unit/bitmap \
	tests/unit/bpf \
	tests/unit/capture \
	tests/unit/causes \
	tests/unit/classes \
	tests/unit/decode \
	tests/unit/frames \
	tests/unit/graphs \
	tests/unit/holds \
	tests/unit/holes \
	tests/unit/interruptions \
	tests/unit/map \
	tests/unit/marking \
	tests/unit/noise \
	tests/unit/pacer \
	tests/unit/pointers \
	tests/unit/race \
	tests/unit/ranges \
	tests/unit/records \
	tests/unit/roots \
	tests/unit/sandbox \
	tests/unit/scarcity \
	tests/unit/scanner \
	tests/unit/suspects \
	tests/unit/syscalls \
	tests/unit/throttle \
	tests/unit/tracked \
	tests/unit/verify \
	tests/unit/watch
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

tests_unit_bitmap_LDADD = tests/unit/libunit.la
tests_unit_bpf_LDADD = tests/unit/libunit.la
# One of its frames takes the frame pointer for data, also at -O0.
tests_unit_capture_CFLAGS = $(AM_CFLAGS) -fomit-frame-pointer
tests_unit_capture_LDADD = tests/unit/libunit.la
tests_unit_causes_LDADD = tests/unit/libunit.la
tests_unit_classes_LDADD = tests/unit/libunit.la
tests_unit_decode_LDADD = tests/unit/libunit.la
tests_unit_frames_LDADD = tests/unit/libunit.la
tests_unit_graphs_LDADD = tests/unit/libunit.la
tests_unit_holds_LDADD = tests/unit/libunit.la
tests_unit_holes_LDADD = tests/unit/libunit.la
tests_unit_interruptions_LDADD = tests/unit/libunit.la
tests_unit_map_LDADD = tests/unit/libunit.la
tests_unit_marking_LDADD = tests/unit/libunit.la
tests_unit_noise_LDADD = tests/unit/libunit.la
tests_unit_pacer_LDADD = tests/unit/libunit.la
tests_unit_pointers_LDADD = tests/unit/libunit.la
tests_unit_race_LDADD = tests/unit/libunit.la
tests_unit_ranges_LDADD = tests/unit/libunit.la
tests_unit_records_LDADD = tests/unit/libunit.la
tests_unit_roots_LDADD = tests/unit/libunit.la
tests_unit_sandbox_LDADD = tests/unit/libunit.la
tests_unit_scarcity_LDADD = tests/unit/libunit.la
tests_unit_scanner_LDADD = tests/unit/libunit.la
tests_unit_suspects_LDADD = tests/unit/libunit.la
tests_unit_syscalls_LDADD = tests/unit/libunit.la
tests_unit_throttle_LDADD = tests/unit/libunit.la
tests_unit_tracked_LDADD = tests/unit/libunit.la
tests_unit_verify_LDADD = tests/unit/libunit.la
tests_unit_watch_LDADD = tests/unit/libunit.la

TESTS += tests/unit/sanitized.test
EXTRA_DIST += tests/unit/sanitized.mk tests/unit/sanitized.test tests/unit/support/sanitizers.c
