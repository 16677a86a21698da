REAL_TESTS = tests/real/languages.test tests/real/servers.test tests/real/tools.test
TESTS += $(REAL_TESTS)
EXTRA_DIST += $(REAL_TESTS) \
	tests/real/cgo/faults.go \
	tests/real/clients/load.py \
	tests/real/clients/memcached.py \
	tests/real/clients/nginx.conf \
	tests/real/clients/nginx.py \
	tests/real/clients/redis.py \
	tests/real/exceptions/build.mk \
	tests/real/exceptions/catcher.cc \
	tests/real/exceptions/failure.h \
	tests/real/exceptions/relay.cc \
	tests/real/exceptions/thrower.cc \
	tests/real/project/build.mk \
	tests/real/project/frequent.c \
	tests/real/project/ranking.c \
	tests/real/project/tally.c \
	tests/real/project/tally.h \
	tests/real/real.sh \
	tests/real/scripts/Faults.java \
	tests/real/scripts/children.pl \
	tests/real/scripts/coroutines.lua \
	tests/real/scripts/documents.php \
	tests/real/scripts/foreign.lua \
	tests/real/scripts/groups.awk \
	tests/real/scripts/ledger.sql \
	tests/real/scripts/workers.js \
	tests/real/scripts/workers.py
