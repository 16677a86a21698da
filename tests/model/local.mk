MODEL_TESTS = \
	tests/model/allocation.test \
	tests/model/calls.test \
	tests/model/finalizers.test \
	tests/model/handshake.test \
	tests/model/holes.test \
	tests/model/hosting.test \
	tests/model/marking.test \
	tests/model/search.test \
	tests/model/sparing.test \
	tests/model/tracked.test
TESTS += $(MODEL_TESTS)
EXTRA_DIST += $(MODEL_TESTS) \
	tests/model/allocation.pml \
	tests/model/calls.pml \
	tests/model/finalizers.pml \
	tests/model/handshake.pml \
	tests/model/holes.pml \
	tests/model/hosting.pml \
	tests/model/marking.pml \
	tests/model/model.sh \
	tests/model/parts/barrier.pml \
	tests/model/parts/cycle.pml \
	tests/model/parts/hazards.pml \
	tests/model/parts/heap.pml \
	tests/model/search \
	tests/model/sparing.pml \
	tests/model/tracked.pml
