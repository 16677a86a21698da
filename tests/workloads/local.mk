WORKLOADS = tests/workloads/buffers tests/workloads/company \
	tests/workloads/drip tests/workloads/handoff tests/workloads/roots tests/workloads/server \
	tests/workloads/shapes tests/workloads/sizes tests/workloads/trees
check_PROGRAMS += $(WORKLOADS)

# Only `make bench` needs a compiler for C++.
tests/workloads/containers: $(srcdir)/tests/workloads/containers.cc
	$(AM_V_GEN)$${CXX:-c++} -O2 -o $@ $(srcdir)/tests/workloads/containers.cc
CLEANFILES += tests/workloads/containers

WORKLOAD_TESTS = tests/workloads/leaky.test tests/workloads/list.test tests/workloads/bounded.test \
	tests/workloads/libgc.test
TESTS += $(WORKLOAD_TESTS)
EXTRA_DIST += $(WORKLOAD_TESTS) \
	tests/workloads/containers.cc \
	tests/workloads/group.jq \
	tests/workloads/hashes.pl \
	tests/workloads/index.sql \
	tests/workloads/leaky.tsv \
	tests/workloads/list.tsv \
	tests/workloads/objects.py \
	tests/workloads/patterns.tsv \
	tests/workloads/tables.lua \
	tests/workloads/workload.h \
	tests/workloads/workloads.sh

EXTRA_DIST += \
	tests/workloads/libgc/live.lisp \
	tests/workloads/libgc/live.neko \
	tests/workloads/libgc/live.scm \
	tests/workloads/libgc/mixed.asy \
	tests/workloads/libgc/mixed.lisp \
	tests/workloads/libgc/mixed.neko \
	tests/workloads/libgc/mixed.pk \
	tests/workloads/libgc/mixed.scm \
	tests/workloads/libgc/pages.awk \
	tests/workloads/libgc/run \
	tests/workloads/libgc/weak.lisp \
	tests/workloads/libgc/weak.scm
