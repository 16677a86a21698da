check_PROGRAMS += tests/workloads/handoff tests/workloads/roots tests/workloads/server \
	tests/workloads/trees

WORKLOAD_TESTS = tests/workloads/leaky.test tests/workloads/list.test tests/workloads/bounded.test
TESTS += $(WORKLOAD_TESTS)
EXTRA_DIST += $(WORKLOAD_TESTS) \
	tests/workloads/group.jq \
	tests/workloads/hashes.pl \
	tests/workloads/index.sql \
	tests/workloads/leaky.tsv \
	tests/workloads/list.tsv \
	tests/workloads/objects.py \
	tests/workloads/tables.lua \
	tests/workloads/workload.h \
	tests/workloads/workloads.sh
