check_LTLIBRARIES += tests/unit/libunit.la
tests_unit_libunit_la_LIBADD = src/libcollector.la
tests_unit_libunit_la_SOURCES = \
	tests/unit/support/handle.c tests/unit/support/handle.h \
	tests/unit/support/kernel.h \
	tests/unit/support/random.h \
	tests/unit/support/stepper.c tests/unit/support/stepper.h \
	tests/unit/support/tap.c tests/unit/support/tap.h

# In folders like those of src/.
UNIT_TESTS = \
	tests/unit/arch/decode \
	tests/unit/base/bitmap \
	tests/unit/collector/pacer \
	tests/unit/collector/race \
	tests/unit/collector/scarcity \
	tests/unit/collector/suspensions \
	tests/unit/collector/throttle \
	tests/unit/collector/tracked \
	tests/unit/collector/verify \
	tests/unit/containers/map \
	tests/unit/containers/ranges \
	tests/unit/heap/classes \
	tests/unit/leaks/causes \
	tests/unit/leaks/records \
	tests/unit/leaks/suspects \
	tests/unit/mark/encoded \
	tests/unit/mark/graphs \
	tests/unit/mark/marking \
	tests/unit/mark/noise \
	tests/unit/mark/pointers \
	tests/unit/mark/scanner \
	tests/unit/os/bpf \
	tests/unit/os/sandbox \
	tests/unit/roots/roots \
	tests/unit/roots/watch \
	tests/unit/sites/capture \
	tests/unit/spans/holes \
	tests/unit/spans/torn \
	tests/unit/syscalls/table \
	tests/unit/threads/interruptions \
	tests/unit/threads/pieces \
	tests/unit/unwind/frames
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

tests_unit_arch_decode_LDADD = tests/unit/libunit.la
tests_unit_base_bitmap_LDADD = tests/unit/libunit.la
tests_unit_collector_pacer_LDADD = tests/unit/libunit.la
tests_unit_collector_race_LDADD = tests/unit/libunit.la
tests_unit_collector_scarcity_LDADD = tests/unit/libunit.la
tests_unit_collector_suspensions_LDADD = tests/unit/libunit.la
tests_unit_collector_throttle_LDADD = tests/unit/libunit.la
tests_unit_collector_tracked_LDADD = tests/unit/libunit.la
tests_unit_collector_verify_LDADD = tests/unit/libunit.la
tests_unit_containers_map_LDADD = tests/unit/libunit.la
tests_unit_containers_ranges_LDADD = tests/unit/libunit.la
tests_unit_heap_classes_LDADD = tests/unit/libunit.la
tests_unit_leaks_causes_LDADD = tests/unit/libunit.la
tests_unit_leaks_records_LDADD = tests/unit/libunit.la
tests_unit_leaks_suspects_LDADD = tests/unit/libunit.la
tests_unit_mark_encoded_LDADD = tests/unit/libunit.la
tests_unit_mark_graphs_LDADD = tests/unit/libunit.la
tests_unit_mark_marking_LDADD = tests/unit/libunit.la
tests_unit_mark_noise_LDADD = tests/unit/libunit.la
tests_unit_mark_pointers_LDADD = tests/unit/libunit.la
tests_unit_mark_scanner_LDADD = tests/unit/libunit.la
tests_unit_os_bpf_LDADD = tests/unit/libunit.la
tests_unit_os_sandbox_LDADD = tests/unit/libunit.la
tests_unit_roots_roots_LDADD = tests/unit/libunit.la
tests_unit_roots_watch_LDADD = tests/unit/libunit.la
tests_unit_sites_capture_LDADD = tests/unit/libunit.la
tests_unit_spans_holes_LDADD = tests/unit/libunit.la
tests_unit_spans_torn_LDADD = tests/unit/libunit.la
tests_unit_syscalls_table_LDADD = tests/unit/libunit.la
tests_unit_threads_interruptions_LDADD = tests/unit/libunit.la
tests_unit_threads_pieces_LDADD = tests/unit/libunit.la
tests_unit_unwind_frames_LDADD = tests/unit/libunit.la

# One of its frames takes the frame pointer for data, also at -O0.
tests_unit_sites_capture_CFLAGS = $(AM_CFLAGS) -fomit-frame-pointer

TESTS += tests/unit/sanitized.test
EXTRA_DIST += tests/unit/sanitized.mk tests/unit/sanitized.test tests/unit/support/sanitizers.c
