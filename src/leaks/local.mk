COLLECTOR_FILES += \
	src/leaks/added_roots.c src/leaks/added_roots.h \
	src/leaks/bookkeeping.c src/leaks/bookkeeping.h \
	src/leaks/definitions.c src/leaks/definitions.h \
	src/leaks/errors.c src/leaks/errors.h \
	src/leaks/findings.c src/leaks/findings.h \
	src/leaks/graph.c src/leaks/graph.h \
	src/leaks/guards.c src/leaks/guards.h \
	src/leaks/ledger.c src/leaks/ledger.h \
	src/leaks/lost.c src/leaks/lost.h \
	src/leaks/quarantine.c src/leaks/quarantine.h \
	src/leaks/record.c src/leaks/record.h \
	src/leaks/suspects.c src/leaks/suspects.h
